//! Digests, HMAC and PBKDF2.

use ferrite_js_builtins::new_uint8_array;
use ferrite_js_vm::{Call, Result, Scope, Value, Vm};
use hmac::digest::block_api::EagerHash;
use hmac::digest::{Digest, Output};
use hmac::{Hmac, KeyInit, Mac};

use crate::bytes::{Input, new_bytes};
use crate::engine::count;

fn digest_of<Hash: Digest>(vm: &Vm, input: &Input<'_>) -> Result<Output<Hash>> {
    let mut hasher = Hash::new();
    input.read(vm, |bytes| hasher.update(bytes))?;
    Ok(hasher.finalize())
}

/// `hashBytes(hash, bytes)`.
pub(crate) fn hash_bytes<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let input = Input::of(cx, call.arg(1));
    with_hash!(cx, call.arg(0), Hash => {
        let digest = digest_of::<Hash>(cx, &input)?;
        new_bytes(cx, &digest)
    })
}

fn keyed<Hash: EagerHash>(vm: &Vm, key: &Input<'_>) -> Result<Hmac<Hash>> {
    // HMAC would hash a key that is longer than any block itself, but all at once.
    const MAX_BLOCK_SIZE: usize = 128;
    let digest = (key.len() > MAX_BLOCK_SIZE).then(|| digest_of::<Hash>(vm, key)).transpose()?;
    vm.charge(100)?;
    Ok(Hmac::new_from_slice(digest.as_deref().unwrap_or(key.get(vm)))
        .expect("HMAC takes a key of any length"))
}

/// `hmac(hash, key, bytes)`.
pub(crate) fn hmac<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let [key, input] = [1, 2].map(|index| Input::of(cx, call.arg(index)));
    with_hash!(cx, call.arg(0), Hash => {
        let mut mac = keyed::<Hash>(cx, &key)?;
        input.read(cx, |bytes| mac.update(bytes))?;
        new_bytes(cx, &mac.finalize().into_bytes())
    })
}

/// `pbkdf2(hash, password, salt, iterations, byteLength)`. The crate of that name cannot be stopped by a limit.
pub(crate) fn pbkdf2<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let (iterations, len) = (count(cx, call.arg(3))?, count(cx, call.arg(4))?);
    let [password, salt] = [1, 2].map(|index| Input::of(cx, call.arg(index)));
    let (array, output) = new_uint8_array(cx, len)?;
    with_hash!(cx, call.arg(0), Hash => {
        let keyed = keyed::<Hash>(cx, &password)?;
        let mut salted = keyed.clone();
        salt.read(cx, |bytes| salted.update(bytes))?;
        for (start, number) in (0..len).step_by(<Hash as Digest>::output_size()).zip(1u32..) {
            let mut link = salted.clone().chain_update(number.to_be_bytes()).finalize().into_bytes();
            let mut block = link;
            cx.charge(50)?;
            for _ in 1..iterations {
                cx.charge(50)?;
                link = keyed.clone().chain_update(link).finalize().into_bytes();
                block.iter_mut().zip(link).for_each(|(sum, byte)| *sum ^= byte);
            }
            output.as_mut_slice(cx)[start..len].iter_mut().zip(block).for_each(|(to, byte)| *to = byte);
        }
    });
    Ok(array)
}
