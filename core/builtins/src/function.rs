//! `Function`, its prototype, and the constructors of generators and async functions.

use ferrite_js_bytecode::{FunctionFlags, FunctionKind, Goal};
use ferrite_js_vm::library::{
    Conduct, NativeSpec, ObjectKind, ObjectSpec, StaticValue, intrinsic, method, property, prototype,
    to_string_tag,
};
use ferrite_js_vm::{
    BoundFunction, Call, Closure, Intrinsic, JsString, NativeFunction, Result, Scope, StringBuilder, Value,
    WellKnown, type_error,
};

/// For each constructor's variant: how its source begins, and the prototype of what it makes.
const KINDS: [(&str, Intrinsic); 4] = [
    ("function", Intrinsic::FunctionPrototype),
    ("function*", Intrinsic::GeneratorFunctionPrototype),
    ("async function", Intrinsic::AsyncFunctionPrototype),
    ("async function*", Intrinsic::AsyncGeneratorFunctionPrototype),
];

const fn constructor(name: &'static str, variant: u8) -> NativeSpec {
    NativeSpec::constructor(name, 1, create_dynamic_function).variant(variant)
}

pub(crate) static FUNCTION: ObjectSpec =
    ObjectSpec::function(constructor("Function", 0), &[prototype(Intrinsic::FunctionPrototype)]);

pub(crate) static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    property("arguments", StaticValue::Restricted),
    property("caller", StaticValue::Restricted),
    intrinsic("constructor", Intrinsic::Function),
    method("apply", 2, apply).conduct(Conduct::Apply),
    method("bind", 1, bind),
    method("call", 1, |cx, call| call.this().call(cx, call.arg(0), call.args_from(1))).conduct(Conduct::Call),
    method("toString", 0, to_string),
    method("", 1, has_instance).keyed(WellKnown::HasInstance).frozen(),
])
.kind(ObjectKind::Function(NativeSpec::new("", 0, |_, _| Ok(Value::UNDEFINED))));

pub(crate) static THROW_TYPE_ERROR: ObjectSpec =
    ObjectSpec::function(NativeSpec::new("", 0, throw_type_error), &[]);

pub(crate) static GENERATOR_FUNCTION: ObjectSpec = ObjectSpec::function(
    constructor("GeneratorFunction", 1),
    &[prototype(Intrinsic::GeneratorFunctionPrototype)],
)
.inherits(Some(Intrinsic::Function));

pub(crate) static GENERATOR_FUNCTION_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("prototype", Intrinsic::GeneratorPrototype).read_only(),
    intrinsic("constructor", Intrinsic::GeneratorFunction).read_only(),
    to_string_tag("GeneratorFunction"),
])
.inherits(Some(Intrinsic::FunctionPrototype));

pub(crate) static ASYNC_FUNCTION: ObjectSpec =
    ObjectSpec::function(constructor("AsyncFunction", 2), &[prototype(Intrinsic::AsyncFunctionPrototype)])
        .inherits(Some(Intrinsic::Function));

pub(crate) static ASYNC_FUNCTION_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("constructor", Intrinsic::AsyncFunction).read_only(),
    to_string_tag("AsyncFunction"),
])
.inherits(Some(Intrinsic::FunctionPrototype));

pub(crate) static ASYNC_GENERATOR_FUNCTION: ObjectSpec = ObjectSpec::function(
    constructor("AsyncGeneratorFunction", 3),
    &[prototype(Intrinsic::AsyncGeneratorFunctionPrototype)],
)
.inherits(Some(Intrinsic::Function));

pub(crate) static ASYNC_GENERATOR_FUNCTION_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    intrinsic("prototype", Intrinsic::AsyncGeneratorPrototype).read_only(),
    intrinsic("constructor", Intrinsic::AsyncGeneratorFunction).read_only(),
    to_string_tag("AsyncGeneratorFunction"),
])
.inherits(Some(Intrinsic::FunctionPrototype));

