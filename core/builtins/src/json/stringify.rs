//! `JSON.stringify`, which writes everything into one buffer.

use ferrite_js_vm::convert::NumberText;
use ferrite_js_vm::{
    Attributes, Call, Chars, Class, IntoKey, JsString, Object, OrderedMap, PropertyKey, Result, Scope, Shape,
    StringBuilder, Unpacked, Value, Vector, Vm, names, type_error,
};

use super::RAW_TEXT;
use super::quote::push_quoted;
use super::runs::{Container, Runs};

const MAX_GAP_LEN: u32 = 10;

struct Serializer<'a> {
    output: StringBuilder<'a>,
    replacer: Option<Value<'a>>,
    /// The only keys to write, if the caller gave a list.
    property_list: Option<Vector<'a>>,
    /// One level of indentation, unless there is none.
    gap: Option<JsString<'a>>,
    to_json: PropertyKey<'a>,
    /// With none, every item takes the specification's steps.
    runs: Option<Runs>,
}

/// The arrays and objects that are being written, from the innermost out.
#[derive(Clone, Copy)]
struct Nesting<'a> {
    holder: Object<'a>,
    outer: Option<&'a Nesting<'a>>,
    depth: u32,
}

pub(super) fn stringify<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let replacer = Some(call.arg(1)).filter(|replacer| replacer.is_callable(cx));
    let property_list = match call.arg(1).as_object() {
        Some(list) if replacer.is_none() && call.arg(1).is_array(cx)? => Some(property_list(cx, list)?),
        _ => None,
    };
    let gap = Some(gap(cx, call.arg(2))?).filter(|gap| !gap.is_empty(cx));
    let (output, to_json) = (StringBuilder::new(cx)?, JsString::literal(cx, "toJSON")?);
    let to_json = PropertyKey::from_string(cx, to_json)?;
    let is_plain = !ferrite_js_vm::IS_COMPACT && replacer.is_none() && property_list.is_none();
    let runs = if is_plain { Runs::new(cx, gap) } else { None };
    let mut serializer = Serializer { output, replacer, property_list, gap, to_json, runs };
    let wrapper = Object::plain(cx)?;
    // Only a replacer can see the wrapper.
    if replacer.is_some() {
        wrapper.create(cx, names::EMPTY, call.arg(0))?;
    }
    let Some(value) = serializer.resolve(cx, wrapper, names::EMPTY, call.arg(0))? else {
        return Ok(Value::UNDEFINED);
    };
    serializer.value(cx, value, names::EMPTY, &Nesting { holder: wrapper, outer: None, depth: 0 })?;
    serializer.output.finish(cx).map(Value::from)
}

/// Converts a Number object to a number and a String object to a string.
fn unwrap_number_or_string<'s>(cx: &mut Scope<'s>, value: Value<'s>) -> Result<Value<'s>> {
    match value.as_object().map(|object| object.class(cx)) {
        Some(Class::NumberWrapper) => value.to_number(cx).map(Value::number),
        Some(Class::StringWrapper) => value.to_string(cx).map(Value::from),
        _ => Ok(value),
    }
}

fn property_list<'s>(cx: &mut Scope<'s>, list: Object<'_>) -> Result<Vector<'s>> {
    let (keys, seen) = (Vector::new(cx)?, OrderedMap::new(cx)?);
    for index in 0..list.length_of_array_like(cx)? {
        let cx = &mut cx.turn()?;
        let item = list.get(cx, index)?;
        let is_wrapper =
            |object: Object<'_>| matches!(object.class(cx), Class::NumberWrapper | Class::StringWrapper);
        if item.is_number() || item.as_string().is_some() || item.as_object().is_some_and(is_wrapper) {
            let name = item.to_string(cx)?;
            let key = PropertyKey::from_string(cx, name)?.to_raw_value();
            if seen.get(cx, key)?.is_none() {
                seen.set(cx, key, Value::TRUE)?;
                keys.push(cx, key)?;
            }
        }
    }
    Ok(keys)
}

fn gap<'s>(cx: &mut Scope<'s>, space: Value<'s>) -> Result<JsString<'s>> {
    match unwrap_number_or_string(cx, space)?.unpack() {
        Unpacked::Number(count) => {
            let spaces = [b' '; MAX_GAP_LEN as usize];
            JsString::from_chars(cx, Chars::Latin1(&spaces[..spaces.len().min(count as usize)]))
        }
        Unpacked::String(text) => {
            let len = text.len(cx).min(MAX_GAP_LEN);
            text.flatten(cx)?.substring(cx, 0..len)
        }
        _ => Ok(JsString::empty()),
    }
}

