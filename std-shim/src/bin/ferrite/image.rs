//! `--save-image` and `--image`.

use std::fs;
use std::path::Path;

use ferrite_js::{Engine, Error, Image, save_image};

use crate::input::Input;
use crate::report::{self, Status, complain};

pub fn save(engine: Engine, inputs: &[Input], path: &Path) -> Status {
    if path.canonicalize().is_ok_and(|path| inputs.iter().any(|input| input.is_file(&path))) {
        return complain(
            format_args!("the image would replace its own source, {}", path.display()),
            Status::Usage,
        );
    }
    let image = match engine.preinitialize(&inputs.iter().map(Input::source).collect::<Vec<_>>()) {
        Ok(image) => image,
        Err(error) => return report::error(&error),
    };
    image.warnings.iter().for_each(report::warn);
    match save_image(&image, path) {
        Ok(()) => Status::Success,
        Err(error) => complain(format_args!("cannot write {}: {error}", path.display()), Status::Usage),
    }
}

pub fn start(engine: Engine, path: &Path) -> Result<Engine, Status> {
    let refuse = |cause: &dyn std::fmt::Display| {
        complain(format_args!("cannot read {}: {cause}", path.display()), Status::Usage)
    };
    let file = fs::read(path).map_err(|error| refuse(&error))?;
    // SAFETY: whoever names the file trusts it, as `--help` says.
    let image = unsafe { Image::adopt(file) };
    image.and_then(|image| engine.reset(&image)).map_err(|error| match error {
        Error::Image(_) => refuse(&error),
        _ => report::error(&error),
    })
}
