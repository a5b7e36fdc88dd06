//! The twelve constructors and their prototypes. A constructor has its element type for its variant.

use ferrite_js_vm::library::{NativeSpec, ObjectSpec, StaticProperty, intrinsic, number, prototype};
use ferrite_js_vm::{ElementType, Intrinsic};

use super::construct;
#[cfg(feature = "extras")]
use {super::base64, super::hex, ferrite_js_vm::library::method};

/// Each type's constructor and then its prototype are intrinsics in a row, in the order of the types.
const FIRST: usize = Intrinsic::Int8Array as usize;
const _: () = assert!(prototype_of(ElementType::BigUint64) as u8 == Intrinsic::BigUint64ArrayPrototype as u8);

pub const fn constructor_of(element_type: ElementType) -> Intrinsic {
    Intrinsic::ALL[FIRST + 2 * element_type as usize]
}

pub const fn prototype_of(element_type: ElementType) -> Intrinsic {
    Intrinsic::ALL[FIRST + 2 * element_type as usize + 1]
}

/// The table of one of the constructors or of their prototypes.
pub fn object(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    KINDS.as_flattened().get((intrinsic as usize).checked_sub(FIRST)?)
}

/// `[[TypedArrayName]]`.
pub const fn name_of(element_type: ElementType) -> &'static str {
    match element_type {
        ElementType::Int8 => "Int8Array",
        ElementType::Uint8 => "Uint8Array",
        ElementType::Uint8Clamped => "Uint8ClampedArray",
        ElementType::Int16 => "Int16Array",
        ElementType::Uint16 => "Uint16Array",
        ElementType::Int32 => "Int32Array",
        ElementType::Uint32 => "Uint32Array",
        ElementType::Float16 => "Float16Array",
        ElementType::Float32 => "Float32Array",
        ElementType::Float64 => "Float64Array",
        ElementType::BigInt64 => "BigInt64Array",
        ElementType::BigUint64 => "BigUint64Array",
    }
}

const fn bytes_per_element(element_type: ElementType) -> StaticProperty {
    number("BYTES_PER_ELEMENT", element_type.size() as f64)
}

macro_rules! kind {
    ($type:ident) => {
        kind!($type, [], [])
    };
    ($type:ident, [$($function:expr),*], [$($method:expr),* $(,)?]) => {{
        const TYPE: ElementType = ElementType::$type;
        const FUNCTIONS: &[StaticProperty] = &[prototype(prototype_of(TYPE)), bytes_per_element(TYPE), $($function),*];
        const METHODS: &[StaticProperty] =
            &[intrinsic("constructor", constructor_of(TYPE)), bytes_per_element(TYPE), $($method),*];
        let function = NativeSpec::constructor(name_of(TYPE), 3, construct::construct).variant(TYPE as u8);
        [
            ObjectSpec::function(function, FUNCTIONS).inherits(Some(Intrinsic::TypedArray)),
            ObjectSpec::plain(METHODS).inherits(Some(Intrinsic::TypedArrayPrototype)),
        ]
    }};
}

static KINDS: [[ObjectSpec; 2]; ElementType::ALL.len()] = [
    kind!(Int8),
    #[cfg(not(feature = "extras"))]
    kind!(Uint8),
    #[cfg(feature = "extras")]
    kind!(
        Uint8,
        [method("fromBase64", 1, base64::from_base64), method("fromHex", 1, hex::from_hex)],
        [
            method("setFromBase64", 1, base64::set_from_base64),
            method("setFromHex", 1, hex::set_from_hex),
            method("toBase64", 0, base64::to_base64),
            method("toHex", 0, hex::to_hex),
        ]
    ),
    kind!(Uint8Clamped),
    kind!(Int16),
    kind!(Uint16),
    kind!(Int32),
    kind!(Uint32),
    kind!(Float16),
    kind!(Float32),
    kind!(Float64),
    kind!(BigInt64),
    kind!(BigUint64),
];
