//! The quick way of `JSON.stringify`: *runs* of items that need no script, no escape and no more room than there is.

use ferrite_js_vm::convert::{NumberText, decimal};
use ferrite_js_vm::{Attributes, Chars, Class, JsString, Object, PropertyKey, Room, Shape, Value, Vm};

use super::is_plain_text;

/// After this many items a run ends, so that the limits are looked at.
const LONGEST_RUN: u32 = 1024;
const LONGEST_LINE_START: usize = 160;

/// An array, or an object whose shape lists all its keys.
pub struct Container<'a> {
    pub holder: Object<'a>,
    pub shape: Option<Shape<'a>>,
    pub len: u32,
    /// Where its first item goes in the output.
    pub start: u32,
    pub depth: u32,
}

pub struct Runs {
    /// A comma, a line feed, and as many levels of indentation as fit.
    separator: [u8; LONGEST_LINE_START],
    gap_len: usize,
}

impl Runs {
    pub fn new(vm: &Vm, gap: Option<JsString<'_>>) -> Option<Self> {
        let mut separator = [b','; LONGEST_LINE_START];
        let Some(gap) = gap else { return Some(Self { separator, gap_len: 0 }) };
        let Chars::Latin1(gap) = gap.try_chars(vm)? else { return None };
        separator[1] = b'\n';
        separator[2..].iter_mut().zip(gap.iter().cycle()).for_each(|(unit, &own)| *unit = own);
        Some(Self { separator, gap_len: gap.len() })
    }

    /// What comes between two items at this depth.
    #[inline(always)]
    fn separator(&self, depth: u32) -> Option<&[u8]> {
        self.separator
            .get(..if self.gap_len == 0 { 1 } else { 2 + self.gap_len.saturating_mul(depth as usize) })
    }

    #[inline]
    pub fn new_line(&self, depth: u32) -> Option<&[u8]> {
        self.separator(depth)?.get(1..)
    }

    /// Writes items from `next` on, and moves that past them. If the last is an array or an object with no `toJSON`,
    /// only what comes before its value has been written, and it is given with its key.
    #[inline(always)]
    pub fn write<'h>(
        &self,
        vm: &'h Vm,
        room: &mut Room<'_>,
        container: &Container<'h>,
        next: &mut u32,
        to_json: PropertyKey<'_>,
    ) -> Option<(PropertyKey<'h>, Object<'h>)> {
        let (separator, holder) = (self.separator(container.depth)?, container.holder);
        if container.shape.is_some_and(|shape| shape != holder.shape(vm)) {
            return None;
        }
        for index in *next..container.len.min(next.saturating_add(LONGEST_RUN)) {
            let (key, value) = match container.shape {
                Some(shape) => plain_member(vm, holder, shape, index)?,
                None => (PropertyKey::from_index(index), holder.dense_element(vm, index)?),
            };
            let inner = value.as_object();
            if inner.is_some_and(|inner| !is_plain_container(vm, inner, to_json)) {
                return None;
            }
            let position = room.position();
            let mut write_item = || {
                match (position > container.start, self.gap_len) {
                    (true, 0) => room.push(b",")?,
                    (false, 0) => {}
                    (has_comma, _) => room.push(&separator[usize::from(!has_comma)..])?,
                }
                if let Some(name) = key.as_string() {
                    room.push_between(*b"\"", plain_units(vm, name)?, *b"\":")?;
                    if self.gap_len != 0 {
                        room.push(b" ")?;
                    }
                }
                if inner.is_some() { Some(()) } else { push_primitive(vm, room, value) }
            };
            if write_item().is_none() {
                room.go_back_to(position);
                return None;
            }
            *next = index + 1;
            if let Some(inner) = inner {
                return Some((key, inner));
            }
        }
        None
    }
}

#[inline(always)]
fn plain_member<'h>(
    vm: &'h Vm,
    object: Object<'_>,
    shape: Shape<'_>,
    slot: u32,
) -> Option<(PropertyKey<'h>, Value<'h>)> {
    let (key, attributes) = shape.keyed_entry(vm, slot)?;
    let is_data = attributes & (Attributes::ENUMERABLE | Attributes::ACCESSOR) == Attributes::ENUMERABLE;
    (is_data && key.as_string().is_some()).then(|| (key, object.slot(vm, slot)))
}

#[inline(always)]
fn is_plain_container(vm: &Vm, object: Object<'_>, to_json: PropertyKey<'_>) -> bool {
    object.class(vm) <= Class::Array && object.try_get_cached(vm, to_json) == Some(Value::UNDEFINED)
}

#[inline(always)]
fn plain_units<'h>(vm: &'h Vm, string: JsString<'_>) -> Option<&'h [u8]> {
    /// A longer one is scanned by the general way, which can be interrupted.
    const LONGEST: usize = 4096;
    let Chars::Latin1(units) = string.try_chars(vm)? else { return None };
    string.needs_no_escape(vm, || units.len() <= LONGEST && is_plain_text(units)).then_some(units)
}

#[inline(always)]
fn push_primitive(vm: &Vm, room: &mut Room<'_>, value: Value<'_>) -> Option<()> {
    if let Some(string) = value.as_string() {
        return room.push_between(*b"\"", plain_units(vm, string)?, *b"\"");
    }
    match value {
        Value::TRUE => room.push(b"true"),
        Value::FALSE => room.push(b"false"),
        Value::NULL => room.push(b"null"),
        _ if let Some(int) = value.as_int() => room.push(decimal(int, &mut [0; 11])),
        _ => room.push(NumberText::new().format(value.as_double().filter(|it| it.is_finite())?).as_bytes()),
    }
}
