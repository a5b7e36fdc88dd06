//! Precompiles a script, as a build script would. `ferrite --precompile` does the same and says more about errors.
//!
//! Usage: precompile SCRIPT OUTPUT

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use ferrite_js_core::{Precompiled, Source, SourceKind, SourceText};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, input, output] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: precompile SCRIPT OUTPUT".into());
    };
    let name = Path::new(input).file_name().unwrap_or_default().to_string_lossy();
    let text = fs::read_to_string(input)?;
    let file = Precompiled::compile(Source::new(SourceKind::Detect, &name, &text), SourceText::Omitted)?;
    Ok(fs::write(output, file)?)
}