fn create_dynamic_function<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    cx.require_compiler()?;
    let (keywords, default_prototype) = KINDS[usize::from(call.variant(cx))];
    let (body, parameters) =
        call.args().split_last().map_or((None, &[][..]), |(body, rest)| (Some(body), rest));
    let mut head = StringBuilder::new(cx)?;
    head.push_fmt(cx, format_args!("{keywords} anonymous("))?;
    for (index, parameter) in parameters.iter().enumerate() {
        let cx = &mut cx.turn()?;
        let text = parameter.to_string(cx)?;
        head.push_str(cx, if index == 0 { "" } else { "," })?;
        head.push_string(cx, text)?;
    }
    head.push_str(cx, "\n")?;
    let head = head.finish(cx)?;
    let parameters_end = head.flatten(cx)?.to_wtf8(cx)?.len(cx);
    let body = body.map_or(Ok(JsString::empty()), |body| body.to_string(cx))?;

    let mut source = StringBuilder::new(cx)?;
    source.push_string(cx, head)?;
    source.push_str(cx, ") {\n")?;
    source.push_string(cx, body)?;
    source.push_str(cx, "\n}")?;
    let source = source.finish(cx)?;
    let function = cx.evaluate(source, Goal::DynamicFunction { parameters_end })?;
    if let Some((new_target, function)) = call.new_target().zip(function.as_object()) {
        let prototype = new_target.prototype_for_instances(cx, default_prototype)?;
        function.set_prototype_of(cx, Some(prototype))?;
    }
    Ok(function)
}

fn apply<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    if call.arg(1).is_nullish() {
        return call.this().call(cx, call.arg(0), &[]);
    }
    call.this().apply(cx, call.arg(0), call.arg(1))
}

fn bind<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let target = call.this().require_callable(cx)?;
    BoundFunction::create(cx, target, call.arg(0), call.args_from(1)).map(Value::from)
}

fn to_string<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let function = call.this().require_callable(cx)?;
    let info = cx.root(Closure::of(cx, function).map(|closure| closure.info(cx)));
    let with_text = info.filter(|info| !info.script(cx).has_only_lines(cx));
    if let Some((info, range)) = with_text.and_then(|info| Some((info, info.source_range(cx)?))) {
        cx.charge_bulk(range.len())?;
        return cx.root(info.script(cx)).excerpt(cx, range).map(Value::from);
    }
    let name = match (info, NativeFunction::of(cx, function)) {
        (Some(info), _) => info.name(cx)?,
        (_, Some(native)) => native.initial_name(cx)?,
        _ => JsString::empty(),
    };
    let mut text = StringBuilder::new(cx)?;
    text.push_str(cx, "function ")?;
    // The text must parse as a function, which it would not with a name such as `get $&`.
    let is_name_unit =
        |unit| u8::try_from(unit).is_ok_and(|byte| byte.is_ascii_alphanumeric() || b" $_.[]".contains(&byte));
    if name.flatten(cx)?.chars(cx).units().all(is_name_unit) {
        text.push_string(cx, name)?;
    }
    text.push_str(cx, "() { [native code] }")?;
    text.finish(cx).map(Value::from)
}

fn has_instance<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    call.this().ordinary_has_instance(cx, call.arg(0)).map(Value::from)
}

/// Old code reads `caller` and `arguments` of sloppy functions, so for those it gives undefined.
fn throw_type_error<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let modern =
        FunctionFlags::STRICT | FunctionFlags::ASYNC | FunctionFlags::GENERATOR | FunctionFlags::BUILTIN;
    let info = call.this().as_object().and_then(|this| Closure::of(cx, this)).map(|closure| closure.info(cx));
    if info.is_some_and(|info| info.kind(cx) == FunctionKind::Normal && !info.flags(cx).intersects(modern)) {
        return Ok(Value::UNDEFINED);
    }
    Err(type_error!(cx, "'caller', 'callee' and 'arguments' are only for plain sloppy functions"))
}
