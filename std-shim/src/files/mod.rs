//! Modules from files, found as node finds them.

mod source_maps;

use std::path::{self, Path};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::{fmt, fs, io};

use ferrite_js_core::{Context, Error, Function, ModuleLoader, ModuleSource, Result, Source, Value};
use oxc_resolver::{ModuleType, Resolution, ResolveOptions, Resolver};

/// The name of the module that has CommonJS's `require` and its cache, so that each engine has one.
const RUNTIME: &str = "ferrite:commonjs";
/// The engine refuses longer source.
const MAX_FILE_SIZE: u64 = 1 << 29;
const EXTENSIONS: [&str; 7] = ["js", "mjs", "cjs", "ts", "mts", "cts", "json"];

/// Loads modules by path or by package name, through `node_modules` and the `exports` and `imports` of
/// `package.json`. **It lets a script read any JavaScript, TypeScript, `.json` or `.map` file that the process
/// can**, and no other.
///
/// A `.cjs` file is CommonJS, and so is any other that has no module syntax, unless it ends in `.mjs`
/// or its package has `"type": "module"`. An importer gets `module.exports` as the default export, and
/// its properties by name. There are none of node's own modules, so the condition `node` is not matched.
#[derive(Clone)]
pub struct FileLoader {
    resolvers: Arc<LazyLock<Mutex<Resolvers>>>,
    has_common_js: bool,
}

#[derive(Clone, Copy)]
enum Request {
    Import,
    Require,
}

/// One for each sort of request. They share what they have seen of the file system.
struct Resolvers([Resolver; 2]);

impl Resolvers {
    fn new() -> Mutex<Self> {
        let options = |condition: &str| ResolveOptions {
            condition_names: vec![condition.into()],
            extensions: vec![".js".into(), ".json".into()],
            module_type: true,
            node_path: false,
            ..ResolveOptions::default()
        };
        let import = Resolver::new(options("import"));
        let require = import.clone_with_options(options("require"));
        Mutex::new(Self([import, require]))
    }
}

fn failure(cause: impl fmt::Display) -> Error {
    Error::new(cause.to_string())
}

/// Reads a file of code or JSON. Any other could be a secret, which an error would quote.
fn read(cx: &Context, name: &str) -> Result<String> {
    if !Path::new(name)
        .extension()
        .is_some_and(|extension| EXTENSIONS.iter().any(|known| extension == *known))
    {
        return Err(failure("only .js, .mjs, .cjs, .ts, .mts, .cts and .json files can be loaded"));
    }
    match fs::metadata(name).map_err(failure)?.len() {
        size if size > MAX_FILE_SIZE => Err(failure(io::Error::from(io::ErrorKind::FileTooLarge))),
        size if size > cx.memory_limit() as u64 => Err(Error::OutOfMemory),
        _ => fs::read_to_string(name).map_err(failure),
    }
}

fn unicode(path: &Path) -> Result<String> {
    path.to_str().map(String::from).ok_or_else(|| failure("its path is not valid Unicode"))
}

fn directory_of(name: &str) -> Result<String> {
    let path = path::absolute(name).map_err(failure)?;
    unicode(path.parent().unwrap_or(&path))
}

impl Default for FileLoader {
    fn default() -> Self {
        Self::new()
    }
}

impl FileLoader {
    /// A loader for modules and CommonJS. The imports of source whose name is not a path are relative to
    /// the working directory. Its clones share one cache of the file system.
    pub fn new() -> Self {
        Self { resolvers: Arc::new(LazyLock::new(Resolvers::new)), has_common_js: true }
    }

    /// Without CommonJS, every file is read as a module.
    #[must_use]
    pub fn common_js(self, is_on: bool) -> Self {
        Self { has_common_js: is_on, ..self }
    }

    /// A `require` for code that is named `referrer`.
    pub fn require(&self, cx: &mut Context, referrer: &str) -> Result<Function> {
        self.runtime(cx)?.call_method(cx, "makeRequire", (referrer,))
    }

    /// Makes the CommonJS file at `path` what `require.main` names, once it is imported.
    pub fn set_main(&self, cx: &mut Context, path: &str) -> Result<()> {
        self.runtime(cx)?.set(cx, "mainName", self.name(Request::Import, path, "")?)
    }

    fn find(&self, request: Request, specifier: &str, referrer: &str) -> Result<Resolution> {
        let directory = directory_of(referrer)?;
        let resolvers = self.resolvers.lock().unwrap_or_else(PoisonError::into_inner);
        let resolver = &resolvers.0[request as usize];
        let found = resolver.resolve(&directory, specifier).or_else(|_| {
            // The file may be newer than the cache.
            resolver.clear_cache();
            resolver.resolve(&directory, specifier)
        });
        found.map_err(failure)
    }

