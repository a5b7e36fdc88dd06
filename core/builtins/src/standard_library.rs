//! Connects each intrinsic to its table, and each of the engine's hooks to its implementation.

use ferrite_js_vm::library::{Library, ObjectSpec};
use ferrite_js_vm::{Class, Coroutine, Exotic, Intrinsic, Object, Result, Scope, Script, Value};

#[cfg(feature = "bigint")]
use ferrite_js_vm::{BigInt, operators::Operator};

use crate::promise::Promise;

/// Everything that this build's features include.
pub struct StandardLibrary {
    /// The tables of the intrinsics that other crates own.
    pub extensions: fn(Intrinsic) -> Option<&'static ObjectSpec>,
    #[cfg(feature = "intl")]
    pub localizer: ferrite_js_vm::library::Localizer,
}

static EMPTY: ObjectSpec = ObjectSpec::plain(&[]).inherits(None);

impl Library for StandardLibrary {
    #[cfg(feature = "intl")]
    fn localizer(&self) -> Option<ferrite_js_vm::library::Localizer> {
        Some(self.localizer)
    }

    fn stepper(&self, owner: Intrinsic, class: Class) -> Option<ferrite_js_vm::library::Stepper> {
        Some(match (owner, class) {
            _ if ferrite_js_vm::IS_COMPACT => return None,
            (Intrinsic::ArrayIteratorNext, Class::ArrayIterator) => crate::array::iterator::step,
            (Intrinsic::StringIteratorPrototype, Class::StringIterator) => crate::string::iterator::step,
            (Intrinsic::MapIteratorPrototype, Class::MapIterator)
            | (Intrinsic::SetIteratorPrototype, Class::SetIterator) => crate::collection::iterator::step,
            #[cfg(feature = "extras")]
            (Intrinsic::IteratorHelperPrototype, Class::IteratorHelper) => {
                crate::iterator::helpers::helper::step
            }
            _ => return None,
        })
    }

