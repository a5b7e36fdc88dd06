//! Workloads of JetStream 3. Each runs unmodified in a process of its own, from the files that the checkout's
//! driver lists for it, and checks its own results.

use std::path::Path;

use anyhow::{Context, Result};

use crate::workload::{Measure, Part, Workload, columns, read, shipped};

/// The text between the first `start` and the next `end`.
fn between<'t>(text: &'t str, start: &str, end: &str) -> Option<&'t str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

/// The text of each line before its first string literal, and that literal. Comments are left out.
fn entries(list: Option<&str>) -> impl Iterator<Item = (&str, &str)> {
    let lines = list.unwrap_or_default().lines().map(str::trim).filter(|line| !line.starts_with("//"));
    lines.filter_map(|line| {
        Some((line.split_once('"')?.0.trim_end_matches([':', ' ']), between(line, "\"", "\"")?))
    })
}

/// What the driver says of one workload. Paths are relative to the checkout.
struct Plan {
    files: Vec<String>,
    /// Each is a name, and the path of a text that the workload asks for by that name.
    preloads: Vec<(String, String)>,
    has_fixed_randomness: bool,
}

impl Plan {
    fn find(checkout: &Path, driver: &str, name: &str) -> Result<Self> {
        if let Some(tool) = name.strip_suffix("-wtb") {
            let bundle = format!("web-tooling-benchmark/dist/{tool}.bundle.js");
            let bundle_text = read(&checkout.join(&bundle))?;
            // The driver offers all of these to each tool.
            let inputs = entries(between(driver, "const WPT_FILES = [", "]")).map(|(_, file)| file);
            let inputs = inputs.filter(|file| bundle_text.contains(file));
            return Ok(Self {
                preloads: inputs
                    .map(|file| (file.into(), format!("web-tooling-benchmark/third_party/{file}")))
                    .collect(),
                files: vec![bundle, "web-tooling-benchmark/benchmark.js".into()],
                has_fixed_randomness: false,
            });
        }
        let plan = between(driver, &format!("name: \"{name}\","), "\n    })");
        let plan = plan.with_context(|| format!("JetStream's driver has no workload {name}"))?;
        Ok(Self {
            files: entries(between(plan, "files: [", "]")).map(|(_, file)| file.into()).collect(),
            preloads: entries(between(plan, "preload: {", "}"))
                .map(|(name, file)| (name.into(), file.into()))
                .collect(),
            has_fixed_randomness: plan.contains("deterministicRandom: true"),
        })
    }
}

pub fn workloads(checkout: &Path) -> Result<Vec<Workload>> {
    let (driver, own) = (read(&checkout.join("JetStreamDriver.js"))?, shipped("jetstream"));
    let workload = |line| {
        let [name, iterations] = columns(line)?;
        let plan = Plan::find(checkout, &driver, name)?;
        let mut parts = vec![
            Part::File(own.join("shell.js")),
            Part::Text(format!("JetStream.iterations = {iterations};")),
        ];
        parts.extend(plan.has_fixed_randomness.then(|| Part::File(own.join("random.js"))));
        for (name, file) in plan.preloads {
            parts.push(Part::Text(format!("JetStream.texts[JetStream.preload[{name:?}] = {name:?}] =")));
            parts.push(Part::Literal(checkout.join(file)));
        }
        parts.extend(plan.files.iter().map(|file| Part::File(checkout.join(file))));
        parts.push(Part::File(own.join("run.js")));
        Ok(Workload::new("jetstream", name, parts, "passed", Measure::OwnTime))
    };
    read(&own.join("workloads.tsv"))?.lines().skip(1).map(workload).collect()
}
