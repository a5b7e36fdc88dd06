//! Promise capabilities, and the functions that resolve a promise.

use ferrite_js_vm::library::NativeSpec;
use ferrite_js_vm::{Call, Intrinsic, List, NativeFunction, Result, Scope, Value, Vm, type_error};

use super::{Promise, Settlement};

pub(super) static RESOLVE: NativeSpec = NativeSpec::new("", 1, resolve_once);
pub(super) static REJECT: NativeSpec = NativeSpec::new("", 1, resolve_once).variant(1);
pub(super) static EXECUTOR: NativeSpec = NativeSpec::new("", 2, receive_functions);

// The record of a capability that has functions.
const RESOLVE_FUNCTION: u32 = 0;
const REJECT_FUNCTION: u32 = 1;
const PROMISE: u32 = 2;

/// A PromiseCapability Record.
#[derive(Clone, Copy)]
pub(crate) enum Capability<'a> {
    /// A plain promise whose functions no script will see, so they are never made. Complete it once.
    Direct(Promise<'a>),
    Functions(List<'a>),
}

/// NewPromiseCapability.
pub(crate) fn new_capability<'s>(cx: &mut Scope<'s>, constructor: Value<'_>) -> Result<Capability<'s>> {
    if constructor == cx.intrinsic(Intrinsic::Promise)?.into() {
        return Promise::new(cx).map(Capability::Direct);
    }
    let Some(constructor) = constructor.as_constructor(cx) else {
        return Err(type_error!(cx, "{} is not a constructor", constructor.show(cx)));
    };
    let record = List::new(cx, 3, Value::UNDEFINED)?;
    let executor = NativeFunction::closure(cx, Intrinsic::Promise, &EXECUTOR, &[record.into()])?;
    let promise = constructor.construct(cx, &[executor.into()], constructor)?;
    if !record.peek(cx, RESOLVE_FUNCTION).is_callable(cx) || !record.peek(cx, REJECT_FUNCTION).is_callable(cx)
    {
        return Err(type_error!(cx, "the promise constructor did not pass two functions to its executor"));
    }
    record.set(cx, PROMISE, promise);
    Ok(Capability::Functions(record))
}

fn receive_functions<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let record: List = call.capture(cx, 0).as_cell(cx).expect("an executor has its record");
    if !record.peek(cx, RESOLVE_FUNCTION).is_undefined() || !record.peek(cx, REJECT_FUNCTION).is_undefined() {
        return Err(type_error!(cx, "the executor has already been given its functions"));
    }
    record.set(cx, RESOLVE_FUNCTION, call.arg(0));
    record.set(cx, REJECT_FUNCTION, call.arg(1));
    Ok(Value::UNDEFINED)
}

impl<'a> Capability<'a> {
    /// For keeping in a slot.
    pub fn to_value(self) -> Value<'a> {
        match self {
            Self::Direct(promise) => promise.into(),
            Self::Functions(record) => record.into(),
        }
    }

    pub fn from_value(vm: &Vm, value: Value<'a>) -> Option<Self> {
        Promise::of(vm, value).map(Self::Direct).or_else(|| value.as_cell(vm).map(Self::Functions))
    }

    pub fn promise(self, cx: &Scope<'a>) -> Value<'a> {
        match self {
            Self::Direct(promise) => promise.into(),
            Self::Functions(record) => record.get(cx, PROMISE),
        }
    }

    /// Resolves or rejects the promise.
    pub fn complete(self, cx: &mut Scope<'_>, settlement: Settlement<'_>) -> Result<()> {
        match (self, settlement) {
            (Self::Direct(promise), _) => promise.complete(cx, settlement),
            (Self::Functions(record), Ok(argument) | Err(argument)) => {
                let function =
                    record.get(cx, if settlement.is_ok() { RESOLVE_FUNCTION } else { REJECT_FUNCTION });
                function.call(cx, Value::UNDEFINED, &[argument]).map(drop)
            }
        }
    }

    /// The promise, then its resolve and reject functions, through which alone it is completed from now on.
    pub fn into_parts(self, cx: &mut Scope<'a>) -> Result<(Value<'a>, [Value<'a>; 2])> {
        let functions = match self {
            Self::Direct(promise) => promise.resolving_functions(cx)?,
            Self::Functions(record) => [record.get(cx, RESOLVE_FUNCTION), record.get(cx, REJECT_FUNCTION)],
        };
        Ok((self.promise(cx), functions))
    }
}

impl Promise<'_> {
    /// CreateResolvingFunctions: `resolve`, and then `reject`. They share a list that holds the promise until either
    /// is called.
    pub fn resolving_functions<'s>(self, cx: &mut Scope<'s>) -> Result<[Value<'s>; 2]> {
        let unresolved = List::new(cx, 1, self.into())?;
        NativeFunction::closure_pair(cx, Intrinsic::Promise, &RESOLVE, &[unresolved.into()])
    }
}

fn resolve_once<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let unresolved: List = call.capture(cx, 0).as_cell(cx).expect("a resolving function has its list");
    if let Some(promise) = Promise::of(cx, unresolved.get(cx, 0)) {
        unresolved.set(cx, 0, Value::UNDEFINED);
        let settlement = if call.variant(cx) == REJECT.variant { Err(call.arg(0)) } else { Ok(call.arg(0)) };
        promise.complete(cx, settlement)?;
    }
    Ok(Value::UNDEFINED)
}

/// The promise that `function` would settle, if it is a resolving function that has not been used.
pub(super) fn promise_resolved_by<'h>(vm: &'h Vm, function: Value<'h>) -> Option<Promise<'h>> {
    let unresolved = NativeFunction::capture_of(vm, function, &RESOLVE, 0)?;
    Promise::of(vm, unresolved.as_cell::<List>(vm)?.peek(vm, 0))
}
