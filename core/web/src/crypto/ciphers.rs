//! AES in CBC and GCM. Both change their data in place.

use aes::cipher::{
    BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, InnerIvInit, KeyInit, StreamCipher,
};
use aes::{Aes128, Aes192, Aes256, Block};
use ferrite_js_vm::{Call, Result, Scope, Value, Vm, type_error};
use ghash::GHash;
use ghash::universal_hash::UniversalHash;

use crate::bytes::{Input, new_bytes};

/// Evaluates `$body` with `$cipher` as the AES that has the key `$key`.
macro_rules! with_aes {
    ($cx:ident, $key:expr, $cipher:ident => $body:expr) => {{
        crate::engine::require_stack($cx)?;
        $cx.charge(200)?;
        let key = Input::of($cx, $key);
        if let Ok($cipher) = Aes128::new_from_slice(key.get($cx)) {
            $body
        } else if let Ok($cipher) = Aes192::new_from_slice(key.get($cx)) {
            $body
        } else if let Ok($cipher) = Aes256::new_from_slice(key.get($cx)) {
            $body
        } else {
            return Err(type_error!($cx, "AES has no key of that length"));
        }
    }};
}

/// `aesCbc(isEncrypting, key, iv, data)`. The data is whole blocks.
pub(crate) fn aes_cbc<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let iv = Block::try_from(Input::of(cx, call.arg(2)).get(cx));
    let iv = iv.map_err(|_| type_error!(cx, "the initialisation vector must be one block"))?;
    let data = Input::of(cx, call.arg(3));
    with_aes!(cx, call.arg(1), cipher => if call.arg(0).to_boolean(cx) {
        let mut mode = cbc::Encryptor::inner_iv_init(cipher, &iv);
        data.change(cx, |bytes| mode.encrypt_blocks(Block::slice_as_chunks_mut(bytes).0))?;
    } else {
        let mut mode = cbc::Decryptor::inner_iv_init(cipher, &iv);
        data.change(cx, |bytes| mode.decrypt_blocks(Block::slice_as_chunks_mut(bytes).0))?;
    });
    Ok(Value::UNDEFINED)
}

/// GHASH of two inputs, each padded to whole blocks, and then of their lengths in bits.
fn ghash(vm: &Vm, key: &Block, inputs: [Option<&Input<'_>>; 2]) -> Result<Block> {
    let (mut hasher, mut lengths) = (GHash::new(key), Block::default());
    for (input, length) in inputs.into_iter().zip(lengths.chunks_mut(8)) {
        if let Some(input) = input {
            input.read(vm, |bytes| hasher.update_padded(bytes))?;
            length.copy_from_slice(&(input.len() as u64 * 8).to_be_bytes());
        }
    }
    hasher.update(&[lengths]);
    Ok(hasher.finalize())
}

/// `aesGcm(isEncrypting, key, iv, additionalData, data)` is the whole tag, as in NIST SP 800-38D. The `aes-gcm`
/// crate fixes the length of the IV in its types, and cannot be stopped by a limit.
pub(crate) fn aes_gcm<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let is_encrypting = call.arg(0).to_boolean(cx);
    let [iv, additional, data] = [2, 3, 4].map(|index| Input::of(cx, call.arg(index)));
    let tag = with_aes!(cx, call.arg(1), cipher => {
        let (mut hash_key, mut counter, mut tag) = (Block::default(), Block::default(), Block::default());
        cipher.encrypt_block(&mut hash_key);
        if iv.len() == 12 {
            counter[..12].copy_from_slice(iv.get(cx));
            counter[15] = 1;
        } else {
            counter = ghash(cx, &hash_key, [None, Some(&iv)])?;
        }
        let mut stream = ctr::Ctr32BE::from_core(ctr::CtrCore::inner_iv_init(cipher, &counter));
        stream.apply_keystream(&mut tag);
        if is_encrypting {
            data.change(cx, |bytes| stream.apply_keystream(bytes))?;
        }
        let hash = ghash(cx, &hash_key, [Some(&additional), Some(&data)])?;
        if !is_encrypting {
            data.change(cx, |bytes| stream.apply_keystream(bytes))?;
        }
        tag.iter_mut().zip(hash).for_each(|(mask, byte)| *mask ^= byte);
        tag
    });
    new_bytes(cx, &tag)
}
