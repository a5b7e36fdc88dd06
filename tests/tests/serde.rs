//! Conversions through serde.

use std::collections::BTreeMap;

use ferrite_js::{Engine, Error, Function, Serde};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Shape {
    Dot,
    Circle(f64),
    Line(i8, i8),
    Box { width: u64, label: Option<char> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Drawing {
    name: String,
    shapes: Vec<Shape>,
    layers: BTreeMap<i32, (bool, ())>,
    #[serde(default)]
    parent: Option<Box<Drawing>>,
}

fn read<T: DeserializeOwned>(code: &str) -> Result<T, Error> {
    Engine::builder().build()?.eval(code).map(|Serde(value)| value)
}

#[test]
fn a_value_has_the_shape_of_its_json_and_comes_back_whole() {
    let shapes = vec![
        Shape::Dot,
        Shape::Circle(0.5),
        Shape::Line(-1, 2),
        Shape::Box { width: u64::MAX, label: Some('é') },
    ];
    let layers = BTreeMap::from([(-1, (true, ())), (7, (false, ()))]);
    let drawing = Drawing { name: "😀".into(), shapes, layers, parent: None };
    let engine = &mut Engine::builder().gc_stress(true).build().unwrap();
    let json: Function =
        engine.eval("x => JSON.stringify(x, (_, v) => typeof v === 'bigint' ? `${v}n` : v)").unwrap();
    let expected = r#"{"name":"😀","shapes":["Dot",{"Circle":0.5},{"Line":[-1,2]},{"Box":{"width":"18446744073709551615n","label":"é"}}],"layers":{"7":[false,null],"-1":[true,null]},"parent":null}"#;
    assert_eq!(json.call::<String>(engine, (Serde(&drawing),)).unwrap(), expected);
    let same: Function = engine.eval("x => x").unwrap();
    assert_eq!(same.call(engine, (Serde(&drawing),)), Ok(Serde(drawing)));
}

#[test]
fn reads_what_json_cannot_hold() {
    assert_eq!(read("new Map([[1, new Set('ab')]])"), Ok(BTreeMap::from([(1, vec!['a', 'b'])])));
    assert_eq!(read("[new Date(0), 2n ** 100n]"), Ok(("1970-01-01T00:00:00.000Z".to_owned(), 1u128 << 100)));
    assert_eq!(read("new Uint8Array([104, 105]).buffer"), Ok(c"hi".to_owned()));
    assert_eq!(
        read("({ a: undefined, get b() { return 0.5 * 4 } })"),
        Ok(BTreeMap::from([("b".to_owned(), 2u8)]))
    );
}

#[test]
fn a_key_stays_a_key() {
    let engine = &mut Engine::builder().build().unwrap();
    engine.set_global("given", Serde(BTreeMap::from([("__proto__", [1])]))).unwrap();
    assert_eq!(engine.eval("Object.hasOwn(given, '__proto__') && !(given instanceof Array)"), Ok(true));
}

#[test]
fn an_error_names_its_path() {
    let error =
        read::<Drawing>("({ name: '', layers: {}, shapes: ['Dot', { Box: { width: -1 } }] })").unwrap_err();
    assert_eq!(error.to_string(), "invalid value: integer `-1`, expected u64 at .shapes[1].width");
    assert!(matches!(read::<(u8,)>("[1, 2]"), Err(Error::Conversion(_))));
    assert_eq!(
        read::<Drawing>("({ get name() { throw new URIError('no') } })").unwrap_err().to_string(),
        "URIError: no"
    );
}

#[test]
fn no_value_exhausts_the_host() {
    #[derive(Debug, Deserialize)]
    struct Tree(Vec<Tree>);

    assert_eq!(read::<Tree>("[[], [[]]]").unwrap().0.len(), 2);
    for (code, message) in [
        ("const cycle = []; cycle.push(cycle); cycle", "RangeError: too much recursion"),
        (
            "let wide = []; for (let n = 0; n < 60; n++) wide = [wide, wide]; wide",
            "RangeError: the value is too large to copy",
        ),
    ] {
        assert_eq!(read::<Tree>(code).unwrap_err().to_string(), message);
    }
    assert!(read::<Vec<()>>("new Array(2 ** 32 - 1)").is_err());
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Verdict {
    deny: bool,
}

#[test]
fn an_object_with_hidden_contents_is_not_read_as_empty() {
    for code in
        ["(async () => ({ deny: true }))()", "new Error('no')", "new WeakMap()", "/deny/", "[true].values()"]
    {
        assert!(matches!(read::<Verdict>(code), Err(Error::Conversion(_))), "{code}");
    }
    let error = read::<serde_json::Value>("({ verdict: Promise.resolve() })").unwrap_err().to_string();
    assert!(error.contains("a promise") && error.ends_with("at .verdict"), "{error}");
    assert_eq!(
        read("Object.assign(new TypeError('no'), { code: 7 })"),
        Ok(serde_json::json!({ "name": "TypeError", "message": "no", "code": 7 }))
    );
    assert_eq!(read("[new Number(1), new String('a'), new Boolean(true)]"), Ok((1, 'a', true)));
}

#[test]
fn getters_of_a_class_are_read() {
    let class = "class Rule { #deny = true; get deny() { return this.#deny } method() {} }";
    let derived = format!("{class}; new (class extends Rule {{ get unused() {{ throw 1 }} }})");
    assert_eq!(read(&derived), Ok(Verdict { deny: true }));
    assert_eq!(read(&format!("{class}; new Rule")), Ok(serde_json::json!({ "deny": true })));
    assert_eq!(read("Object.create({ deny: true })"), Ok(Verdict { deny: true }));
    assert_eq!(read("Object.prototype.deny = true; new (class {})"), Ok(Verdict { deny: false }));
}

#[test]
fn integers_are_read_as_the_plain_conversions_read_them() {
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Move { by: i32, to: u64 },
    }

    assert_eq!(read("[Math.round(-0.2), 2 ** 53, -(2 ** 63)]"), Ok((0i32, 1u64 << 53, i64::MIN)));
    assert_eq!(read("({ kind: 'Move', by: -0, to: 2 ** 53 })"), Ok(Tagged::Move { by: 0, to: 1 << 53 }));
    assert!(read::<f64>("-0").unwrap().is_sign_negative());
    assert!(
        read::<u64>("2 ** 64").is_err() && read::<i128>("2 ** 127").is_err() && read::<u8>("0.5").is_err()
    );
}

#[test]
fn extreme_integers_and_any_keys_come_back_whole() {
    let value = (
        (i128::MIN, u128::MAX),
        BTreeMap::from([(Some(1), 'a')]),
        BTreeMap::from([(None, 'a'), (Some("null".to_owned()), 'b')]),
        BTreeMap::from([((1, 2), 'a')]),
    );
    let engine = &mut Engine::builder().gc_stress(true).build().unwrap();
    let same: Function = engine.eval("x => x").unwrap();
    assert_eq!(same.call(engine, (Serde(&value),)), Ok(Serde(value)));
}

#[test]
fn to_json_is_applied_once_whatever_is_read() {
    assert_eq!(read("({ toJSON: () => 'Dot' })"), Ok(Shape::Dot));
    assert_eq!(read("({ toJSON: () => ({ Circle: { toJSON: () => 2 } }) })"), Ok(Shape::Circle(2.0)));
    assert_eq!(read("new Date(NaN)"), Ok(None::<String>));
    assert_eq!(read("let calls = 0; ({ toJSON: () => ++calls })"), Ok(Some(1)));
}
