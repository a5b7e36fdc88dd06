//! CommonJS and the web's globals in snapshots and image files.

use std::fs;

use ferrite_js::{Engine, FetchRequest, FetchResponse, FileLoader, Image, Source};
use pollster::block_on;

use crate::builder;

/// Both ways to start from an image file.
fn opened(file: &[u8]) -> [Image; 2] {
    // SAFETY: this test made the file.
    [Image::open(file.to_vec()).unwrap(), unsafe { Image::adopt(file.to_vec()) }.unwrap()]
}

#[test]
fn commonjs_packages_go_into_snapshots_and_files() {
    let directory = tempfile::tempdir().unwrap();
    let package = directory.path().join("node_modules/counter");
    fs::create_dir_all(&package).unwrap();
    let index = "let missing; try { require('absent') } catch (error) { missing = error.code }
        let count = require('./start.json').count, mode = process.env.MODE;
        exports.next = () => `${++count} ${mode} ${missing} ${require('./step.mjs').default}`;
        exports.late = () => require('./late')";
    for (name, text) in [
        ("index.js", index),
        ("start.json", r#"{ "count": 10 }"#),
        ("step.mjs", "export default import.meta.resolve('./x').endsWith('/counter/x')"),
        ("late.js", "module.exports = 'late'"),
    ] {
        fs::write(package.join(name), text).unwrap();
    }
    let name = directory.path().join("main.mjs");
    let text = "import { next, late } from 'counter'; next(); Object.assign(globalThis, { next, late })";
    let main = Source::module(name.to_str().unwrap(), text);
    let with_files = || builder().module_loader(FileLoader::new());

    let mut warm = with_files().env("MODE", "made").build().unwrap();
    warm.run(main).unwrap();
    let file = with_files().env("MODE", "made").build().unwrap().preinitialize(&[main]).unwrap().file;
    let images: Vec<_> = opened(&file).into_iter().chain([warm.snapshot().unwrap()]).collect();
    for image in &images {
        assert_eq!(with_files().build_from(image).unwrap().eval("late()"), Ok("late".to_owned()));
    }
    drop(directory);
    for image in &images {
        let mut engine = builder().env("MODE", "opened").build_from(image).unwrap();
        assert_eq!(
            engine.eval("`${next()} ${process.env.MODE}`"),
            Ok("12 made MODULE_NOT_FOUND true opened".to_owned())
        );
    }
}

#[test]
fn objects_go_on_from_the_middle_of_their_work() {
    let answer =
        |text: &'static str| move |_: FetchRequest| async move { Ok(FetchResponse::new(200).body(text)) };
    let mut warm = builder().transport(answer("warm")).build().unwrap();
    let setup = "(async () => {
        const packed = await new Response(new Blob(['あ'.repeat(99)]).stream().pipeThrough(new CompressionStream('gzip'))).bytes();
        const unpacker = new DecompressionStream('gzip'), writer = unpacker.writable.getWriter();
        const text = new Response(unpacker.readable).text();
        await writer.write(packed.subarray(0, 14));
        const key = await crypto.subtle.importKey('raw', packed, { name: 'HMAC', hash: 'SHA-1' }, false, ['sign']);
        crypto.randomUUID();
        globalThis.finish = async () => {
            writer.write(packed.subarray(14));
            writer.close();
            const mac = await crypto.subtle.sign('HMAC', key, packed);
            return `${(await text).length} ${mac.byteLength} ${await fetch('https://a.test/').then(it => it.text(), () => 'none')}`;
        };
    })()";
    block_on(warm.run_async(setup)).unwrap();
    let image = warm.snapshot().unwrap();
    let finish = |mut engine: Engine| block_on(engine.eval_async::<String>("finish()")).unwrap();
    assert_eq!(finish(builder().transport(answer("own")).build_from(&image).unwrap()), "99 20 own");
    assert_eq!(finish(builder().build_from(&image).unwrap()), "99 20 none");
    let uuid = || builder().build_from(&image).unwrap().eval::<String>("crypto.randomUUID()").unwrap();
    assert_ne!(uuid(), uuid());
}

#[test]
fn a_file_can_have_no_secure_randomness() {
    let source = Source::script("setup.js", "try { crypto.randomUUID() } catch {}");
    let error = builder().build().unwrap().preinitialize(&[source]).unwrap_err();
    assert!(error.to_string().contains("'randomUUID'"), "{error}");
}

#[test]
fn the_sources_of_a_file_from_before_the_common_api_find_none_of_it() {
    // Its source is: var id = typeof crypto === "undefined" ? new URL("a:old").href : crypto.randomUUID(), Blob = 1
    let image = Image::open(&include_bytes!("../fixtures/before-common-api.image")[..]).unwrap();
    let mut engine = builder().build_from(&image).unwrap();
    assert_eq!(engine.eval("`${id} ${Blob} ${crypto.randomUUID().length}`"), Ok("a:old 1 36".to_owned()));
}
