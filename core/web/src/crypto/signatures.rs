//! ECDSA on P-256, Ed25519, and the verification of RSA signatures.
//!
//! A key is `[public, private]`. For P-256 those are the uncompressed point and the scalar, and for Ed25519 the
//! point and the seed. For RSA, which has only public keys here, they are the modulus and the exponent.

use alloc::vec::Vec;

use ed25519_dalek::hazmat::{ExpandedSecretKey, raw_sign_byupdate};
use ed25519_dalek::pkcs8::KeypairBytes;
use ferrite_js_vm::{Call, Object, Result, Scope, Value, global_heap, type_error};
use p256::ecdsa::signature::hazmat::{PrehashSigner, PrehashVerifier};
use p256::elliptic_curve::sec1::ToSec1Point;
use p256::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey};
use rsa::traits::PublicKeyParts;
use rsa::{BoxedUint, Pkcs1v15Sign, Pss};
use sha2::{Digest, Sha512};

use crate::bytes::{Input, new_bytes};
use crate::engine::{count, require_stack};

/// Longer than any encoding of a key that is supported.
const MAX_KEY_LEN: usize = 4096;
/// More than any of these operations allocates.
const WORKING_BYTES: usize = 128 << 10;
/// About what multiplying a point takes.
const CURVE_FUEL: u32 = 20_000;

fn prepare(cx: &mut Scope<'_>, fuel: u32) -> Result<()> {
    require_stack(cx)?;
    cx.charge(fuel)?;
    cx.or_out_of_memory(global_heap::probe(WORKING_BYTES))
}

/// An argument that is one of `names`.
fn choice(cx: &mut Scope<'_>, value: Value<'_>, names: &[&'static str]) -> Result<&'static str> {
    let text = value.to_flat_string(cx)?;
    let chosen = names.iter().copied().find(|name| text.chars(cx).is(name));
    chosen.ok_or_else(|| type_error!(cx, "{} is not supported", value.show(cx)))
}

const FAMILIES: &[&str] = &["P-256", "Ed25519", "RSA"];

type Parts = (Vec<u8>, Option<Vec<u8>>);

fn p256_point(key: &p256::PublicKey) -> Vec<u8> {
    key.to_sec1_point(false).as_bytes().into()
}

fn p256_pair(key: &p256::SecretKey) -> Parts {
    (p256_point(&key.public_key()), Some(key.to_bytes().to_vec()))
}

fn ed25519_pair(key: &ed25519_dalek::SigningKey) -> Parts {
    (key.verifying_key().to_bytes().into(), Some(key.to_bytes().into()))
}

fn rsa_key(modulus: &[u8], exponent: &[u8]) -> Option<rsa::PublicKey> {
    let number = |bytes: &[u8]| {
        (1..MAX_KEY_LEN).contains(&bytes.len()).then(|| BoxedUint::from_be_slice_vartime(bytes))
    };
    rsa::PublicKey::new(number(modulus)?, number(exponent)?).ok()
}

fn rsa_parts(key: &rsa::PublicKey) -> Parts {
    (key.n().to_be_bytes_trimmed_vartime().into(), Some(key.e().to_be_bytes_trimmed_vartime().into()))
}

fn decode(family: &str, format: &str, bytes: &[u8], exponent: &[u8]) -> Option<Parts> {
    Some(match (family, format) {
        _ if bytes.len() > MAX_KEY_LEN => return None,
        ("P-256", "raw") => (p256_point(&p256::PublicKey::from_sec1_bytes(bytes).ok()?), None),
        ("P-256", "spki") => (p256_point(&p256::PublicKey::from_public_key_der(bytes).ok()?), None),
        ("P-256", "private") => p256_pair(&p256::SecretKey::from_bytes(bytes.try_into().ok()?).ok()?),
        ("P-256", _) => p256_pair(&p256::SecretKey::from_pkcs8_der(bytes).ok()?),
        ("Ed25519", "raw") => (<[u8; 32]>::try_from(bytes).ok()?.into(), None),
        ("Ed25519", "spki") => {
            (ed25519_dalek::VerifyingKey::from_public_key_der(bytes).ok()?.to_bytes().into(), None)
        }
        ("Ed25519", "private") => ed25519_pair(&bytes.try_into().ok()?),
        ("Ed25519", _) => ed25519_pair(&ed25519_dalek::SigningKey::from_pkcs8_der(bytes).ok()?),
        (_, "raw") => rsa_parts(&rsa_key(bytes, exponent)?),
        (_, "spki") => rsa_parts(&rsa::PublicKey::from_public_key_der(bytes).ok()?),
        _ => return None,
    })
}

/// `decodeKey(family, format, bytes, exponent)` is a key, or undefined if it is not valid. The format `private` is
/// a bare private key, and `raw` a bare public one.
pub(crate) fn decode_key<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    prepare(cx, CURVE_FUEL)?;
    let family = choice(cx, call.arg(0), FAMILIES)?;
    let format = choice(cx, call.arg(1), &["raw", "private", "spki", "pkcs8"])?;
    let [bytes, exponent] = [2, 3].map(|index| Input::of(cx, call.arg(index)));
    let Some((public, private)) = decode(family, format, bytes.get(cx), exponent.get(cx)) else {
        return Ok(Value::UNDEFINED);
    };
    let private = private.map_or(Ok(Value::UNDEFINED), |private| new_bytes(cx, &private))?;
    let parts = [new_bytes(cx, &public)?, private];
    Object::array_from(cx, &parts).map(Value::from)
}

fn encode(family: &str, format: &str, public: &[u8], private: &[u8]) -> Option<Vec<u8>> {
    Some(match (family, format) {
        ("P-256", "spki") => {
            p256::PublicKey::from_sec1_bytes(public).ok()?.to_public_key_der().ok()?.into_vec()
        }
        ("P-256", _) => p256::SecretKey::from_slice(private).ok()?.to_pkcs8_der().ok()?.as_bytes().into(),
        ("Ed25519", "spki") => {
            ed25519_dalek::pkcs8::PublicKeyBytes(public.try_into().ok()?).to_public_key_der().ok()?.into_vec()
        }
        ("Ed25519", _) => {
            let key = KeypairBytes { secret_key: private.try_into().ok()?, public_key: None };
            key.to_pkcs8_der().ok()?.as_bytes().into()
        }
        _ => rsa_key(public, private)?.to_public_key_der().ok()?.into_vec(),
    })
}

/// `encodeKey(family, format, public, private)` is DER.
pub(crate) fn encode_key<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    prepare(cx, CURVE_FUEL)?;
    let (family, format) = (choice(cx, call.arg(0), FAMILIES)?, choice(cx, call.arg(1), &["spki", "pkcs8"])?);
    let [public, private] = [2, 3].map(|index| Input::of(cx, call.arg(index)));
    let encoded = encode(family, format, public.get(cx), private.get(cx));
    let encoded = encoded.ok_or_else(|| type_error!(cx, "the key is not valid"))?;
    new_bytes(cx, &encoded)
}

