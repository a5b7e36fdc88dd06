//! Calls in both directions, and a serde round trip. rquickjs takes its lock once for all of them.

use anyhow::{Result, ensure};
use ferrite_js::Serde;
use serde::{Deserialize, Serialize};

use crate::compare;

const LOOP_TURNS: u32 = 1000;
const FUNCTIONS: [&str; 5] = [
    "(a, b) => a + b",
    "name => 'hello, ' + name",
    "turns => { let sum = 0; while (turns--) sum = add(sum, 1); return sum }",
    "turns => { let sum = 0; while (turns--) sum += shout('hello').length; return sum / 5 }",
    "order => { order.id++; return order }",
];

#[derive(PartialEq, Serialize, Deserialize)]
struct Order {
    id: u32,
    customer: String,
    is_paid: bool,
    tags: Vec<String>,
    lines: Vec<Line>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Line {
    product: String,
    count: u32,
    price: f64,
}

fn order(id: u32) -> Order {
    let line = |count| Line { product: format!("product {count}"), count, price: 9.95 };
    let tags = vec!["gift".into(), "express".into()];
    Order { id, customer: "Example Ltd".into(), is_paid: true, tags, lines: (1..=5).map(line).collect() }
}

fn check<T: PartialEq<U>, U>(actual: T, expected: U) -> Result<()> {
    ensure!(actual == expected, "an engine gave a wrong result");
    Ok(())
}

fn add(a: i32, b: i32) -> i32 {
    a + b
}

fn shout(text: String) -> String {
    text.to_ascii_uppercase()
}

pub fn measure() -> Result<()> {
    let engine = &mut ferrite_js::builder().function("add", add).function("shout", shout).build()?;
    let ours =
        FUNCTIONS.iter().map(|&code| engine.eval(code)).collect::<Result<Vec<ferrite_js::Function>, _>>()?;

    rquickjs::Context::full(&rquickjs::Runtime::new()?)?.with(|context| {
        context.globals().set("add", rquickjs::Function::new(context.clone(), add)?)?;
        context.globals().set("shout", rquickjs::Function::new(context.clone(), shout)?)?;
        let theirs = FUNCTIONS
            .iter()
            .map(|&code| context.eval(code))
            .collect::<Result<Vec<rquickjs::Function>, _>>()?;

        compare(
            "Rust calls JavaScript, with numbers",
            1,
            || check(ours[0].call::<i32>(engine, (40, 2))?, 42),
            || check(theirs[0].call::<_, i32>((40, 2))?, 42),
        )?;
        compare(
            "Rust calls JavaScript, with strings",
            1,
            || check(ours[1].call::<String>(engine, ("world",))?, "hello, world"),
            || check(theirs[1].call::<_, String>(("world",))?, "hello, world"),
        )?;
        for (index, task) in
            [(2, "JavaScript calls Rust, with numbers"), (3, "JavaScript calls Rust, with strings")]
        {
            compare(
                task,
                LOOP_TURNS,
                || check(ours[index].call::<u32>(engine, (LOOP_TURNS,))?, LOOP_TURNS),
                || check(theirs[index].call::<_, u32>((LOOP_TURNS,))?, LOOP_TURNS),
            )?;
        }
        let (sent, expected) = (order(1), order(2));
        compare(
            "A serde round trip of an order with five lines",
            1,
            || check(&ours[4].call::<Serde<Order>>(engine, (Serde(&sent),))?.0, &expected),
            || {
                let returned = theirs[4].call((rquickjs_serde::to_value(context.clone(), &sent)?,))?;
                check(&rquickjs_serde::from_value::<Order>(returned)?, &expected)
            },
        )
    })
}