    fn object(&self, intrinsic: Intrinsic) -> &'static ObjectSpec {
        match intrinsic {
            // The global scope, functions and errors.
            Intrinsic::GlobalLexicals => &EMPTY,
            Intrinsic::Global => &crate::global::GLOBAL,
            Intrinsic::Eval => &crate::global::EVAL,
            Intrinsic::Console => &crate::console::CONSOLE,
            Intrinsic::TimerGlobals => &crate::timers::GLOBALS,
            Intrinsic::Test262 if cfg!(feature = "extras") => &crate::test262::TEST262,
            Intrinsic::Function => &crate::function::FUNCTION,
            Intrinsic::FunctionPrototype => &crate::function::PROTOTYPE,
            Intrinsic::ThrowTypeError => &crate::function::THROW_TYPE_ERROR,
            Intrinsic::GeneratorFunction => &crate::function::GENERATOR_FUNCTION,
            Intrinsic::GeneratorFunctionPrototype => &crate::function::GENERATOR_FUNCTION_PROTOTYPE,
            Intrinsic::AsyncFunction => &crate::function::ASYNC_FUNCTION,
            Intrinsic::AsyncFunctionPrototype => &crate::function::ASYNC_FUNCTION_PROTOTYPE,
            Intrinsic::AsyncGeneratorFunction => &crate::function::ASYNC_GENERATOR_FUNCTION,
            Intrinsic::AsyncGeneratorFunctionPrototype => {
                &crate::function::ASYNC_GENERATOR_FUNCTION_PROTOTYPE
            }
            Intrinsic::Error => &crate::error::ERROR,
            Intrinsic::ErrorPrototype => &crate::error::PROTOTYPE,
            #[cfg(feature = "extras")]
            Intrinsic::CallSitePrototype => &crate::error::call_site::PROTOTYPE,
            Intrinsic::AggregateError => &crate::error::AGGREGATE[0],
            Intrinsic::AggregateErrorPrototype => &crate::error::AGGREGATE[1],
            Intrinsic::EvalError => &crate::error::EVAL[0],
            Intrinsic::EvalErrorPrototype => &crate::error::EVAL[1],
            Intrinsic::RangeError => &crate::error::RANGE[0],
            Intrinsic::RangeErrorPrototype => &crate::error::RANGE[1],
            Intrinsic::ReferenceError => &crate::error::REFERENCE[0],
            Intrinsic::ReferenceErrorPrototype => &crate::error::REFERENCE[1],
            Intrinsic::SuppressedError => &crate::error::SUPPRESSED[0],
            Intrinsic::SuppressedErrorPrototype => &crate::error::SUPPRESSED[1],
            Intrinsic::SyntaxError => &crate::error::SYNTAX[0],
            Intrinsic::SyntaxErrorPrototype => &crate::error::SYNTAX[1],
            Intrinsic::TypeError => &crate::error::TYPE[0],
            Intrinsic::TypeErrorPrototype => &crate::error::TYPE[1],
            Intrinsic::UriError => &crate::error::URI[0],
            Intrinsic::UriErrorPrototype => &crate::error::URI[1],

            // Objects, arrays and iterators.
            Intrinsic::Array => &crate::array::CONSTRUCTOR,
            Intrinsic::ArrayIteratorNext => &crate::array::iterator::NEXT,
            Intrinsic::ArrayIteratorPrototype => &crate::array::iterator::PROTOTYPE,
            Intrinsic::ArrayPrototype => &crate::array::PROTOTYPE,
            Intrinsic::ArrayToString => &crate::array::TO_STRING,
            Intrinsic::ArrayUnscopables => &crate::array::UNSCOPABLES,
            Intrinsic::ArrayValues => &crate::array::VALUES,
            Intrinsic::Boolean => &crate::boolean::CONSTRUCTOR,
            Intrinsic::BooleanPrototype => &crate::boolean::PROTOTYPE,
            #[cfg(feature = "extras")]
            Intrinsic::Iterator => &crate::iterator::helpers::CONSTRUCTOR,
            #[cfg(feature = "extras")]
            Intrinsic::IteratorHelperPrototype => &crate::iterator::helpers::HELPER_PROTOTYPE,
            Intrinsic::IteratorPrototype => &crate::iterator::PROTOTYPE,
            Intrinsic::LibraryScope => &crate::library_scope::LIBRARY_SCOPE,
            Intrinsic::Object => &crate::object::CONSTRUCTOR,
            Intrinsic::ObjectPrototype => &crate::object::PROTOTYPE,
            #[cfg(feature = "reflection")]
            Intrinsic::Proxy => &crate::proxy::CONSTRUCTOR,
            #[cfg(feature = "reflection")]
            Intrinsic::Reflect => &crate::reflect::REFLECT,
            Intrinsic::Symbol => &crate::symbol::CONSTRUCTOR,
            Intrinsic::SymbolPrototype => &crate::symbol::PROTOTYPE,
            #[cfg(feature = "extras")]
            Intrinsic::WrapForValidIteratorPrototype => &crate::iterator::helpers::WRAPPER_PROTOTYPE,

            // Collections and resource management.
            Intrinsic::Map => &crate::collection::keyed::MAP,
            Intrinsic::MapPrototype => &crate::collection::keyed::MAP_PROTOTYPE,
            Intrinsic::MapEntries => &crate::collection::keyed::MAP_ENTRIES,
            Intrinsic::MapIteratorPrototype => &crate::collection::iterator::MAP_PROTOTYPE,
            Intrinsic::Set => &crate::collection::keyed::SET_CONSTRUCTOR,
            Intrinsic::SetPrototype => &crate::collection::keyed::SET_PROTOTYPE,
            Intrinsic::SetValues => &crate::collection::keyed::SET_VALUES,
            Intrinsic::SetIteratorPrototype => &crate::collection::iterator::SET_PROTOTYPE,
            #[cfg(feature = "weak")]
            Intrinsic::WeakMap => &crate::collection::weak::MAP,
            #[cfg(feature = "weak")]
            Intrinsic::WeakMapPrototype => &crate::collection::weak::MAP_PROTOTYPE,
            #[cfg(feature = "weak")]
            Intrinsic::WeakSet => &crate::collection::weak::SET_CONSTRUCTOR,
            #[cfg(feature = "weak")]
            Intrinsic::WeakSetPrototype => &crate::collection::weak::SET_PROTOTYPE,
            #[cfg(feature = "weak")]
            Intrinsic::WeakRef => &crate::collection::weak::REF,
            #[cfg(feature = "weak")]
            Intrinsic::WeakRefPrototype => &crate::collection::weak::REF_PROTOTYPE,
            #[cfg(feature = "weak")]
            Intrinsic::FinalizationRegistry => &crate::collection::finalization::CONSTRUCTOR,
            #[cfg(feature = "weak")]
            Intrinsic::FinalizationRegistryPrototype => &crate::collection::finalization::PROTOTYPE,
            #[cfg(feature = "extras")]
            Intrinsic::DisposableStack => &crate::disposal::stack::STACK,
            #[cfg(feature = "extras")]
            Intrinsic::DisposableStackPrototype => &crate::disposal::stack::STACK_PROTOTYPE,
            #[cfg(feature = "extras")]
            Intrinsic::DisposableStackDispose => &crate::disposal::stack::STACK_DISPOSE,
            #[cfg(feature = "extras")]
            Intrinsic::AsyncDisposableStack => &crate::disposal::stack::ASYNC_STACK,
            #[cfg(feature = "extras")]
            Intrinsic::AsyncDisposableStackPrototype => &crate::disposal::stack::ASYNC_STACK_PROTOTYPE,
            #[cfg(feature = "extras")]
            Intrinsic::AsyncDisposableStackDispose => &crate::disposal::stack::ASYNC_STACK_DISPOSE,

            // Text and numbers.
            Intrinsic::Json => &crate::json::JSON,
            Intrinsic::Math => &crate::math::MATH,
            Intrinsic::Number => &crate::number::CONSTRUCTOR,
            Intrinsic::NumberPrototype => &crate::number::PROTOTYPE,
            Intrinsic::ParseFloat => &crate::number::PARSE_FLOAT,
            Intrinsic::ParseInt => &crate::number::PARSE_INT,
            #[cfg(feature = "regexp")]
            Intrinsic::RegExp => &crate::regexp::CONSTRUCTOR,
            #[cfg(feature = "regexp")]
            Intrinsic::RegExpPrototype => &crate::regexp::PROTOTYPE,
            #[cfg(feature = "regexp")]
            Intrinsic::RegExpStringIteratorPrototype => &crate::regexp::ITERATOR_PROTOTYPE,
            Intrinsic::String => &crate::string::CONSTRUCTOR,
            Intrinsic::StringPrototype => &crate::string::PROTOTYPE,
            Intrinsic::StringIteratorPrototype => &crate::string::ITERATOR_PROTOTYPE,
            Intrinsic::StringTrimEnd => &crate::string::TRIM_END_FUNCTION,
            Intrinsic::StringTrimStart => &crate::string::TRIM_START_FUNCTION,

            // Binary data and dates.
            #[cfg(feature = "date")]
            Intrinsic::Date => &crate::date::CONSTRUCTOR,
            #[cfg(feature = "date")]
            Intrinsic::DatePrototype => &crate::date::PROTOTYPE,
            #[cfg(feature = "date")]
            Intrinsic::DateToUtcString => &crate::date::TO_UTC_STRING,
            #[cfg(feature = "typed-arrays")]
            Intrinsic::ArrayBuffer => &crate::array_buffer::CONSTRUCTOR,
            #[cfg(feature = "typed-arrays")]
            Intrinsic::ArrayBufferPrototype => &crate::array_buffer::PROTOTYPE,
            #[cfg(feature = "atomics")]
            Intrinsic::Atomics => &crate::atomics::ATOMICS,
            #[cfg(feature = "atomics")]
            Intrinsic::Test262Agent => &crate::atomics::AGENT,
            #[cfg(feature = "bigint")]
            Intrinsic::BigInt => &crate::bigint::CONSTRUCTOR,
            #[cfg(feature = "bigint")]
            Intrinsic::BigIntPrototype => &crate::bigint::PROTOTYPE,
            #[cfg(feature = "typed-arrays")]
            Intrinsic::DataView => &crate::data_view::CONSTRUCTOR,
            #[cfg(feature = "typed-arrays")]
            Intrinsic::DataViewPrototype => &crate::data_view::PROTOTYPE,
            #[cfg(feature = "atomics")]
            Intrinsic::SharedArrayBuffer => &crate::array_buffer::SHARED_CONSTRUCTOR,
            #[cfg(feature = "atomics")]
            Intrinsic::SharedArrayBufferPrototype => &crate::array_buffer::SHARED_PROTOTYPE,
            #[cfg(feature = "typed-arrays")]
            Intrinsic::TypedArray => &crate::typed_array::CONSTRUCTOR,
            #[cfg(feature = "typed-arrays")]
            Intrinsic::TypedArrayPrototype => &crate::typed_array::PROTOTYPE,
            #[cfg(feature = "typed-arrays")]
            Intrinsic::TypedArrayValues => &crate::typed_array::VALUES,
            #[cfg(feature = "typed-arrays")]
            _ if let Some(kind) = crate::typed_array::kinds::object(intrinsic) => kind,

            // Promises, coroutines and collections.
            Intrinsic::Promise => &crate::promise::methods::CONSTRUCTOR,
            Intrinsic::PromisePrototype => &crate::promise::methods::PROTOTYPE,
            Intrinsic::GeneratorPrototype => &crate::generator::PROTOTYPE,
            Intrinsic::AsyncGeneratorPrototype => &crate::async_generator::PROTOTYPE,
            Intrinsic::AsyncIteratorPrototype => &crate::async_iterator::PROTOTYPE,
            Intrinsic::AsyncFromSyncIteratorPrototype => &crate::async_iterator::FROM_SYNC_PROTOTYPE,
            Intrinsic::DisposalJobs => &crate::disposal::CLOSURES,
            #[cfg(feature = "commonjs")]
            Intrinsic::CommonJs => &crate::module::commonjs::NATIVES,
            Intrinsic::ModuleJobs if cfg!(feature = "modules") => &crate::module::CLOSURES,

            // Nothing can reach the intrinsics of a part that this build leaves out.
            _ => (self.extensions)(intrinsic).unwrap_or(&EMPTY),
        }
    }

    fn exotic(&self, class: Class) -> &'static dyn Exotic {
        match class {
            Class::ModuleNamespace if cfg!(feature = "modules") => &crate::module::Namespace,
            #[cfg(feature = "reflection")]
            _ => &crate::proxy::ProxyMethods,
            #[cfg(not(feature = "reflection"))]
            _ => unreachable!("this build makes no proxy"),
        }
    }

    // Resource management.

    fn dispose_method<'s>(&self, cx: &mut Scope<'s>, value: Value<'_>, is_async: bool) -> Result<Value<'s>> {
        crate::disposal::dispose_method(cx, value, is_async)
    }

    // Proxies.

    #[cfg(feature = "reflection")]
    fn call_proxy<'s>(&self, cx: &mut Scope<'s>, call: ferrite_js_vm::Call<'s>) -> Result<Value<'s>> {
        crate::proxy::call(cx, call)
    }

    #[cfg(feature = "reflection")]
    fn proxy_target<'s>(&self, cx: &mut Scope<'s>, proxy: Object<'_>) -> Result<Object<'s>> {
        crate::proxy::target(cx, proxy)
    }

    // Regular expressions.

    #[cfg(feature = "regexp")]
    fn check_regexp(
        &self,
        pattern: &[u8],
        flags: &[u8],
        job: &dyn ferrite_js_arena::Job,
    ) -> core::result::Result<core::result::Result<(), &'static str>, ferrite_js_arena::Stop> {
        crate::regexp::check_literal(pattern, flags, job)
    }

    #[cfg(feature = "regexp")]
    fn new_regexp<'s>(
        &self,
        cx: &mut Scope<'s>,
        pattern: ferrite_js_vm::JsString<'_>,
        flags: ferrite_js_vm::JsString<'_>,
        earlier: Option<Object<'_>>,
    ) -> Result<Object<'s>> {
        crate::regexp::from_literal(cx, pattern, flags, earlier)
    }

    // BigInt.

    #[cfg(feature = "bigint")]
    fn bigint_operate<'s>(
        &self,
        cx: &mut Scope<'s>,
        operator: Operator,
        left: BigInt<'_>,
        right: BigInt<'_>,
    ) -> Result<BigInt<'s>> {
        crate::bigint::operate(cx, operator, left, right)
    }

    #[cfg(feature = "bigint")]
    fn bigint_compare(
        &self,
        cx: &mut Scope<'_>,
        left: BigInt<'_>,
        right: Value<'_>,
    ) -> Result<Option<core::cmp::Ordering>> {
        Ok(crate::bigint::compare(cx, left, right))
    }

    #[cfg(feature = "bigint")]
    fn bigint_to_string<'s>(
        &self,
        cx: &mut Scope<'s>,
        bigint: BigInt<'_>,
    ) -> Result<ferrite_js_vm::JsString<'s>> {
        crate::bigint::to_string(cx, bigint, 10)
    }

    #[cfg(feature = "bigint")]
    fn string_to_bigint<'s>(
        &self,
        cx: &mut Scope<'s>,
        text: ferrite_js_vm::JsString<'_>,
    ) -> Result<Option<BigInt<'s>>> {
        crate::bigint::parse(cx, text)
    }

    // Promises.

    fn new_promise<'s>(&self, cx: &mut Scope<'s>) -> Result<Object<'s>> {
        Promise::new(cx).map(Promise::object)
    }

    fn settle_promise(
        &self,
        cx: &mut Scope<'_>,
        promise: Object<'_>,
        value: Value<'_>,
        is_rejection: bool,
    ) -> Result<()> {
        let promise = Promise::of(cx, promise.into()).expect("it came from `new_promise`");
        promise.complete(cx, if is_rejection { Err(value) } else { Ok(value) })
    }

    fn await_value(&self, cx: &mut Scope<'_>, coroutine: Coroutine<'_>, value: Value<'_>) -> Result<()> {
        crate::promise::await_value(cx, coroutine.object(), value)
    }

    #[cfg(not(feature = "compact"))]
    fn try_await(&self, cx: &mut Scope<'_>, coroutine: Object<'_>, value: Value<'_>) -> Result<bool> {
        crate::promise::try_await(cx, coroutine, value)
    }

    #[cfg(not(feature = "compact"))]
    fn try_resolve(&self, cx: &mut Scope<'_>, promise: Object<'_>, value: Value<'_>) -> Result<bool> {
        Promise::of(cx, promise.into()).map_or(Ok(false), |promise| promise.try_resolve(cx, value))
    }

    #[cfg(feature = "extras")]
    fn for_each_waiter(&self, vm: &ferrite_js_vm::Vm, visit: &mut dyn FnMut(Coroutine<'_>) -> bool) {
        crate::promise::waiters::for_each_waiter(vm, visit);
    }

    #[cfg(feature = "extras")]
    fn add_stack_property(&self, cx: &mut Scope<'_>, error: Object<'_>) -> Result<()> {
        crate::error::stack::add_property(cx, error)
    }

    fn async_from_sync_iterator<'s>(
        &self,
        cx: &mut Scope<'s>,
        iterator: Object<'_>,
        next: Value<'_>,
    ) -> Result<Object<'s>> {
        crate::async_iterator::from_sync(cx, iterator, next)
    }

    // Modules.

    fn import_meta<'s>(&self, cx: &mut Scope<'s>, script: Script<'_>) -> Result<Value<'s>> {
        crate::module::import_meta(cx, script)
    }

    fn import_call<'s>(
        &self,
        cx: &mut Scope<'s>,
        referrer: Script<'_>,
        specifier: Value<'_>,
        options: Value<'_>,
    ) -> Result<Value<'s>> {
        crate::module::import_call(cx, referrer, specifier, options)
    }
}
