//! Runs as futures, futures as promises, timers, and modules that come later.

use std::future::{pending, poll_fn};
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::{self, Poll, Waker};
use std::thread;
use std::time::Duration;

use ferrite_js::{
    Async, Builder, Context, Engine, Error, Function, LocalAsync, ModuleLoader, ModuleSource, NativeModule,
    Result, Source, Value,
};
use pollster::block_on;

/// Gives `output` on the poll after `polls` others.
fn after<T: Unpin>(mut polls: u32, output: T) -> impl Future<Output = T> {
    let mut output = Some(output);
    poll_fn(move |waiter| {
        if polls == 0 {
            return Poll::Ready(output.take().unwrap());
        }
        polls -= 1;
        waiter.waker().wake_by_ref();
        Poll::Pending
    })
}

fn builder() -> Builder {
    ferrite_js::builder()
        .web_globals(true)
        .function("later", |polls: u32, value: Value| Async(after(polls, value)))
        .function("fail", || Async(after(1, "x".parse::<u8>())))
        .function("never", || Async(pending::<()>()))
}

fn engine() -> Engine {
    builder().build().unwrap()
}

/// Drives a future that always wakes itself, and counts its polls.
fn count_polls<T>(future: impl Future<Output = T>) -> (T, u32) {
    let mut future = pin!(future);
    for polls in 1.. {
        if let Poll::Ready(output) = future.as_mut().poll(&mut task::Context::from_waker(Waker::noop())) {
            return (output, polls);
        }
    }
    unreachable!()
}

#[test]
fn futures_are_promises_and_promises_futures() {
    for engine in [&mut engine(), &mut builder().gc_stress(true).build().unwrap()] {
        assert_eq!(
            block_on(engine.eval_async("Promise.race([later(9, 'slow'), later(2, 'fast')])")),
            Ok("fast".to_owned())
        );
        assert_eq!(
            block_on(engine.eval_async("fail().catch(String)")),
            Ok("Error: invalid digit found in string".to_owned())
        );
        let add: Function = engine.eval("async (a, b) => (await later(1, { a })).a + b").unwrap();
        assert_eq!(block_on(engine.call_async(&add, (1, 2))), Ok(3));
        let promise: Value = add.call(engine, (3, 4)).unwrap();
        assert_eq!(promise.settled::<u8>(engine), Ok(None));
        assert_eq!(block_on(engine.resolve(&promise)), Ok(7));
    }
}

#[test]
fn failures_end_an_asynchronous_run() {
    let engine =
        &mut builder().function("explode", || Async(async { assert_eq!(1, 2, "boom") })).build().unwrap();
    assert!(matches!(block_on(engine.eval_async::<()>("fail()")), Err(Error::Exception(_))));
    assert!(matches!(block_on(engine.run_async("void fail()")), Err(Error::UnhandledRejection(_))));
    assert_eq!(block_on(engine.eval_async::<()>("new Promise(() => {})")), Err(Error::UnsettledAwait));
    assert_eq!(block_on(engine.run_async("new Promise(() => {})")), Ok(()));
    assert!(matches!(block_on(engine.run_async("explode().catch(() => {})")), Err(Error::Panic(_))));
    assert_eq!(block_on(engine.eval_async("later(1, 5)")), Ok(5));
}

#[test]
fn a_long_call_yields_and_its_fuel_still_counts() {
    let engine = &mut engine();
    engine.set_fuel_slice(Some(1000));
    let counting = "{ let n = 0; while (n < 1e5) n++; n }";
    for code in [counting, &format!("(async () => {{ await 0; return eval('{counting}') }})(); {counting}")] {
        let (result, polls) = count_polls(engine.eval_async(code));
        assert!(result == Ok(100_000) && polls >= 99, "{result:?} after {polls} polls");
    }
    let (result, polls) = count_polls(engine.run_async(&format!("setTimeout(() => {counting})")));
    assert!(result == Ok(()) && polls >= 99, "{result:?} after {polls} polls");
    engine.set_fuel(Some(50_000));
    assert_eq!(block_on(engine.eval_async::<()>(counting)), Err(Error::OutOfFuel));
}

#[test]
fn dropping_a_run_cancels_it_and_its_futures() {
    let token = Arc::new(());
    let held = Arc::clone(&token);
    let hold = move || {
        let held = Arc::clone(&held);
        Async(async move {
            pending::<()>().await;
            drop(held)
        })
    };
    let engine = &mut builder().function("hold", hold).build().unwrap();
    {
        let run = pin!(engine.run_async(
            "var ran = false; hold(); setTimeout(() => ran = true); try { for (;;); } finally { ran = true }"
        ));
        assert!(run.poll(&mut task::Context::from_waker(Waker::noop())).is_pending());
        assert_eq!(Arc::strong_count(&token), 3);
    }
    assert_eq!(Arc::strong_count(&token), 2);
    block_on(engine.run_async("")).unwrap();
    assert_eq!(engine.eval("ran"), Ok(false));
}

