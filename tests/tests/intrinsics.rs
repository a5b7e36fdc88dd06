//! Each intrinsic fires for its own example, and then gives what the interpreter does.

use std::fmt;
use std::sync::{Arc, Mutex};

use ferrite_js::{Engine, Host, JitSettings};
use ferrite_js_mir::evaluator::Evaluator;

#[derive(Clone, Default)]
struct Dumps(Arc<Mutex<String>>);

impl Host for Dumps {
    fn write_dump(&self, text: fmt::Arguments<'_>) {
        self.0.lock().unwrap().push_str(&text.to_string());
    }
}

/// What an example can use, besides the int32 `i` and the double `x`.
const SUBJECTS: &str = r#"
    const s = "text", array = [1, 2, 3, 4], typed = new Int32Array([5, 6, 7, 8]);
    const map = new Map([[1, 2], [3, 4]]), set = new Set([1, 2]), point = { x: 1, y: 2 };
    const view = new DataView(Uint8Array.from({ length: 16 }, (_, index) => index * 37 + 130).buffer);
    const weakMap = new WeakMap([[point, 5]]), weakSet = new WeakSet([point]);
    const pattern = /^[ex]/;
    pattern.test(s);
    function first(items) { for (const item of items) return item; }
"#;

fn run(example: &str, settings: Option<JitSettings>) -> (String, String) {
    let dumps = Dumps::default();
    let mut engine = Engine::builder().host(dumps.clone()).build().unwrap();
    if let Some(settings) = settings {
        engine.set_emitter(Evaluator::new(), settings);
    }
    let script = format!(
        "{SUBJECTS} function f(i, x) {{ return {example}; }}
        let results = ''; for (let i = 0; i < 80; i++) results += String(f(i, i + 0.25)) + ' '; results"
    );
    let results = engine.eval(script.as_str()).unwrap();
    (results, dumps.0.lock().unwrap().clone())
}

#[test]
fn each_intrinsic_fires() {
    let mut settings = JitSettings::eager();
    settings.dump_ir = true;
    let mut failures = Vec::new();
    for (name, example) in ferrite_js_jit::intrinsic_examples() {
        let (results, dump) = run(example, Some(settings));
        if !dump.contains(&format!("inlined {name}\n")) {
            failures.push(format!("{name} did not fire for {example}"));
        }
        assert_eq!(results, run(example, None).0, "{example}");
    }
    assert_eq!(failures, [""; 0]);
}
