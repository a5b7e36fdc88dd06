//! [`Intl.Segmenter`](https://tc39.es/ecma402/#segmenter-objects). An iterator holds only its place, and ICU4X
//! is shown a window of text from there, so a step costs about as much as its segment is long.

use core::ops::Range;

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, intrinsic, method, to_string_tag};
use ferrite_js_vm::{
    Attributes, Call, Chars, Class, FlatString, Intrinsic, NativeFunction, Object, Property, Result, Scope,
    Value, WellKnown, global_heap,
};
use icu_segmenter::{GraphemeClusterSegmenter, SentenceSegmenter, WordSegmenter};

use crate::locale;
use crate::resolved::Resolved;
use crate::service::{self, EXTRA, Request, STATE, Service, require_kind};

/// The slots of a segments object and of its iterator. The latter has the constructor's intrinsic for its kind.
const STRING: u8 = STATE;
const SEGMENTER: u8 = EXTRA;
const POSITION: u8 = EXTRA + 1;
const ITERATOR_KIND: Intrinsic = Intrinsic::Segmenter;

/// How far past a boundary the text is shown. The rules look only a few characters ahead, but for runs of marks.
const LOOKAHEAD: usize = 48;
/// The most that a dictionary asks of the global allocator for each unit that it is shown.
const BYTES_PER_UNIT: usize = 32;

pub static CONSTRUCTOR: ObjectSpec = service::constructor!(Segmenter, 0, construct);

pub static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::Segmenter),
    method("resolvedOptions", 0, service::resolved_options::<Segmenter>),
    method("segment", 1, segment),
    to_string_tag("Intl.Segmenter"),
]);

pub static SEGMENTS_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    method("containing", 1, containing),
    method("", 0, iterate).keyed(WellKnown::Iterator),
])
.closures(&[&NEXT]);

static NEXT: NativeSpec = NativeSpec::new("next", 0, next);

#[derive(Clone, Copy, PartialEq)]
enum Segmenter {
    Grapheme,
    Word,
    Sentence,
}

struct Segment {
    range: Range<u32>,
    is_word_like: bool,
}

impl Service for Segmenter {
    const NAME: &str = "Segmenter";
    const PROTOTYPE: Intrinsic = Intrinsic::SegmenterPrototype;

    fn resolve(cx: &mut Scope<'_>, request: Request<'_>) -> Result<Resolved> {
        let (options, mut resolved) = locale::resolve_plain(cx, request)?;
        resolved
            .push_text("granularity", options.choice(cx, "granularity", &["grapheme", "word", "sentence"])?);
        Ok(resolved)
    }

    fn build(resolved: &Resolved) -> Option<Self> {
        Some(match resolved.get("granularity")? {
            "grapheme" => Self::Grapheme,
            "word" => Self::Word,
            _ => Self::Sentence,
        })
    }
}

impl Segmenter {
    /// The length of the first segment, and whether it is a word.
    fn first(self, text: Chars<'_>) -> (usize, bool) {
        macro_rules! with_breaks {
            ($segmenter:expr, |$breaks:ident| $body:expr) => {
                match text {
                    Chars::Latin1(units) => {
                        let mut $breaks = $segmenter.segment_latin1(units);
                        $body
                    }
                    Chars::Utf16(units) => {
                        let mut $breaks = $segmenter.segment_utf16(units);
                        $body
                    }
                }
            };
        }
        let (end, is_word_like) = match self {
            Self::Grapheme => with_breaks!(GraphemeClusterSegmenter::new(), |breaks| (breaks.nth(1), false)),
            Self::Sentence => {
                with_breaks!(SentenceSegmenter::new(Default::default()), |breaks| (breaks.nth(1), false))
            }
            Self::Word => with_breaks!(WordSegmenter::new_dictionary(Default::default()), |breaks| (
                breaks.nth(1),
                breaks.is_word_like()
            )),
        };
        (end.unwrap_or(text.len()).clamp(1, text.len()), is_word_like)
    }

    /// The segment that starts at a boundary before the end.
    fn segment_at(self, cx: &Scope<'_>, string: FlatString<'_>, start: u32) -> Result<Segment> {
        let chars = string.chars(cx);
        let rest = chars.slice(start as usize..chars.len());
        let mut window = 2 * LOOKAHEAD;
        loop {
            let (len, is_word_like) = self.first(rest.prefix(window));
            cx.charge(20 + len as u32)?;
            if window >= rest.len() || len + LOOKAHEAD <= window {
                return Ok(Segment { range: start..start + len as u32, is_word_like });
            }
            window *= 2;
            cx.or_out_of_memory(global_heap::probe(window.saturating_mul(BYTES_PER_UNIT)))?;
        }
    }

