//! One engine's view of compiled code: scripts, the functions in them, and each function's constants,
//! caches and counters. The bytecode itself is immutable, and lies in a `Bytes` cell or in read-only memory.

pub(crate) mod cache;
pub(crate) mod compile;
mod digests;
pub(crate) mod env;
mod flush;
pub(crate) mod frame;
pub(crate) mod text;

use core::ops::Range;

use ferrite_js_bytecode::{
    CacheId, Constant, ConstantId, Excerpt, FunctionFlags, FunctionKind, FunctionSummary, SymbolName,
    TemplatePart, Unit, records,
};

use crate::heap::{Handle, RawCell, Visitor, data_fields, handle, layout};
use crate::{
    Attributes, Bytes, Cache, HAS_JIT, IntegrityLevel, JsString, List, Object, Property, PropertyKey, Realm,
    Result, Scope, Value, Vm, WellKnown,
};

handle! {
    /// A script, a module, or the source given to `eval` or `Function`.
    pub struct Script: Cell, Script
}

layout! { Script after RawCell {
    /// Whether a script made it from a string, in which case its name is its maker's.
    IS_DYNAMIC: pub is_dynamic, set_is_dynamic: bool;
    /// If so, its `source` has only the two words of a range in the shared file.
    IS_SHARED: pub(crate) is_shared, set_is_shared: bool;
    /// Read it with [`Script::text`]. It is empty if the text is in place.
    SOURCE: pub source, set_source: Bytes<'h>;
    /// The name in stack traces, and the referrer for `import()`.
    NAME: pub name, set_name: JsString<'h>;
    REALM: pub realm, set_realm: Realm<'h>;
    /// An object with no prototype that is searched before the global scope: a module's bindings.
    BINDINGS: pub bindings, set_bindings: Option<Object<'h>>;
    /// The library's record of the module.
    MODULE: pub module, set_module: Option<Object<'h>>;
    /// A value for each [`ScriptNote`], once it has any.
    NOTES: notes, set_notes: Option<List<'h>>;
    /// Whether a [line table](text::line_table) is stored in place of its text.
    HAS_ONLY_LINES: pub has_only_lines, set_has_only_lines: bool;
    /// Text that stays where the host has it, or null.
    TEXT_IN_PLACE: pub(crate) text_in_place, set_text_in_place: *const u8;
    LEN_IN_PLACE: len_in_place, set_len_in_place: u32;
} }

/// What is known of a script besides its text. Each starts undefined.
#[derive(Clone, Copy)]
pub enum ScriptNote {
    /// The bytes of the text before its types were erased. Offsets in the two are the same.
    TypeScript,
    /// The name that its `sourceURL` comment gives it, or null if it has none.
    Url,
    /// What lets the parser step over its longer functions.
    Digests,
    /// The library's record of its source map, or null if it has none.
    SourceMap,
}

impl<'a> Script<'a> {
    pub fn new(cx: &mut Scope<'a>, realm: Realm<'_>, name: JsString<'_>, source: Bytes<'_>) -> Result<Self> {
        let script: Self = cx.allocate(Self::LAYOUT.size)?;
        script.set_source(cx, source);
        script.set_name(cx, name);
        script.set_realm(cx, realm);
        Ok(script)
    }

    pub fn note(self, vm: &Vm, note: ScriptNote) -> Value<'_> {
        self.notes(vm).map_or(Value::UNDEFINED, |notes| notes.peek(vm, note as u32))
    }

    pub fn set_note(self, cx: &mut Scope<'_>, note: ScriptNote, value: Value<'_>) -> Result<()> {
        let notes = match cx.root(self.notes(cx)) {
            Some(notes) => notes,
            None => List::new(cx, ScriptNote::SourceMap as u32 + 1, Value::UNDEFINED)?,
        };
        notes.set(cx, note as u32, value);
        self.set_notes(cx, Some(notes));
        Ok(())
    }

    /// The text as its author wrote it, with any types.
    pub fn written_text(self, vm: &Vm) -> &[u8] {
        let typed = self.note(vm, ScriptNote::TypeScript).as_cell::<Bytes>(vm);
        typed.map_or_else(|| self.text(vm), |typed| typed.as_slice(vm))
    }

    /// Makes this a module's script. Fill `bindings` with [`Object::put_binding`].
    pub fn attach_module(self, vm: &Vm, module: Object<'_>, bindings: Object<'_>) {
        self.set_module(vm, Some(module));
        self.set_bindings(vm, Some(bindings));
    }
}

handle! {
    /// What all closures of one function in the source share.
    pub struct FunctionInfo: Cell, FunctionInfo
}

data_fields!(FunctionFlags, FunctionKind);

