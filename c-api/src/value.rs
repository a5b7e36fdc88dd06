//! Making values, and reading them. Reading never coerces: a string is not a number.

use core::ffi::c_char;
use core::mem::MaybeUninit;

use ferrite_js_core::{FromJs, Function, IntoJs, Key, Type, Value};

use crate::engine::{FerriteEngine, enter};
use crate::handles::FerriteValue;
use crate::pointers::{self, Out, required};
use crate::status::{FERRITE_BUFFER_TOO_SMALL, Fallible, FerriteStatus};

/// What `ferrite_type_of` gives.
pub type FerriteType = i32;

pub const FERRITE_TYPE_UNDEFINED: FerriteType = 0;
pub const FERRITE_TYPE_NULL: FerriteType = 1;
pub const FERRITE_TYPE_BOOLEAN: FerriteType = 2;
pub const FERRITE_TYPE_NUMBER: FerriteType = 3;
pub const FERRITE_TYPE_STRING: FerriteType = 4;
pub const FERRITE_TYPE_SYMBOL: FerriteType = 5;
pub const FERRITE_TYPE_BIGINT: FerriteType = 6;
pub const FERRITE_TYPE_OBJECT: FerriteType = 7;
pub const FERRITE_TYPE_FUNCTION: FerriteType = 8;

impl FerriteEngine {
    fn make(&self, value: impl IntoJs, result: Out<'_, FerriteValue>) -> Fallible {
        self.produce(result, |cx| Ok(cx.value(value)?))
    }

    fn read<T: FromJs>(&self, value: FerriteValue, result: Out<'_, T>) -> Fallible {
        required(result)?.write(self.with_context(|cx| Ok(self.handles.get(value)?.to(cx)?))?);
        Ok(())
    }

    fn get(&self, holder: FerriteValue, key: Key<'_>, result: Out<'_, FerriteValue>) -> Fallible {
        self.produce(result, |cx| Ok(self.handles.get(holder)?.get(cx, key)?))
    }

    fn set(&self, holder: FerriteValue, key: Key<'_>, value: FerriteValue) -> Fallible {
        self.with_context(|cx| Ok(self.handles.get(holder)?.set(cx, key, self.handles.get(value)?)?))
    }
}

/// Gives up a handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_release(engine: *mut FerriteEngine, value: FerriteValue) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.handles.remove(value).map(drop)) }
}

/// Another handle to the same value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_duplicate(
    engine: *mut FerriteEngine,
    value: FerriteValue,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.produce(result, |_| engine.handles.get(value))) }
}

/// The global object. It has `var` and function declarations, but not `let`, `const` or `class`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_globals(
    engine: *mut FerriteEngine,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.produce(result, |cx| Ok(cx.globals()?))) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_new_boolean(
    engine: *mut FerriteEngine,
    truth: bool,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.make(truth, result)) }
}

/// A number, or a BigInt if it is further from zero than 2^53 - 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_new_integer(
    engine: *mut FerriteEngine,
    integer: i64,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.make(integer, result)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_new_number(
    engine: *mut FerriteEngine,
    number: Option<&f64>,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.make(*required(number)?, result)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_new_string(
    engine: *mut FerriteEngine,
    text: *const c_char,
    length: usize,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.make(pointers::text(text, length)?, result)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_new_object(
    engine: *mut FerriteEngine,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.produce(result, |cx| Ok(cx.object()?))) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_new_array(
    engine: *mut FerriteEngine,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.make([(); 0], result)) }
}

