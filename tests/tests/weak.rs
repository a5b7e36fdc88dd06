//! What weak references and finalization registries see of a collection.

use ferrite_js::{Engine, Output, Source};

/// Runs each script, and its jobs, with a full collection after it. Gives the value of `result`.
fn after_collections(scripts: &[&str], result: &str) -> Output {
    let mut engine = Engine::builder().test262(true).build().unwrap();
    for script in scripts {
        engine.run(Source::script("test.js", script)).unwrap();
        engine.run(Source::script("collect.js", "$262.gc()")).unwrap();
    }
    engine.eval(Source::script("result.js", result)).unwrap()
}

#[test]
fn a_weak_reference_keeps_its_target_only_until_the_job_ends() {
    let script = "var ref = (() => new WeakRef({ tag: 'kept' }))(); $262.gc(); var seen = ref.deref().tag;";
    assert_eq!(
        after_collections(&[script], "`${seen} ${ref.deref()}`"),
        Output::String("kept undefined".into())
    );
}

#[test]
fn an_entry_whose_value_refers_to_its_key_is_collected() {
    let script = "
        var map = new WeakMap(), live = {};
        var refs = [live, {}].map((key) => new WeakRef(map.set(key, { key }).get(key)));";
    let result = "refs.map((ref) => typeof ref.deref()).join()";
    assert_eq!(after_collections(&[script], result), Output::String("object,undefined".into()));
}

#[test]
fn a_registry_calls_back_once_for_each_collected_target() {
    let script = "
        var held = [], registry = new FinalizationRegistry((value) => held.push(value));
        var live = {}, token = {}, spent = {};
        (() => {
            registry.register({}, 'first', spent);
            registry.register({}, 'unregistered', token);
            registry.register(live, 'second');
        })();
        registry.unregister(token);";
    let scripts = [script, "held.push('then'); live = null;", ""];
    let result = "`${held} ${registry.unregister(spent)}`";
    assert_eq!(after_collections(&scripts, result), Output::String("first,then,second false".into()));
}

#[test]
fn entries_in_many_tables_wait_for_one_key() {
    // More keys than the mark stack holds, each reached only through another table's value.
    let script = "
        var tables = [new WeakMap(), new WeakMap(), new WeakMap()], holder = new WeakMap(), root = {}, lost;
        (() => {
            const keys = Array.from({ length: 40000 }, (_, i) => (i % 2 ? Symbol(i) : { i }));
            keys.forEach((key, i) => tables.forEach((table, t) => table.set(key, [i + t])));
            holder.set(root, keys.slice(1));
            lost = new WeakRef(tables[1].get(keys[0]));
        })();";
    let result = "
        const isWhole = (key, i) => (key.i ?? +key.description) === i + 1 && tables.every((table, t) => table.get(key)[0] === i + 1 + t);
        `${holder.get(root).every(isWhole)} ${lost.deref()}`";
    assert_eq!(after_collections(&[script, "", ""], result), Output::String("true undefined".into()));
}
