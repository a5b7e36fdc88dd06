//! A tokio service. Each request is a task with an engine of its own, whose script imports modules from
//! a store and awaits a database. A script that never ends still lets the other tasks run, and dropping
//! its future stops it.

use std::time::Duration;

use ferrite_js::{
    Async, Context, Error, Function, ModuleLoader, ModuleSource, NativeModule, Result, Source, Value,
};
use tokio::time::{sleep, timeout};

const HANDLER: &str = "
    import { stock } from 'database';
    import { describe } from 'format';

    export default async function (items) {
        while (items.includes('everything'));
        const counts = await Promise.all(items.map(stock));
        return items.map((item, index) => describe(item, counts[index])).join(' and ');
    }";

const FORMAT: &str = "export const describe = (item, count) => `${count} ${item}${count === 1 ? '' : 's'}`";

/// Stands for a store of modules on the network.
struct Store;

impl ModuleLoader for Store {
    fn load(&self, _: &mut Context, name: &str) -> Result<ModuleSource> {
        let text = match name {
            "handler" => HANDLER,
            "format" => FORMAT,
            _ => return Err(Error::new("there is no such module")),
        };
        Ok(ModuleSource::Later(Box::pin(async {
            sleep(Duration::from_millis(2)).await;
            Ok(text.into())
        })))
    }
}

async fn query_stock(item: String) -> Result<u32> {
    sleep(Duration::from_millis(5)).await;
    match &*item {
        "anvil" => Ok(1),
        "rope" => Ok(12),
        _ => Err(Error::named("RangeError", format!("we sell no {item}"))),
    }
}

async fn serve(items: Vec<&'static str>) -> Result<String> {
    let database = NativeModule::new("database").function("stock", |item: String| Async(query_stock(item)));
    let mut engine =
        ferrite_js::builder().memory_limit(8 << 20).module(database).module_loader(Store).build()?;
    let module: Value = engine.eval_async(Source::import("handler")).await?;
    let handler: Function = module.get(&mut engine, "default")?;
    engine.call_async(&handler, (items,)).await
}

#[tokio::main(worker_threads = 1)]
async fn main() -> std::result::Result<(), tokio::task::JoinError> {
    // Each client says for how many seconds it will wait.
    let requests = [(vec!["everything"], 1), (vec!["anvil", "rope"], 60), (vec!["dynamite"], 60)];
    let start = |(items, patience)| tokio::spawn(timeout(Duration::from_secs(patience), serve(items)));
    let tasks = requests.map(start);
    for task in tasks {
        match task.await? {
            Ok(Ok(body)) => println!("200 {body}"),
            Ok(Err(error)) => println!("500 {error}"),
            Err(_) => println!("504 cancelled"),
        }
    }
    Ok(())
}