/// A `Uint8Array` of zeros. Fill it through `ferrite_bytes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_new_bytes(
    engine: *mut FerriteEngine,
    length: usize,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.produce(result, |cx| Ok(cx.uint8_array(length)?))) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_type_of(
    engine: *mut FerriteEngine,
    value: FerriteValue,
    result: Option<&mut MaybeUninit<FerriteType>>,
) -> FerriteStatus {
    let classify = |engine: &FerriteEngine| {
        let value = engine.handles.get(value)?;
        required(result)?.write(match value.type_of() {
            Type::Undefined => FERRITE_TYPE_UNDEFINED,
            Type::Null => FERRITE_TYPE_NULL,
            Type::Boolean => FERRITE_TYPE_BOOLEAN,
            Type::Number => FERRITE_TYPE_NUMBER,
            Type::String => FERRITE_TYPE_STRING,
            Type::Symbol => FERRITE_TYPE_SYMBOL,
            Type::BigInt => FERRITE_TYPE_BIGINT,
            _ if engine.with_context(|cx| Ok(value.to::<Function>(cx).is_ok()))? => FERRITE_TYPE_FUNCTION,
            _ => FERRITE_TYPE_OBJECT,
        });
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { enter(engine, classify) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_boolean(
    engine: *mut FerriteEngine,
    value: FerriteValue,
    result: Option<&mut MaybeUninit<bool>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.read(value, result)) }
}

/// Reads a whole number or a BigInt that fits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_integer(
    engine: *mut FerriteEngine,
    value: FerriteValue,
    result: Option<&mut MaybeUninit<i64>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.read(value, result)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_number(
    engine: *mut FerriteEngine,
    value: FerriteValue,
    result: Option<&mut MaybeUninit<f64>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.read(value, result)) }
}

/// Writes any value as a template literal would, and a NUL. `*length` gets the length without the NUL,
/// also with `FERRITE_BUFFER_TOO_SMALL`; `buffer` may be null if `capacity` is zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_text(
    engine: *mut FerriteEngine,
    value: FerriteValue,
    buffer: *mut c_char,
    capacity: usize,
    length: Option<&mut MaybeUninit<usize>>,
) -> FerriteStatus {
    let copy = |engine: &FerriteEngine| {
        let length = required(length)?;
        required((capacity == 0 || !buffer.is_null()).then_some(()))?;
        let text = engine.with_context(|cx| Ok(engine.handles.get(value)?.to_text(cx)?))?;
        if *length.write(text.len()) >= capacity {
            return Err(FERRITE_BUFFER_TOO_SMALL.into());
        }
        // SAFETY: the header's contract, and there is room.
        unsafe {
            buffer.copy_from_nonoverlapping(text.as_ptr().cast(), text.len());
            buffer.add(text.len()).write(0);
        }
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { enter(engine, copy) }
}

/// The bytes of an `ArrayBuffer` or of a view on one, in place. They last until the next call on the engine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_bytes(
    engine: *mut FerriteEngine,
    value: FerriteValue,
    start: Option<&mut MaybeUninit<*mut u8>>,
    length: Option<&mut MaybeUninit<usize>>,
) -> FerriteStatus {
    let locate = |engine: &FerriteEngine| {
        let (start, length, value): (_, _, Value) =
            (required(start)?, required(length)?, engine.handles.get(value)?);
        let bytes: *mut [u8] = engine.with_context(|cx| Ok(core::ptr::from_mut(value.bytes_mut(cx)?)))?;
        start.write(bytes.cast());
        length.write(bytes.len());
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { enter(engine, locate) }
}

/// `holder[name]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_get(
    engine: *mut FerriteEngine,
    holder: FerriteValue,
    name: *const c_char,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.get(holder, pointers::name(name)?.into(), result)) }
}

/// `holder[index]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_get_index(
    engine: *mut FerriteEngine,
    holder: FerriteValue,
    index: u32,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.get(holder, index.into(), result)) }
}

/// `holder[name] = value`, as in strict code. `value` stays yours.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_set(
    engine: *mut FerriteEngine,
    holder: FerriteValue,
    name: *const c_char,
    value: FerriteValue,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.set(holder, pointers::name(name)?.into(), value)) }
}

/// `holder[index] = value`, as in strict code. `value` stays yours.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_set_index(
    engine: *mut FerriteEngine,
    holder: FerriteValue,
    index: u32,
    value: FerriteValue,
) -> FerriteStatus {
    // SAFETY: the header's contract.
    unsafe { enter(engine, |engine| engine.set(holder, index.into(), value)) }
}
