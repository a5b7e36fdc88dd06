//! The example passes the kit on what it takes.

use ferrite_js_example_emitter::IntegerEmitter;

#[test]
fn it_passes_the_kit_on_integers_and_declines_doubles() {
    let report = ferrite_js_emitter_kit::check(&mut IntegerEmitter::default(), 60).unwrap();
    assert!(report.passed > 100 && report.declined > 50, "{report:?}");
}
