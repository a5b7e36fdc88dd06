//! Modules as node has them, and packages as bundlers for edge runtimes find them.

use crate::{Sandbox, finish};

#[test]
fn conditions_and_the_browser_field_choose_a_build() {
    let sandbox = Sandbox::with(&[
        ("node_modules/a/package.json", br#"{ "exports": { "node": "./no.js", "mine": "./mine.js", "worker": "./worker.js", "default": "./plain.js" } }"#),
        ("node_modules/a/mine.js", b"module.exports = 'mine'"),
        ("node_modules/a/worker.js", b"module.exports = 'worker'"),
        ("node_modules/b/package.json", br#"{ "main": "node.js", "browser": { "./node": "./web.js", "fs": false, "x": "a" } }"#),
        ("node_modules/b/node.js", b"module.exports = 'node'"),
        ("node_modules/b/web.js", b"module.exports = [JSON.stringify(require('fs')), require('x'), require('./fs')].join()"),
        ("node_modules/b/fs.js", b"module.exports = 'own'"),
        ("node_modules/@c/d/package.json", br#"{ "main": "absent.js", "browser": "web" }"#),
        ("node_modules/@c/d/web/index.js", b"module.exports = 'web'"),
        ("node_modules/@c/d/index.js", b"module.exports = 'index'"),
        ("main.mjs", b"import a from 'a'; import b from 'b'; import d from '@c/d'; print(a, b, d)"),
    ]);
    sandbox.run(&["main.mjs"]).printed("worker {},worker,own web\n");
    sandbox.run(&["--conditions=mine", "main.mjs"]).printed("mine node index\n");
}

#[test]
fn any_name_can_be_imported_from_what_the_browser_field_leaves_out() {
    let sandbox = Sandbox::with(&[("package.json", br#"{ "browser": { "fs": false } }"#)]);
    sandbox
        .run(&["-e", "import fs, { open } from 'node:fs'; console.log(fs, open)"])
        .printed("{} undefined\n");
}

#[test]
fn a_failure_has_nodes_code_and_names_its_cause() {
    let exports = br#"{ "name": "a", "exports": { ".": "./i.js", "./x/*": "./*.js", "./x/private/*": null, "./out": "./../b.js" } }"#;
    let main = b"for (const name of ['absent', './absent', 'a/y', 'a/x/private/z', 'a/x/../i', 'a/out', '#own', 'broken', 'https://a.test/']) {
        await import(name).catch(error => print(error.code));
    }";
    let sandbox = Sandbox::with(&[
        ("package.json", b"{}"),
        ("node_modules/a/package.json", exports),
        ("node_modules/a/i.js", b"require('node:fs')"),
        ("node_modules/broken/package.json", b"{"),
        ("main.mjs", main),
    ]);
    let codes = "MODULE_NOT_FOUND MODULE_NOT_FOUND PACKAGE_PATH_NOT_EXPORTED PACKAGE_PATH_NOT_EXPORTED INVALID_MODULE_SPECIFIER \
        INVALID_PACKAGE_TARGET PACKAGE_IMPORT_NOT_DEFINED INVALID_PACKAGE_CONFIG UNSUPPORTED_ESM_URL_SCHEME";
    sandbox
        .run(&["main.mjs"])
        .printed(&codes.split(' ').map(|code| format!("ERR_{code}\n")).collect::<String>());
    sandbox.run(&["-e", "import 'a'"]).failed(1, &["'node:fs'", "node's own modules", "the package 'a'"]);
}

#[test]
fn replacements_that_go_round_end() {
    let sandbox = Sandbox::with(&[("package.json", br#"{ "browser": { "a": "b", "b": "a" } }"#)]);
    sandbox.run(&["-e", "import 'a'"]).failed(1, &["without end"]);
}

#[test]
fn the_type_of_its_package_decides_what_the_main_file_is() {
    let text = b"print(this === undefined, typeof require)";
    let sandbox = Sandbox::with(&[
        ("module/package.json", br#"{ "type": "module" }"#),
        ("module/main.js", text),
        ("common/package.json", br#"{ "type": "commonjs" }"#),
        ("common/main.js", text),
        ("main.js", text),
    ]);
    sandbox.run(&["module/main.js"]).printed("true undefined\n");
    sandbox.run(&["--script", "module/main.js"]).printed("false undefined\n");
    sandbox.run(&["common/main.js"]).printed("false function\n");
    sandbox.run(&["main.js"]).printed("false undefined\n");
}

#[test]
fn require_takes_modules_that_need_not_wait() {
    let main = b"const plain = require('./plain.mjs');
        plain.bump();
        print(plain.__esModule, plain.count, require('./named.mjs').__esModule, require('./whole.mjs'));
        for (const name of ['./waits.mjs', './cycle.mjs']) try { require(name) } catch (error) { print(error.code) }
        print(globalThis.hasRun, module.parent, require('./child.cjs') === module, module.children.length)";
    let sandbox = Sandbox::with(&[
        ("plain.mjs", b"export let count = 0; export const bump = () => count++; export default 1"),
        ("named.mjs", b"export const a = 1"),
        ("whole.mjs", b"const whole = 'whole'; export { whole as 'module.exports' }"),
        ("waits.mjs", b"import './effect.mjs'; await 0"),
        ("effect.mjs", b"globalThis.hasRun = true"),
        ("cycle.mjs", b"import './back.cjs'"),
        ("back.cjs", b"require('./cycle.mjs')"),
        ("child.cjs", b"module.exports = module.parent"),
        ("main.cjs", main),
    ]);
    let printed =
        "true 1 undefined whole\nERR_REQUIRE_ASYNC_MODULE\nERR_REQUIRE_CYCLE_MODULE\nundefined null true 4\n";
    sandbox.run(&["main.cjs"]).printed(printed);
}

#[test]
fn an_importer_gets_every_own_name_of_commonjs() {
    let main = b"import { left, hidden, data } from './both.mjs'; import * as right from './right.cjs';
        import json from './data.json' with { type: 'json' };
        print(left, hidden, data === json, Object.keys(right))";
    let sandbox = Sandbox::with(&[
        ("left.cjs", b"exports.left = 1; exports.data = require('./data.json')"),
        ("right.cjs", b"module.exports = Object.defineProperty(() => {}, 'hidden', { value: 2 })"),
        ("both.mjs", b"export * from './left.cjs'; export * from './right.cjs'"),
        ("data.json", b"{}"),
        ("main.mjs", main),
    ]);
    sandbox.run(&["main.mjs"]).printed("1 2 true default,hidden\n");
    sandbox.run(&["-e", "import { absent } from './both.mjs'"]).failed(1, &["no export named 'absent'"]);
}

#[test]
fn a_specifier_is_a_url() {
    let main = b"const url = import.meta.resolve('./a b.mjs');
        for (const name of ['./a%20b.mjs', url, './a b.mjs?v=2', `${url}?v=2`, './100%.mjs', 'data:text/javascript,export default 7']) {
            print((await import(name)).default);
        }";
    let sandbox = Sandbox::with(&[
        ("a b.mjs", b"import './100%.mjs'; export default [globalThis.turn = (globalThis.turn ?? 0) + 1, new URL(import.meta.url).search]"),
        ("100%.mjs", b"export default 100"),
        ("main.mjs", main),
    ]);
    sandbox.run(&["main.mjs"]).printed("1,\n1,\n2,?v=2\n2,?v=2\n100\n7\n");
}

#[test]
fn the_environment_has_only_what_is_named() {
    let sandbox = Sandbox::with(&[]);
    let mut command = sandbox.command(&[
        "--env=A=b=c",
        "--env=PASSED",
        "--env=UNSET",
        "-e",
        "print(JSON.stringify(process.env))",
    ]);
    command.env("PASSED", "yes").env("SECRET", "no");
    finish(command, b"").printed("{\"A\":\"b=c\",\"PASSED\":\"yes\"}\n");
}