layout! { FunctionInfo after RawCell {
    FLAGS: pub flags, set_flags: FunctionFlags;
    SCRIPT: pub script, set_script: Script<'h>;
    /// The code that this function, or this direct eval, is inside. The library's outermost functions are in none, and
    /// have their names here.
    ORIGIN: origin, set_origin: Option<RawCell<'h>>;
    CODE: pub code, set_code: Option<Code<'h>>;
    /// The constant of the enclosing code that describes it; for a direct eval, the scope.
    POSITION: pub(crate) position, set_position: u32;
    LENGTH: pub length, set_length: u16;
    KIND: pub kind, set_kind: FunctionKind;
    /// How many closures of it have been made, counting no further than two.
    CLOSURE_COUNT: pub closure_count, set_closure_count: u8;
} }

impl<'a> FunctionInfo<'a> {
    pub(crate) fn new(
        cx: &mut Scope<'a>,
        script: Script<'_>,
        kind: FunctionKind,
        flags: FunctionFlags,
    ) -> Result<Self> {
        let info: Self = cx.allocate(Self::LAYOUT.size)?;
        info.set_script(cx, script);
        info.set_kind(cx, kind);
        info.set_flags(cx, flags);
        Ok(info)
    }

    pub(crate) fn enclosing(self, vm: &Vm) -> Option<Code<'_>> {
        self.origin(vm)?.downcast(vm)
    }

    pub(crate) fn stored_name(self, vm: &Vm) -> Option<JsString<'_>> {
        self.origin(vm)?.downcast(vm)
    }

    pub(crate) fn summary(self, vm: &Vm) -> Option<FunctionSummary> {
        let enclosing = self.enclosing(vm).filter(|_| self.kind(vm) != FunctionKind::TopLevel)?;
        match enclosing.unit(vm).constant(ConstantId(self.position(vm))) {
            Constant::Function(summary) => Some(summary),
            _ => None,
        }
    }

    /// Compiled code makes closures without counting them.
    pub fn expect_many_closures(self, vm: &Vm) {
        self.set_closure_count(vm, 2);
    }

    pub fn is_builtin(self, vm: &Vm) -> bool {
        self.flags(vm).contains(FunctionFlags::BUILTIN)
    }

    /// The name that the source gave it.
    pub fn name<'s>(self, cx: &mut Scope<'s>) -> Result<JsString<'s>> {
        match (self.summary(cx), cx.root(self.enclosing(cx))) {
            (Some(summary), Some(enclosing)) => {
                Ok(enclosing.constant(cx, summary.name)?.as_string().unwrap_or(JsString::empty()))
            }
            _ => Ok(cx.root(self.stored_name(cx)).unwrap_or(JsString::empty())),
        }
    }

    /// Its place in the script's source, unless it is built in. The script may not have its text.
    pub fn source_range(self, vm: &Vm) -> Option<Range<u32>> {
        self.summary(vm)
            .filter(|_| !self.is_builtin(vm))
            .map(|summary| summary.source_start..summary.source_end)
    }
}

handle! {
    /// A compiled function. Its fields are followed by the words of its inline caches, and then by a word for each
    /// constant, which is zero until its first use.
    pub struct Code: Cell, Code
}

layout! { Code after RawCell {
    /// Whether a call needs only the frame and the missing parameters: it is neither variadic nor a class.
    IS_SIMPLE: pub is_simple, set_is_simple: bool;
    IS_VARIADIC: pub is_variadic, set_is_variadic: bool;
    /// How often the JIT has put off taking it on.
    DEFERRALS: pub deferrals, set_deferrals: u8;
    /// Whether `entry` also takes [resumptions](crate::Coroutine::resumed_by).
    ENTRY_RESUMES: pub entry_resumes, set_entry_resumes: bool;
    /// Its record in what the engine's image keeps for the JIT, or zero.
    SHARED_ID: pub shared_id, set_shared_id: u16;
    INFO: pub info, set_info: FunctionInfo<'h>;
    /// Where in the cell its constants start.
    CONSTANTS_START: constants_start, set_constants_start: u32;
    REALM: pub realm, set_realm: Realm<'h>;
    UNIT_OWNER: pub(crate) unit_owner, set_unit_owner: Option<Bytes<'h>>;
    /// The address of the first instruction.
    BYTECODE: pub bytecode, set_bytecode: *const u8;
    FRAME_SIZE: pub frame_size, set_frame_size: u32;
    PARAMETER_COUNT: pub parameter_count, set_parameter_count: u32;
    /// The fuel that a call costs.
    CALL_COST: pub call_cost, set_call_cost: u32;
    UNIT_LEN: unit_len, set_unit_len: u32;
    /// Where they end.
    SIZE: size, set_size: u32;
    /// Keeps alive what its compiled code refers to. The fields from here on exist only in a build that
    /// [can have a JIT](HAS_JIT).
    EMBEDDED: pub embedded, set_embedded: Option<crate::Vector<'h>>;
    /// What compiled code calls, or zero.
    ENTRY: pub entry, set_entry: u64;
    /// Counts down at calls and loop turns; below zero, the JIT is asked.
    HEAT: stored_heat, store_heat: i32;
    /// The JIT's own record of this function, or zero.
    JIT_ID: pub jit_id, set_jit_id: u32;
    /// If not zero, compiled code can call this whatever `entry` becomes.
    GATE: pub gate, set_gate: u32;
    /// The JIT counts these down, to decide when to optimise.
    CALLS_LEFT: pub calls_left, set_calls_left: i32;
    TURNS_LEFT: pub turns_left, set_turns_left: i32;
    /// What the code of a snapshot calls, or zero. That code is never patched: it leaves once this is cleared.
    SHARED_ENTRY: pub shared_entry, set_shared_entry: u32;
    /// How much more that code may miss before this engine stops using it.
    PATIENCE: pub patience, set_patience: i32;
} }

