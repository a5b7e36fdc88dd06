//! The primitives of Web Crypto. They take and give bytes; `subtle.js` has the keys and the checks. Work whose
//! length a script chooses is done in stretches, between which a limit can end it.

/// Evaluates `$body` with `$hash` as the type of the hash function that `$name` names.
macro_rules! with_hash {
    ($cx:ident, $name:expr, $hash:ident => $body:expr) => {
        match crate::crypto::hash_bits($cx, $name)? {
            160 => {
                type $hash = sha1::Sha1;
                $body
            }
            256 => {
                type $hash = sha2::Sha256;
                $body
            }
            384 => {
                type $hash = sha2::Sha384;
                $body
            }
            _ => {
                type $hash = sha2::Sha512;
                $body
            }
        }
    };
}

pub(crate) mod ciphers;
pub(crate) mod hashes;
pub(crate) mod signatures;

use ferrite_js_vm::{Call, Result, Scope, Value, type_error};
use subtle::ConstantTimeEq;

use crate::bytes::{Input, STRETCH};

fn hash_bits(cx: &mut Scope<'_>, name: Value<'_>) -> Result<u32> {
    crate::engine::require_stack(cx)?;
    let name = name.to_flat_string(cx)?;
    let known = [("SHA-1", 160), ("SHA-256", 256), ("SHA-384", 384), ("SHA-512", 512)];
    let bits = known.into_iter().find(|(known, _)| name.chars(cx).is(known)).map(|(_, bits)| bits);
    bits.ok_or_else(|| type_error!(cx, "there is no such hash function"))
}

/// `fillRandom(view)` says whether the host had randomness to give. No image may have any.
pub(crate) fn fill_random<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    cx.check_effect()?;
    let (output, mut buffer) = (Input::of(cx, call.arg(0)), [0; 256]);
    for start in (0..output.len()).step_by(buffer.len()) {
        let piece = &mut buffer[..(output.len() - start).min(256)];
        cx.charge(100)?;
        if !cx.host.fill_secure_random(piece) {
            return Ok(Value::FALSE);
        }
        output.get_mut(cx)[start..][..piece.len()].copy_from_slice(piece);
    }
    Ok(Value::TRUE)
}

/// `areSameBytes(a, b)`, in a time that depends only on their lengths.
pub(crate) fn are_same_bytes<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let [left, right] = [0, 1].map(|index| Input::of(cx, call.arg(index)));
    cx.charge(left.len().min(right.len()).min(STRETCH) as u32)?;
    Ok(bool::from(left.get(cx).ct_eq(right.get(cx))).into())
}
