//! Places in generated code are shown in its sources.

use ferrite_js::{Context, Error, Exception, ModuleLoader, ModuleSource, Result, Source};

/// What esbuild made of `SOURCE`, with `--minify`.
const GENERATED: &str = r#"(()=>{function r(n){throw new Error("😀"+n)}r(1);r(2);})();"#;
const SOURCE: &str =
    "function check(row: number) {\n  throw new Error('😀' + row);\n}\ncheck(1);\ncheck(2);\n";
const MAPPINGS: &str =
    "MAAA,SAASA,EAAMC,EAAa,CAC1B,MAAM,IAAI,MAAM,KAAOA,CAAG,CAC5B,CACAD,EAAM,CAAC,EACPA,EAAM,CAAC";

fn map(more: &str) -> String {
    format!(
        r#"{{"version":3,"sources":["../src/a.ts"],"names":["check", "row"],"mappings":"{MAPPINGS}"{more}}}"#
    )
}

/// Has one map, for any script whose comment names it or that has no comment.
struct Maps(String);

impl ModuleLoader for Maps {
    fn load(&self, _: &mut Context, _: &str) -> Result<ModuleSource> {
        Err(Error::new("no modules"))
    }

    fn source_map(&self, _: &mut Context, _: &str, url: Option<&str>) -> Option<String> {
        url.is_none_or(|url| url.ends_with("a.map")).then(|| self.0.clone())
    }

    fn original_source(&self, _: &mut Context, name: &str) -> Option<String> {
        (name == "app/src/a.ts").then(|| SOURCE.into())
    }
}

fn thrown(map: &str, text: &str) -> (Exception, String) {
    let mut engine = ferrite_js::builder().module_loader(Maps(map.into())).build().unwrap();
    let exception =
        engine.run(Source::script("app/dist/a.js", text)).unwrap_err().exception().unwrap().clone();
    let stack = exception.value.as_ref().unwrap().get(&mut engine, "stack").unwrap();
    (exception, stack)
}

const MAPPED_STACK: &str = "Error: 😀1\n    at check (app/src/a.ts:2:9)\n    at app/src/a.ts:4:1";

#[test]
fn a_host_supplies_a_map_and_the_source_that_it_names() {
    let (exception, stack) = thrown(&map(""), GENERATED);
    assert!(stack.starts_with(MAPPED_STACK), "{stack}");
    assert_eq!(exception.frames[0].to_string(), "check (app/src/a.ts:2:9)");
    let place = exception.place.unwrap();
    assert_eq!((&*place.text_before, &*place.text_after), ("  throw ", "new Error('😀' + row);"));
}

#[test]
fn a_source_is_relative_to_its_map() {
    let (_, stack) =
        thrown(&map(r#","sourceRoot":"x""#), &format!("{GENERATED}\r\n//# sourceMappingURL=maps/a.map\r\n"));
    assert!(stack.contains("check (app/dist/maps/src/a.ts:2:9)"), "{stack}");
}

#[test]
fn a_map_can_be_inline_and_can_have_sections() {
    let inner = map(r#","sourcesContent":["\n  throw it"]"#);
    let sections =
        format!(r#"{{"version":3,"sections":[{{"offset":{{"line":1,"column":2}},"map":{inner}}}]}}"#);
    let encoded: String = sections.bytes().map(|byte| format!("%{byte:02X}")).collect();
    let (exception, stack) =
        thrown("", &format!("\n  {GENERATED}\n//# sourceMappingURL=data:application/json,{encoded}"));
    assert!(stack.starts_with(MAPPED_STACK), "{stack}");
    assert_eq!(exception.place.unwrap().text_after, "it");
}

#[test]
fn a_lookup_far_into_a_map_is_exact() {
    // Each generated line has 300 segments, and comes from the source's line of twice its number.
    let line = format!("AAEA{}", ",CAAA".repeat(299));
    let map = format!(r#"{{"sources":["a.ts"],"mappings":"{}"}}"#, vec![line; 20].join(";"));
    for (line, column) in [(0, 0), (7, 150), (13, 293), (19, 1000)] {
        let (exception, _) =
            thrown(&map, &format!("{}{}throw new Error", "\n".repeat(line), " ".repeat(column)));
        assert_eq!(exception.place.unwrap().line as usize, 2 * line + 3);
    }
}

#[test]
fn a_bad_map_leaves_places_as_they_are() {
    let mappings = ["!", "AAAAAAA", "gggggggggggA", "ADAA", "ACAA", "A", ";AAAA"];
    let maps = mappings.map(|mappings| format!(r#"{{"sources":["a.ts"],"mappings":"{mappings}"}}"#));
    for map in maps.iter().map(|map| &**map).chain([
        "",
        "{",
        "null",
        r#"{"sections":[1]}"#,
        r#"{"mappings":"AAAA"}"#,
    ]) {
        assert_eq!(thrown(map, "throw new Error").1, "Error\n    at app/dist/a.js:1:7", "{map}");
    }
}

#[test]
fn source_url_names_a_script() {
    let (_, stack) = thrown("", r"eval('throw new Error\n//# sourceURL=rule.js')");
    assert_eq!(stack, "Error\n    at rule.js:1:7\n    at app/dist/a.js:1:1");
}
