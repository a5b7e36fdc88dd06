//! Reads the code that the options name.

use std::path::Path;
use std::{fs, io};

use ferrite_js::{Source, SourceKind};

use crate::options::Options;

/// Some code, read and ready to run.
pub struct Input {
    kind: SourceKind,
    name: String,
    text: String,
    is_strict: bool,
    /// The full path of a CommonJS file, which the loader runs.
    pub import: Option<String>,
}

impl Input {
    /// Everything to run, in order, or a message that says what cannot be read.
    pub fn read_all(options: &Options, is_interactive: bool) -> Result<Vec<Self>, String> {
        let includes = options.includes.iter().map(|path| Self::from_file(path, SourceKind::Script));
        includes.chain((!is_interactive).then(|| Self::main(options))).collect()
    }

    pub fn source(&self) -> Source<'_> {
        let own = || Source::new(self.kind, &self.name, &self.text).strict(self.is_strict);
        self.import.as_deref().map_or_else(own, Source::import)
    }

    /// Whether it was read from the file that has this canonical path.
    pub fn is_file(&self, path: &Path) -> bool {
        fs::canonicalize(&self.name).is_ok_and(|own| own == path)
    }

    fn main(options: &Options) -> Result<Self, String> {
        let path = options.command.first().filter(|&path| path != "-").map(Path::new);
        let kind = match path.and_then(Path::extension) {
            _ if options.script => SourceKind::Script,
            _ if options.module => SourceKind::Module,
            Some(extension) if extension == "mjs" => SourceKind::Module,
            _ => SourceKind::Detect,
        };
        let input = match (path, &options.code) {
            (Some(path), _) => Self::from_file(path, kind),
            (None, Some(code)) => Self::new(kind, "<command line>".into(), Ok(code.clone())),
            (None, None) => Self::new(kind, "<standard input>".into(), io::read_to_string(io::stdin())),
        };
        let is_common_js = |path: &&Path| {
            !options.script && !options.module && path.extension().is_some_and(|it| it == "cjs")
        };
        let import = path.filter(is_common_js).and_then(|path| std::path::absolute(path).ok());
        Ok(Self {
            is_strict: options.strict,
            import: import.map(|path| path.display().to_string()),
            ..input?
        })
    }

    fn from_file(path: &Path, kind: SourceKind) -> Result<Self, String> {
        Self::new(kind, path.display().to_string(), fs::read_to_string(path))
    }

    fn new(kind: SourceKind, name: String, text: io::Result<String>) -> Result<Self, String> {
        let text = text.map_err(|error| format!("cannot read {name}: {error}"))?;
        Ok(Self { kind, name, text, is_strict: false, import: None })
    }
}
