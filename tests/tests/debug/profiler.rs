//! The profiler. Its clock here advances at each reading, so no test depends on real time.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use ferrite_js::debug::Profile;
use ferrite_js::{Engine, Host, JitSettings, JitTier, Source};
use ferrite_js_tests::Backend;

#[derive(Default)]
struct TickingClock(Cell<u64>);

impl Host for TickingClock {
    fn monotonic_ns(&self) -> u64 {
        self.0.replace(self.0.get() + 1000)
    }
}

const PROGRAM: &str = "function leaf(n) { let sum = 0; for (let i = 0; i < n; i++) sum += i; return sum }
function middle() { const local = () => leaf(200); return local() + 1 }
function top(count) { let sum = 0; for (let i = 0; i < count; i++) sum += middle(); return sum }";

fn engine() -> Engine {
    Engine::builder().host(TickingClock::default()).build().unwrap()
}

fn stacks(profile: &Profile) -> BTreeSet<String> {
    let stack = |node: usize| {
        let nodes =
            std::iter::successors(Some(&profile.nodes[node]), |node| Some(&profile.nodes[node.parent?]));
        nodes.map(|node| format!("{}:{}", node.function, node.line)).collect::<Vec<_>>().join(" ")
    };
    profile.samples.iter().map(|sample| stack(sample.node)).collect()
}

#[test]
fn it_sees_the_same_calls_in_every_tier() {
    for backend in Backend::ALL {
        for tier in [JitTier::Interpreter, JitTier::Lazy, JitTier::Optimizing] {
            let (mut engine, mut settings) = (engine(), JitSettings::eager());
            settings.highest_tier = tier;
            backend.install(&mut engine, 1 << 20, settings);
            engine.run(Source::script("a.js", PROGRAM)).unwrap();
            engine.run("for (let i = 0; i < 20; i++) top(10)").unwrap();
            engine.start_profiling(Duration::from_micros(1)).unwrap();
            engine.run("top(1500)").unwrap();
            let stacks = stacks(&engine.stop_profiling().unwrap());
            let whole = "leaf:1 local:2 middle:2 top:3 :1 (root):0";
            assert!(stacks.contains(whole), "{backend:?} {tier:?} {stacks:?}");
            assert!(
                stacks.iter().all(|stack| whole.ends_with(stack) || stack.starts_with('(')),
                "{stacks:?}"
            );
        }
    }
}

#[test]
fn it_sees_built_ins_and_takes_no_fuel() {
    let fuel_left = |is_profiled| {
        let mut engine = engine();
        if is_profiled {
            engine.start_profiling(Duration::from_micros(1)).unwrap();
        }
        engine.set_fuel(Some(1 << 30));
        engine.run("JSON.stringify(Array(50000).fill(1))").unwrap();
        (engine.fuel(), engine.stop_profiling())
    };
    let ((plain, nothing), (profiled, profile)) = (fuel_left(false), fuel_left(true));
    assert!(plain == profiled && nothing.is_none());
    assert!(stacks(&profile.unwrap()).contains("stringify:0 :1 (root):0"));
}

#[test]
fn a_slow_host_function_gets_its_own_time() {
    struct SharedClock(Arc<AtomicU64>);
    impl Host for SharedClock {
        fn monotonic_ns(&self) -> u64 {
            self.0.load(Ordering::Relaxed)
        }
    }
    let clock = Arc::new(AtomicU64::new(0));
    let builder = Engine::builder().host(SharedClock(Arc::clone(&clock)));
    let query = move || _ = clock.fetch_add(1_000_000_000, Ordering::Relaxed);
    let mut engine = builder.function("query", query).build().unwrap();
    engine.start_profiling(Duration::from_millis(1)).unwrap();
    engine.run("for (let i = 0; i < 1e5; i++); query()").unwrap();
    let profile = engine.stop_profiling().unwrap();
    let last = profile.samples.last().unwrap();
    assert_eq!((&*profile.nodes[last.node].function, (profile.end - last.time).as_millis()), ("query", 999));
}

#[test]
fn its_file_is_json_whatever_the_names() {
    let (mut engine, name) = (engine(), "a\"\\\n.js");
    engine.start_profiling(Duration::from_micros(1)).unwrap();
    engine.run(Source::script(name, "\n (function spin() { for (let i = 0; i < 1e5; i++); })()")).unwrap();
    let profile = engine.stop_profiling().unwrap();
    let json: serde_json::Value = serde_json::from_str(&profile.json().to_string()).unwrap();
    let spin = json["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .find(|node| node["callFrame"]["functionName"] == "spin")
        .unwrap();
    let expected = serde_json::json!({ "functionName": "spin", "scriptId": "0", "url": name, "lineNumber": 1, "columnNumber": 2 });
    assert_eq!(spin["callFrame"], expected);
    assert!(json["samples"].as_array().unwrap().contains(&spin["id"]));
    assert_eq!(json["timeDeltas"].as_array().unwrap().len(), profile.samples.len());
}
