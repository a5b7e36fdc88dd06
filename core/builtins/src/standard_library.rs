//! Connects each intrinsic to its table, and each of the engine's hooks to its implementation.

use ferrite_js_vm::library::{Library, ObjectSpec};
use ferrite_js_vm::{Call, Class, Exotic, Intrinsic, Object, Result, Scope, Value};

/// Everything that this build's features include.
pub struct StandardLibrary;

static EMPTY: ObjectSpec = ObjectSpec::plain(&[]).inherits(None);

impl Library for StandardLibrary {
    fn object(&self, intrinsic: Intrinsic) -> &'static ObjectSpec {
        match intrinsic {
            // The global scope, functions and errors.
            Intrinsic::GlobalLexicals => &EMPTY,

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
            Intrinsic::Iterator => &crate::iterator::CONSTRUCTOR,
            Intrinsic::IteratorHelperPrototype => &crate::iterator::HELPER_PROTOTYPE,
            Intrinsic::IteratorPrototype => &crate::iterator::PROTOTYPE,
            Intrinsic::LibraryScope => &crate::library_scope::LIBRARY_SCOPE,
            Intrinsic::Object => &crate::object::CONSTRUCTOR,
            Intrinsic::ObjectPrototype => &crate::object::PROTOTYPE,
            Intrinsic::Proxy => &crate::proxy::CONSTRUCTOR,
            Intrinsic::Reflect => &crate::reflect::REFLECT,
            Intrinsic::Symbol => &crate::symbol::CONSTRUCTOR,
            Intrinsic::SymbolPrototype => &crate::symbol::PROTOTYPE,
            Intrinsic::WrapForValidIteratorPrototype => &crate::iterator::WRAPPER_PROTOTYPE,

            // Text and numbers.
            Intrinsic::Math => &crate::math::MATH,
            Intrinsic::Number => &crate::number::CONSTRUCTOR,
            Intrinsic::NumberPrototype => &crate::number::PROTOTYPE,
            Intrinsic::ParseFloat => &crate::number::PARSE_FLOAT,
            Intrinsic::ParseInt => &crate::number::PARSE_INT,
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

            // Promises, coroutines and collections.

            // Nothing can reach the intrinsics of a part that this build leaves out.
            _ => &EMPTY,
        }
    }

    fn exotic(&self, _class: Class) -> &'static dyn Exotic {
        &crate::proxy::ProxyMethods
    }

    // Proxies.

    fn call_proxy<'s>(&self, cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
        crate::proxy::call(cx, call)
    }

    fn proxy_target<'s>(&self, cx: &mut Scope<'s>, proxy: Object<'_>) -> Result<Object<'s>> {
        crate::proxy::target(cx, proxy)
    }

    // Regular expressions.

    // BigInt.

    // Promises.

    // Modules.
}
