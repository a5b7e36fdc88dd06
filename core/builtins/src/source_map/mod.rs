//! Source maps (ECMA-426), which take a place in generated code to the source that it was made from.
//!
//! Nothing is read until a place in a script is first shown. Its map is then kept in the engine's heap, under the
//! engine's limits. A map is in a `data:` URL or comes from the loader; one that is missing, malformed or too large
//! leaves places as they are.

mod comments;
mod mappings;

use ferrite_js_vm::{
    Bytes, Class, JsString, List, Result, Root, Scope, Script, ScriptNote, SourcePlace, StackFrame,
    StringBuilder, Value, global_heap,
};

pub use comments::{read_comments, source_map_url};
use mappings::{Mappings, Segment};

use crate::promise::attempt;

/// A map may be this part of the engine's memory. Parsing it takes a few times its size.
pub const SOURCE_MAP_SHARE: usize = 16;
/// How far into a function its name is looked for.
const MAX_NAME_DISTANCE: usize = 64;

/// One map, as a list. An index map has one for each of its sections, linked from the last.
#[derive(Clone, Copy)]
struct SourceMap<'a>(List<'a>);

impl<'a> SourceMap<'a> {
    /// The parsed JSON.
    const JSON: u32 = 0;
    const MAPPINGS: u32 = 1;
    const INDEX: u32 = 2;
    /// A list with a script for each source that has been needed.
    const SCRIPTS: u32 = 3;
    /// Where its section starts, from zero.
    const LINE: u32 = 4;
    const COLUMN: u32 = 5;
    const PREVIOUS_SECTION: u32 = 6;

    fn parse(cx: &mut Scope<'a>, text: JsString<'_>) -> Result<Value<'a>> {
        let text = text.flatten(cx)?;
        let json = crate::json::parse_text(cx, text)?;
        let Some(sections) = field(cx, json, "sections")?.as_instance(cx, Class::Array) else {
            return Self::section(cx, json, Value::UNDEFINED, Value::NULL);
        };
        let last = cx.local(Value::NULL)?;
        for index in 0..sections.dense_len(cx) {
            let cx = &mut cx.turn()?;
            let section = field(cx, sections.into(), index)?;
            let (map, offset, previous) =
                (field(cx, section, "map")?, field(cx, section, "offset")?, last.get(cx));
            let section = Self::section(cx, map, offset, previous)?;
            last.set(cx, section);
        }
        Ok(last.get(cx))
    }

    fn section<'s>(
        cx: &mut Scope<'s>,
        json: Value<'_>,
        offset: Value<'_>,
        previous: Value<'_>,
    ) -> Result<Value<'s>> {
        let mappings = field(cx, json, "mappings")?.as_string().unwrap_or(JsString::empty());
        let mappings = mappings.flatten(cx)?.to_wtf8(cx)?;
        let index = Mappings::index(cx, mappings)?;
        let sources = field(cx, json, "sources")?.as_instance(cx, Class::Array);
        let scripts = List::new(cx, sources.map_or(0, |sources| sources.dense_len(cx)), Value::UNDEFINED)?;
        let mut start = |key| field(cx, offset, key).map(|it| Value::from(it.as_int().unwrap_or(0).max(0)));
        let fields =
            [json, mappings.into(), index.into(), scripts.into(), start("line")?, start("column")?, previous];
        List::from_slice(cx, &fields).map(Value::from)
    }

    /// The section that covers a place in the generated code, and what it says of that place.
    fn find(cx: &mut Scope<'a>, place: SourcePlace<'_>) -> Result<Option<(Self, Segment)>> {
        let (line, column) = (place.line - 1, place.column - 1);
        let start =
            |map: List<'_>| (map.peek(cx, Self::LINE).payload(), map.peek(cx, Self::COLUMN).payload());
        let last = place.script.note(cx, ScriptNote::SourceMap).as_cell::<List>(cx);
        let sections = core::iter::successors(last, |map| map.peek(cx, Self::PREVIOUS_SECTION).as_cell(cx));
        let Some(map) = sections.inspect(|_| cx.spend_later(1)).find(|&map| start(map) <= (line, column))
        else {
            return Ok(None);
        };
        let (first_line, first_column) = start(map);
        let column = if line == first_line { column - first_column } else { column };
        let bytes =
            |slot| map.peek(cx, slot).as_cell::<Bytes>(cx).map_or(&[][..], |bytes| bytes.as_slice(cx));
        let mappings = Mappings { text: bytes(Self::MAPPINGS), index: bytes(Self::INDEX) };
        cx.spend_later(Mappings::LOOKUP_COST);
        Ok(mappings.find(line - first_line, column).map(|segment| (Self(cx.root(map)), segment)))
    }

    /// An item of one of the JSON's arrays, if it is a string.
    fn item<'s>(self, cx: &mut Scope<'s>, key: &str, index: u32) -> Result<Option<JsString<'s>>> {
        let json = self.0.get(cx, Self::JSON);
        let array = field(cx, json, key)?;
        Ok(field(cx, array, index)?.as_string())
    }

    /// One of its sources, as a script that never runs. The text is empty if it cannot be had.
    fn source<'s>(self, cx: &mut Scope<'s>, generated: Script<'_>, index: u32) -> Result<Option<Script<'s>>> {
        let scripts: List = self.0.get(cx, Self::SCRIPTS).as_cell(cx).expect("a map has a list of scripts");
        let Some(path) = self.item(cx, "sources", index)?.filter(|_| index < scripts.len(cx)) else {
            return Ok(None);
        };
        if let Some(script) = scripts.get(cx, index).as_cell(cx) {
            return Ok(Some(script));
        }
        let json = self.0.get(cx, Self::JSON);
        let root = field(cx, json, "sourceRoot")?.as_string().unwrap_or(JsString::empty());
        let name = source_name(cx, generated, root, path)?;
        let text = match self.item(cx, "sourcesContent", index)? {
            Some(text) => Some(text),
            None => ask_loader(cx, "originalSource", &[name.into()])?,
        };
        let text = text.unwrap_or(JsString::empty()).flatten(cx)?.to_wtf8(cx)?;
        let script = Script::new(cx, cx.realm(), name, text)?;
        scripts.set(cx, index, script);
        Ok(Some(script))
    }
}

