//! Modules from files, found as node and the bundlers for edge runtimes find them.
//!
//! A module's name is its file's canonical path. If it was imported with a query or a fragment, which makes
//! another instance, the name is its `file:` URL. A `data:` URL is its own name.

mod package;
mod resolve;
mod source_maps;

use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs, io};

use ferrite_js_core::{Context, Error, Function, ModuleLoader, ModuleSource, Result, Value};
use url::Url;

use resolve::{Found, Packages, Request, Search, is_path};

/// The name of the CommonJS module that stands for whatever a `browser` field leaves out.
const EMPTY: &str = "ferrite:empty";
/// The engine refuses longer source.
const MAX_FILE_SIZE: u64 = 1 << 29;
const EXTENSIONS: [&str; 7] = ["js", "mjs", "cjs", "ts", "mts", "cts", "json"];

/// Loads modules by path, by URL or by package name, through `node_modules` and the `exports`, `imports`,
/// `browser` and `main` of `package.json`. **It lets a script read any JavaScript, TypeScript, `.json` or `.map`
/// file that the process can**, and no other.
///
/// A `.cjs` file is CommonJS, and so is any other that has no module syntax, unless it ends in `.mjs`
/// or its package has `"type": "module"`. An importer gets `module.exports` as the default export, and
/// its properties by name. There are none of node's own modules, so the condition `node` is not matched.
#[derive(Clone)]
pub struct FileLoader {
    packages: Arc<Packages>,
    conditions: Vec<String>,
    has_common_js: bool,
}

/// What a file's extension or its package says that it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// An ECMAScript module.
    Module,
    /// CommonJS.
    CommonJs,
    /// Nothing says, so its syntax decides.
    Undeclared,
}

fn failure(cause: impl fmt::Display) -> Error {
    Error::new(cause.to_string())
}

/// Reads a file of code or JSON. Any other could be a secret, which an error would quote.
fn read(cx: &Context, path: &Path) -> Result<String> {
    if !path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension == *known)) {
        let message = "only .js, .mjs, .cjs, .ts, .mts, .cts and .json files can be loaded";
        return Err(Error::named("ERR_UNKNOWN_FILE_EXTENSION", message));
    }
    match fs::metadata(path).map_err(failure)?.len() {
        size if size > MAX_FILE_SIZE => Err(failure(io::Error::from(io::ErrorKind::FileTooLarge))),
        size if size > cx.memory_limit() as u64 => Err(Error::OutOfMemory),
        _ => fs::read_to_string(path).map_err(failure),
    }
}

fn read_data_url(url: &str) -> Result<String> {
    let invalid = || Error::named("ERR_INVALID_URL", "it is not a valid data: URL");
    let url = data_url::DataUrl::process(url).map_err(|_| invalid())?;
    let media_type = url.mime_type();
    match (&*media_type.type_, &*media_type.subtype) {
        ("text" | "application", "javascript") | ("application", "json") => {
            String::from_utf8(url.decode_to_vec().map_err(|_| invalid())?.0).map_err(failure)
        }
        _ => {
            Err(Error::named("ERR_UNKNOWN_MODULE_FORMAT", format!("{media_type} is not JavaScript or JSON")))
        }
    }
}

fn unicode(path: &Path) -> Result<String> {
    path.to_str().map(String::from).ok_or_else(|| failure("its path is not valid Unicode"))
}

fn canonical(path: impl AsRef<Path>) -> Result<String> {
    unicode(&dunce::canonicalize(path).map_err(failure)?)
}

fn path_of_url(url: &str) -> Result<PathBuf> {
    let path = Url::parse(url).ok().and_then(|url| url.to_file_path().ok());
    path.ok_or_else(|| Error::named("ERR_INVALID_URL", "it is not the URL of a local file"))
}

fn path_of(name: &str) -> Result<PathBuf> {
    if name.starts_with("file:") { path_of_url(name) } else { path::absolute(name).map_err(failure) }
}

fn url_of(name: &str) -> Option<Url> {
    if is_path(name) { Url::from_file_path(name).ok() } else { Url::parse(name).ok() }
}

fn directory_of(name: &str) -> Result<PathBuf> {
    if name.starts_with("data:") {
        return Err(Error::named("ERR_UNSUPPORTED_RESOLVE_REQUEST", "a data: URL is in no directory"));
    }
    let path = path_of(name)?;
    Ok(path.parent().unwrap_or(&path).into())
}

impl Default for FileLoader {
    fn default() -> Self {
        Self::new()
    }
}

impl FileLoader {
    /// Under these conditions, packages choose builds that need neither node nor a document.
    pub const DEFAULT_CONDITIONS: [&str; 3] = ["worker", "browser", "module-sync"];

    /// A loader for modules and CommonJS. The imports of source whose name is not a path are relative to
    /// the working directory. Its clones share one cache of `package.json` files.
    pub fn new() -> Self {
        let conditions = Self::DEFAULT_CONDITIONS.map(String::from).into();
        Self { packages: Arc::default(), conditions, has_common_js: true }
    }

    /// The conditions of `exports` and `imports` that match, in place of [`Self::DEFAULT_CONDITIONS`]. So do
    /// `default`, and either `import` or `require`. The `browser` field counts only with the condition `browser`.
    #[must_use]
    pub fn conditions(self, conditions: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { conditions: conditions.into_iter().map(Into::into).collect(), ..self }
    }

    /// Without CommonJS, every file is read as a module.
    #[must_use]
    pub fn common_js(self, is_on: bool) -> Self {
        Self { has_common_js: is_on, ..self }
    }