#[test]
fn the_timeout_and_the_interrupt_handle_end_a_wait() {
    let mut engine = engine();
    engine.set_timeout(Some(Duration::from_millis(20)));
    assert_eq!(block_on(engine.eval_async::<()>("never()")), Err(Error::Interrupted));
    assert_eq!(block_on(engine.run_async("setTimeout(() => {}, 1e9)")), Err(Error::Interrupted));
    engine.set_timeout(None);
    let handle = engine.interrupt_handle();
    // The future is `Send`, with the engine inside it.
    let run = async move { engine.eval_async::<()>("never()").await };
    let waiter = thread::spawn(|| block_on(run));
    thread::sleep(Duration::from_millis(20));
    handle.interrupt();
    assert_eq!(waiter.join().unwrap(), Err(Error::Interrupted));
}

#[test]
fn timers_fire_in_order_with_jobs_between() {
    let engine = &mut engine();
    let code = "var log = [], ticks = 0;
        setTimeout((...args) => { log.push(args.join('')); queueMicrotask(() => log.push('job')) }, 0, 'fir', 'st');
        setTimeout(() => log.push('second'));
        clearTimeout(setTimeout(() => log.push('cleared')));
        const interval = setInterval(() => { if (++ticks === 3) { clearInterval(interval); setTimeout(() => log.push('last')) } }, 1);
        log.push('script')";
    block_on(engine.run_async(code)).unwrap();
    assert_eq!(engine.eval("`${log} ${ticks}`"), Ok("script,first,job,second,last 3".to_owned()));
}

/// Notes the order in which modules are asked for.
struct Slow(Arc<Mutex<Vec<String>>>);

impl ModuleLoader for Slow {
    fn load(&self, _: &mut Context, name: &str) -> Result<ModuleSource> {
        self.0.lock().unwrap().push(name.into());
        let (polls, text) = match name {
            "a" => (9, Ok("import { b } from 'b'; import { unit } from 'native'; export const a = b + unit")),
            "b" => {
                (1, Ok("import 'a'; import c from 'c' with { type: 'json' }; export const b = await c[0]"))
            }
            "c" => (1, Ok("\u{FEFF}[40]")),
            _ => (2, Err(Error::new("not found"))),
        };
        Ok(ModuleSource::Later(Box::pin(after(polls, text.map(String::from)))))
    }
}

#[test]
fn modules_are_fetched_together_and_once() {
    let asked = Arc::default();
    let builder = builder()
        .module_loader(Slow(Arc::clone(&asked)))
        .module(NativeModule::new("native").value("unit", 2));
    let engine = &mut builder.gc_stress(true).build().unwrap();
    let main = Source::module(
        "main",
        "export { a } from 'a'; import 'b'; export const again = (await import('a')).a",
    );
    let exports: Value = block_on(engine.eval_async(main)).unwrap();
    assert_eq!((exports.get(engine, "a"), exports.get(engine, "again")), (Ok(42), Ok(42)));
    assert_eq!(*asked.lock().unwrap(), ["a", "b", "c"]);

    let error = block_on(engine.eval_async::<()>(Source::module("m", "import 'x'; import 'y'"))).unwrap_err();
    assert_eq!(error.to_string(), "TypeError: cannot load 'x' from m: not found");
    assert_eq!(block_on(engine.eval_async("import('z').catch(e => e.name)")), Ok("TypeError".to_owned()));
    assert_eq!(engine.run(Source::import("w")), Err(Error::UnsettledAwait));
}

#[test]
fn a_local_engine_takes_closures_and_futures_that_are_not_send() {
    let count = std::rc::Rc::new(std::cell::Cell::new(0));
    let shared = std::rc::Rc::clone(&count);
    let add = move |polls: u32| {
        let count = std::rc::Rc::clone(&shared);
        LocalAsync(async move { count.replace(count.get() + after(polls, polls).await) })
    };
    let mut engine = builder().local().function("add", add).build().unwrap();
    let source = "add(4e9); add(2).then(() => new Promise((wake) => setTimeout(wake, 1))).then(() => add(3))";
    assert_eq!((block_on(engine.eval_async(source)), count.get()), (Ok(2), 5));
    drop(engine);
    assert_eq!(std::rc::Rc::strong_count(&count), 1);
}

#[test]
fn an_engine_that_can_move_refuses_a_local_future() {
    assert!(matches!(engine().value(LocalAsync(async {})), Err(Error::Conversion(_))));
}
