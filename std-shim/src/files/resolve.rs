//! Finds the file that a specifier means: by node's algorithm, with the leniency of bundlers and their
//! [`browser` field](https://github.com/defunctzombie/package-browser-field-spec).

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ferrite_js_core::{Error, Result};
use url::Url;

use super::package::{Json, Package};

/// How many times one specifier may be replaced by another, so that a cycle of replacements ends.
const MAX_REPLACEMENTS: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Request {
    Import,
    Require,
}

pub(super) enum Found {
    File(PathBuf),
    /// A `browser` field has put `false` in its place.
    Nothing,
}

/// The manifest of each directory that has been looked into.
#[derive(Default)]
pub(super) struct Packages(Mutex<HashMap<PathBuf, Option<Arc<Package>>>>);

impl Packages {
    fn at(&self, directory: &Path) -> Result<Option<Arc<Package>>> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(package) = known.get(directory) {
            return Ok(package.clone());
        }
        let package = Package::read(directory)?.map(Arc::new);
        known.insert(directory.into(), package.clone());
        Ok(package)
    }

    /// The package that `directory` is part of.
    pub fn around(&self, directory: &Path) -> Result<Option<Arc<Package>>> {
        let mut candidates = directory.ancestors().take_while(|ancestor| !ancestor.ends_with("node_modules"));
        candidates.find_map(|ancestor| self.at(ancestor).transpose()).transpose()
    }

    pub fn forget(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }
}

pub(super) fn is_path(specifier: &str) -> bool {
    let first = Path::new(specifier).components().next();
    first.is_some_and(|first| !matches!(first, Component::Normal(_)))
}

/// Joins paths as URLs are joined: `..` takes a name away, whether or not that is a directory.
fn join(directory: &Path, relative: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for component in directory.join(relative).components() {
        match component {
            Component::ParentDir => _ = path.pop(),
            other => path.push(other),
        }
    }
    path
}

/// `path` itself, or with an extension that may be left out.
fn with_extensions(path: &Path) -> impl Iterator<Item = PathBuf> {
    ["", ".js", ".json"].into_iter().map(move |extension| {
        let mut name = path.as_os_str().to_owned();
        name.push(extension);
        name.into()
    })
}

/// One specifier's search.
pub(super) struct Search<'a> {
    packages: &'a Packages,
    request: Request,
    conditions: Vec<&'a str>,
    replacements: u32,
}

impl<'a> Search<'a> {
    pub fn new(packages: &'a Packages, request: Request, conditions: &'a [String]) -> Self {
        let own = if request == Request::Import { "import" } else { "require" };
        let conditions = conditions.iter().map(|condition| &**condition).chain([own]).collect();
        Self { packages, request, conditions, replacements: 0 }
    }

    /// What `specifier` means in a file in `directory`.
    pub fn find(&mut self, specifier: &str, directory: &Path) -> Result<Found> {
        if is_path(specifier) {
            return self
                .find_path(directory, specifier)?
                .ok_or_else(|| self.not_found("there is no such file"));
        }
        let own = self.packages.around(directory)?;
        if let Some(own) = &own {
            if specifier.starts_with('#') {
                let target = own.import(specifier, &self.conditions)?;
                return self.find_target(own, &target);
            }
            let names = [specifier, specifier.strip_prefix("node:").unwrap_or(specifier)];
            let replacement = self.browser_map(own).iter().find(|(key, _)| names.contains(&&**key));
            if let Some(found) = self.replace(own, replacement, specifier)? {
                return Ok(found);
            }
        }
        if let Some(found) = self.find_package(specifier, directory, own.as_deref())? {
            return Ok(found);
        }
        if !specifier.starts_with("node:") && !nodejs_built_in_modules::is_nodejs_builtin_module(specifier) {
            return Err(self.not_found("no such package is installed"));
        }
        let asker = own.as_ref().and_then(|own| own.text("name"));
        let asker = asker.map(|name| format!("; the package '{name}' asked for it")).unwrap_or_default();
        Err(self.not_found(&format!("it is one of node's own modules, which Ferrite does not have{asker}")))
    }

    fn not_found(&self, cause: &str) -> Error {
        let code = if self.request == Request::Import { "ERR_MODULE_NOT_FOUND" } else { "MODULE_NOT_FOUND" };
        Error::named(code, cause)
    }

    fn is_for_browser(&self) -> bool {
        self.conditions.contains(&"browser")
    }

