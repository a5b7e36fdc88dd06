//! A locale or an option is honoured, or else refused. Run this without the default features too.

use ferrite_js::Engine;

/// Each script, and what it gives with `intl`.
const NEED_INTL: [(&str, &str); 8] = [
    ("(1234.5).toLocaleString('en-US')", "1,234.5"),
    ("(1234n).toLocaleString('de')", "1.234"),
    ("[0.5].toLocaleString(undefined, { style: 'percent' })", "50%"),
    ("new Float32Array([0.5]).toLocaleString('de')", "0,5"),
    ("new Date(0).toLocaleTimeString('en-US', { timeZone: 'Asia/Tokyo' })", "9:00:00 AM"),
    ("new Date(0).toLocaleDateString('de')", "1.1.1970"),
    ("`${'a2'.localeCompare('a10', undefined, { numeric: true })}`", "-1"),
    ("'i'.toLocaleUpperCase('tr')", "İ"),
];

#[test]
fn no_locale_is_ignored() {
    let engine = &mut Engine::builder().build().unwrap();
    for (script, expected) in NEED_INTL {
        let outcome = engine.eval::<String>(script);
        if cfg!(feature = "intl") {
            assert_eq!(outcome.unwrap(), expected);
        } else {
            assert!(outcome.unwrap_err().to_string().contains("the `intl` feature"), "{script}");
        }
    }
}

#[test]
fn english_needs_no_feature() {
    let engine = &mut Engine::builder().build().unwrap();
    let script = "[new Date(0).toLocaleString('en-US'), 'a'.localeCompare('B', 'en'), 'i'.toLocaleUpperCase('en')].join()";
    assert_eq!(engine.eval::<String>(script).unwrap(), "1/1/1970, 12:00:00 AM,-1,I");
}
