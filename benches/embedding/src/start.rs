//! What it costs to start an engine, in time and in memory.

use anyhow::{Context, Result, ensure};
use ferrite_js::{Engine, Image, Source};

use crate::compare;

const ENGINE_COUNT: usize = 10_000;
const USE_LODASH: &str = "_.sum(_.range(3)) - 1";

/// Starts rquickjs, runs `scripts`, of which the last gives 2, and drops it.
fn run_rquickjs(scripts: &[&str]) -> Result<()> {
    rquickjs::Context::full(&rquickjs::Runtime::new()?)?.with(|context| {
        let results = scripts.iter().map(|&script| context.eval::<rquickjs::Value, _>(script));
        ensure!(
            results.collect::<Result<Vec<_>, _>>()?.last().and_then(rquickjs::Value::as_number) == Some(2.0)
        );
        Ok(())
    })
}

fn run_ferrite(engine: &mut Engine, script: &str) -> Result<()> {
    ensure!(engine.eval::<i32>(script)? == 2);
    Ok(())
}

pub fn measure(lodash: &str) -> Result<()> {
    compare(
        "Create an engine, evaluate `1+1`, drop it",
        1,
        || run_ferrite(&mut ferrite_js::builder().build()?, "1+1"),
        || run_rquickjs(&["1+1"]),
    )?;
    let file = ferrite_js::builder().build()?.preinitialize(&[Source::script("lodash.js", lodash)])?.file;
    // SAFETY: this program has just made the file.
    let image = unsafe { Image::adopt(file) }?;
    compare(
        "The same with lodash: from an image, against from source",
        1,
        || run_ferrite(&mut ferrite_js::builder().build_from(&image)?, USE_LODASH),
        || run_rquickjs(&[lodash, USE_LODASH]),
    )
}

pub fn weigh() -> Result<()> {
    let idle = ferrite_js::builder().build()?.stats().peak_heap_bytes;
    println!("\nAn idle engine holds {} KiB of heap.", idle >> 10);
    let start = |_| {
        let mut engine = ferrite_js::builder().build()?;
        run_ferrite(&mut engine, "var kept = [1].map(n => n + 1); kept[0]").map(|()| engine)
    };
    let resident = || memory_stats::memory_stats().map(|it| it.physical_mem).context("no memory is reported");
    for count in [ENGINE_COUNT, 9 * ENGINE_COUNT] {
        (0..count).try_for_each(|index| start(index).map(drop))?;
        println!(
            "After {count} more engines have run and been dropped, {} KiB are resident.",
            resident()? >> 10
        );
    }
    let engines = (0..ENGINE_COUNT).map(start).collect::<Result<Vec<_>>>()?;
    println!(
        "With {} engines that have each run a script, {} MiB are resident.",
        engines.len(),
        resident()? >> 20
    );
    Ok(())
}
