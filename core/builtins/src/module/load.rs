//! Gets modules from the host. A realm loads each name once for each type.
//!
//! The host's loader is an object of functions, which trade only in text so that an image can record them.
//!
//! - `resolve(specifier, referrer)` gives a name, and `resolveRequired` does so for `require`.
//! - `load(name)` gives source, a promise of source, CommonJS source with its format, or a function that will
//!   give the exports. While any source is on its way, a graph is loaded as far as it can be, and then again.
//! - `describe(name, meta)` fills `import.meta`, and `locate(specifier, referrer)` is its `resolve`.

use alloc::string::String;
use core::fmt;

use ferrite_js_bytecode::ModuleEntryKind;
use ferrite_js_vm::library::NativeSpec;
use ferrite_js_vm::{
    Attributes, ErrorKind, Intrinsic, JsString, List, Local, NativeFunction, Object, OrderedMap, Origin,
    Property, RealmSlot, Result, Root, Scope, StringBuilder, Throw, Value, Vector, names, syntax_error,
    throw_error, type_error,
};

use super::{Module, Slot, Status};
use crate::promise::{Capability, Promise, attempt, perform_then};

/// The promise of some source that has not come yet.
#[derive(Clone, Copy)]
pub(super) struct Awaited<'a>(Promise<'a>);

pub(super) type Loaded<'a, T> = core::result::Result<T, Awaited<'a>>;

impl Awaited<'_> {
    /// Calls a closure when it has settled either way, and gives the promise of that call's result.
    pub fn then_call<'s>(
        self,
        cx: &mut Scope<'s>,
        spec: &'static NativeSpec,
        captures: &[Value<'_>],
    ) -> Result<Promise<'s>> {
        let handler = NativeFunction::closure(cx, Intrinsic::ModuleJobs, spec, captures)?.into();
        let result = Promise::new(cx)?;
        perform_then(cx, self.0, handler, handler, Some(Capability::Direct(result))).map(|()| result)
    }
}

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

pub(super) fn loaded<'s>(cx: &mut Scope<'s>, module_type: ModuleType) -> Result<OrderedMap<'s>> {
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
    cx.or_out_of_memory(chars.prefix(MAX_SPECIFIER_LEN as usize).to_utf8())
}

/// Throws with a message of any length, as one that names files can be.
pub(super) fn fail(cx: &mut Scope<'_>, kind: ErrorKind, message: fmt::Arguments<'_>) -> Throw {
    fail_with_code(cx, kind, None, message)
}

/// As `fail`. Programs that were written for node tell such errors apart by their `code`.
pub(super) fn fail_with_code(
    cx: &mut Scope<'_>,
    kind: ErrorKind,
    code: Option<&str>,
    message: fmt::Arguments<'_>,
) -> Throw {
    let error = StringBuilder::new(cx).and_then(|mut text| {
        text.push_fmt(cx, message)?;
        let text = text.finish(cx)?;
        let error = cx.new_error(kind, text)?;
        if let Some(code) = code {
            let code = cx.string(code)?;
            error.put_own(cx, "code", Property::data(code, Attributes::PLAIN))?;
        }
        Ok(error)
    });
    error.map_or_else(|throw| throw, |error| cx.throw(error))
}

pub(super) fn ask_loader<'s>(
    cx: &mut Scope<'s>,
    function: &str,
    arguments: &[Value<'_>],
) -> Result<Value<'s>> {
    match cx.root(cx.root_value(Root::ModuleLoader).as_object()) {
        Some(loader) => loader.get(cx, function)?.call(cx, Value::UNDEFINED, arguments),
        None => Err(throw_error!(cx, Error, "this host loads no modules")),
    }
}

fn has_loader(cx: &Scope<'_>) -> bool {
    cx.root_value(Root::ModuleLoader).is_object()
}

/// `import.meta.resolve`. Its capture is the module's name.
pub(super) static LOCATE: NativeSpec = NativeSpec::new("resolve", 1, |cx, call| {
    let referrer = call.capture(cx, 0).to_string(cx)?;
    let specifier = call.arg(0).to_string(cx)?;
    resolve(cx, "locate", referrer, specifier).map(Value::from)
});

pub(super) fn describe(cx: &mut Scope<'_>, name: JsString<'_>, meta: Object<'_>) -> Result<()> {
    if !has_loader(cx) {
        return Ok(());
    }
    ask_loader(cx, "describe", &[name.into(), meta.into()])?;
    if !meta.get(cx, "url")?.is_undefined() && meta.get(cx, "resolve")?.is_undefined() {
        let locate = NativeFunction::closure(cx, Intrinsic::ModuleJobs, &LOCATE, &[name.into()])?;
        meta.create(cx, "resolve", locate)?;
    }
    Ok(())
}

