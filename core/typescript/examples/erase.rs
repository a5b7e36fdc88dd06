//! Erases the types of each file that is named on a line of standard input, and writes the result or the error to
//! the same name with `.erased` or `.refused` after it. `tests/typescript/compare.mjs` uses it.

use std::{fs, io};

use ferrite_js_arena::UnlimitedJob;
use ferrite_js_typescript::{Error, erase};

fn main() -> io::Result<()> {
    for path in io::stdin().lines() {
        let path = path?;
        match erase(&fs::read(&path)?, &UnlimitedJob) {
            Ok(text) => fs::write(format!("{path}.erased"), &*text),
            Err(Error::Syntax(error)) => {
                fs::write(format!("{path}.refused"), format!("{}: {error}", error.position))
            }
            Err(Error::Stopped(stop)) => Err(io::Error::other(format!("{stop:?}"))),
        }?;
    }
    Ok(())
}
