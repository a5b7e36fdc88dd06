//! Machine code as text, in Intel's syntax.

use alloc::string::String;
use core::fmt;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, MemorySizeOptions};

pub fn write_instructions(bytes: &[u8], offset: u32, out: &mut dyn fmt::Write) -> fmt::Result {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_space_after_operand_separator(true);
    options.set_memory_size_options(MemorySizeOptions::Default);
    let mut text = String::new();
    for instruction in Decoder::with_ip(64, bytes, offset.into(), DecoderOptions::NONE) {
        text.clear();
        formatter.format(&instruction, &mut text);
        writeln!(out, "{:8x}  {text}", instruction.ip())?;
    }
    Ok(())
}
