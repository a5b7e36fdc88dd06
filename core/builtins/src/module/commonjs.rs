//! CommonJS. `commonjs.js` has `require` and its cache, and here is what that asks of the loader and of modules.
//! All of it is in the heap, and it reaches the host only through the loader, so images can have it.

use ferrite_js_bytecode::Goal;
use ferrite_js_vm::library::{ObjectSpec, method, property};
use ferrite_js_vm::{
    Binding, Bytes, Call, Closure, ErrorKind, Intrinsic, JsString, Object, OrderedMap, Origin, Result, Scope,
    Script, Throw, Value, names,
};

use super::link::{Resolution, link};
use super::load::{self, ModuleType, explained, fail_with_code, host_text};
use super::{Module, Slot, Status, evaluate, namespace};
use crate::library_scope::library_unit;
use crate::promise::{Promise, attempt};

const HEAD: &str = "function (exports, require, module, __filename, __dirname) {\n";
const TAIL: &str = "\n}";

pub(crate) static NATIVES: ObjectSpec = ObjectSpec::plain(&[
    property("commonJsRuntime", library_unit!("module/commonjs.js")),
    method("resolve", 2, |cx, call| {
        let (specifier, referrer) = (call.arg(0).to_string(cx)?, call.arg(1).to_string(cx)?);
        load::resolve(cx, "resolveRequired", referrer, specifier).map(Value::from)
    }),
    method("load", 1, load_required),
    method("ownKeys", 1, own_keys),
])
.inherits(None);

/// The object that `commonjs.js` gives, which is made on first use.
pub fn runtime<'s>(cx: &mut Scope<'s>) -> Result<Value<'s>> {
    let natives = cx.intrinsic(Intrinsic::CommonJs)?;
    let runtime = natives.get(cx, "commonJsRuntime")?;
    if !runtime.is_callable(cx) {
        return Ok(runtime);
    }
    let made = runtime.call(cx, Value::UNDEFINED, &[natives.into()])?;
    natives.set(cx, "commonJsRuntime", made).map(|()| made)
}

/// `ownKeys(object)` lists its own keys that are strings, enumerable or not.
fn own_keys<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let keys = call.arg(0).to_object(cx)?.own_keys(cx)?;
    let listed = Object::new_array(cx, 0)?;
    for index in 0..keys.len(cx) {
        let cx = &mut cx.turn()?;
        let key = keys.key(cx, index).to_raw_value();
        if key.as_symbol().is_none() {
            listed.push_dense(cx, key)?;
        }
    }
    Ok(listed.into())
}

/// What the loader's `[text, format]` has turned out to be.
enum Compiled<'s> {
    Body(Value<'s>),
    Module(Module<'s>),
}

fn has_format(cx: &mut Scope<'_>, fetched: Value<'_>, format: &str) -> Result<bool> {
    Ok(fetched.get(cx, 1u32)?.to_flat_string(cx)?.chars(cx).is(format))
}

fn compile<'s>(cx: &mut Scope<'s>, name: JsString<'_>, fetched: Value<'_>) -> Result<Compiled<'s>> {
    let text = fetched.get(cx, 0u32)?.to_flat_string(cx)?.to_wtf8(cx)?;
    let may_be_module = has_format(cx, fetched, "detect")?;
    match attempt(cx, |cx| compile_body(cx, name, text))? {
        Ok(body) => Ok(Compiled::Body(body)),
        Err(_) if may_be_module => Module::parse(cx, name, text, Origin::Lazy).map(Compiled::Module),
        Err(error) => Err(cx.throw(error)),
    }
}

/// The function that `text` is the body of. The goal keeps the text from closing that function.
fn compile_body<'s>(cx: &mut Scope<'s>, name: JsString<'_>, text: Bytes<'_>) -> Result<Value<'s>> {
    let (start, len) = (Script::WRAPPER_MARK.len() + HEAD.len(), text.len(cx));
    let source = Bytes::new(cx, len + (start + TAIL.len()) as u32)?;
    source.copy_from(cx, start as u32, text, 0, len);
    let (head, rest) = source.as_mut_slice(cx).split_at_mut(start);
    let (mark, head) = head.split_at_mut(Script::WRAPPER_MARK.len());
    mark.copy_from_slice(Script::WRAPPER_MARK.as_bytes());
    head.copy_from_slice(HEAD.as_bytes());
    rest[len as usize..].copy_from_slice(TAIL.as_bytes());
    if rest.starts_with(b"#!") {
        rest[..2].copy_from_slice(b"//");
    }
    let goal = Goal::DynamicFunction { parameters_end: (start - ") {\n".len()) as u32 };
    let script = crate::typescript::new_script(cx, name, source)?;
    Value::from(Closure::top_level(cx, script, goal, Origin::Lazy)?).call(cx, Value::UNDEFINED, &[])
}

/// The module that an importer gets for a source that may be CommonJS.
pub(super) fn import<'s>(cx: &mut Scope<'s>, name: JsString<'_>, fetched: Value<'_>) -> Result<Module<'s>> {
    match compile(cx, name, fetched)? {
        Compiled::Module(module) => Ok(module),
        Compiled::Body(body) => {
            let factory = runtime(cx)?.invoke(cx, "makeFactory", &[name.into(), body])?;
            let is_empty = has_format(cx, fetched, "empty")?;
            let module = Module::with_factory(cx, name, factory)?;
            module.set(cx, Slot::IsLenient, is_empty);
            Ok(module)
        }
    }
}

/// The one instance of a JSON file that `import` and `require` both give. It is `parsed` if it is the first.
pub(super) fn share_json<'s>(cx: &mut Scope<'s>, name: JsString<'_>, parsed: Value<'_>) -> Result<Value<'s>> {
    runtime(cx)?.invoke(cx, "share", &[name.into(), parsed])
}

