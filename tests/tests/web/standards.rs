//! The scripts in `tests/web` print what node prints, whatever else a script has done to the engine.

use ferrite_js::{Engine, Error};

use crate::{builder, output};

macro_rules! as_node_does {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let program = concat!(
                include_str!("../../web/prelude.js"),
                include_str!(concat!("../../web/", stringify!($name), ".js")),
            );
            let printed = output(builder(), program);
            let expected = include_str!(concat!("../../web/", stringify!($name), ".out"));
            printed.lines().zip(expected.lines()).for_each(|(printed, expected)| assert_eq!(printed, expected));
            assert_eq!(printed.lines().count(), expected.lines().count());
        }
    )*};
}

as_node_does!(bodies crypto events streams urls);

#[test]
fn patching_the_standard_globals_changes_nothing() {
    let run = |is_patching| {
        output(builder(), &format!("{}useEverything({is_patching})", include_str!("../../web/patched.js")))
    };
    let plain = run(false);
    assert!(plain.ends_with("message [ 1 ]\n"), "{plain}");
    assert_eq!(run(true), plain);
}

#[test]
fn the_natives_keep_their_values_alive() {
    let program = "
        const url = new URL('http://é.test/a?b');
        url.host = 'c:1';
        console.log(url.href, new TextDecoder('sjis').decode(Uint8Array.of(0x82, 0xa0, 0x82), { stream: true }));
        crypto.subtle.generateKey('Ed25519', true, ['sign'])
            .then(({ privateKey }) => crypto.subtle.exportKey('pkcs8', privateKey))
            .then(({ byteLength }) => console.log(byteLength))";
    assert_eq!(output(builder().gc_stress(true), program), "http://c:1/a?b あ\n48\n");
}

#[test]
fn a_global_is_an_ordinary_property_before_it_is_touched() {
    let program = "
        var Headers = 1;
        function Request() {}
        let Blob = 2;
        delete globalThis.URL;
        const names = Object.getOwnPropertyNames(globalThis);
        console.log(Headers, Request.length, Blob, typeof URL, names.includes('URL'), names.includes('fetch'));
        console.log(names.filter(name => globalThis[name] === undefined), self === globalThis, global === globalThis)";
    assert_eq!(output(builder(), program), "1 0 2 undefined false true\n[ 'undefined' ] true true\n");
}

#[test]
fn the_environment_has_only_what_the_host_puts_there() {
    let program = "console.log(JSON.stringify(process.env), process.env.hasOwnProperty('PATH'))";
    assert_eq!(output(builder(), program), "{} false\n");
    assert_eq!(output(builder().env("MODE", "é"), program), "{\"MODE\":\"é\"} false\n");
}

#[test]
fn without_a_secure_source_there_is_no_randomness() {
    let mut engine = Engine::builder().web_globals(true).build().unwrap();
    for program in ["crypto.randomUUID()", "crypto.getRandomValues(new Uint8Array(1))"] {
        assert_eq!(engine.run(program).unwrap_err().exception().unwrap().name, "OperationError");
    }
    let outcome = engine.run("crypto.subtle.generateKey('Ed25519', true, ['sign'])");
    assert!(matches!(outcome, Err(Error::UnhandledRejection(_))));
}

#[test]
fn an_error_that_has_nowhere_to_go_ends_the_run() {
    let in_listener = "const target = new EventTarget();
        target.addEventListener('a', () => { throw new Error('lost') });
        target.dispatchEvent(new Event('a'))";
    for program in ["reportError(new Error('lost'))", in_listener] {
        let error = builder().build().unwrap().run(program).unwrap_err();
        assert_eq!(error.exception().unwrap().message, "lost");
    }
}
