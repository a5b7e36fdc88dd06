//! How much of its limit an engine can fill, and what a collection in slices or one that moves cells must keep.

use ferrite_js::{Buffer, Engine, Error, Function, JitSettings, ReservedMemory, Value};
use ferrite_js_tests::Backend;

use super::engine;

/// Each puts a value of about `n` bytes in `pool`, which starts and ends with the digit `d`.
const MAKERS: [&str; 4] = [
    "(i, d, n) => (pool[i] = `${d}`.repeat(n))[0] == d",
    "(i, d, n) => !!(pool[i] = new Uint8Array(n).fill(d))",
    "(i, d, n) => !!(pool[i] = Array(n >> 3).fill(d))",
    "(i, d, n) => { for (; n > 0; n -= 64) pool[i] = [d, pool[i], d]; return true }",
];
const TAKER: &str = "(i, d) => { const v = pool[i]; pool[i] = 0; return v[0] == d && v[v.length - 1] == d }";

/// Values of random kinds, sizes and lifetimes in one engine.
struct Pool {
    engine: Engine,
    makers: [Function; 4],
    taker: Function,
    random: fastrand::Rng,
    largest: u64,
    /// Each value's index, digit and size, and the indices that are free.
    items: Vec<(u32, u32, u64)>,
    vacant: Vec<u32>,
    size: u64,
}

impl Pool {
    fn add(&mut self, largest: u64) -> Result<u64, Error> {
        let index = self.vacant.pop().unwrap_or(self.items.len() as u32);
        let (digit, kind) = (self.random.u32(1..10), self.random.usize(..MAKERS.len()));
        let size = 16.0 * (largest.clamp(16, self.largest) as f64 / 16.0).powf(self.random.f64());
        let size = size.min(if kind == 3 { 2048.0 } else { f64::MAX }) as u32;
        assert!(self.makers[kind].call::<bool>(&mut self.engine, (index, digit, size))?);
        // About what it takes, since all but the smallest cells are whole blocks.
        let block = if kind < 3 && size > 112 { 256 } else { 8 };
        let size = u64::from((size + 16).next_multiple_of(block)) + [32, 112, 24, 16][kind];
        self.items.push((index, digit, size));
        self.size += size;
        Ok(size)
    }

    /// The later a value was made, the sooner it dies.
    fn remove(&mut self) -> Result<(), Error> {
        let position = self.items.len() as f64 * self.random.f64().powf(0.3);
        let (index, digit, size) = self.items.swap_remove(position as usize);
        assert!(self.taker.call::<bool>(&mut self.engine, (index, digit))?, "a value has changed");
        self.vacant.push(index);
        self.size -= size;
        Ok(())
    }

    fn live_bytes(&mut self) -> u64 {
        self.engine.collect_garbage();
        self.engine.stats().live_bytes
    }

    /// Again and again: brings the live bytes to `wanted`, and then replaces an eighth of them.
    fn churn_at(&mut self, wanted: u64) -> Result<(), Error> {
        for _ in 0..24 {
            while self.live_bytes() > wanted + self.largest / 2 {
                self.remove()?;
            }
            while let missing @ 1.. = wanted.saturating_sub(self.live_bytes()) {
                let end = self.size + missing.div_ceil(2);
                while self.size < end {
                    self.add(missing / 2)?;
                }
            }
            // The last value to be added takes the pool past this size.
            let (size, mut replaced) = (self.size - self.largest / 2, 0);
            while replaced < wanted / 8 {
                self.remove()?;
                while self.size < size {
                    replaced += self.add(self.largest)?;
                }
            }
            assert!(self.live_bytes() > wanted / 100 * 95);
        }
        (0..self.items.len()).try_for_each(|_| self.remove())
    }
}

fn assert_holds(mut engine: Engine, size: u64, percent: u64, seed: u64) {
    engine.run(format!("var pool = Array({}).fill(0)", (size / 192).min(4096)).as_str()).unwrap();
    let (makers, taker) = (MAKERS.map(|maker| engine.eval(maker).unwrap()), engine.eval(TAKER).unwrap());
    let (random, largest) =
        (fastrand::Rng::with_seed(seed), if size < 1 << 20 { size / 128 } else { size / 64 });
    let mut pool =
        Pool { engine, makers, taker, random, largest, items: Vec::new(), vacant: Vec::new(), size: 0 };
    let outcome = pool.add(16).and_then(|_| pool.remove()).and_then(|()| pool.churn_at(size * percent / 100));
    assert_eq!(outcome, Ok(()), "{percent}% of {size} bytes, seed {seed}, at {} bytes", pool.live_bytes());
}

#[test]
fn live_data_can_fill_most_of_the_limit() {
    assert_holds(engine(64 << 20), 64 << 20, 80, 1);
    for seed in 1..=8 {
        assert_holds(engine(1 << 20), 1 << 20, 80, seed);
        assert_holds(engine(48 << 10), 48 << 10, 70, seed);
    }
}

/// There the whole stack is set aside from the start.
#[test]
fn live_data_can_fill_most_of_a_buffer() {
    for (size, percent) in [(48 << 10, 62), (1 << 20, 72)] {
        for seed in 1..=8 {
            let engine = Engine::builder().memory(Buffer::allocate(size).unwrap()).build().unwrap();
            assert_holds(engine, size as u64, percent, seed);
        }
    }
}

