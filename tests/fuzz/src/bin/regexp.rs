#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| _ = ferrite_js_fuzz::regexp(input));