/// A property of parsed JSON. What a script has put on a prototype is no part of it.
fn field<'s>(cx: &mut Scope<'s>, holder: Value<'_>, key: impl ferrite_js_vm::IntoKey) -> Result<Value<'s>> {
    let key = key.into_key(cx)?;
    let property = holder.as_object().map_or(Ok(None), |holder| holder.get_own_property(cx, key))?;
    Ok(property.map_or(Value::UNDEFINED, |property| cx.root(property.value)))
}

/// A source's path is relative to its map, whose own is relative to the generated script.
fn source_name<'s>(
    cx: &mut Scope<'s>,
    generated: Script<'_>,
    root: JsString<'_>,
    path: JsString<'_>,
) -> Result<JsString<'s>> {
    let map_url = source_map_url(cx, generated).filter(|url| !url.starts_with("data:")).unwrap_or("");
    let map_url = cx.or_out_of_memory(global_heap::concat(&[map_url]))?;
    let mut text = |string: JsString<'_>| {
        let chars = string.flatten(cx)?.chars(cx);
        cx.or_out_of_memory(chars.prefix(comments::MAX_NAME_LEN).to_utf8())
    };
    let (root, path) = (text(root)?, text(path)?);
    let name = cx.root(generated.name(cx)).flatten(cx)?;
    let name = cx.or_out_of_memory(name.chars(cx).prefix(comments::MAX_NAME_LEN).to_utf8())?;
    let separator = if root.is_empty() || root.ends_with('/') { "" } else { "/" };
    let map_name = cx.or_out_of_memory(global_heap::concat(&join(&name, &map_url)))?;
    let [directory, root] = join(&map_name, &root);
    let base = cx.or_out_of_memory(global_heap::concat(&[directory, root, separator]))?;
    let mut name = StringBuilder::new(cx)?;
    join(&base, &path).into_iter().try_for_each(|part| name.push_str(cx, part))?;
    name.finish(cx)
}

fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.split('/').next().is_some_and(|first| first.contains(':'))
}

/// The two parts of the name that `path` means in the file `base`.
fn join<'a>(base: &'a str, mut path: &'a str) -> [&'a str; 2] {
    let directory_of = |name: &'a str| &name[..name.rfind(['/', '\\']).map_or(0, |at| at + 1)];
    let mut directory = if is_absolute(path) { "" } else { directory_of(base) };
    loop {
        let parent = directory_of(&directory[..directory.len().saturating_sub(1)]);
        let can_go_up = !matches!(directory[parent.len()..].trim_end_matches(['/', '\\']), "" | "." | "..");
        match (path.strip_prefix("./"), path.strip_prefix("../")) {
            (Some(rest), _) => path = rest,
            (_, Some(rest)) if can_go_up => (directory, path) = (parent, rest),
            _ => return [directory, path],
        }
    }
}

/// The text that one of the loader's functions gives, unless it has none or fails.
fn ask_loader<'s>(
    cx: &mut Scope<'s>,
    function: &str,
    arguments: &[Value<'_>],
) -> Result<Option<JsString<'s>>> {
    let loader = cx.root(cx.root_value(Root::ModuleLoader));
    let function = field(cx, loader, function)?;
    if !function.is_callable(cx) {
        return Ok(None);
    }
    let answer = attempt(cx, |cx| function.call(cx, Value::UNDEFINED, arguments))?;
    Ok(answer.ok().and_then(Value::as_string))
}