/// `p256Sign(private, digest)`. Its nonce comes from the key and the digest, as in RFC 6979.
pub(crate) fn p256_sign<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    prepare(cx, 2 * CURVE_FUEL)?;
    let [private, digest] = [0, 1].map(|index| Input::of(cx, call.arg(index)));
    let key = p256::ecdsa::SigningKey::from_slice(private.get(cx));
    let signature = key.and_then(|key| key.sign_prehash(digest.get(cx)));
    let signature: p256::ecdsa::Signature = signature.map_err(|_| type_error!(cx, "the key is not valid"))?;
    new_bytes(cx, &signature.to_bytes())
}

/// `p256Verify(public, digest, signature)`.
pub(crate) fn p256_verify<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    prepare(cx, 2 * CURVE_FUEL)?;
    let [public, digest, signature] = [0, 1, 2].map(|index| Input::of(cx, call.arg(index)));
    let verify = || {
        let signature = p256::ecdsa::Signature::from_slice(signature.get(cx))?;
        p256::ecdsa::VerifyingKey::from_sec1_bytes(public.get(cx))?.verify_prehash(digest.get(cx), &signature)
    };
    Ok(verify().is_ok().into())
}

/// `ed25519Sign(private, message)`.
pub(crate) fn ed25519_sign<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    prepare(cx, CURVE_FUEL)?;
    let [private, message] = [0, 1].map(|index| Input::of(cx, call.arg(index)));
    let stop = core::cell::Cell::new(Ok(()));
    // A limit that ends the run is left in `stop`.
    let feed = |hasher: &mut Sha512| {
        message.read(cx, |bytes| hasher.update(bytes)).map_err(|throw| {
            stop.set(Err(throw));
            ed25519_dalek::SignatureError::new()
        })
    };
    let signature = ed25519_dalek::SigningKey::try_from(private.get(cx)).and_then(|key| {
        let expanded = ExpandedSecretKey::from(key.as_bytes());
        raw_sign_byupdate(&expanded, feed, &key.verifying_key())
    });
    stop.into_inner()?;
    let signature = signature.map_err(|_| type_error!(cx, "the key is not valid"))?;
    new_bytes(cx, &signature.to_bytes())
}

/// `ed25519Verify(public, message, signature)`. As Web Crypto asks, points of small order are refused.
pub(crate) fn ed25519_verify<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    prepare(cx, CURVE_FUEL)?;
    let [public, message, signature] = [0, 1, 2].map(|index| Input::of(cx, call.arg(index)));
    let start = || {
        let point =
            |bytes: &[u8]| ed25519_dalek::VerifyingKey::try_from(bytes).ok().filter(|key| !key.is_weak());
        let signature = ed25519_dalek::Signature::from_slice(signature.get(cx)).ok()?;
        point(signature.r_bytes())?;
        point(public.get(cx))?.verify_stream(&signature).ok()
    };
    let Some(mut verifier) = start() else { return Ok(Value::FALSE) };
    message.read(cx, |bytes| verifier.update(bytes))?;
    Ok(verifier.finalize_and_verify().is_ok().into())
}

/// `rsaVerify(hash, modulus, exponent, digest, signature, saltLength)`. With a salt it is PSS, and otherwise
/// PKCS #1 v1.5.
pub(crate) fn rsa_verify<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let salt_len = (!call.arg(5).is_undefined()).then(|| count(cx, call.arg(5))).transpose()?;
    let [modulus, exponent, digest, signature] = [1, 2, 3, 4].map(|index| Input::of(cx, call.arg(index)));
    prepare(cx, (modulus.len().min(MAX_KEY_LEN).pow(2) / 2) as u32)?;
    let fits = signature.len() == modulus.len() && salt_len.is_none_or(|len| len < modulus.len());
    let Some(key) = rsa_key(modulus.get(cx), exponent.get(cx)).filter(|_| fits) else {
        return Ok(Value::FALSE);
    };
    let verdict = with_hash!(cx, call.arg(0), Hash => match salt_len {
        Some(len) => key.verify(Pss::<Hash>::new_with_salt(len), digest.get(cx), signature.get(cx)),
        None => key.verify(Pkcs1v15Sign::new::<Hash>(), digest.get(cx), signature.get(cx)),
    });
    Ok(verdict.is_ok().into())
}
