//! DEFLATE, in steps of bounded size. Between steps, all state is in the engine's heap.

use alloc::vec::Vec;

use ferrite_js_vm::{Call, Object, Result, Scope, Value, global_heap, type_error};
use miniz_oxide::deflate::core::{
    CompressorOxide, TDEFLFlush, compress_to_output, create_comp_flags_from_zip_params,
};
use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::inflate_flags::{TINFL_FLAG_HAS_MORE_INPUT, TINFL_FLAG_PARSE_ZLIB_HEADER};
use miniz_oxide::inflate::core::{DecompressorOxide, decompress};

use crate::bytes::{Input, new_bytes};
use crate::engine::{count, require_stack};

/// More than a compressor allocates.
const COMPRESSOR_SIZE: usize = 512 << 10;
/// The most input that one step of inflating looks at.
const MAX_INFLATED_INPUT: usize = 32 << 10;

/// `deflate(bytes, isLast)` is whole blocks, which refer to no earlier ones. The caller bounds the input.
pub(crate) fn deflate<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    require_stack(cx)?;
    let input = Input::of(cx, call.arg(0));
    cx.charge(2000 + 4 * input.len() as u32)?;
    cx.or_out_of_memory(global_heap::probe(COMPRESSOR_SIZE + 4 * input.len()))?;
    let flush = if call.arg(1).to_boolean(cx) { TDEFLFlush::Finish } else { TDEFLFlush::Sync };
    let mut compressor = CompressorOxide::new(create_comp_flags_from_zip_params(6, -15, 0));
    let mut output = Vec::new();
    compress_to_output(&mut compressor, input.get(cx), flush, |piece| {
        output.extend_from_slice(piece);
        true
    });
    new_bytes(cx, &output)
}

/// `inflate(state, window, at, bytes, isZlib)` writes from `at` towards the end of `window`, which is a ring. It is
/// `[read, written, isDone, hasMore]`. `state` has room for the decompressor, after a byte that says if it is there.
pub(crate) fn inflate<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    require_stack(cx)?;
    inflate_step(cx, call)
}

#[inline(never)]
fn inflate_step<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let at = count(cx, call.arg(2))?;
    let [state, window, input] = [0, 1, 3].map(|index| Input::of(cx, call.arg(index)));
    let piece = input.get(cx).iter().take(MAX_INFLATED_INPUT).copied().map(Ok);
    let piece: Vec<u8> = cx.or_out_of_memory(global_heap::collect(piece))?;
    let saved = state.get(cx).strip_prefix(&[1]).map(postcard::from_bytes::<DecompressorOxide>);
    let mut decompressor = saved.and_then(|saved| saved.ok()).unwrap_or_default();
    let header = if call.arg(4).to_boolean(cx) { TINFL_FLAG_PARSE_ZLIB_HEADER } else { 0 };
    let (status, read, written) =
        decompress(&mut decompressor, &piece, window.get_mut(cx), at, header | TINFL_FLAG_HAS_MORE_INPUT);
    cx.charge(3000 + (read + written) as u32 / 2)?;
    let is_valid =
        matches!(status, TINFLStatus::Done | TINFLStatus::NeedsMoreInput | TINFLStatus::HasMoreOutput);
    if !is_valid || postcard::to_slice(&(true, &decompressor), state.get_mut(cx)).is_err() {
        return Err(type_error!(cx, "the compressed data is not valid"));
    }
    let (is_done, has_more) = (status == TINFLStatus::Done, status == TINFLStatus::HasMoreOutput);
    let fields = [(read as u32).into(), (written as u32).into(), is_done.into(), has_more.into()];
    Object::array_from(cx, &fields).map(Value::from)
}

/// `crc32(previous, bytes)`.
pub(crate) fn crc32<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let mut hasher = crc32fast::Hasher::new_with_initial(count(cx, call.arg(0))? as u32);
    Input::of(cx, call.arg(1)).read(cx, |bytes| hasher.update(bytes))?;
    Ok(Value::number(hasher.finalize().into()))
}

/// `adler32(previous, bytes)`.
pub(crate) fn adler32<'s>(cx: &mut Scope<'s>, call: Call<'s>) -> Result<Value<'s>> {
    let mut hasher = adler2::Adler32::from_checksum(count(cx, call.arg(0))? as u32);
    Input::of(cx, call.arg(1)).read(cx, |bytes| hasher.write_slice(bytes))?;
    Ok(Value::number(hasher.checksum().into()))
}
