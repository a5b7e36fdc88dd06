//! Reads the code that the options name.

use std::fmt::Display;
use std::path::Path;
use std::{fs, io};

use ferrite_js::{Engine, Error, FileKind, FileLoader, Precompiled, Source, SourceKind};

use crate::device;
use crate::options::{Options, ProfileName};

const COMMAND_LINE: &str = "<command line>";
const STANDARD_INPUT: &str = "<standard input>";

/// `text` without its types, or `None` if it is not TypeScript. It fails for TypeScript that cannot be erased.
pub fn erase_types(engine: &mut Engine, name: &str, text: &str) -> ferrite_js::Result<Option<String>> {
    match engine.erase_types(name, text) {
        Ok(erased) => Ok(Some(erased).filter(|erased| erased != text)),
        Err(Error::Syntax(error)) if error.message.contains("cannot be erased") => Err(Error::Syntax(error)),
        Err(_) => Ok(None),
    }
}

/// Some code, read and ready to run.
pub struct Input {
    kind: SourceKind,
    /// These two last, so that an engine can use them in place, as one on a device uses flash.
    name: &'static str,
    text: &'static str,
    is_in_place: bool,
    pub precompiled: Option<Precompiled>,
    is_strict: bool,
    /// The full path of a CommonJS file, which the loader runs.
    pub import: Option<String>,
}

impl Input {
    /// Everything to run, in order, or a message that says what cannot be read.
    pub fn read_all(options: &Options, is_interactive: bool) -> Result<Vec<Self>, String> {
        let includes = options.includes.iter().map(|path| Self::from_file(path, SourceKind::Script));
        let inputs = includes.chain((!is_interactive).then(|| Self::main(options)));
        inputs.map(|input| Ok(Self { is_in_place: options.profile.is_some(), ..input? })).collect()
    }

    pub fn source(&self) -> Source<'_> {
        let own = Source::new(self.kind, self.name, self.text).strict(self.is_strict);
        match (self.precompiled, &self.import) {
            (Some(script), _) => script.into(),
            (None, Some(path)) => Source::import(path),
            (None, None) if self.is_in_place => own.in_place(),
            (None, None) => own,
        }
    }

    /// Has `run` run it. Code that is not from a file has no name to say that it is TypeScript, so it is tried as that
    /// if it is no valid JavaScript.
    pub fn run(
        &self,
        engine: &mut Engine,
        run: impl Fn(&mut Engine, Source<'_>) -> ferrite_js::Result<()>,
    ) -> ferrite_js::Result<()> {
        match run(engine, self.source()) {
            Err(error @ Error::Syntax(_)) if [COMMAND_LINE, STANDARD_INPUT].contains(&self.name) => {
                let text = erase_types(engine, self.name, self.text)?.ok_or(error)?;
                run(engine, Source::new(self.kind, self.name, &text).strict(self.is_strict))
            }
            outcome => outcome,
        }
    }

    /// Whether it was read from the file that has this canonical path.
    pub fn is_file(&self, path: &Path) -> bool {
        fs::canonicalize(self.name).is_ok_and(|own| own == path)
    }

    fn main(options: &Options) -> Result<Self, String> {
        let path = options.command.first().filter(|&path| path != "-").map(Path::new);
        if options.precompiled {
            return Self::from_bytecode(path.ok_or("--precompiled needs a file")?);
        }
        let lacks_modules = options.profile.is_some_and(|profile| profile != ProfileName::Full);
        let declared = match path {
            _ if lacks_modules => FileKind::Undeclared,
            Some(path) if !options.script && !options.module => Self::declared_kind(path, options)?,
            _ => FileKind::Undeclared,
        };
        let kind = match declared {
            _ if lacks_modules && options.module => return Err("this profile has no modules".into()),
            _ if options.script || lacks_modules => SourceKind::Script,
            _ if options.module => SourceKind::Module,
            FileKind::Module => SourceKind::Module,
            _ => SourceKind::Detect,
        };
        let input = match (path, &options.code) {
            (Some(path), _) => Self::from_file(path, kind),
            (None, Some(code)) => Self::new(kind, COMMAND_LINE.into(), Ok(code.clone())),
            (None, None) => Self::new(kind, STANDARD_INPUT.into(), io::read_to_string(io::stdin())),
        };
        // A device has no loader, so to it such a file is a classic script.
        let is_for_device = options.profile.is_some() || options.precompile.is_some();
        let import = path
            .filter(|_| declared == FileKind::CommonJs && !is_for_device)
            .and_then(|path| std::path::absolute(path).ok());
        Ok(Self {
            is_strict: options.strict,
            import: import.map(|path| path.display().to_string()),
            ..input?
        })
    }

    fn declared_kind(path: &Path, options: &Options) -> Result<FileKind, String> {
        let path = match path.extension().and_then(|extension| extension.to_str()) {
            Some("mjs" | "cjs" | "mts" | "cts") => path.into(),
            Some("js" | "ts") if !options.test262 && !options.strict => {
                fs::canonicalize(path).unwrap_or_else(|_| path.into())
            }
            _ => return Ok(FileKind::Undeclared),
        };
        let kind = FileLoader::new().kind_of(&path);
        kind.map_err(|error| error.exception().map_or_else(|| error.to_string(), |it| it.message.clone()))
    }

    fn from_file(path: &Path, kind: SourceKind) -> Result<Self, String> {
        let text = fs::read(path).and_then(|bytes| match bytes.starts_with(&Precompiled::MAGIC) {
            true => Err(io::Error::other("it is bytecode; if you trust it, run it with --precompiled")),
            false => io::read_to_string(&*bytes),
        });
        Self::new(kind, path.display().to_string(), text)
    }

    fn from_bytecode(path: &Path) -> Result<Self, String> {
        let refuse = |cause: &dyn Display| format!("cannot read {}: {cause}", path.display());
        let script =
            device::open(fs::read(path).map_err(|error| refuse(&error))?).map_err(|error| refuse(&error))?;
        Ok(Self {
            precompiled: Some(script),
            ..Self::new(SourceKind::Script, script.name().into(), Ok(String::new()))?
        })
    }

    fn new(kind: SourceKind, name: String, text: io::Result<String>) -> Result<Self, String> {
        let text = text.map_err(|error| format!("cannot read {name}: {error}"))?;
        let (name, text) = (name.leak(), text.leak());
        Ok(Self { kind, name, text, is_in_place: false, precompiled: None, is_strict: false, import: None })
    }
}
