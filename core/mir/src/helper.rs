//! The one signature through which compiled code and Rust call each other.
//!
//! It passes integers only, because some bare targets keep floats in integer registers.

/// A Rust function that compiled code can call. Declare one with [`helper!`](crate::helper).
#[cfg(target_arch = "x86_64")]
pub type Helper = unsafe extern "sysv64" fn(context: *mut u8, frame: *mut u8, u64, u64, u64, u64) -> u64;

/// A Rust function that compiled code can call. Declare one with [`helper!`](crate::helper).
#[cfg(not(target_arch = "x86_64"))]
pub type Helper = unsafe extern "C" fn(context: *mut u8, frame: *mut u8, u64, u64, u64, u64) -> u64;

/// Declares functions of type [`Helper`]. Name the context, the frame and up to four `u64`s.
///
/// ```
/// ferrite_js_mir::helper! {
///     /// The sum of two doubles, as bits.
///     fn add(_context, _frame, a, b) {
///         (f64::from_bits(a) + f64::from_bits(b)).to_bits()
///     }
/// }
/// let _: ferrite_js_mir::Helper = add;
/// ```
#[macro_export]
macro_rules! helper {
    ($($(#[$meta:meta])* $vis:vis fn $name:ident($context:pat, $frame:pat $(, $argument:pat)*) $body:block)*) => {
        $($crate::helper!(@pad [$(#[$meta])* $vis] $name $body $context, $frame $(, $argument)*, _, _, _, _);)*
    };
    (@pad [$($head:tt)*] $name:ident $body:block
        $context:pat, $frame:pat, $a:pat, $b:pat, $c:pat, $d:pat $(, _)*) => {
        #[cfg(target_arch = "x86_64")]
        $($head)* unsafe extern "sysv64" fn $name(
            $context: *mut u8, $frame: *mut u8, $a: u64, $b: u64, $c: u64, $d: u64,
        ) -> u64 $body

        #[cfg(not(target_arch = "x86_64"))]
        $($head)* unsafe extern "C" fn $name(
            $context: *mut u8, $frame: *mut u8, $a: u64, $b: u64, $c: u64, $d: u64,
        ) -> u64 $body
    };
}
