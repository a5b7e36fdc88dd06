//! Machine code as text.

use alloc::string::ToString;
use core::fmt;

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Operand};

pub fn write_instructions(bytes: &[u8], offset: u32, out: &mut dyn fmt::Write) -> fmt::Result {
    for (address, word) in (i64::from(offset)..).step_by(4).zip(bytes.chunks(4)) {
        write!(out, "{address:8x}  ")?;
        let Ok(instruction) = InstDecoder::default().decode(&mut U8Reader::new(word)) else {
            writeln!(out, "(bad)")?;
            continue;
        };
        let text = instruction.to_string();
        let distance = instruction.operands.iter().find_map(|operand| match operand {
            Operand::PCOffset(distance) => Some(distance),
            _ => None,
        });
        // The decoder writes a target as a distance from `$`, and last.
        match distance.zip(text.split_once('$')) {
            Some((distance, (start, _))) => writeln!(out, "{start}{:#x}", address + distance)?,
            None => writeln!(out, "{text}")?,
        }
    }
    Ok(())
}