pub(super) fn register_main(cx: &mut Scope<'_>, module: Module<'_>) -> Result<()> {
    let arguments = [module.name(cx).into(), JsString::empty().into()];
    if has_loader(cx)
        && let Ok(name) = attempt(cx, |cx| ask_loader(cx, "resolve", &arguments))?
    {
        module.set(cx, Slot::Name, name);
        loaded(cx, ModuleType::JavaScript)?.set(cx, name, module.into())?;
    }
    Ok(())
}

/// What the loader gives for `name`, once that has come.
pub(super) fn fetch<'s>(cx: &mut Scope<'s>, name: Value<'_>) -> Result<Loaded<'s, Value<'s>>> {
    let fetches = cx.root_map(Root::ModuleFetches)?;
    let earlier = fetches.get(cx, name)?;
    let fetched = earlier.map_or_else(|| ask_loader(cx, "load", &[name]), Ok)?;
    let Some(promise) = Promise::of(cx, fetched) else { return Ok(Ok(fetched)) };
    if earlier.is_none() {
        // Its failure is reported by whoever next asks for the module.
        let ignored = Promise::new(cx)?;
        let ignore = cx.intrinsic(Intrinsic::FunctionPrototype)?.into();
        perform_then(cx, promise, ignore, ignore, Some(Capability::Direct(ignored)))?;
        fetches.set(cx, name, fetched)?;
    }
    let Some(settlement) = promise.settlement(cx) else { return Ok(Err(Awaited(promise))) };
    fetches.remove(cx, name)?;
    settlement.map(Ok).map_err(|reason| cx.throw(reason))
}

/// Runs `work`, and puts `context` before the message of what it throws.
pub(super) fn explained<'s, T>(
    cx: &mut Scope<'s>,
    kind: ErrorKind,
    context: fmt::Arguments<'_>,
    work: impl FnOnce(&mut Scope<'s>) -> Result<T>,
) -> Result<T> {
    attempt(cx, work)?.or_else(|error| {
        let name = if error.is_object() { error.get(cx, names::NAME)? } else { JsString::empty().into() };
        let name = name.to_string(cx)?;
        let name = host_text(cx, name)?;
        // A loader that compiles source gives a syntax error, which says its place already.
        if kind != ErrorKind::Syntax && name == "SyntaxError" {
            return Err(cx.throw(error));
        }
        let cause = if error.is_object() { error.get(cx, names::MESSAGE)? } else { error }.to_string(cx)?;
        let cause = host_text(cx, cause)?;
        let code = Some(&*name).filter(|name| name.contains('_'));
        Err(fail_with_code(cx, kind, code, format_args!("{context}: {cause}")))
    })
}

/// The exports of the host's native module of this name, if there is one.
pub(super) fn native_module<'s>(cx: &mut Scope<'s>, name: JsString<'_>) -> Result<Option<Object<'s>>> {
    Ok(cx.root_map(Root::NativeModules)?.get(cx, name.into())?.and_then(Value::as_object))
}

/// What one of the loader's functions for resolving makes of `specifier`.
pub(super) fn resolve<'s>(
    cx: &mut Scope<'s>,
    function: &str,
    referrer: JsString<'_>,
    specifier: JsString<'_>,
) -> Result<JsString<'s>> {
    if specifier.len(cx) > MAX_SPECIFIER_LEN {
        return Err(type_error!(cx, "a module's name cannot be longer than {MAX_SPECIFIER_LEN} code units"));
    }
    cx.charge(500)?;
    if native_module(cx, specifier)?.is_some() {
        return Ok(cx.root(specifier));
    }
    let (from, wanted) = (host_text(cx, referrer)?, host_text(cx, specifier)?);
    explained(cx, ErrorKind::Type, format_args!("cannot load '{wanted}' from {from}"), |cx| {
        ask_loader(cx, function, &[specifier.into(), referrer.into()])?.to_string(cx)
    })
}

