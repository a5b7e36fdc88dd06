//! A rules host for many tenants. Each tenant's rule is compiled once and runs on several threads, in
//! engines of its own. Orders go in and verdicts come out through serde, and every call has limits, so
//! a bad rule fails alone.

use std::thread;
use std::time::Duration;

use ferrite_js::{Engine, Function, Program, Result, Serde, Source};
use serde::{Deserialize, Serialize};

const TENANTS: [(&str, &str); 5] = [
    (
        "shop",
        "order => {
            const total = order.lines.reduce((sum, line) => sum + line.cents * line.count, 0);
            return total > 50_000 ? { review: `total of ${total}` } : { accept: { discount: order.id * 10 } };
        }",
    ),
    ("spinner", "order => { for (;;); }"),
    ("hoarder", "order => { for (const kept = []; ; ) kept.push(new Array(1e4).fill(order)); }"),
    ("careless", "order => order.customer.name"),
    ("sloppy", "order => ({ accept: { discount: '10%' } })"),
];

#[derive(Serialize)]
struct Order {
    id: u32,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    cents: u32,
    count: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Accept { discount: u32 },
    Review(String),
}

struct Tenant {
    engine: Engine,
    rule: Function,
}

impl Tenant {
    fn new(program: &Program) -> Result<Self> {
        let mut engine = ferrite_js::builder().memory_limit(4 << 20).build()?;
        engine.set_timeout(Some(Duration::from_secs(10)));
        let rule = engine.eval(program)?;
        Ok(Self { engine, rule })
    }

    fn judge(&mut self, order: &Order) -> String {
        self.engine.set_fuel(Some(1_000_000));
        match self.rule.call(&mut self.engine, (Serde(order),)) {
            Ok(Serde(Verdict::Accept { discount })) => format!("accepted, {discount} cents off"),
            Ok(Serde(Verdict::Review(reason))) => format!("to review: {reason}"),
            Err(error) => match error.exception().and_then(|exception| exception.place.as_ref()) {
                Some(place) => format!("failed at {place}: {error}"),
                None => format!("failed: {error}"),
            },
        }
    }
}

/// Asks each tenant about one order.
fn work(programs: &[Program], id: u32) -> Result<Vec<String>> {
    let order = Order { id, lines: vec![Line { cents: 19_900, count: id }, Line { cents: 450, count: 2 }] };
    programs.iter().map(|program| Ok(Tenant::new(program)?.judge(&order))).collect()
}

fn main() -> Result<()> {
    let mut compiler = ferrite_js::builder().build()?;
    let programs = TENANTS.iter().map(|(name, rule)| compiler.compile(Source::script(name, rule)));
    let programs = &programs.collect::<Result<Vec<_>>>()?;

    thread::scope(|scope| {
        for (id, worker) in [1, 2, 3].map(|id| (id, scope.spawn(move || work(programs, id)))) {
            let verdicts = worker.join().expect("no script can panic a worker")?;
            for ((tenant, _), verdict) in TENANTS.iter().zip(verdicts) {
                println!("order {id}, {tenant}: {verdict}");
            }
        }
        Ok(())
    })
}
