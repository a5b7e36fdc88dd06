//! Precompiled scripts, and what else a device's host does to fit its scripts in.

use ferrite_js::{
    Buffer, Builder, Engine, Error, Image, Limit, Precompiled, Profile, Result, Source, SourceText,
};

const THERMOSTAT: &str = "const limits = { low: 18, high: 24 };
function check(reading) {
  return reading.celsius < limits.low ? `cold: ${reading.celsius}` : 'fine';
}
check({ celsius: 12.5 })";

fn compile(text: &str, kept: SourceText) -> Vec<u8> {
    Precompiled::compile(Source::script("app.js", text), kept).unwrap()
}

fn open(file: Vec<u8>) -> Result<Precompiled> {
    // SAFETY: the tests make their files, and damage them only in ways that the checksum finds.
    unsafe { Precompiled::open(file.leak()) }
}

fn device(profile: Profile, kibibytes: usize) -> Builder {
    Engine::builder().memory(Buffer::allocate(kibibytes << 10).unwrap()).emulate(profile)
}

#[test]
fn a_script_runs_with_no_compiler_and_its_errors_have_places() {
    for kept in [SourceText::Kept, SourceText::Omitted] {
        let file = compile(THERMOSTAT, kept);
        let has_text = file.windows(12).any(|bytes| bytes == b"const limits");
        assert_eq!(has_text, kept == SourceText::Kept);
        let mut engine = device(Profile::Precompiled, 24).build().unwrap();
        assert_eq!(engine.eval::<String>(open(file).unwrap()).unwrap(), "cold: 12.5");

        let error = engine.globals().unwrap().call_method::<()>(&mut engine, "check", ()).unwrap_err();
        let place = error.exception().unwrap().place.as_ref().unwrap();
        assert_eq!(place.to_string(), "app.js:3:18");
        let shown: String = engine.eval(open(compile("check.toString()", kept)).unwrap()).unwrap();
        assert_eq!(shown.contains("reading.celsius"), kept == SourceText::Kept, "{shown}");
        assert_eq!(engine.run("1").unwrap_err().exception().unwrap().name, "EvalError");
    }
}

#[test]
fn a_file_may_lie_at_any_address_of_a_larger_slot() {
    for padding in 0..4 {
        let slot =
            [vec![0; padding], compile(THERMOSTAT, SourceText::Omitted), vec![0xFF; 99]].concat().leak();
        // SAFETY: it has just been made.
        let script = unsafe { Precompiled::open(&slot[padding..]) }.unwrap();
        assert_eq!(script.bytes().len(), slot.len() - padding - 99);
        assert_eq!(ferrite_js::builder().build().unwrap().eval::<String>(script).unwrap(), "cold: 12.5");
    }
}

#[test]
fn a_file_that_is_cut_or_changed_anywhere_is_refused() {
    let file = compile(THERMOSTAT, SourceText::Omitted);
    for index in 0..file.len() {
        let mut changed = file.clone();
        changed[index] ^= 0x10;
        for bad in [changed, file[..index].to_vec()] {
            assert!(matches!(open(bad), Err(Error::Image(_))), "{index}");
        }
    }
}

#[test]
fn a_file_of_another_version_is_refused() {
    let mut file = compile("1", SourceText::Omitted);
    file[16] ^= 1;
    let checksum = xxhash_rust::xxh32::xxh32(&file[12..], 0);
    file[8..12].copy_from_slice(&checksum.to_le_bytes());
    assert!(open(file).unwrap_err().to_string().contains("another version"));
}

#[test]
fn an_error_in_any_function_is_found_when_it_is_precompiled() {
    let outcome = Precompiled::compile("function later() { return () => { break } }", SourceText::Kept);
    assert!(matches!(outcome, Err(Error::Syntax(_))));
}

