//! A source with its flags and, once it has been needed, its program. Patterns never change and belong
//! to no realm, so any number of RegExp objects share one.

use ferrite_js_arena::{Job, JobVec, Stop};
use ferrite_js_regexp::{Error, Flags, Program, Text};
use ferrite_js_vm::internal_slots::pattern::{FLAGS, GROUP_NAMES, PROGRAM, SOURCE};
use ferrite_js_vm::{
    Bytes, Chars, FlatString, JsString, List, PropertyKey, Result, Root, Scope, StringBuilder, Value, Vm,
    syntax_error,
};

/// How many of the patterns that were compiled or found last are kept.
const CACHE_LEN: u32 = 16;
/// A pattern whose source and program take more bytes than this is not kept.
const MAX_CACHED_SIZE: usize = 8 << 10;

pub(super) fn text(chars: Chars<'_>) -> Text<'_> {
    match chars {
        Chars::Latin1(units) => Text::Latin1(units),
        Chars::Utf16(units) => Text::Utf16(units),
    }
}

/// The early errors of a literal, whose parts are WTF-8.
pub fn check_literal(
    source: &[u8],
    flags: &[u8],
    job: &dyn Job,
) -> core::result::Result<core::result::Result<(), &'static str>, Stop> {
    let mut units = JobVec::new(job.allocator());
    let source = if source.is_ascii() {
        Text::Latin1(source)
    } else {
        for code_point in ferrite_js_vm::decode_wtf8(source) {
            match char::from_u32(code_point) {
                Some(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2]))?,
                None => units.push(code_point as u16)?,
            }
        }
        Text::Utf16(&units)
    };
    let flags = Flags::parse(Text::Latin1(flags)).map_err(Error::from);
    match flags.and_then(|flags| ferrite_js_regexp::validate(source, flags, job)) {
        Ok(()) => Ok(Ok(())),
        Err(Error::Syntax(error)) => Ok(Err(error.message)),
        Err(Error::Stop(stop)) => Err(stop),
    }
}

pub(super) fn parse_flags(cx: &mut Scope<'_>, letters: FlatString<'_>) -> Result<Flags> {
    Flags::parse(text(letters.chars(cx))).map_err(|error| {
        syntax_error!(cx, "invalid regular expression flags {}: {error}", Value::from(letters).show(cx))
    })
}

#[derive(Clone, Copy)]
pub(super) struct Pattern<'a>(pub List<'a>);

impl<'a> Pattern<'a> {
    /// A cached pattern, or a new one that has not been checked.
    pub fn new(cx: &mut Scope<'a>, source: JsString<'_>, flags: Flags) -> Result<Self> {
        let identity = [source.intern(cx)?.into(), Value::int(flags.bits().into())];
        let is_same = |known: &List<'_>| [known.peek(cx, SOURCE), known.peek(cx, FLAGS)] == identity;
        let cache = cx.root_value(Root::RegExpCache).as_cell::<List>(cx);
        let mut cached = cache.into_iter().flat_map(|cache| (0..CACHE_LEN).map(move |index| (cache, index)));
        if let Some(known) =
            cached.find_map(|(cache, index)| cache.peek(cx, index).as_cell::<List>(cx).filter(is_same))
        {
            let known = Self(cx.root(known));
            return known.move_to_front_of_cache(cx).map(|()| known);
        }
        List::from_slice(cx, &[identity[0], identity[1], Value::UNDEFINED, Value::UNDEFINED]).map(Self)
    }

    fn move_to_front_of_cache(self, cx: &mut Scope<'_>) -> Result<()> {
        let cache = cx.root_list(Root::RegExpCache, CACHE_LEN)?;
        let place = (0..CACHE_LEN).find(|&index| cache.peek(cx, index) == self.0.into());
        (0..place.unwrap_or(CACHE_LEN - 1))
            .rev()
            .for_each(|index| cache.set(cx, index + 1, cache.peek(cx, index)));
        cache.set(cx, 0, self.0);
        Ok(())
    }

    pub fn source<'s>(self, cx: &mut Scope<'s>) -> Result<FlatString<'s>> {
        self.0.get(cx, SOURCE).to_flat_string(cx)
    }

    #[inline]
    pub fn flags(self, vm: &Vm) -> Flags {
        Flags::from_bits_retain(self.0.peek(vm, FLAGS).payload() as u8)
    }

    /// The key and number of each named group, in turn. The program has been compiled.
    pub fn group_names<'s>(self, cx: &Scope<'s>) -> Option<List<'s>> {
        self.0.get(cx, GROUP_NAMES).as_cell(cx)
    }

    #[inline]
    pub fn compiled<'h>(self, vm: &'h Vm) -> Option<Program<'h>> {
        self.0.peek(vm, PROGRAM).as_cell::<Bytes>(vm).map(|bytes| Program::new(bytes.as_slice(vm)))
    }

    /// The bytes of the [`Program`]; it throws if the source is not valid.
    #[inline]
    pub fn program<'s>(self, cx: &mut Scope<'s>) -> Result<Bytes<'s>> {
        self.0.get(cx, PROGRAM).as_cell(cx).map_or_else(|| self.compile(cx), Ok)
    }

    #[cold]
    fn compile<'s>(self, cx: &mut Scope<'s>) -> Result<Bytes<'s>> {
        let (source, flags) = (self.source(cx)?, self.flags(cx));
        cx.run_job(|cx, job| match ferrite_js_regexp::compile(text(source.chars(cx)), flags, job) {
            Ok(bytes) => Ok(self.adopt(cx, source, &bytes)),
            Err(Error::Stop(stop)) => Err(stop),
            Err(Error::Syntax(error)) => {
                let source = Value::from(source);
                Ok(Err(syntax_error!(cx, "invalid regular expression /{}/: {error}", source.show_bare(cx))))
            }
        })?
    }

    fn adopt<'s>(self, cx: &mut Scope<'s>, source: FlatString<'_>, bytes: &[u8]) -> Result<Bytes<'s>> {
        let groups = Program::new(bytes).group_names();
        if groups.len() > 0 {
            let names = List::new(cx, 2 * groups.len() as u32, Value::UNDEFINED)?;
            for (group, index) in groups.zip((0..).step_by(2)) {
                let cx = &mut cx.turn()?;
                let mut name = StringBuilder::new(cx)?;
                group.units().try_for_each(|unit| name.push_unit(cx, unit))?;
                let name = name.finish(cx)?;
                let key = PropertyKey::from_string(cx, name)?;
                names.set(cx, index, key.to_raw_value());
                names.set(cx, index + 1, group.index);
            }
            self.0.set(cx, GROUP_NAMES, names);
        }
        let program = Bytes::from_slice(cx, bytes)?;
        self.0.set(cx, PROGRAM, program);
        if cx.has_room_for_caches() && bytes.len() + source.len(cx) as usize <= MAX_CACHED_SIZE {
            self.move_to_front_of_cache(cx)?;
        }
        Ok(program)
    }
}
