//! What a host with a main loop and no executor uses: timers, promises and its own buffers. All of it is in the
//! minimal profile.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use ferrite_js_core::{Builder, Engine, Error, Function, Host, HostBuffer, Progress};

#[derive(Clone, Default)]
struct Clock(Arc<AtomicU64>);

impl Host for Clock {
    fn monotonic_ns(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

impl Clock {
    fn builder(&self) -> Builder {
        let clock = self.clone();
        Engine::builder()
            .host(self.clone())
            .timers(true)
            .function("now", move || clock.monotonic_ns() / 1_000_000)
    }

    fn sleep(&self, delay: Duration) {
        self.0.fetch_add(delay.as_nanos() as u64, Relaxed);
    }

    /// Runs `source` and all its timers, and gives what it pushed to `log`.
    fn log_of(&self, engine: &mut Engine, source: &str) -> String {
        engine.run("var log = []").unwrap();
        engine.run(source).unwrap();
        while let Some(delay) = engine.next_timer() {
            self.sleep(delay);
            engine.run_timers().unwrap();
        }
        engine.eval("log.join(' ')").unwrap()
    }
}

fn started() -> (Clock, Engine) {
    let clock = Clock::default();
    let engine = clock.builder().build().unwrap();
    (clock, engine)
}

#[test]
fn timers_fire_in_order_with_their_jobs_between() {
    const SOURCE: &str = "
        const note = (...words) => log.push(words.join('') + '@' + now());
        setTimeout(note, 20, 'b', 1);
        setTimeout(() => { note('a'); Promise.resolve('job').then(note); }, 10);
        setTimeout(note, 10, 'tie');
        clearTimeout(setTimeout(note, 5, 'cleared'));
        [NaN, -1, 2 ** 31, undefined].forEach((delay) => setTimeout(note, delay, 'z'));
        let turns = 0;
        const id = setInterval(() => { note('i'); if (++turns === 3) clearInterval(id); }, '8');
        queueMicrotask((...given) => note('micro', given.length));
        (async () => { note(await new Promise((resolve) => setTimeout(resolve, 100, 'slept'))); })();
        try { setTimeout('code') } catch (error) { note(error.name) }";
    for is_stressed in [false, true] {
        let clock = Clock::default();
        let engine = &mut clock.builder().gc_stress(is_stressed).build().unwrap();
        let expected =
            "TypeError@0 micro0@0 z@0 z@0 z@0 z@0 i@8 a@10 job@10 tie@10 i@16 b1@20 i@24 slept@100";
        assert_eq!(clock.log_of(engine, SOURCE), expected);
    }
}

#[test]
fn the_queue_agrees_with_a_sorted_list() {
    const SOURCE: &str = "
        let seed = 1, left = 5000, order = 0, fired = 0, model = [];
        const random = (n) => (seed = (Math.imul(seed, 1103515245) + 12345) >>> 0, (seed >>> 8) % n);
        function add() {
            const delay = random(50), timer = { due: now() + delay, order: order++ };
            timer.id = setTimeout(fire, delay, timer);
            model.push(timer);
        }
        function fire(timer) {
            model.sort((a, b) => a.due - b.due || a.order - b.order);
            if (model.shift() !== timer || now() !== timer.due) log.push('wrong');
            fired++;
            clearTimeout(timer.id);
            for (let n = random(6); n > 0 && left-- > 0; n--) add();
            for (let n = random(4); n > 0 && model.length > 5; n--) clearTimeout(model.splice(random(model.length), 1)[0].id);
        }
        for (let n = 0; n < 100; n++) add();";
    let (clock, engine) = &mut started();
    assert_eq!(clock.log_of(engine, SOURCE), "");
    assert_eq!(engine.eval("model.length === 0 && left <= 0 && fired > 1000"), Ok(true));
}

#[test]
fn a_watchdog_that_is_fed_for_ever_takes_no_more_memory() {
    let clock = Clock::default();
    let engine = &mut clock.builder().memory_limit(48 << 10).build().unwrap();
    let source = "setTimeout(() => log.push('first'), 1);
        for (let i = 0, id; i < 20000; i++) clearTimeout(id), id = setTimeout(() => log.push(i), 1000)";
    assert_eq!(clock.log_of(engine, source), "first 19999");
}

#[test]
fn an_interval_with_no_delay_lets_the_host_go_on() {
    let (_, engine) = &mut started();
    engine.run("var n = 0; setInterval(() => n++)").unwrap();
    engine.run_timers().unwrap();
    assert_eq!((engine.eval("n"), engine.next_timer()), (Ok(1), Some(Duration::ZERO)));
}

#[test]
fn an_exception_spares_other_timers_and_a_limit_those_of_other_runs() {
    let (clock, engine) = &mut started();
    engine.run("var n = 0; setTimeout(() => { throw 1 }); setTimeout(async () => { throw 2 })").unwrap();
    engine.run("setTimeout(() => n += 1, 2)").unwrap();
    engine.run("setInterval(() => { for (;;); }, 1); setTimeout(() => n += 10, 2)").unwrap();
    clock.sleep(Duration::from_millis(2));
    engine.set_fuel(Some(10_000));
    assert!(matches!(engine.run_timers(), Err(Error::Exception(_))));
    assert!(matches!(engine.run_timers(), Err(Error::UnhandledRejection(_))));
    assert_eq!(engine.run_timers(), Err(Error::OutOfFuel));
    engine.set_fuel(None);
    engine.run_timers().unwrap();
    assert_eq!((engine.eval("n"), engine.next_timer()), (Ok(1), None));
}

#[test]
fn timers_that_fill_the_memory_are_dropped() {
    for size in (40 << 10..44 << 10).step_by(256) {
        let clock = Clock::default();
        let engine = &mut clock.builder().memory_limit(size).build().unwrap();
        engine.run("setTimeout(() => log.push('kept'), 5)").unwrap();
        assert_eq!(engine.run("for (;;) setTimeout(isNaN, 1)"), Err(Error::OutOfMemory));
        assert_eq!(clock.log_of(engine, "setTimeout(() => log.push('new'), 1)"), "new kept");
    }
}

#[test]
fn a_timer_can_pause_and_the_next_waits_for_it() {
    let (_, engine) = &mut started();
    engine
        .run("var n = 0; setTimeout((end) => { while (n < end) n++ }, 0, 1e4); setTimeout(() => n *= 2)")
        .unwrap();
    engine.set_fuel(Some(100));
    assert_eq!(engine.start_timer(), Ok(Progress::Paused));
    assert_eq!((engine.start_timer(), engine.run_timers()), (Ok(Progress::Paused), Ok(())));
    engine.set_fuel(None);
    assert_eq!(engine.resume(), Ok(Progress::Finished(())));
    assert_eq!(engine.start_timer(), Ok(Progress::Finished(())));
    assert_eq!(engine.eval("n"), Ok(20_000));
}

#[test]
fn timers_are_defined_only_on_request_and_need_a_clock() {
    assert_eq!(Engine::builder().build().unwrap().eval("typeof setTimeout === 'undefined'"), Ok(true));
    let outcome = Engine::builder().timers(true).build().unwrap().run("setTimeout(isNaN, 1)");
    assert_eq!(outcome.is_ok(), cfg!(feature = "std"));
}

#[cfg(feature = "image")]
#[test]
fn an_image_has_the_timers_that_its_sources_saw() {
    let made = Engine::builder().timers(true).build().unwrap();
    let file = made.preinitialize(&["var later = setTimeout".into()]).unwrap().file;
    let (clock, image) = (Clock::default(), ferrite_js_core::Image::open(file).unwrap());
    let engine = &mut Engine::builder().host(clock.clone()).build_from(&image).unwrap();
    assert_eq!(clock.log_of(engine, "later(() => log.push(typeof clearTimeout), 5)"), "function");
}

#[test]
fn the_host_settles_a_promise_later() {
    let (_, engine) = &mut started();
    let (promise, resolve, reject) = engine.promise().unwrap();
    engine.set_global("answer", promise).unwrap();
    engine.run("var got; answer.then((value) => got = value)").unwrap();
    resolve.call::<()>(engine, (42,)).unwrap();
    reject.call::<()>(engine, ("too late",)).unwrap();
    assert_eq!(engine.eval("got"), Ok(42));
}

#[test]
fn borrowed_bytes_are_out_of_reach_however_their_loan_ends() {
    let engine = &mut Engine::builder().memory_limit(48 << 10).build().unwrap();
    let ends = ["", "throw 1", "for (;;);", "for (let list; ; ) list = [list]", "bytes.buffer.transfer()"];
    for end in ends {
        let source = format!(
            "(bytes) => {{ globalThis.kept = new Uint16Array(bytes.buffer); kept[1] = 0x102; {end} }}"
        );
        let (handler, mut block) = (engine.eval::<Function>(&source).unwrap(), [0; 5]);
        engine.set_fuel(Some(100_000));
        _ = engine.with_buffer(&mut block[1..], |cx, array| handler.call::<()>(cx, (array,)));
        engine.set_fuel(None);
        assert_eq!(engine.eval("kept[0] = 9, kept.length"), Ok(0), "{end}");
        assert_eq!(block, [0, 0, 0, 2, 1], "{end}");
    }
    let lend =
        || engine.with_buffer::<()>(&mut [1], |cx, array| panic!("{:?}", cx.set_global("kept", array)));
    assert!(catch_unwind(AssertUnwindSafe(lend)).is_err());
    assert_eq!(engine.eval("kept.length"), Ok(0));
}

#[test]
fn no_script_can_keep_the_host_from_its_buffer() {
    let (_, engine) = &mut started();
    let array = engine.value(HostBuffer(Box::leak(Box::new([1u8, 2, 3])).as_mut_slice())).unwrap();
    engine.set_global("bytes", &array).unwrap();
    engine.run("var copy = new Uint8Array(bytes.buffer.transfer()).fill(7)").unwrap();
    engine.collect_garbage();
    assert_eq!(engine.eval("bytes.buffer.byteLength + bytes.buffer.maxByteLength"), Ok(0));
    assert_eq!(array.take_buffer::<&mut [u8]>(engine).unwrap(), [1, 2, 3]);
    assert!(array.take_buffer::<&mut [u8]>(engine).is_err());
}
