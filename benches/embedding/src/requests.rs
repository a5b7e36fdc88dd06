//! What a request costs in an engine of its own, beside one that lasts.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ferrite_js::{Builder, Engine, Function, Image, Source};

use crate::{ROUNDS, round};

const WARM_UP: u32 = 2000;
const ENGINE_COUNT: usize = 1000;

/// Has node give the time of a request in a new context, whose script is compiled already.
const IN_NODE: &str = "
    const { Script, createContext } = require('vm');
    const script = new Script(require('fs').readFileSync(process.argv[1], 'utf8'));
    const time = () => {
        const start = performance.now(), context = createContext({ TextEncoder, TextDecoder, setTimeout, queueMicrotask });
        script.runInContext(context);
        context.handle();
        return performance.now() - start;
    };
    console.log(Math.min(...Array.from({ length: 60 }, time)) / 1000)";

fn builder() -> Builder {
    ferrite_js::builder().web_globals(true)
}

fn handle(engine: &mut Engine) -> Result<String> {
    Ok(engine.global::<Function>("handle")?.call(engine, ())?)
}

/// Gives work that resets an engine to `image`, and then has it answer with `expected`.
fn fresh<'a>(
    image: &'a Image,
    builder: Builder,
    expected: &'a str,
) -> Result<impl FnMut() -> Result<()> + 'a> {
    let mut slot = Some(builder.build_from(image)?);
    Ok(move || {
        let engine = slot.take().context("a reset has failed")?.reset(image)?;
        ensure!(handle(slot.insert(engine))? == expected);
        Ok(())
    })
}

fn resident() -> Result<usize> {
    memory_stats::memory_stats().map(|it| it.physical_mem).context("no memory is reported")
}

/// Linux counts a shared page as resident once for each mapping, so there this leaves those out.
fn own_memory() -> Result<usize> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kibibytes = status
        .lines()
        .find_map(|line| line.strip_prefix("RssAnon:")?.strip_suffix("kB")?.trim().parse().ok());
    kibibytes.map_or_else(resident, |kibibytes: usize| Ok(kibibytes << 10))
}

/// Prints a row for a script that defines `handle()`, which gives the same text each time.
fn measure_handler(path: &str) -> Result<()> {
    let script = std::fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?;
    let mut lasting = builder().build()?;
    lasting.run(Source::script(path, &script))?;
    let (cold, expected) = (lasting.snapshot()?, handle(&mut lasting)?);
    (0..WARM_UP).try_for_each(|_| handle(&mut lasting).map(drop))?;
    let warm = lasting.snapshot()?;
    // It gets as long again to reach its own best.
    (0..5 * WARM_UP).try_for_each(|_| handle(&mut lasting).map(drop))?;

    let memory = ferrite_js::ReservedMemory::new(256 << 20)?;
    let without_jit = Engine::builder().memory(memory).host(ferrite_js::StdHost::new()).web_globals(true);
    let in_rquickjs = || {
        rquickjs::Context::full(&rquickjs::Runtime::new()?)?.with(|context| {
            context.eval::<(), _>("globalThis.TextEncoder = class { encode() { return [] } }")?;
            context.eval::<(), _>(&*script)?;
            ensure!(context.eval::<String, _>("handle()")? == expected);
            Ok(())
        })
    };
    let mut ways: [Box<dyn FnMut() -> Result<()> + '_>; 5] = [
        Box::new(|| handle(&mut lasting).map(drop)),
        Box::new(fresh(&warm, builder(), &expected)?),
        Box::new(fresh(&cold, builder(), &expected)?),
        Box::new(fresh(&cold, without_jit, &expected)?),
        Box::new(in_rquickjs),
    ];
    let mut best = [f64::INFINITY; 5];
    for _ in 0..ROUNDS {
        for (way, best) in ways.iter_mut().zip(&mut best) {
            *best = best.min(round(way)?);
        }
    }
    let node = Command::new("node").args(["-e", IN_NODE, path]).output().context("cannot run node")?;
    let node: f64 = String::from_utf8(node.stdout)?.trim().parse().context("node gave no time")?;

    let (before, start) = (own_memory()?, |_| {
        let mut engine = builder().build_from(&warm)?;
        handle(&mut engine).map(|_| engine)
    });
    let engines = (0..ENGINE_COUNT).map(start).collect::<Result<Vec<_>>>()?;
    let each = own_memory()?.saturating_sub(before) / engines.len();
    let times =
        best.into_iter().chain([node]).map(|seconds| format!("{:.1?}", Duration::from_secs_f64(seconds)));
    println!("| {path} | {} | {} KiB |", times.collect::<Vec<_>>().join(" | "), each >> 10);
    Ok(())
}

/// Times a reset and a small request, with snapshots of two sizes.
fn measure_resets() -> Result<()> {
    let images = [1, 100].map(|megabytes| {
        let mut engine = builder().build()?;
        let count = megabytes * 1_000_000 / 72;
        engine.run(&format!(
            "var rows = Array.from({{ length: {count} }}, (_, id) => ({{ id, hits: 0, tags: [id] }}))"
        ))?;
        engine.run(
            "function handle() { return `${[0, 5000, rows.length - 1].map((at) => ++rows[at].hits)}` }",
        )?;
        engine.collect_garbage();
        anyhow::Ok((engine.stats().live_bytes, engine.snapshot()?))
    });
    for sized in images {
        let (size, image) = sized?;
        let work = &mut fresh(&image, builder(), "1,1,1")?;
        let best = (0..ROUNDS).try_fold(f64::INFINITY, |best, _| round(work).map(|time| best.min(time)))?;
        println!(
            "A reset to {:.0} MB and a small request take {:.1?}.",
            size as f64 / 1e6,
            Duration::from_secs_f64(best)
        );
    }
    Ok(())
}

pub fn measure(handlers: &[String]) -> Result<()> {
    println!(
        "| Handler | Lasting | Warmed snapshot | Cold snapshot | The same, no JIT | rquickjs | node | Memory |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    handlers.iter().try_for_each(|path| measure_handler(path))?;
    measure_resets()
}
