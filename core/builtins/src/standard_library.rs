//! Connects each intrinsic to its table, and each of the engine's hooks to its implementation.

use ferrite_js_vm::library::{Library, ObjectSpec};
use ferrite_js_vm::{Class, Exotic, Intrinsic};

/// Everything that this build's features include.
pub struct StandardLibrary;

static EMPTY: ObjectSpec = ObjectSpec::plain(&[]).inherits(None);

impl Library for StandardLibrary {
    fn object(&self, intrinsic: Intrinsic) -> &'static ObjectSpec {
        match intrinsic {
            // The global scope, functions and errors.
            Intrinsic::GlobalLexicals => &EMPTY,

            // Objects, arrays and iterators.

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
        unreachable!("no exotic object can be made")
    }

    // Proxies.

    // Regular expressions.

    // BigInt.

    // Promises.

    // Modules.
}