/// The JSON of a script's source map.
pub fn source_map_text<'s>(cx: &mut Scope<'s>, script: Script<'_>) -> Result<Option<JsString<'s>>> {
    let url = match source_map_url(cx, script) {
        Some(url) if url.len() > cx.cells().blocks().capacity_bytes() as usize / SOURCE_MAP_SHARE => {
            return Ok(None);
        }
        None if script.is_dynamic(cx) => return Ok(None),
        url => cx.or_out_of_memory(url.map(|url| global_heap::concat(&[url])).transpose())?,
    };
    if let Some(data) = url.as_ref().and_then(|url| url.strip_prefix("data:")) {
        return comments::decode_data_url(cx, data);
    }
    let url = url.map_or(Ok(Value::UNDEFINED), |url| cx.string(&url))?;
    let name = cx.root(script.name(cx));
    ask_loader(cx, "sourceMap", &[name.into(), url])
}

fn load(cx: &mut Scope<'_>, script: Script<'_>) -> Result<()> {
    if !script.note(cx, ScriptNote::SourceMap).is_undefined() {
        return Ok(());
    }
    // This comes first, as the loader could ask for a stack.
    script.set_note(cx, ScriptNote::SourceMap, Value::NULL)?;
    read_comments(cx, script)?;
    let Some(text) = source_map_text(cx, script)? else { return Ok(()) };
    let map = attempt(cx, |cx| SourceMap::parse(cx, text))?.unwrap_or(Value::NULL);
    script.set_note(cx, ScriptNote::SourceMap, map)
}

/// `frame`, with the place and the function's name that its script's map gives.
pub(crate) fn original_frame<'s>(cx: &mut Scope<'s>, mut frame: StackFrame<'s>) -> Result<StackFrame<'s>> {
    let Some(place) = frame.place else { return Ok(frame) };
    load(cx, place.script)?;
    let Some((map, segment)) = SourceMap::find(cx, place)? else { return Ok(frame) };
    let Some(script) = map.source(cx, place.script, segment.source)? else { return Ok(frame) };
    cx.charge_bulk(script.text(cx).len())?;
    let offset = offset_at(script.text(cx), segment.line, segment.column);
    frame.place = Some(SourcePlace { script, offset, line: segment.line + 1, column: segment.column + 1 });
    frame.function_name = original_name(cx, &frame, place.script)?.unwrap_or(frame.function_name);
    Ok(frame)
}

/// A minifier maps a function's new name, where it is declared, to its old one.
fn original_name<'s>(
    cx: &mut Scope<'s>,
    frame: &StackFrame<'_>,
    script: Script<'_>,
) -> Result<Option<JsString<'s>>> {
    let Some(range) = frame.function.and_then(|function| function.source_range(cx)) else { return Ok(None) };
    let name = frame.function_name.flatten(cx)?.to_wtf8(cx)?;
    let (name, text) = (name.as_slice(cx), script.text(cx));
    let start = range.start as usize;
    let head =
        text[start..range.end as usize].iter().take(MAX_NAME_DISTANCE).position(|byte| b"({".contains(byte));
    // It is last before the parameters, or before the `=` or `:` that an anonymous function follows.
    let ends = [head.map(|len| start + len), text[..start].trim_ascii_end().len().checked_sub(1)];
    let mut texts = ends.into_iter().flatten().map(|end| text[..end].trim_ascii_end());
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$".contains(byte);
    let before =
        texts.find_map(|text| text.strip_suffix(name).filter(|rest| !rest.last().is_some_and(is_in_word)));
    let Some(before) = before.filter(|_| !name.is_empty()) else { return Ok(None) };
    let place = SourcePlace::new(cx, script, before.len() as u32);
    match SourceMap::find(cx, place)? {
        Some((map, Segment { name: Some(name), is_exact: true, .. })) => map.item(cx, "names", name),
        _ => Ok(None),
    }
}

/// The offset of a line and a column, which count from zero, or else the end of that line or of the text.
fn offset_at(text: &[u8], line: u32, column: u32) -> u32 {
    let mut starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', text).map(|at| at + 1));
    let Some(start) = starts.nth(line as usize) else { return text.len() as u32 };
    let mut units = 0;
    let is_before = |&&byte: &&u8| {
        units += ferrite_js_vm::utf16_len(&[byte]);
        byte != b'\n' && units <= column
    };
    (start + text[start..].iter().take_while(is_before).count()) as u32
}