/// Bytes of bytecode that cost one more unit of fuel, so that long bodies are polled often enough.
pub(crate) const BYTES_PER_FUEL: u32 = 128;

impl<'a> Code<'a> {
    const CACHES: u32 = if HAS_JIT { Self::LAYOUT.size } else { Self::EMBEDDED };

    /// The offset of a word of its caches.
    #[inline(always)]
    pub const fn cache_offset(word: u32) -> u32 {
        Self::CACHES + 4 * word
    }

    /// With no JIT, a function is always cold.
    #[inline(always)]
    pub fn heat(self, vm: &Vm) -> i32 {
        if HAS_JIT { self.stored_heat(vm) } else { Self::COLDEST }
    }

    #[inline(always)]
    pub(crate) fn set_heat(self, vm: &Vm, heat: i32) {
        if HAS_JIT {
            self.store_heat(vm, heat);
        }
    }

    /// Makes the code of `info`.
    ///
    /// # Safety
    /// `unit` came from the compiler, and is in `owner` or else lives for ever.
    pub(crate) unsafe fn new(
        cx: &mut Scope<'a>,
        info: FunctionInfo<'_>,
        unit: *const [u8],
        owner: Option<Bytes<'_>>,
    ) -> Result<Self> {
        // SAFETY: the caller's promise; a rooted cell does not move.
        let unit = Unit::new(unsafe { &*unit });
        let header = unit.header();
        let words = header.cache_words.saturating_add(unit.constant_count());
        let code: Self = cx.allocate_array(Self::CACHES, words, 4)?;
        code.set_is_variadic(cx, header.flags.contains(FunctionFlags::VARIADIC));
        code.set_is_simple(cx, !code.is_variadic(cx) && !info.is_class_constructor(cx));
        code.set_info(cx, info);
        code.set_constants_start(cx, Self::cache_offset(header.cache_words));
        code.set_realm(cx, info.script(cx).realm(cx));
        code.set_unit_owner(cx, owner);
        code.set_size(cx, Self::cache_offset(words));
        code.set_bytecode(cx, unit.bytes().as_ptr().wrapping_add(ferrite_js_bytecode::CODE_START));
        code.set_unit_len(cx, unit.bytes().len() as u32);
        code.set_frame_size(cx, 8 * u32::from(header.register_count));
        code.set_parameter_count(cx, header.parameter_count.into());
        code.set_heat(cx, cx.tiering.initial_heat());
        code.set_call_cost(cx, 1 + unit.code().len() as u32 / (4 * BYTES_PER_FUEL));
        info.set_code(cx, Some(code));
        Ok(code)
    }