#[test]
fn an_emulated_profile_lacks_the_rest_of_the_library() {
    let mut engine = device(Profile::Minimal, 64).build().unwrap();
    let kinds = "[globalThis.Date, globalThis.Proxy, Set.prototype.union, DataView, [].flat].map(it => typeof it).join()";
    assert_eq!(engine.eval::<String>(kinds).unwrap(), "undefined,undefined,undefined,function,function");
    for text in ["/a/", "1n"] {
        assert!(engine.run(text).unwrap_err().to_string().contains("not included"), "{text}");
    }
}

/// Each function is called once, and together they have more code than a tiny arena holds.
fn many_handlers() -> &'static str {
    let body: String =
        (0..12).map(|field| format!("state.f{field} = (state.f{field} ?? 0) + step;")).collect();
    let functions: String = (0..60).map(|index| format!("function on{index}(step) {{ {body} }}\n")).collect();
    let calls =
        "for (let round = 0; round < 2; round++) for (let n = 0; n < 60; n++) globalThis['on' + n](n);";
    format!("var state = {{}};\nfunction fail() {{\n return new Error() }}\nvar early = fail();\n{functions}{calls} state.f7").leak()
}

#[test]
fn idle_code_makes_way_and_comes_back() {
    let text = many_handlers();
    let sources =
        [Source::script("app.js", text).in_place(), open(compile(text, SourceText::Omitted)).unwrap().into()];
    for (source, profile) in sources.into_iter().zip([Profile::Minimal, Profile::Precompiled]) {
        let mut engine = device(profile, 40).build().unwrap();
        assert_eq!(engine.eval(source), Ok(60 * 59));
        let stack: String = engine.eval(open(compile("early.stack", SourceText::Omitted)).unwrap()).unwrap();
        assert!(stack.contains("app.js:3:9"), "{stack}");
    }
}

#[test]
fn compiling_at_the_start_fails_there_or_never() {
    let source = Source::script("app.js", many_handlers()).in_place();
    let mut small = device(Profile::Minimal, 40).compile_at_start(true).build().unwrap();
    assert_eq!(small.run(source), Err(Error::OutOfMemory));
    assert_eq!(small.last_stop().unwrap().frames, [], "nothing has run");

    let mut large = device(Profile::Minimal, 120).compile_at_start(true).build().unwrap();
    large.run("function handler() { return [1, 2].map(item => item * 2).length }").unwrap();
    let mut lazy = device(Profile::Minimal, 120).build().unwrap();
    lazy.run("function handler() { return [1, 2].map(item => item * 2).length }").unwrap();
    assert!(large.memory_use().code > lazy.memory_use().code);
}

#[test]
fn running_out_of_memory_says_where_and_what_held_it() {
    let text = "var log = [];\nfunction record() {\n for (;;) log.push(new Uint8Array(500)) }\nrecord()";
    let mut engine = device(Profile::Precompiled, 32).build().unwrap();
    assert_eq!(engine.run(open(compile(text, SourceText::Omitted)).unwrap()), Err(Error::OutOfMemory));
    let stop = engine.last_stop().unwrap();
    assert_eq!(stop.limit, Limit::Memory);
    assert_eq!(stop.frames.iter().find_map(|frame| frame.place.as_ref()).unwrap().line, 3);
    assert!(stop.memory.unwrap().buffers > 12 << 10, "{stop:?}");
}

#[test]
fn an_image_is_made_under_the_memory_limit_of_its_device() {
    let builder = || ferrite_js::builder().memory_limit(48 << 10).console(true);
    let text = include_str!("../firmware/devices/pid.js");
    let setup = format!(
        "function main() {{ {text} }} var squares = Array.from({{ length: 9000 }}, (_, n) => n * n).slice(0, 9)"
    );
    let made = builder().build().unwrap().preinitialize(&[Source::script("setup.js", &setup)]).unwrap();
    // SAFETY: it has just been made.
    let image = unsafe { Image::adopt(made.file) }.unwrap();
    assert!(image.has_heap());
    assert_eq!(builder().build_from(&image).unwrap().eval("squares[8]"), Ok(64));

    let too_large = builder().build().unwrap().preinitialize(&["var kept = new Uint8Array(60000)".into()]);
    assert_eq!(too_large.unwrap_err(), Error::OutOfMemory);
}
