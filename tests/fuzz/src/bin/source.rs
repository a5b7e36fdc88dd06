#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ferrite_js_fuzz::source(input);
});
