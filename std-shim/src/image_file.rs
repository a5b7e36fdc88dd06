//! Writes image files and precompiled scripts.

use std::io::{self, Write};
use std::path::Path;

use ferrite_js_core::Preinitialized;

/// Writes an image file in one step: after any failure, a file that was at `path` is still whole.
pub fn save_image(image: &Preinitialized, path: impl AsRef<Path>) -> io::Result<()> {
    save_file(&image.file, path)
}

/// As [`save_image`], for any contents, such as those of a [precompiled script](crate::Precompiled).
pub fn save_file(contents: &[u8], path: impl AsRef<Path>) -> io::Result<()> {
    // A link is followed, as it would be by a plain write.
    let path = path.as_ref().canonicalize().or_else(|_| std::path::absolute(path))?;
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let create = |path: &Path| std::fs::File::create_new(path);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
    if let Ok(existing) = path.metadata() {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.write_all(contents)?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