/// HostLoadImportedModule.
pub(super) fn load<'s>(
    cx: &mut Scope<'s>,
    referrer: JsString<'_>,
    specifier: JsString<'_>,
    module_type: ModuleType,
) -> Result<Loaded<'s, Module<'s>>> {
    let name = resolve(cx, "resolve", referrer, specifier)?;
    let (from, wanted) = (host_text(cx, referrer)?, host_text(cx, specifier)?);
    let context = format_args!("cannot load '{wanted}' from {from}");
    let modules = loaded(cx, module_type)?;
    if let Some(module) = modules.get(cx, name.into())? {
        return Ok(Ok(Module::from_value(module)));
    }
    let module = match native_module(cx, specifier)? {
        Some(exports) => Module::with_exports(cx, name, exports)?,
        None => match explained(cx, ErrorKind::Type, context, |cx| fetch(cx, name.into()))? {
            Ok(fetched) => make_module(cx, name, fetched, module_type)?,
            Err(awaited) => return Ok(Err(awaited)),
        },
    };
    modules.set(cx, name.into(), module.into())?;
    Ok(Ok(module))
}

pub(super) fn make_module<'s>(
    cx: &mut Scope<'s>,
    name: JsString<'_>,
    fetched: Value<'_>,
    module_type: ModuleType,
) -> Result<Module<'s>> {
    let shown = host_text(cx, name)?;
    let context = format_args!("cannot load {shown}");
    match (fetched.as_string().map(|text| text.flatten(cx)).transpose()?, module_type) {
        (Some(text), ModuleType::JavaScript) => {
            let source = text.to_wtf8(cx)?;
            Module::parse(cx, name, source, Origin::Lazy)
        }
        (Some(text), ModuleType::Json) => {
            let value = explained(cx, ErrorKind::Syntax, context, |cx| crate::json::parse_text(cx, text))?;
            #[cfg(feature = "commonjs")]
            let value = super::commonjs::share_json(cx, name, value)?;
            Module::with_default_export(cx, name, value)
        }
        (None, ModuleType::JavaScript)
            if fetched.as_instance(cx, ferrite_js_vm::Class::Internal).is_some() =>
        {
            Ok(Module::from_value(cx.root(fetched)))
        }
        #[cfg(feature = "commonjs")]
        (None, ModuleType::JavaScript) if !fetched.is_callable(cx) => {
            super::commonjs::import(cx, name, fetched)
        }
        (None, ModuleType::JavaScript) => Module::with_factory(cx, name, fetched),
        (None, ModuleType::Json) => Err(fail(cx, ErrorKind::Type, format_args!("{context}: it is not JSON"))),
    }
}

/// Gives those of a module's dependencies that have come. For any other, it fills `awaited`.
fn load_requests<'s>(cx: &mut Scope<'s>, module: Module<'_>, awaited: Local<'_>) -> Result<Vector<'s>> {
    if let Some(requested) = module.get(cx, Slot::Requested).as_cell(cx) {
        return Ok(requested);
    }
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
    let mut is_whole = true;
    for ((unit, request), index) in entries(ModuleEntryKind::Request).zip(0u32..) {
        let cx = &mut cx.turn()?;
        let type_name = types.get(cx, index.into())?.and_then(Value::as_string);
        let module_type = type_name.map_or(Ok(ModuleType::JavaScript), |name| ModuleType::named(cx, name))?;
        let specifier = JsString::atom(cx, unit.string(request.name))?;
        match load(cx, module.name(cx), specifier, module_type)? {
            Ok(dependency) => requested.push(cx, dependency)?,
            Err(Awaited(promise)) => {
                awaited.set(cx, promise);
                is_whole = false;
            }
        }
    }
    if is_whole {
        module.set(cx, Slot::Requested, requested);
    }
    Ok(requested)
}

/// LoadRequestedModules. It gives those modules of `root`'s graph that are not linked yet.
pub(super) fn load_graph<'s>(cx: &mut Scope<'s>, root: Module<'_>) -> Result<Loaded<'s, Vector<'s>>> {
    let (unlinked, seen, pending) = (Vector::new(cx)?, OrderedMap::new(cx)?, Vector::new(cx)?);
    let awaited = cx.local(Value::UNDEFINED)?;
    pending.push(cx, root)?;
    loop {
        let cx = &mut cx.turn()?;
        let Some(module) = pending.pop(cx).map(Module::from_value) else { break };
        if module.status(cx) != Status::Unlinked || seen.get(cx, module.into())?.is_some() {
            continue;
        }
        seen.set(cx, module.into(), Value::TRUE)?;
        unlinked.push(cx, module)?;
        let requested = load_requests(cx, module, awaited)?;
        for index in (0..requested.len(cx)).rev() {
            let cx = &mut cx.turn()?;
            let dependency = requested.get(cx, index);
            pending.push(cx, dependency)?;
        }
    }
    Ok(Promise::of(cx, awaited.get(cx)).map_or(Ok(unlinked), |promise| Err(Awaited(promise))))
}