    /// CreateSegmentDataObject.
    fn describe<'s>(self, cx: &mut Scope<'s>, string: FlatString<'_>, segment: Segment) -> Result<Value<'s>> {
        let object = Object::plain(cx)?;
        let index = Value::int(segment.range.start as i32);
        let text = string.substring(cx, segment.range)?;
        object.create(cx, "segment", text)?;
        object.create(cx, "index", index)?;
        object.create(cx, "input", string)?;
        if self == Self::Word {
            object.create(cx, "isWordLike", segment.is_word_like)?;
        }
        Ok(object.into())
    }
}

fn segment<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    require_kind(cx, call.this(), Segmenter::PROTOTYPE, Segmenter::NAME)?;
    let string = call.arg(0).to_flat_string(cx)?;
    let slots = [Value::int(Intrinsic::SegmentsPrototype as i32), string.into(), call.this()];
    Object::of_intrinsic(cx, Class::Intl, Intrinsic::SegmentsPrototype, &slots).map(Value::from)
}

fn subject<'s>(cx: &mut Scope<'s>, object: Object<'_>) -> Result<(Segmenter, FlatString<'s>)> {
    let segmenter = service::formatter_of(cx, object.internal(cx, SEGMENTER))?;
    Ok((*segmenter, object.internal(cx, STRING).to_flat_string(cx)?))
}

fn containing<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = require_kind(cx, call.this(), Intrinsic::SegmentsPrototype, "Segmenter's segments")?;
    let (segmenter, string) = subject(cx, this)?;
    let index = call.arg(0).to_integer(cx)?;
    if !(0.0..f64::from(string.len(cx))).contains(&index) {
        return Ok(Value::UNDEFINED);
    }
    let index = index as u32;
    // Every kind of segment ends at a line feed.
    let line_feed =
        string.chars(cx).prefix(index as usize).units().rposition(|unit| unit == u16::from(b'\n'));
    let mut start = line_feed.map_or(0, |position| position as u32 + 1);
    loop {
        let segment = segmenter.segment_at(cx, string, start)?;
        if segment.range.contains(&index) {
            return segmenter.describe(cx, string, segment);
        }
        start = segment.range.end;
    }
}

fn make_iterator_prototype<'s>(cx: &mut Scope<'s>) -> Result<Value<'s>> {
    let prototype = Object::of_intrinsic(cx, Class::Ordinary, Intrinsic::IteratorPrototype, &[])?;
    let next = NativeFunction::closure(cx, Intrinsic::SegmentsPrototype, &NEXT, &[])?;
    prototype.put_own(cx, "next", Property::data(next, Attributes::HIDDEN))?;
    let tag = cx.string("Segmenter String Iterator")?;
    prototype.put_own(cx, WellKnown::ToStringTag, Property::data(tag, Attributes::CONFIGURABLE))?;
    Ok(prototype.into())
}

fn iterate<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = require_kind(cx, call.this(), Intrinsic::SegmentsPrototype, "Segmenter's segments")?;
    let prototype = service::realm_value(cx, "%SegmentIteratorPrototype%", make_iterator_prototype)?;
    let slots = [
        Value::int(ITERATOR_KIND as i32),
        this.internal(cx, STRING),
        this.internal(cx, SEGMENTER),
        Value::int(0),
    ];
    Object::new(cx, Class::Intl, prototype.as_object(), &slots).map(Value::from)
}

fn next<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let this = require_kind(cx, call.this(), ITERATOR_KIND, "Segmenter's iterator")?;
    let (segmenter, string) = subject(cx, this)?;
    let start = this.peek_internal(cx, POSITION).as_int().unwrap_or(0) as u32;
    if start == string.len(cx) {
        return Object::iterator_result(cx, Value::UNDEFINED, true).map(Value::from);
    }
    let segment = segmenter.segment_at(cx, string, start)?;
    this.set_internal(cx, POSITION, Value::int(segment.range.end as i32));
    let described = segmenter.describe(cx, string, segment)?;
    Object::iterator_result(cx, described, false).map(Value::from)
}