/// `load(name)` is `{ body }` for CommonJS, and `{ exports }` for anything else.
fn load_required<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let name = call.arg(0).to_string(cx)?;
    let (key, value) = match load::native_module(cx, name)? {
        Some(exports) => ("exports", exports.into()),
        None => load_from_host(cx, name)?,
    };
    let loaded = Object::new(cx, ferrite_js_vm::Class::Ordinary, None, &[])?;
    loaded.create(cx, key, value)?;
    Ok(loaded.into())
}

fn load_from_host<'s>(cx: &mut Scope<'s>, name: JsString<'_>) -> Result<(&'static str, Value<'s>)> {
    let shown = host_text(cx, name)?;
    let context = format_args!("cannot load {shown}");
    let Ok(fetched) = explained(cx, ErrorKind::Error, context, |cx| load::fetch(cx, name.into()))? else {
        return Err(refuse_to_wait(cx, &shown));
    };
    if let Some(text) = fetched.as_string().filter(|_| shown.ends_with(".json")) {
        let text = text.flatten(cx)?;
        let parsed = explained(cx, ErrorKind::Syntax, context, |cx| crate::json::parse_text(cx, text))?;
        return Ok(("exports", parsed));
    }
    let modules = load::loaded(cx, ModuleType::JavaScript)?;
    let known = modules.get(cx, name.into())?.map(Module::from_value);
    let is_common_js = fetched.is_object() && !fetched.is_callable(cx);
    let module = match known.filter(|module| !is_common_js || module.code(cx).is_some()) {
        Some(module) => module,
        None if is_common_js => match compile(cx, name, fetched)? {
            Compiled::Body(body) => return Ok(("body", body)),
            Compiled::Module(module) => module,
        },
        None => load::make_module(cx, name, fetched, ModuleType::JavaScript)?,
    };
    modules.set(cx, name.into(), module.into())?;
    run_at_once(cx, module, &shown)?;
    Ok(("exports", required_exports(cx, module)?))
}

fn refuse_to_wait(cx: &mut Scope<'_>, name: &str) -> Throw {
    let message = format_args!("cannot require {name}, which has a top-level await or has yet to come");
    fail_with_code(cx, ErrorKind::Error, Some("ERR_REQUIRE_ASYNC_MODULE"), message)
}

/// Evaluates a module's graph, or none of it if some of it would have to be waited for.
fn run_at_once(cx: &mut Scope<'_>, module: Module<'_>, name: &str) -> Result<()> {
    let Ok(unlinked) = load::load_graph(cx, module)? else { return Err(refuse_to_wait(cx, name)) };
    link(cx, unlinked)?;
    let (seen, pending) = (OrderedMap::new(cx)?, ferrite_js_vm::Vector::new(cx)?);
    pending.push(cx, module)?;
    loop {
        let cx = &mut cx.turn()?;
        let Some(member) = pending.pop(cx).map(Module::from_value) else { break };
        if member.status(cx) == Status::Evaluated || seen.get(cx, member.into())?.is_some() {
            continue;
        }
        if member.status(cx) == Status::Evaluating {
            let message = format_args!("cannot require {name}, which is in a cycle with its importer");
            return Err(fail_with_code(cx, ErrorKind::Error, Some("ERR_REQUIRE_CYCLE_MODULE"), message));
        }
        if member.has_top_level_await(cx) {
            return Err(refuse_to_wait(cx, name));
        }
        seen.set(cx, member.into(), Value::TRUE)?;
        for index in 0..member.cell::<ferrite_js_vm::Vector>(cx, Slot::Requested).len(cx) {
            let cx = &mut cx.turn()?;
            pending.push(cx, member.requested(cx, index))?;
        }
    }
    let evaluation: Promise = evaluate::evaluate(cx, module, super::Pausing::Forbidden)?;
    evaluation.mark_handled(cx)?;
    match evaluation.settlement(cx) {
        Some(settlement) => settlement.map(drop).map_err(|error| cx.throw(error)),
        None => Err(refuse_to_wait(cx, name)),
    }
}

/// What `require` gives for a module: its export `"module.exports"`, or else its namespace. Compilers take a
/// `default` for the default export only beside `__esModule`, so one that lacks that gets a namespace with it.
fn required_exports<'s>(cx: &mut Scope<'s>, module: Module<'_>) -> Result<Value<'s>> {
    let (whole, mark) = (JsString::atom(cx, b"module.exports")?, JsString::atom(cx, b"__esModule")?);
    if let Resolution::Found(binding) = module.resolve_export(cx, whole.into())? {
        return Ok(cx.root(binding.value(cx)));
    }
    let own = module.namespace(cx)?;
    let exports = namespace::exports(cx, own.as_object().expect("a namespace is an object"))?;
    if exports.get(cx, names::DEFAULT.to_raw_value())?.is_none() || exports.get(cx, mark.into())?.is_some() {
        return Ok(own);
    }
    let facade = Module::new(cx, module.name(cx))?;
    let shown: OrderedMap = facade.cell(cx, Slot::Exports);
    let keys = own.to_object(cx)?.own_keys(cx)?;
    for index in 0..keys.len(cx) {
        let cx = &mut cx.turn()?;
        let key = keys.key(cx, index).to_raw_value();
        if let Some(binding) = exports.get(cx, key)? {
            let name = key.to_string(cx)?.intern(cx)?;
            shown.set(cx, name.into(), binding)?;
        }
    }
    let is_module = Binding::new(cx, Value::TRUE)?;
    shown.set(cx, mark.into(), is_module.into())?;
    facade.namespace(cx)
}
