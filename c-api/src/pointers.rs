//! Pointers from C, checked as far as they can be.

use core::ffi::{CStr, c_char};
use core::mem::MaybeUninit;

use crate::status::{FERRITE_BAD_ARGUMENT, FERRITE_NULL_POINTER, Fallible};

/// Where a result goes. Exported functions spell this out, which the header shows as `T *`.
pub(crate) type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

pub(crate) fn required<T>(pointer: Option<T>) -> Fallible<T> {
    Ok(pointer.ok_or(FERRITE_NULL_POINTER)?)
}

/// # Safety
/// Unless `start` is null or `len` is zero, it points to that many items, which last for `'a`.
pub(crate) unsafe fn items<'a, T>(start: *const T, len: usize) -> Fallible<&'a [T]> {
    match len {
        0 => Ok(&[]),
        _ if start.is_null() => Err(FERRITE_NULL_POINTER.into()),
        _ if len > isize::MAX as usize / size_of::<T>() => Err(FERRITE_BAD_ARGUMENT.into()),
        // SAFETY: the caller's promise.
        _ => Ok(unsafe { core::slice::from_raw_parts(start, len) }),
    }
}

/// # Safety
/// As for [`items`].
pub(crate) unsafe fn text<'a>(start: *const c_char, len: usize) -> Fallible<&'a str> {
    // SAFETY: the caller's promise.
    Ok(str::from_utf8(unsafe { items(start.cast(), len) }?).map_err(|_| FERRITE_BAD_ARGUMENT)?)
}

/// # Safety
/// Unless `start` is null, it points to text that ends with a NUL and lasts for `'a`.
pub(crate) unsafe fn name<'a>(start: *const c_char) -> Fallible<&'a str> {
    // SAFETY: the caller's promise.
    let name = required((!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }))?;
    Ok(name.to_str().map_err(|_| FERRITE_BAD_ARGUMENT)?)
}

/// The first field of a struct, which is its size in the caller's header.
///
/// # Safety
/// Unless `start` is null, it points to that field.
unsafe fn size_at<T>(start: *const T) -> Fallible<usize> {
    // SAFETY: the caller's promise.
    let size = *required(unsafe { start.cast::<usize>().as_ref() })?;
    if (size_of::<usize>()..=size_of::<T>()).contains(&size) {
        Ok(size)
    } else {
        Err(FERRITE_BAD_ARGUMENT.into())
    }
}

/// Reads a struct whose first field is its size. Fields that the caller's header lacked are zero.
///
/// # Safety
/// All zeros are a valid `T`, and unless `start` is null it points to as many bytes as it says.
pub(crate) unsafe fn sized<T>(start: *const T) -> Fallible<T> {
    let mut copy = MaybeUninit::<T>::zeroed();
    // SAFETY: the caller's promise, and the size is checked against ours.
    unsafe {
        copy.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(start.cast(), size_at(start)?);
        Ok(copy.assume_init())
    }
}

/// Writes those fields after the size that the caller's header has.
///
/// # Safety
/// Unless `start` is null, it points to as many bytes as it says.
pub(crate) unsafe fn write_sized<T>(start: *mut T, value: T) -> Fallible {
    // SAFETY: the caller's promise, and the size is checked against ours.
    unsafe {
        let size = size_at(start)?;
        start.cast::<u8>().copy_from_nonoverlapping((&raw const value).cast(), size);
        start.cast::<usize>().write(size);
    }
    Ok(())
}