#[test]
fn the_counters_say_what_is_live_and_what_is_free() {
    let mut engine = engine(16 << 20);
    engine.run("var kept = new Uint8Array(4 << 20); new Uint8Array(2 << 20)").unwrap();
    engine.run("0").unwrap();
    engine.collect_garbage();
    let stats = engine.stats();
    assert!((4 << 20..(4 << 20) + 50_000).contains(&stats.live_bytes), "{stats:?}");
    assert!((10 << 20..12 << 20).contains(&stats.free_bytes), "{stats:?}");
}

#[test]
fn handles_and_tables_follow_their_cells() {
    let mut engine = engine(16 << 20);
    let script = "
        var all = Array.from({ length: 20000 }, (_, n) => ({ n, symbol: Symbol() }));
        var kept = all.filter(({ n }) => n % 20 === 0), wide = {};
        var map = new Map(kept.map(key => [key, key.n])), weak = new WeakMap(map);
        for (const key of kept) wide[key.symbol] = key.n;
        all = null";
    engine.run(script).unwrap();
    let handles: Vec<Value> = engine.eval("kept").unwrap();
    engine.collect_garbage();
    let check: Function = engine
        .eval("(key, n) => [key.n, map.get(key), weak.get(key), wide[key.symbol]].every(it => it === n)")
        .unwrap();
    for (handle, n) in handles.into_iter().zip((0..).step_by(20)) {
        assert_eq!(check.call(&mut engine, (handle, n)), Ok(true), "{n}");
    }
}

#[test]
fn a_script_can_rewire_the_heap_between_slices() {
    let script = "
        const make = n => ({ n, text: 'node ' + n }), count = 3000;
        const nodes = Array.from({ length: count }, (_, n) => ({ held: make(n) })), flat = nodes.map(({ held }) => make(held.n));
        const weak = new WeakMap(nodes.map(({ held }) => [held, make(held.n)]));
        for (let turn = 0; turn < 60000; turn++) {
            const [a, b] = [turn * 7919 % count, turn * 104729 % count];
            [nodes[a].held, nodes[b].held, flat[a], flat[b]] = [nodes[b].held, nodes[a].held, flat[b], flat[a]];
            nodes[a]['shape' + turn % 5] = make(turn);
            if (turn % 1000 === 0) flat.push(flat.shift()), nodes.push(nodes.shift());
        }
        nodes.every(({ held }, at) => [held, flat[at], weak.get(held)].every(it => it.text === 'node ' + held.n))";
    for is_compiled in [false, true] {
        let memory = ReservedMemory::new(4 << 20).unwrap();
        let mut engine = Engine::builder().memory(memory).gc_slice(4 << 10).build().unwrap();
        if is_compiled {
            Backend::DEFAULT.install(&mut engine, 1 << 20, JitSettings::default());
        }
        assert_eq!(engine.eval(script), Ok(true));
        assert!(engine.stats().full_collections > 1, "{:?}", engine.stats());
    }
}

#[test]
fn a_huge_fill_or_allocation_stops_at_an_interrupt() {
    for work in ["array.fill(2)", "array.copyWithin(1, 0)", "array.slice()", "new ArrayBuffer(64 << 20)"] {
        let mut engine = engine(256 << 20);
        let handle = engine.interrupt_handle();
        let interrupt = engine.function("interrupt", move || handle.interrupt()).unwrap();
        engine.set_global("interrupt", interrupt).unwrap();
        engine.run("var array = new Array(3e6).fill(1), made; array[0] = 0").unwrap();
        assert_eq!(
            engine.run(format!("interrupt(); made = {work}").as_str()),
            Err(Error::Interrupted),
            "{work}"
        );
        assert_eq!(
            engine.eval("made === undefined && (array[0] === 0 || array.at(-1) === 1)"),
            Ok(true),
            "{work}"
        );
    }
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn ten_thousand_arenas_are_confined() {
    let arenas: Vec<_> = (0..10_000).map(|_| ReservedMemory::new(256 << 20).unwrap()).collect();
    assert!(arenas.iter().all(ReservedMemory::is_confined));
}

#[test]
fn optimised_code_keeps_nothing_that_the_tiers_below_left_in_its_frame() {
    // Any one link that is kept keeps all later ones, and together they would take 80 MiB.
    let script = "
        var last = {};
        function burst() { const first = { a: 0 }; last = last.next = first; for (let n = 0; n < 3000; n++) last = last.next = { a: n }; }
        for (let n = 0; n < 600; n++) burst()";
    let (mut engine, mut settings) = (engine(16 << 20), JitSettings::default());
    settings.compile_percent = None;
    Backend::DEFAULT.install(&mut engine, 1 << 20, settings);
    assert_eq!(engine.run(script), Ok(()));
    assert!(engine.stats().optimized_functions > 0);
}

#[test]
fn cells_can_move_while_the_lazy_tier_holds_a_blank_typed_array() {
    let script = "
        const typed = new Int8Array(4), body = 'typed.length; typed.byteLength;' + 'id(...[1, 2], () => id);'.repeat(4);
        let total = 0;
        for (let n = 0; n < 100; n++) total += Function('typed', 'id', body + 'return typed.length')(typed, Object);
        total";
    let (mut engine, mut settings) =
        (ferrite_js::builder().gc_stress(true).build().unwrap(), JitSettings::eager());
    settings.highest_tier = ferrite_js::JitTier::Lazy;
    Backend::DEFAULT.install(&mut engine, 1 << 20, settings);
    assert_eq!(engine.eval::<u32>(script), Ok(400));
}
