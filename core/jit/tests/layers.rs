//! The crate's modules are declared in layers, with a blank line after each, and use only earlier ones.

use std::fs;
use std::path::{Path, PathBuf};

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

#[test]
fn each_module_uses_only_earlier_layers() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let text = fs::read_to_string(root.join("lib.rs")).unwrap();
    let mut modules = Vec::new();
    for (layer, paragraph) in text.split("\n\n").enumerate() {
        let names = paragraph.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';'));
        modules.extend(names.map(|name| (name, layer)));
    }
    assert!(modules.len() > 10, "{modules:?}");
    for &(user, layer) in &modules {
        for file in sources(&root.join(user)) {
            let source = fs::read_to_string(&file).unwrap();
            for &(used, _) in modules.iter().filter(|&&(used, its_layer)| used != user && its_layer >= layer)
            {
                let is_used = ["::", ";"].iter().any(|end| source.contains(&format!("crate::{used}{end}")));
                assert!(!is_used, "{} uses {used}", file.display());
            }
        }
    }
}
