//! Gets modules from the host. A realm loads each name once for each type.

use alloc::string::{String, ToString};
use core::fmt;

use ferrite_js_bytecode::ModuleEntryKind;
use ferrite_js_vm::{
    Bytes, ErrorKind, JsString, List, OrderedMap, RealmSlot, Result, Scope, StringBuilder, Throw, Value,
    Vector, names, syntax_error, type_error,
};

use super::{Module, Slot, Status};
use crate::promise::attempt;

/// Specifiers are copied out of the engine's memory for the host, so their length is bounded.
const MAX_SPECIFIER_LEN: u32 = 8192;

/// What the `type` attribute asks for. It is also an index into the realm's record.
#[derive(Clone, Copy)]
pub(super) enum ModuleType {
    JavaScript,
    Json,
}

/// After the maps, the realm's record has the count that orders asynchronous evaluations.
const ASYNC_COUNT: u32 = 2;

impl ModuleType {
    pub fn named(cx: &mut Scope<'_>, name: JsString<'_>) -> Result<Self> {
        if name.flatten(cx)?.chars(cx).is("json") {
            return Ok(Self::Json);
        }
        Err(type_error!(cx, "there are no modules of type {}", Value::from(name).show(cx)))
    }
}

/// The mark says how a file is encoded, and is not part of its text.
pub fn without_byte_order_mark(text: &str) -> &str {
    text.strip_prefix('\u{FEFF}').unwrap_or(text)
}

fn realm_record<'s>(cx: &mut Scope<'s>) -> Result<List<'s>> {
    if let Some(record) = cx.current_realm().slot(cx, RealmSlot::Modules).as_cell::<List>(cx) {
        return Ok(cx.root(record));
    }
    let fields = [OrderedMap::new(cx)?.into(), OrderedMap::new(cx)?.into(), Value::int(0)];
    let record = List::from_slice(cx, &fields)?;
    cx.current_realm().set_slot(cx, RealmSlot::Modules, record);
    Ok(record)
}

fn loaded<'s>(cx: &mut Scope<'s>, module_type: ModuleType) -> Result<OrderedMap<'s>> {
    Ok(realm_record(cx)?.get(cx, module_type as u32).as_cell(cx).expect("the record has a map for each type"))
}

/// IncrementModuleAsyncEvaluationCount.
pub(super) fn next_async_order(cx: &mut Scope<'_>) -> Result<u32> {
    let record = realm_record(cx)?;
    let order = record.peek(cx, ASYNC_COUNT).payload();
    record.set(cx, ASYNC_COUNT, order + 1);
    Ok(order)
}

pub(super) fn host_text(cx: &mut Scope<'_>, string: JsString<'_>) -> Result<String> {
    let chars = string.flatten(cx)?.chars(cx);
    Ok(chars.slice(0..chars.len().min(MAX_SPECIFIER_LEN as usize)).to_string())
}

/// Throws with a message of any length, as one that names files can be.
pub(super) fn fail(cx: &mut Scope<'_>, kind: ErrorKind, message: fmt::Arguments<'_>) -> Throw {
    let error = StringBuilder::new(cx).and_then(|mut text| {
        text.push_fmt(cx, message)?;
        let text = text.finish(cx)?;
        cx.new_error(kind, text)
    });
    error.map_or_else(|throw| throw, |error| cx.throw(error))
}

pub(super) fn register_main(cx: &mut Scope<'_>, module: Module<'_>) -> Result<()> {
    let name = host_text(cx, module.name(cx))?;
    let Ok(name) = cx.host.resolve_module(&name, "") else { return Ok(()) };
    let name = cx.string(&name)?;
    module.set(cx, Slot::Name, name);
    loaded(cx, ModuleType::JavaScript)?.set(cx, name, module.into())
}