/// The shape, if it lists all of the object's keys in order and will not change under us.
fn complete_shape<'h>(vm: &'h Vm, object: Object<'_>) -> Option<Shape<'h>> {
    let has_no_elements = object.elements_kind(vm).is_dense() && object.dense_len(vm) == 0;
    Some(object.shape(vm)).filter(|shape| {
        !ferrite_js_vm::IS_COMPACT
            && object.is(vm, Class::Ordinary)
            && has_no_elements
            && !shape.is_dictionary(vm)
    })
}

impl Serializer<'_> {
    #[inline]
    fn push(&mut self, cx: &mut Scope<'_>, ascii: &[u8]) -> Result<()> {
        self.output.push_chars(cx, Chars::Latin1(ascii))
    }

    #[inline]
    fn push_mark(&mut self, cx: &mut Scope<'_>, mark: u8) -> Result<()> {
        self.output.push_unit(cx, mark.into())
    }

    /// The first half of SerializeJSONProperty: what to write for a property, if anything.
    fn resolve<'s>(
        &self,
        cx: &mut Scope<'s>,
        holder: Object<'_>,
        key: PropertyKey<'_>,
        mut value: Value<'s>,
    ) -> Result<Option<Value<'s>>> {
        if value.is_object() || value.as_bigint().is_some() {
            let to_json = value.get(cx, self.to_json)?;
            if to_json.is_callable(cx) {
                let name = key.to_value(cx)?;
                value = to_json.call(cx, value, &[name])?;
            }
        }
        if let Some(replacer) = self.replacer {
            let name = key.to_value(cx)?;
            value = replacer.call(cx, holder.into(), &[name, value])?;
        }
        Ok(match value.as_object() {
            Some(object) if object.is_callable(cx) => None,
            Some(object) if matches!(object.class(cx), Class::BooleanWrapper | Class::BigIntWrapper) => {
                Some(object.internal(cx, 0))
            }
            Some(_) => Some(unwrap_number_or_string(cx, value)?),
            None => Some(value).filter(|value| !value.is_undefined() && value.as_symbol().is_none()),
        })
    }

    /// Writes a resolved value; `key` is for errors.
    fn value(
        &mut self,
        cx: &mut Scope<'_>,
        value: Value<'_>,
        key: PropertyKey<'_>,
        nesting: &Nesting<'_>,
    ) -> Result<()> {
        match value.unpack() {
            Unpacked::String(string) => {
                let string = string.flatten(cx)?;
                push_quoted(cx, &mut self.output, string)
            }
            Unpacked::Object(object) => self.container(cx, object, key, nesting),
            Unpacked::Number(number) if number.is_finite() => self.number(cx, number),
            Unpacked::Bool(truth) => self.push(cx, if truth { b"true" } else { b"false" }),
            Unpacked::BigInt(_) => Err(type_error!(cx, "cannot convert a BigInt to JSON")),
            _ => self.push(cx, b"null"),
        }
    }

    /// Out of line, to keep its buffer out of the recursion's frames.
    #[inline(never)]
    fn number(&mut self, cx: &mut Scope<'_>, number: f64) -> Result<()> {
        cx.spend_later(5);
        self.push(cx, NumberText::new().format(number).as_bytes())
    }

    fn container(
        &mut self,
        cx: &mut Scope<'_>,
        object: Object<'_>,
        key: PropertyKey<'_>,
        outer: &Nesting<'_>,
    ) -> Result<()> {
        if cfg!(feature = "extras") && object.is(cx, Class::RawJson) {
            let text = object.internal(cx, RAW_TEXT).to_string(cx)?;
            return self.output.push_string(cx, text);
        }
        cx.check_depth()?;
        cx.charge(outer.depth / 8)?;
        let levels = core::iter::successors(Some(outer), |level| level.outer);
        if levels.take(outer.depth as usize).any(|level| level.holder == object) {
            return Err(type_error!(
                cx,
                "cannot convert a circular structure to JSON: '{}' closes the circle",
                key.show(cx)
            ));
        }
        let nesting = Nesting { holder: object, outer: Some(outer), depth: outer.depth + 1 };
        let is_array =
            object.is(cx, Class::Array) || (object.is_proxy(cx) && Value::from(object).is_array(cx)?);
        self.push_mark(cx, if is_array { b'[' } else { b'{' })?;
        let start = self.output.len();
        if is_array {
            self.elements(cx, start, &nesting)?;
        } else {
            self.members(cx, start, &nesting)?;
        }
        if self.output.len() > start {
            self.new_line(cx, outer.depth)?;
        }
        self.push_mark(cx, if is_array { b']' } else { b'}' })
    }

    #[inline]
    fn new_line(&mut self, cx: &mut Scope<'_>, depth: u32) -> Result<()> {
        self.gap.map_or(Ok(()), |gap| self.indent(cx, gap, depth))
    }

    fn indent(&mut self, cx: &mut Scope<'_>, gap: JsString<'_>, depth: u32) -> Result<()> {
        cx.charge(depth)?;
        if let Some(line) =
            self.runs.as_ref().filter(|_| !ferrite_js_vm::IS_COMPACT).and_then(|runs| runs.new_line(depth))
        {
            return self.output.push_chars(cx, Chars::Latin1(line));
        }
        self.push_mark(cx, b'\n')?;
        (0..depth).try_for_each(|_| self.output.push_string(cx, gap))
    }

    /// `start` is where the container's first item goes.
    fn begin_item(&mut self, cx: &mut Scope<'_>, start: u32, depth: u32) -> Result<()> {
        if self.output.len() > start {
            self.push_mark(cx, b',')?;
        }
        self.new_line(cx, depth)
    }

    /// SerializeJSONArray.
    fn elements(&mut self, cx: &mut Scope<'_>, start: u32, nesting: &Nesting<'_>) -> Result<()> {
        let array = nesting.holder;
        let len = array.length_of_array_like(cx)?;
        // Each element takes two units at least.
        JsString::check_len(cx, len.saturating_mul(2))?;
        let container =
            Container { holder: array, shape: None, len: len as u32, start, depth: nesting.depth };
        let mut next = 0;
        while let Some(index) = self.write_runs(cx, &container, next, nesting)? {
            let cx = &mut cx.turn()?;
            let key = index.into_key(cx)?;
            let element = array.get(cx, key)?;
            let element = self.resolve(cx, array, key, element)?.unwrap_or(Value::NULL);
            self.begin_item(cx, start, nesting.depth)?;
            self.value(cx, element, key, nesting)?;
            next = index + 1;
        }
        Ok(())
    }

    /// Writes the items from `next` on that need no script, and gives the first that is left.
    #[inline(always)]
    fn write_runs(
        &mut self,
        cx: &mut Scope<'_>,
        container: &Container<'_>,
        mut next: u32,
        nesting: &Nesting<'_>,
    ) -> Result<Option<u32>> {
        while let Some(runs) =
            self.runs.as_ref().filter(|_| !ferrite_js_vm::IS_COMPACT && next < container.len)
        {
            let (cx, first, position) = (&mut cx.nested(), next, self.output.len());
            let inner =
                self.output.fill_room(cx, |room| runs.write(cx, room, container, &mut next, self.to_json));
            let inner = inner.map(|(key, object)| (cx.root(key), cx.root(object)));
            cx.charge(next - first + (self.output.len() - position) / 16)?;
            match inner {
                Some((key, object)) => self.container(cx, object, key, nesting)?,
                None if next == first => break,
                None => {}
            }
        }
        Ok((next < container.len).then_some(next))
    }

    /// SerializeJSONObject.
    fn members(&mut self, cx: &mut Scope<'_>, start: u32, nesting: &Nesting<'_>) -> Result<()> {
        let object = nesting.holder;
        if let Some(shape) = cx.root(complete_shape(cx, object)).filter(|_| self.property_list.is_none()) {
            let len = shape.len(cx);
            let container =
                Container { holder: object, shape: Some(shape), len, start, depth: nesting.depth };
            let mut next = 0;
            while let Some(slot) = self.write_runs(cx, &container, next, nesting)? {
                next = slot + 1;
                let cx = &mut cx.turn()?;
                let Some((key, attributes)) = shape.keyed_entry(cx, slot) else { continue };
                if attributes.contains(Attributes::ENUMERABLE) && key.as_symbol().is_none() {
                    let key = cx.root(key);
                    let is_in_slot = object.shape(cx) == shape && !attributes.contains(Attributes::ACCESSOR);
                    let value =
                        if is_in_slot { cx.root(object.slot(cx, slot)) } else { object.get(cx, key)? };
                    self.member(cx, key, value, start, nesting)?;
                }
            }
            return Ok(());
        }
        let keys = cx.root(self.property_list).map_or_else(|| object.enumerable_own_keys(cx), Ok)?;
        for index in 0..keys.len(cx) {
            let cx = &mut cx.turn()?;
            let key = keys.key(cx, index);
            let value = object.get(cx, key)?;
            self.member(cx, key, value, start, nesting)?;
        }
        Ok(())
    }

    fn member<'s>(
        &mut self,
        cx: &mut Scope<'s>,
        key: PropertyKey<'_>,
        value: Value<'s>,
        start: u32,
        nesting: &Nesting<'_>,
    ) -> Result<()> {
        let Some(value) = self.resolve(cx, nesting.holder, key, value)? else { return Ok(()) };
        self.begin_item(cx, start, nesting.depth)?;
        let name = key.to_raw_value().to_flat_string(cx)?;
        push_quoted(cx, &mut self.output, name)?;
        self.push_mark(cx, b':')?;
        if self.gap.is_some() {
            self.push_mark(cx, b' ')?;
        }
        self.value(cx, value, key, nesting)
    }
}