    fn browser_map<'p>(&self, package: &'p Package) -> &'p [(String, Json)] {
        package.field("browser").filter(|_| self.is_for_browser()).map_or(&[], Json::members)
    }

    /// Follows an entry of the `browser` field, unless there is none or it leads back to `original`.
    fn replace(
        &mut self,
        package: &Package,
        entry: Option<&(String, Json)>,
        original: &str,
    ) -> Result<Option<Found>> {
        let target = match entry {
            Some((_, Json::False)) => return Ok(Some(Found::Nothing)),
            Some((_, Json::Text(target))) if target != original => target,
            _ => return Ok(None),
        };
        self.replacements += 1;
        if self.replacements > MAX_REPLACEMENTS {
            return Err(Error::named(
                "ERR_INVALID_PACKAGE_CONFIG",
                "a `browser` field replaces it without end",
            ));
        }
        match self.file_at(&join(&package.directory, target))? {
            Some(file) => Ok(Some(Found::File(file))),
            None => self.find(target, &package.directory).map(Some),
        }
    }

    /// What the `browser` field of its package puts in the place of `file`.
    fn for_browser(&mut self, file: PathBuf) -> Result<Found> {
        let directory = file.parent().filter(|_| self.is_for_browser());
        let Some(package) = directory.map(|it| self.packages.around(it)).transpose()?.flatten() else {
            return Ok(Found::File(file));
        };
        // A bare name such as `fs` means a package, and not a file that happens to be called `fs.js`.
        let names_file = |key: &str| {
            let path = join(&package.directory, key);
            path == file
                || (is_path(key)
                    && (with_extensions(&path).any(|it| it == file) || path.join("index.js") == file))
        };
        let entry = self.browser_map(&package).iter().find(|(key, _)| names_file(key));
        Ok(self.replace(&package, entry, "")?.unwrap_or(Found::File(file)))
    }

    /// The file at `path`, which may lack its extension or be a directory.
    fn file_at(&self, path: &Path) -> Result<Option<PathBuf>> {
        match with_extensions(path).find(|candidate| candidate.is_file()) {
            None => self.main_of(path),
            file => Ok(file),
        }
    }

    fn main_of(&self, directory: &Path) -> Result<Option<PathBuf>> {
        if !directory.is_dir() {
            return Ok(None);
        }
        let package = self.packages.at(directory)?;
        let fields = self.is_for_browser().then_some("browser").into_iter().chain(["main"]);
        let mains = fields.filter_map(|field| Some(join(directory, package.as_ref()?.text(field)?)));
        let mut stems =
            mains.flat_map(|main| [main.clone(), main.join("index")]).chain([directory.join("index")]);
        Ok(stems.find_map(|stem| with_extensions(&stem).find(|candidate| candidate.is_file())))
    }

    /// An import's path is a URL. One that is not found as such is tried as it is written.
    fn spellings(&self, directory: &Path, relative: &str) -> impl Iterator<Item = PathBuf> + use<> {
        let is_escaped = self.request == Request::Import && relative.contains('%');
        let as_url = || Url::from_directory_path(directory).ok()?.join(relative).ok()?.to_file_path().ok();
        is_escaped.then(as_url).flatten().into_iter().chain([join(directory, relative)])
    }

    fn find_path(&mut self, directory: &Path, relative: &str) -> Result<Option<Found>> {
        let is_directory = matches!(relative.rsplit('/').next(), Some("" | "." | ".."));
        for path in self.spellings(directory, relative) {
            if let Some(file) = if is_directory { self.main_of(&path)? } else { self.file_at(&path)? } {
                return self.for_browser(file).map(Some);
            }
        }
        Ok(None)
    }

    /// Follows what `exports` or `imports` gave.
    fn find_target(&mut self, package: &Package, target: &str) -> Result<Found> {
        if !is_path(target) {
            return self.find(target, &package.directory);
        }
        match self.spellings(&package.directory, target).find(|path| path.is_file()) {
            Some(file) => self.for_browser(file),
            None => {
                Err(self
                    .not_found(&format!("there is no file {}", join(&package.directory, target).display())))
            }
        }
    }

    fn find_package(
        &mut self,
        specifier: &str,
        directory: &Path,
        own: Option<&Package>,
    ) -> Result<Option<Found>> {
        let name_end = specifier.match_indices('/').nth(specifier.starts_with('@').into());
        let (name, rest) = specifier.split_at(name_end.map_or(specifier.len(), |(at, _)| at));
        let subpath = format!(".{rest}");
        if name.is_empty() || name.contains(':') {
            return Ok(None);
        }
        if let Some(own) = own.filter(|own| own.text("name") == Some(name))
            && let Some(target) = own.export(&subpath, &self.conditions)?
        {
            return self.find_target(own, &target).map(Some);
        }
        for modules in
            directory.ancestors().map(|ancestor| ancestor.join("node_modules")).filter(|it| it.is_dir())
        {
            let root = modules.join(name);
            if root.is_dir()
                && let Some(package) = self.packages.at(&root)?
                && let Some(target) = package.export(&subpath, &self.conditions)?
            {
                return self.find_target(&package, &target).map(Some);
            }
            if let Some(found) = self.find_path(&modules, &format!("./{specifier}"))? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}
