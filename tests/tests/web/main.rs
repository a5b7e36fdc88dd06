//! The web's globals, and modules as packages expect them.

mod images;
mod limits;
mod standards;
mod transport;

use std::sync::{Arc, Mutex};

use ferrite_js::{Builder, ConsoleStream, Host};

/// Keeps what scripts print.
#[derive(Clone, Default)]
struct Console(Arc<Mutex<String>>);

impl Host for Console {
    fn write_console(&self, _: ConsoleStream, text: &str) {
        self.0.lock().unwrap().push_str(text);
    }
}

fn builder() -> Builder {
    ferrite_js::builder().web_globals(true)
}

/// What a whole program prints.
#[track_caller]
fn output(builder: Builder, program: &str) -> String {
    let console = Console::default();
    let mut engine = builder.host(console.clone()).build().unwrap();
    let outcome = pollster::block_on(engine.run_async(program));
    let printed = console.0.lock().unwrap().clone();
    assert_eq!(outcome, Ok(()), "after:\n{printed}");
    printed
}
