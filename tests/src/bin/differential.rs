//! Runs the differential fuzzer. Exits with 1 if it finds something, and 2 if it cannot run.

use std::io;
use std::process::ExitCode;

use clap::Parser;
use ferrite_js_tests::differential::{self, Options};

fn main() -> ExitCode {
    match differential::run(&Options::parse(), &mut io::stdout()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("differential: {error:#}");
            ExitCode::from(2)
        }
    }
}
