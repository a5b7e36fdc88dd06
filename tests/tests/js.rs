//! Runs every script and module under `js/` in each configuration of the engine. A test throws on
//! failure, and has `prelude.js` for its assertions. Directories named `fixtures` hold what tests import.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ferrite_js::{
    Builder, Engine, Error, FileLoader, JitSettings, JitTier, ReservedMemory, Source, SourceKind, StdHost,
    ThreadedEmitter, compile_thread,
};
use ferrite_js_tests::Backend;
use walkdir::WalkDir;

/// Makes a test of each configuration: a function from the common settings to an engine.
macro_rules! configurations {
    ($($name:ident: $configure:expr,)*) => {$(
        #[test]
        fn $name() {
            run_all($configure, |_| true);
        }
    )*};
}

configurations! {
    interpreter: |builder| builder.build(),
    lazy: |builder| with_jit(builder, up_to_lazy(JitSettings::default())),
    eager_lazy: |builder| with_jit(builder, up_to_lazy(JitSettings::eager())),
    full: |builder| with_jit(builder, JitSettings::default()),
    eager: |builder| with_jit(builder, JitSettings::eager()),
    background: |builder| {
        let mut engine = with_jit(builder, JitSettings::eager())?;
        engine.set_compile_worker(compile_thread().unwrap());
        Ok(engine)
    },
    threaded: |builder| {
        let mut engine = builder.build()?;
        engine.set_emitter(ThreadedEmitter::new(16 << 20), JitSettings::eager());
        Ok(engine)
    },
}

/// The scripts in `tiers` run so long that `.ci/check-robustness` stresses them, in an optimised build.
fn is_short(path: &Path) -> bool {
    !path.parent().is_some_and(|directory| directory.ends_with("tiers"))
}

#[test]
fn gc_stress() {
    run_all(|builder| builder.gc_stress(true).build(), is_short);
}

#[test]
fn eager_gc_stress() {
    run_all(|builder| with_jit(builder.gc_stress(true), JitSettings::eager()), is_short);
}

#[test]
fn precompiled() {
    let configure = |builder| with_jit(builder, JitSettings::default());
    for (path, kind) in test_files().into_iter().filter(|(path, _)| is_short(path)) {
        assert_eq!(run_one(configure, &path, kind, true), Ok(()), "{}", path.display());
    }
}

fn up_to_lazy(mut settings: JitSettings) -> JitSettings {
    settings.highest_tier = JitTier::Lazy;
    settings
}

fn with_jit(builder: Builder, settings: JitSettings) -> Result<Engine, Error> {
    let mut engine = builder.build()?;
    Backend::DEFAULT.install(&mut engine, 16 << 20, settings);
    Ok(engine)
}

type Configure = fn(Builder) -> Result<Engine, Error>;

/// The tests print only that they are done, so there is nothing to show.
const QUIET_CONSOLE: &str = "console.log = () => {};";

fn test_files() -> Vec<(PathBuf, SourceKind)> {
    let tree = WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("js")).sort_by_file_name();
    let entries = tree.into_iter().filter_entry(|entry| entry.file_name() != "fixtures").map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
    let with_kind = |path: PathBuf| match path.extension().and_then(|extension| extension.to_str()) {
        Some("js") => (path, SourceKind::Script),
        Some("mjs") => (path, SourceKind::Module),
        _ => panic!("{} is neither a script nor a module", path.display()),
    };
    files.map(with_kind).collect()
}

fn run_one(configure: Configure, path: &Path, kind: SourceKind, is_precompiled: bool) -> Result<(), Error> {
    let memory = ReservedMemory::new(256 << 20).unwrap();
    let mut engine = configure(
        Engine::builder().memory(memory).host(StdHost::new()).module_loader(FileLoader::new()).console(true),
    )?;
    // Only so that a test that hangs is named.
    engine.set_timeout(Some(Duration::from_secs(600)));
    engine.run(Source::script("prelude.js", include_str!("../prelude.js")))?;
    engine.run(Source::script("setup", QUIET_CONSOLE))?;
    let text = fs::read_to_string(path).unwrap();
    let source = Source::new(kind, path.to_str().unwrap(), &text);
    let program = is_precompiled.then(|| Engine::builder().build()?.compile(source)).transpose()?;
    engine.run(program.as_ref().map_or(source, Source::from))?;
    engine.run(Source::script("teardown", "assertAllFinished();"))
}

fn run_all(configure: Configure, is_chosen: fn(&Path) -> bool) {
    let files: Vec<_> = test_files().into_iter().filter(|(path, _)| is_chosen(path)).collect();
    assert!(!files.is_empty());
    let mut failures = String::new();
    for (path, kind) in files {
        // The harness shows this after a failure, so a panic can be traced to its script.
        println!("{}", path.display());
        if let Err(error) = run_one(configure, &path, kind, false) {
            failures += &format!("\n{}: {error}", path.display());
            let frames = error.exception().into_iter().flat_map(|exception| &exception.frames);
            failures.extend(frames.map(|frame| format!("\n    at {frame}")));
        }
    }
    assert!(failures.is_empty(), "{failures}");
}
