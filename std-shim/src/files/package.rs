//! What a `package.json` says about where its modules are.

use std::fmt;
use std::path::{Path, PathBuf};

use ferrite_js_core::{Error, Result};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

/// JSON whose members keep their order, which decides between conditions. `serde_json` keeps it only with a
/// feature that would change the host's own use of that crate.
pub(super) enum Json {
    Null,
    False,
    Text(String),
    List(Vec<Json>),
    Members(Vec<(String, Json)>),
    Other,
}

struct JsonVisitor;

impl<'de> Visitor<'de> for JsonVisitor {
    type Value = Json;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> std::result::Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, truth: bool) -> std::result::Result<Json, E> {
        Ok(if truth { Json::Other } else { Json::False })
    }

    fn visit_i64<E>(self, _: i64) -> std::result::Result<Json, E> {
        Ok(Json::Other)
    }

    fn visit_u64<E>(self, _: u64) -> std::result::Result<Json, E> {
        Ok(Json::Other)
    }

    fn visit_f64<E>(self, _: f64) -> std::result::Result<Json, E> {
        Ok(Json::Other)
    }

    fn visit_str<E>(self, text: &str) -> std::result::Result<Json, E> {
        Ok(Json::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> std::result::Result<Json, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<std::result::Result<_, _>>()
            .map(Json::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> std::result::Result<Json, A::Error> {
        std::iter::from_fn(|| members.next_entry().transpose())
            .collect::<std::result::Result<_, _>>()
            .map(Json::Members)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_any(JsonVisitor)
    }
}

impl Json {
    pub fn members(&self) -> &[(String, Self)] {
        if let Self::Members(members) = self { members } else { &[] }
    }
}

pub(super) struct Package {
    pub directory: PathBuf,
    manifest: Json,
}

/// What `exports` or `imports` say of a specifier.
enum Outcome {
    /// A path that starts with `./`, or in `imports` the name of another package.
    Target(String),
    Excluded,
    NoConditionMatches,
}

/// Whether a path has a segment that would lead out of its package.
fn escapes(path: &str) -> bool {
    let is_forbidden = |segment: &str| {
        let segment = segment.to_ascii_lowercase().replace("%2e", ".");
        matches!(&*segment, "." | ".." | "node_modules")
    };
    path.split(['/', '\\']).any(is_forbidden)
}

impl Package {
    /// The package whose manifest is in `directory`, if one is.
    pub fn read(directory: &Path) -> Result<Option<Self>> {
        let path = directory.join("package.json");
        if !path.is_file() {
            return Ok(None);
        }
        let invalid = |cause: &dyn fmt::Display| {
            Error::named("ERR_INVALID_PACKAGE_CONFIG", format!("cannot read {}: {cause}", path.display()))
        };
        let text = std::fs::read_to_string(&path).map_err(|error| invalid(&error))?;
        let manifest =
            serde_json::from_str(text.trim_start_matches('\u{FEFF}')).map_err(|error| invalid(&error))?;
        Ok(Some(Self { directory: directory.into(), manifest }))
    }

    pub fn field(&self, name: &str) -> Option<&Json> {
        let (_, value) = self.manifest.members().iter().rfind(|(key, _)| key == name)?;
        Some(value).filter(|value| !matches!(value, Json::Null))
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        if let Json::Text(text) = self.field(name)? { Some(text) } else { None }
    }

    fn error(&self, code: &str, fault: fmt::Arguments<'_>) -> Error {
        Error::named(code, format!("{fault} {}", self.directory.join("package.json").display()))
    }

    /// PACKAGE_EXPORTS_RESOLVE, for a subpath such as `.` or `./server`. It is `None` if there are no `exports`.
    pub fn export(&self, subpath: &str, conditions: &[&str]) -> Result<Option<String>> {
        let Some(exports) = self.field("exports") else { return Ok(None) };
        let subpath_count = exports.members().iter().filter(|(key, _)| key.starts_with('.')).count();
        let outcome = match subpath_count {
            0 if subpath == "." => self.follow(exports, None, conditions, false)?,
            0 => Outcome::Excluded,
            count if count == exports.members().len() => self.look_up(exports, subpath, conditions, false)?,
            _ => {
                let fault = format_args!("subpaths and conditions are mixed in the exports of");
                return Err(self.error("ERR_INVALID_PACKAGE_CONFIG", fault));
            }
        };
        let Outcome::Target(target) = outcome else {
            let fault = format_args!("'{subpath}' is not exported under the conditions {conditions:?} by");
            return Err(self.error("ERR_PACKAGE_PATH_NOT_EXPORTED", fault));
        };
        Ok(Some(target))
    }

    /// PACKAGE_IMPORTS_RESOLVE, for a specifier that starts with `#`.
    pub fn import(&self, specifier: &str, conditions: &[&str]) -> Result<String> {
        match self.look_up(self.field("imports").unwrap_or(&Json::Null), specifier, conditions, true)? {
            Outcome::Target(target) => Ok(target),
            _ => {
                Err(self
                    .error("ERR_PACKAGE_IMPORT_NOT_DEFINED", format_args!("it is not among the imports of")))
            }
        }
    }

    /// Finds `key` in a map, or else the most specific pattern that matches it.
    fn look_up(&self, map: &Json, key: &str, conditions: &[&str], is_import: bool) -> Result<Outcome> {
        if let Some((_, target)) = map.members().iter().find(|(own, _)| own == key && !key.contains('*')) {
            return self.follow(target, None, conditions, is_import);
        }
        let matches = map.members().iter().filter_map(|(pattern, target)| {
            let (before, after) = pattern.split_once('*')?;
            let matched =
                key.strip_prefix(before)?.strip_suffix(after).filter(|matched| !matched.is_empty())?;
            Some(((before.len(), pattern.len()), matched, target))
        });
        match matches.max_by_key(|&(specificity, _, _)| specificity) {
            Some((_, matched, target)) => self.follow(target, Some(matched), conditions, is_import),
            None => Ok(Outcome::Excluded),
        }
    }

    /// PACKAGE_TARGET_RESOLVE. The parser of JSON bounds the depth.
    fn follow(
        &self,
        target: &Json,
        matched: Option<&str>,
        conditions: &[&str],
        is_import: bool,
    ) -> Result<Outcome> {
        let invalid = || self.error("ERR_INVALID_PACKAGE_TARGET", format_args!("its target is not valid in"));
        match target {
            Json::Text(text) => {
                let is_valid = match text.strip_prefix("./") {
                    Some(path) => !escapes(path),
                    None => is_import && !text.starts_with(['.', '/', '#']),
                };
                match matched {
                    _ if !is_valid => Err(invalid()),
                    Some(matched) if escapes(matched) => {
                        let fault = format_args!("it leads out of the package of");
                        Err(self.error("ERR_INVALID_MODULE_SPECIFIER", fault))
                    }
                    Some(matched) => Ok(Outcome::Target(text.replace('*', matched))),
                    None => Ok(Outcome::Target(text.clone())),
                }
            }
            Json::Members(members) => {
                for (_, target) in
                    members.iter().filter(|(key, _)| key == "default" || conditions.contains(&&**key))
                {
                    match self.follow(target, matched, conditions, is_import)? {
                        Outcome::NoConditionMatches => {}
                        outcome => return Ok(outcome),
                    }
                }
                Ok(Outcome::NoConditionMatches)
            }
            Json::List(fallbacks) => {
                let mut last = Ok(Outcome::NoConditionMatches);
                for fallback in fallbacks {
                    last = self.follow(fallback, matched, conditions, is_import);
                    if matches!(last, Ok(Outcome::Target(_))) {
                        break;
                    }
                }
                last
            }
            Json::Null => Ok(Outcome::Excluded),
            Json::False | Json::Other => Err(invalid()),
        }
    }
}