/// HostLoadImportedModule.
pub(super) fn load<'s>(
    cx: &mut Scope<'s>,
    referrer: JsString<'_>,
    specifier: JsString<'_>,
    module_type: ModuleType,
) -> Result<Module<'s>> {
    if specifier.len(cx) > MAX_SPECIFIER_LEN {
        return Err(type_error!(cx, "a module's name cannot be longer than {MAX_SPECIFIER_LEN} code units"));
    }
    let (referrer, specifier) = (host_text(cx, referrer)?, host_text(cx, specifier)?);
    let cannot_load = |cx: &mut Scope<'_>, cause: &dyn fmt::Display| {
        fail(cx, ErrorKind::Type, format_args!("cannot load '{specifier}' from {referrer}: {cause}"))
    };
    cx.charge(500)?;
    let host_name = cx.host.resolve_module(&specifier, &referrer).map_err(|cause| cannot_load(cx, &cause))?;
    let (name, modules) = (JsString::new(cx, &host_name)?, loaded(cx, module_type)?);
    if let Some(module) = modules.get(cx, name.into())? {
        return Ok(Module::from_value(module));
    }
    let bytes = cx.host.load_module(&host_name).map_err(|cause| cannot_load(cx, &cause))?;
    let text = without_byte_order_mark(str::from_utf8(&bytes).map_err(|cause| cannot_load(cx, &cause))?);
    let module = match module_type {
        ModuleType::JavaScript => {
            let source = Bytes::from_slice(cx, text.as_bytes())?;
            Module::parse(cx, name, source)?
        }
        ModuleType::Json => {
            let text = JsString::new(cx, text)?.flatten(cx)?;
            let value = match attempt(cx, |cx| crate::json::parse_text(cx, text))? {
                Ok(value) => value,
                Err(error) => {
                    let cause = error.get(cx, names::MESSAGE)?.to_string(cx)?;
                    let cause = host_text(cx, cause)?;
                    return Err(fail(
                        cx,
                        ErrorKind::Syntax,
                        format_args!("cannot load {host_name}: {cause}"),
                    ));
                }
            };
            Module::with_default_export(cx, name, value)?
        }
    };
    modules.set(cx, name.into(), module.into())?;
    Ok(module)
}

fn load_requests(cx: &mut Scope<'_>, module: Module<'_>) -> Result<()> {
    let (requested, types, unit) = (Vector::new(cx)?, OrderedMap::new(cx)?, module.unit(cx));
    let entries = |kind| {
        let all = unit.into_iter().flat_map(|unit| unit.module_entries().map(move |entry| (unit, entry)));
        all.filter(move |(_, entry)| entry.kind == kind)
    };
    for (unit, attribute) in entries(ModuleEntryKind::Attribute) {
        let cx = &mut cx.turn()?;
        if unit.string(attribute.name) != b"type" {
            let key = Value::from(JsString::atom(cx, unit.string(attribute.name))?);
            return Err(syntax_error!(cx, "there is no import attribute {}", key.show(cx)));
        }
        let type_name = JsString::atom(cx, unit.string(attribute.alias))?;
        types.set(cx, attribute.request.into(), type_name.into())?;
    }
    for (unit, request) in entries(ModuleEntryKind::Request) {
        let cx = &mut cx.turn()?;
        let type_name = types.get(cx, requested.len(cx).into())?.and_then(Value::as_string);
        let module_type = type_name.map_or(Ok(ModuleType::JavaScript), |name| ModuleType::named(cx, name))?;
        let specifier = JsString::atom(cx, unit.string(request.name))?;
        let dependency = load(cx, module.name(cx), specifier, module_type)?;
        requested.push(cx, dependency)?;
    }
    module.set(cx, Slot::Requested, requested);
    Ok(())
}

/// LoadRequestedModules. It gives those modules of `root`'s graph that are not linked yet.
pub(super) fn load_graph<'s>(cx: &mut Scope<'s>, root: Module<'_>) -> Result<Vector<'s>> {
    let (unlinked, seen, pending) = (Vector::new(cx)?, OrderedMap::new(cx)?, Vector::new(cx)?);
    pending.push(cx, root)?;
    loop {
        let cx = &mut cx.turn()?;
        let Some(module) = pending.pop(cx).map(Module::from_value) else { return Ok(unlinked) };
        if module.status(cx) != Status::Unlinked || seen.get(cx, module.into())?.is_some() {
            continue;
        }
        seen.set(cx, module.into(), Value::TRUE)?;
        unlinked.push(cx, module)?;
        if module.get(cx, Slot::Requested).is_undefined() {
            load_requests(cx, module)?;
        }
        for index in (0..module.cell::<Vector>(cx, Slot::Requested).len(cx)).rev() {
            let cx = &mut cx.turn()?;
            pending.push(cx, module.requested(cx, index))?;
        }
    }
}