    /// A `require` for code that is named `referrer`. It finds modules through the engine's own loader.
    pub fn require(&self, cx: &mut Context, referrer: &str) -> Result<Function> {
        cx.common_js_runtime()?.call_method(cx, "makeRequire", (referrer,))
    }

    /// Makes the CommonJS file at `path` what `require.main` names, once it is imported.
    pub fn set_main(&self, cx: &mut Context, path: &str) -> Result<()> {
        cx.common_js_runtime()?.set(cx, "mainName", canonical(path)?)
    }

    /// What the extension of the file at `path` says, or else the `"type"` of its package.
    ///
    /// # Errors
    /// If its `package.json` cannot be read.
    pub fn kind_of(&self, path: &Path) -> Result<FileKind> {
        let package = match path.extension().and_then(|extension| extension.to_str()) {
            Some("mjs" | "mts") => return Ok(FileKind::Module),
            Some("cjs" | "cts") => return Ok(FileKind::CommonJs),
            _ => path.parent().map(|directory| self.packages.around(directory)).transpose()?.flatten(),
        };
        Ok(match package.as_ref().and_then(|package| package.text("type")) {
            Some("module") => FileKind::Module,
            Some("commonjs") => FileKind::CommonJs,
            _ => FileKind::Undeclared,
        })
    }

    fn name(&self, request: Request, specifier: &str, referrer: &str) -> Result<String> {
        let directory = directory_of(if Path::new(specifier).is_absolute() { specifier } else { referrer })?;
        let search = || Search::new(&self.packages, request, &self.conditions).find(specifier, &directory);
        let found = search().or_else(|_| {
            // A manifest may be newer than the cache.
            self.packages.forget();
            search()
        });
        match found? {
            Found::File(path) => canonical(path),
            Found::Nothing => Ok(EMPTY.into()),
        }
    }

    /// The name for an import that has a query or a fragment, and is found without it.
    fn name_with_suffix(&self, specifier: &str, referrer: &str) -> Option<String> {
        let (at, _) = specifier.match_indices(['?', '#']).find(|&(at, _)| at > 0)?;
        let (bare, suffix) = specifier.split_at(at);
        let url = url_of(&self.resolve(bare, referrer).ok()?)?;
        url.join(suffix).ok().map(String::from)
    }
}

impl ModuleLoader for FileLoader {
    fn resolve(&self, specifier: &str, referrer: &str) -> Result<String> {
        // The host's own paths are not URLs, and no package replaces them.
        if referrer.is_empty() || (Path::new(specifier).is_absolute() && Path::new(specifier).is_file()) {
            return canonical(specifier);
        } else if specifier.starts_with("data:") {
            return Ok(specifier.into());
        } else if let Some(name) = self.name_with_suffix(specifier, referrer) {
            return Ok(name);
        }
        match specifier.split_once(':') {
            Some(("file", _)) => self.resolve(&unicode(&path_of_url(specifier)?)?, referrer),
            Some(("http" | "https", _)) => Err(Error::named(
                "ERR_UNSUPPORTED_ESM_URL_SCHEME",
                "only file: and data: URLs can be imported",
            )),
            _ => self.name(Request::Import, specifier, referrer),
        }
    }

    fn resolve_required(&self, specifier: &str, referrer: &str) -> Result<String> {
        self.name(Request::Require, specifier, referrer)
    }

    fn locate(&self, specifier: &str, referrer: &str) -> Result<String> {
        // A path or a URL need not lead to a file.
        let url = match Url::parse(specifier) {
            _ if is_path(specifier) => url_of(referrer).and_then(|base| base.join(specifier).ok()),
            Ok(url) => Some(url),
            Err(_) => url_of(&self.resolve(specifier, referrer)?),
        };
        url.map(String::from).ok_or_else(|| Error::named("ERR_INVALID_URL", "it has no URL"))
    }

    fn load(&self, cx: &mut Context, name: &str) -> Result<ModuleSource> {
        if name == EMPTY {
            return Ok(ModuleSource::Empty);
        } else if name.starts_with("data:") {
            return read_data_url(name).map(ModuleSource::Text);
        }
        let path = path_of(name)?;
        let text = read(cx, &path)?;
        // Packages that say `"type": "commonjs"` often point bundlers at modules all the same.
        Ok(match path.extension().and_then(|extension| extension.to_str()) {
            _ if !self.has_common_js => ModuleSource::Text(text),
            Some("json") => ModuleSource::Text(text),
            Some("cjs" | "cts") => ModuleSource::CommonJs(text),
            _ if self.kind_of(&path)? == FileKind::Module => ModuleSource::Text(text),
            _ => ModuleSource::Detect(text),
        })
    }

    fn source_map(&self, cx: &mut Context, name: &str, url: Option<&str>) -> Option<String> {
        source_maps::read_map(cx, path_of(name).ok()?.to_str()?, url?)
    }

    fn original_source(&self, cx: &mut Context, name: &str) -> Option<String> {
        source_maps::read_source(cx, name)
    }

    fn describe(&self, cx: &mut Context, name: &str, meta: &Value) -> Result<()> {
        let Some(url) = url_of(name) else { return Ok(()) };
        if url.scheme() == "file" {
            meta.set(cx, "dirname", unicode(&directory_of(name)?)?)?;
            meta.set(cx, "filename", unicode(&path_of(name)?)?)?;
        }
        meta.set(cx, "url", url.as_str())
    }
}
