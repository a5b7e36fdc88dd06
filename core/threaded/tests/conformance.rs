//! The threaded emitter passes the kit, and keeps to its own limits.

use ferrite_js_mir::{Access, Address, Declined, Emitter, Function, Kind, Tier};
use ferrite_js_threaded::ThreadedEmitter;

#[test]
fn it_passes_the_kit_and_declines_nothing() {
    let report = ferrite_js_emitter_kit::check(&mut ThreadedEmitter::new(1 << 24), 100).unwrap();
    assert!(report.declined == 0 && report.passed > 250, "{report:?}");
}

/// Loads this many values, and only then stores them.
fn holding(count: i32) -> Function {
    let mut f = Function::new(Kind::Entry, Tier::Optimizing);
    let loaded: Vec<_> = (0..count).map(|offset| f.load(Access::U8, Address::frame(offset))).collect();
    loaded.into_iter().for_each(|value| f.store(Access::U8, Address::frame(0), value));
    f.exit(0);
    f
}

#[test]
fn it_declines_a_huge_frame_and_code_that_does_not_fit() {
    assert_eq!(ThreadedEmitter::new(1 << 24).emit(&holding(600), None), Err(Declined::TooComplex));
    let mut emitter = ThreadedEmitter::new(4096);
    let codes: Vec<_> = std::iter::from_fn(|| emitter.emit(&holding(10), None).ok()).collect();
    assert!((3500..=4096).contains(&emitter.code_bytes()));
    assert_eq!(emitter.emit(&holding(10), None), Err(Declined::CodeSpaceFull));
    emitter.release(codes[0]);
    assert!(emitter.emit(&holding(10), None).is_ok());
}
