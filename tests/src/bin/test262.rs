//! Runs test262. Exits with 1 if the results differ from the known failures, and 2 if it cannot run.

use std::io;
use std::process::ExitCode;

use clap::Parser;
use ferrite_js_tests::test262::{self, Options};

fn main() -> ExitCode {
    match test262::run(&Options::parse(), &mut io::stdout()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("test262: {error:#}");
            ExitCode::from(2)
        }
    }
}