    fn name(&self, request: Request, specifier: &str, referrer: &str) -> Result<String> {
        // The resolver would take a `?` or a `#` in a file's own path for part of a URL.
        if referrer.is_empty() || (Path::new(specifier).is_absolute() && Path::new(specifier).is_file()) {
            return unicode(&dunce::canonicalize(specifier).map_err(failure)?);
        }
        unicode(self.find(request, specifier, referrer)?.path())
    }

    /// The function that `text` is the body of, if its file is CommonJS.
    fn compile_common_js(&self, cx: &mut Context, name: &str, text: &str) -> Result<Option<Function>> {
        let declared = match Path::new(name).extension().and_then(|extension| extension.to_str()) {
            _ if !self.has_common_js => return Ok(None),
            Some("mjs" | "mts" | "json") => return Ok(None),
            Some("cjs" | "cts") => Some(ModuleType::CommonJs),
            _ => self.find(Request::Import, name, name).ok().and_then(|found| found.module_type()),
        };
        if declared == Some(ModuleType::Module) {
            return Ok(None);
        }
        let source = Source::script(name, text);
        match cx.eval(source.function_body("function (exports, require, module, __filename, __dirname) {")) {
            Err(Error::Syntax(_)) if !name.ends_with(".cjs") && !name.ends_with(".cts") => Ok(None),
            compiled => compiled.map(Some),
        }
    }

    /// For `require`: a CommonJS body, JSON text, or a module's namespace.
    fn load_required(&self, cx: &mut Context, name: &str) -> Result<Value> {
        let text = read(cx, name).map_err(|error| match error.exception() {
            Some(cause) => failure(format_args!("cannot load {name}: {}", cause.message)),
            None => error,
        })?;
        if name.ends_with(".json") {
            return cx.value(ModuleSource::Text(text));
        }
        match self.compile_common_js(cx, name, &text)? {
            Some(body) => Ok(body.into()),
            None => cx.eval(Source::import(name)).map_err(|error| match error {
                Error::UnsettledAwait => {
                    failure(format_args!("cannot require {name}, which has a top-level await"))
                }
                other => other,
            }),
        }
    }

    fn runtime(&self, cx: &mut Context) -> Result<Value> {
        let runtime = cx.eval::<Value>(Source::import(RUNTIME))?.get::<Value>(cx, "default")?;
        if runtime.get::<Option<Function>>(cx, "load")?.is_none() {
            let (resolver, loader) = (self.clone(), self.clone());
            let resolve = move |specifier: String, referrer: String| {
                resolver.name(Request::Require, &specifier, &referrer)
            };
            let resolve = cx.function("resolve", resolve)?;
            let load =
                cx.function("load", move |cx: &mut Context, name: String| loader.load_required(cx, &name))?;
            let directory_of = cx.function("directoryOf", |name: String| directory_of(&name))?;
            runtime.call_method::<()>(cx, "connect", (resolve, load, directory_of))?;
        }
        Ok(runtime)
    }
}

impl ModuleLoader for FileLoader {
    fn resolve(&self, specifier: &str, referrer: &str) -> Result<String> {
        if specifier == RUNTIME {
            Ok(RUNTIME.into())
        } else {
            self.name(Request::Import, specifier, referrer)
        }
    }

    fn load(&self, cx: &mut Context, name: &str) -> Result<ModuleSource> {
        if name == RUNTIME {
            return Ok(ModuleSource::Text(include_str!("commonjs.mjs").into()));
        }
        let text = read(cx, name)?;
        Ok(match self.compile_common_js(cx, name, &text)? {
            Some(body) => {
                ModuleSource::Factory(self.runtime(cx)?.call_method(cx, "makeFactory", (name, body))?)
            }
            None => ModuleSource::Text(text),
        })
    }

    fn source_map(&self, cx: &mut Context, name: &str, url: Option<&str>) -> Option<String> {
        source_maps::read_map(cx, name, url?)
    }

    fn original_source(&self, cx: &mut Context, name: &str) -> Option<String> {
        source_maps::read_source(cx, name)
    }

    fn describe(&self, cx: &mut Context, name: &str, meta: &Value) -> Result<()> {
        let Ok(url) = url::Url::from_file_path(name) else { return Ok(()) };
        meta.set(cx, "dirname", directory_of(name)?)?;
        meta.set(cx, "filename", name)?;
        meta.set(cx, "url", url.as_str())
    }
}
