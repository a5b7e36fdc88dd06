//! An engine goes on in both processes after `fork`. This has one test, so no other thread holds a lock then.

#![cfg(all(target_os = "linux", feature = "cli"))]

use std::io::{self, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use ferrite_js::{Engine, Error, compile_thread};

/// Compiles new code, at the addresses that the other process would choose too, and gives its result for 7.
fn heat(engine: &mut Engine, name: &str, expression: &str) -> u32 {
    let script = format!(
        "function {name}(n) {{ return {expression} }} for (let n = 0; n < 30000; n++) {name}(n); {name}(7)"
    );
    engine.eval(&script).unwrap()
}

fn assert_timers_work(engine: &mut Engine) {
    assert_eq!(pollster::block_on(engine.eval_async("new Promise(done => setTimeout(done, 5, 1))")), Ok(1));
    engine.set_timeout(Some(Duration::from_millis(5)));
    let endless = "new Promise(done => setTimeout(done, 1e9))";
    assert_eq!(pollster::block_on(engine.eval_async::<()>(endless)), Err(Error::Interrupted));
    engine.set_timeout(None);
}

#[test]
fn parent_and_child_keep_their_own_code_and_timers() {
    let engine = &mut ferrite_js::builder().web_globals(true).build().unwrap();
    assert_eq!(heat(engine, "before", "n + 100"), 107);
    assert_timers_work(engine);
    let worker = compile_thread().unwrap();
    let (mut from_parent, mut to_child) = io::pipe().unwrap();
    // SAFETY: the only other threads are idle, and the child never returns to the harness.
    let child = unsafe { libc::fork() };
    if child == 0 {
        // SAFETY: it only ends a child that hangs.
        unsafe { libc::alarm(120) };
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            from_parent.read_exact(&mut [0]).unwrap();
            assert_eq!(engine.eval("before(7)"), Ok(107));
            engine.set_compile_worker(worker);
            let optimized = engine.stats().optimized_functions;
            assert_eq!(heat(engine, "b", "n * 1000"), 7000);
            assert!(engine.stats().optimized_functions > optimized);
            assert_timers_work(engine);
        }));
        // SAFETY: it runs none of the parent's destructors.
        unsafe { libc::_exit(outcome.is_err().into()) };
    }
    assert_eq!(heat(engine, "a", "n + 1"), 8);
    to_child.write_all(&[0]).unwrap();
    let mut status = -1;
    // SAFETY: it only fills `status`.
    unsafe { libc::waitpid(child, &raw mut status, 0) };
    assert_eq!((status, engine.eval("[a(7), before(7)]")), (0, Ok(vec![8, 107])));
}
