//! Source maps beside their files, and the sources that they name. A script can choose these names, so only regular
//! files of the expected kinds are read.

use std::fs;
use std::path::{self, Path};

use ferrite_js_core::Context;
use url::Url;

const SOURCE_EXTENSIONS: [&str; 8] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];

/// The map at `url`, which is relative to the file `name`.
pub(super) fn read_map(cx: &Context, name: &str, url: &str) -> Option<String> {
    let base = Url::from_file_path(path::absolute(name).ok()?).ok()?;
    read(cx, &base.join(url).ok()?, &["map"])
}

pub(super) fn read_source(cx: &Context, name: &str) -> Option<String> {
    let url = match name.starts_with("file:") {
        true => Url::parse(name).ok()?,
        false => Url::from_file_path(path::absolute(name).ok()?).ok()?,
    };
    read(cx, &url, &SOURCE_EXTENSIONS)
}

/// A URL with a host would be a share on the network.
fn read(cx: &Context, url: &Url, extensions: &[&str]) -> Option<String> {
    let path = (url.scheme() == "file" && url.host().is_none()).then(|| url.to_file_path().ok())??;
    let is_known =
        |path: &Path| path.extension().is_some_and(|own| extensions.iter().any(|known| own == *known));
    let path = dunce::canonicalize(path).ok().filter(|path| is_known(path))?;
    let metadata = fs::metadata(&path).ok()?;
    (metadata.is_file() && metadata.len() <= cx.memory_limit() as u64)
        .then(|| fs::read_to_string(path).ok())?
}