    /// The bytecode, which lives as long as this handle.
    #[inline]
    pub fn unit(self, vm: &Vm) -> Unit<'a> {
        let start = self.bytecode(vm).wrapping_sub(ferrite_js_bytecode::CODE_START);
        // SAFETY: the code keeps its unit's owner alive and in place, and nothing else can reach those bytes.
        Unit::new(unsafe { core::slice::from_raw_parts(start, self.unit_len(vm) as usize) })
    }

    #[inline(always)]
    pub fn cache(self, vm: &Vm, id: CacheId) -> Cache<'a> {
        debug_assert!(Self::cache_offset(id.0) < self.constants_start(vm));
        Cache::of(self, id)
    }

    pub(crate) fn visit_references(self, vm: &Vm, visitor: &mut impl Visitor) {
        visitor.fields(self.offset(), const { Self::LAYOUT.before(Self::CACHES) });
        for place in (self.offset() + Self::CACHES..self.offset() + self.size(vm)).step_by(4) {
            // SAFETY: the word is in the cell.
            if Cache::is_reference(unsafe { vm.load(place) }) {
                visitor.reference(place);
            }
        }
    }

    /// The offset of a constant's cell, or zero.
    ///
    /// # Safety
    /// The unit has such a constant.
    #[inline(always)]
    pub(crate) unsafe fn constant_offset(self, vm: &Vm, id: ConstantId) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { vm.load_field(self.offset(), self.constants_start(vm) + 4 * id.0) }
    }

    /// A constant's value, which is empty until it has been made.
    pub fn made_constant(self, vm: &Vm, id: ConstantId) -> Value<'_> {
        assert!(id.0 < (self.size(vm) - self.constants_start(vm)) / 4);
        // SAFETY: it has just been checked, and the code keeps its constants alive.
        unsafe { Value::of_cell_or_empty(vm, self.constant_offset(vm, id)) }
    }

    /// A constant's value: an atom, a symbol, a BigInt, a template object or a `FunctionInfo`.
    #[inline]
    pub fn constant<'s>(self, cx: &mut Scope<'s>, id: ConstantId) -> Result<Value<'s>> {
        let value = cx.root(self.made_constant(cx, id));
        if value.is_empty() { self.make_constant(cx, id) } else { Ok(value) }
    }

    /// The key for a `name` operand.
    #[inline]
    pub fn key<'s>(self, cx: &mut Scope<'s>, id: ConstantId) -> Result<PropertyKey<'s>> {
        self.constant(cx, id).map(PropertyKey::from_atom)
    }

    pub fn function<'s>(self, cx: &mut Scope<'s>, id: ConstantId) -> Result<FunctionInfo<'s>> {
        Ok(self.constant(cx, id)?.as_cell(cx).expect("the constant is a function"))
    }

    #[cold]
    fn make_constant<'s>(self, cx: &mut Scope<'s>, id: ConstantId) -> Result<Value<'s>> {
        let value = match self.unit(cx).constant(id) {
            Constant::String(text) => JsString::atom(cx, text)?.into(),
            Constant::Excerpt(Excerpt { start, end }) if crate::HAS_COMPILER => {
                cx.root(self.info(cx).script(cx)).excerpt(cx, start..end)?.intern(cx)?.into()
            }
            Constant::BigInt(_) if !cfg!(feature = "bigint") => return crate::library::absent(cx, "BigInt"),
            Constant::BigInt(text) => Value::from(JsString::from_wtf8(cx, text)?).to_bigint(cx)?.into(),
            Constant::Symbol(SymbolName::Iterator) => WellKnown::Iterator.key().to_raw_value(),
            Constant::Symbol(SymbolName::AsyncIterator) => WellKnown::AsyncIterator.key().to_raw_value(),
            Constant::Function(summary) => {
                let script = cx.root(self.info(cx).script(cx));
                let info = FunctionInfo::new(cx, script, summary.kind, summary.flags)?;
                info.set_origin(cx, Some(RawCell::of(self)));
                info.set_position(cx, id.0);
                info.set_length(cx, summary.length);
                info.into()
            }
            Constant::Template(parts) => self.make_template(cx, parts)?.into(),
            Constant::Unit(_) | Constant::Data(_) | Constant::Excerpt(_) => return Ok(Value::UNDEFINED),
        };
        // SAFETY: the unit has this constant, so the cell has its word.
        unsafe { cx.store_field(self.offset(), self.constants_start(cx) + 4 * id.0, value.payload()) };
        cx.barrier(self);
        Ok(value)
    }

    /// GetTemplateObject.
    fn make_template<'s>(self, cx: &mut Scope<'s>, parts: &[u8]) -> Result<Object<'s>> {
        let (template, raw) = (Object::new_array(cx, 0)?, Object::new_array(cx, 0)?);
        for part in records::<TemplatePart>(parts) {
            let cx = &mut cx.turn()?;
            let cooked = part.cooked.map_or(Ok(Value::UNDEFINED), |id| self.constant(cx, id))?;
            template.push_dense(cx, cooked)?;
            let text = self.constant(cx, part.raw)?;
            raw.push_dense(cx, text)?;
        }
        raw.set_integrity_level(cx, IntegrityLevel::Frozen)?;
        template.put_own(cx, "raw", Property::data(raw, Attributes::FROZEN))?;
        template.set_integrity_level(cx, IntegrityLevel::Frozen)?;
        Ok(template)
    }
}
