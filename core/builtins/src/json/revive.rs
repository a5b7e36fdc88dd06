//! `JSON.parse` with a reviver, which also sees the source text of each primitive.

use core::ops::Range;

use ferrite_js_vm::{FlatString, List, Object, OrderedMap, PropertyKey, Result, Scope, Value, Vm, names};

use super::parse::parse_recording;

/// A JSON Parse Record: a value as it was parsed, its place in the text, and its members' records.
#[derive(Clone, Copy)]
pub(super) struct ParseRecord<'a>(List<'a>);

impl<'a> ParseRecord<'a> {
    const VALUE: u32 = 0;
    const START: u32 = 1;
    const END: u32 = 2;
    const CHILDREN: u32 = 3;

    fn new(cx: &mut Scope<'a>) -> Result<Self> {
        List::new(cx, Self::CHILDREN + 1, Value::UNDEFINED).map(Self)
    }

    fn children<'s>(self, cx: &Scope<'s>) -> Option<OrderedMap<'s>> {
        self.0.get(cx, Self::CHILDREN).as_cell(cx)
    }

    /// Of members with the same key, the last one counts.
    pub fn add_child<'s>(self, cx: &mut Scope<'s>, key: PropertyKey<'_>) -> Result<ParseRecord<'s>> {
        let children = self.children(cx).map_or_else(|| OrderedMap::new(cx), Ok)?;
        self.0.set(cx, Self::CHILDREN, children);
        let child = ParseRecord::new(cx)?;
        children.set(cx, key.to_raw_value(), child.0.into())?;
        Ok(child)
    }

    fn child<'s>(self, cx: &mut Scope<'s>, key: PropertyKey<'_>) -> Result<Option<ParseRecord<'s>>> {
        let Some(children) = self.children(cx) else { return Ok(None) };
        Ok(children.get(cx, key.to_raw_value())?.and_then(|child| child.as_cell(cx)).map(ParseRecord))
    }

    pub fn finish(self, vm: &Vm, value: Value<'_>, span: Range<u32>) {
        self.0.set(vm, Self::VALUE, value);
        self.0.set(vm, Self::START, span.start);
        self.0.set(vm, Self::END, span.end);
    }

    fn span(self, vm: &Vm) -> Range<u32> {
        self.0.peek(vm, Self::START).payload()..self.0.peek(vm, Self::END).payload()
    }
}

struct Reviver<'a> {
    function: Value<'a>,
    text: FlatString<'a>,
    source_key: PropertyKey<'a>,
}

pub(super) fn parse_and_revive<'s>(
    cx: &mut Scope<'s>,
    text: FlatString<'s>,
    function: Value<'s>,
) -> Result<Value<'s>> {
    let record = ParseRecord::new(cx)?;
    let (value, root) = (parse_recording(cx, text, Some(record))?, Object::plain(cx)?);
    root.create(cx, names::EMPTY, value)?;
    let reviver = Reviver { function, text, source_key: PropertyKey::from_text(cx, b"source")? };
    reviver.internalize(cx, root, names::EMPTY, Some(record))
}

impl Reviver<'_> {
    /// InternalizeJSONProperty.
    fn internalize<'s>(
        &self,
        cx: &mut Scope<'s>,
        holder: Object<'_>,
        key: PropertyKey<'_>,
        mut record: Option<ParseRecord<'_>>,
    ) -> Result<Value<'s>> {
        cx.check_depth()?;
        let (value, context) = (holder.get(cx, key)?, Object::plain(cx)?);
        if let Some(parsed) = record.map(|record| record.0.get(cx, ParseRecord::VALUE))
            && !parsed.same_value(cx, value)?
        {
            record = None;
        }
        if let Some(object) = value.as_object() {
            self.internalize_members(cx, object, record)?;
        } else if let Some(span) = record.map(|record| record.span(cx)) {
            let source = self.text.substring(cx, span)?;
            context.create(cx, self.source_key, source)?;
        }
        let name = key.to_value(cx)?;
        self.function.call(cx, holder.into(), &[name, value, context.into()])
    }

    fn internalize_members(
        &self,
        cx: &mut Scope<'_>,
        object: Object<'_>,
        record: Option<ParseRecord<'_>>,
    ) -> Result<()> {
        let keys =
            if Value::from(object).is_array(cx)? { None } else { Some(object.enumerable_own_keys(cx)?) };
        let len = match keys {
            Some(keys) => keys.len(cx).into(),
            None => object.length_of_array_like(cx)?,
        };
        for index in 0..len {
            let cx = &mut cx.turn()?;
            let key = match keys {
                Some(keys) => keys.key(cx, index as u32),
                None => Value::from(index).to_property_key(cx)?,
            };
            let child = record.map_or(Ok(None), |record| record.child(cx, key))?;
            match self.internalize(cx, object, key, child)? {
                revived if revived.is_undefined() => object.delete(cx, key)?,
                revived => object.create_data_property(cx, key, revived)?,
            };
        }
        Ok(())
    }
}
