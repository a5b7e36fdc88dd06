//! Each optimisation, where it fires and where it must not.
//!
//! A case warms a function `f`, has it optimised, and counts one operation in the IR. The IR is also kept
//! in `snapshots/`, beside its source; `INSTA_UPDATE=always cargo test --test passes` rewrites those.

use std::fmt;
use std::sync::{Arc, Mutex};

use ferrite_js::{Engine, Function, Host, JitSettings, ReservedMemory};
use ferrite_js_mir::evaluator::Evaluator;

#[derive(Clone, Default)]
struct LastDump(Arc<Mutex<String>>);

impl Host for LastDump {
    fn write_dump(&self, text: fmt::Arguments<'_>) {
        *self.0.lock().unwrap() = text.to_string();
    }
}

/// A function's IR after each stage of its compilation.
struct Stages {
    source: &'static str,
    graphs: Vec<(String, String)>,
}

/// Runs `source`, which defines `f`, and then `call` often enough to profile it.
fn optimize(source: &'static str, call: &str) -> Stages {
    let dump = LastDump::default();
    let memory = ReservedMemory::new(16 << 20).unwrap();
    let builder = Engine::builder().memory(memory).native_stack_size(1 << 20);
    let mut engine = builder.host(dump.clone()).build().unwrap();
    let mut settings = JitSettings::default();
    settings.lazy_threshold = 2;
    settings.dump_ir = true;
    engine.set_emitter(Evaluator::new(), settings);
    let script = format!("{source}\nfor (let i = 0; i < 20; i++) {call};\nf");
    let function: Function = engine.eval(script.as_str()).unwrap();
    engine.compile_function(&function).unwrap();
    let text = dump.0.lock().unwrap();
    let graphs = text
        .split("\n-- ")
        .filter_map(|section| section.strip_prefix("after ")?.split_once('\n'))
        .map(|(stage, graph)| (stage.to_owned(), graph.to_owned()))
        .collect();
    Stages { source, graphs }
}

impl Stages {
    /// Asserts how often `operation` stands in the IR before and after `pass`.
    #[track_caller]
    fn pass(&self, pass: &str, operation: &str, counts: [usize; 2]) -> String {
        let index = self.graphs.iter().position(|(stage, _)| stage == pass).expect("a pass's name");
        let (before, after) = (&self.graphs[index - 1].1, &self.graphs[index].1);
        let shown = format!("{}\n\n-- before {pass}\n{before}\n\n-- after\n{after}", self.source);
        assert_eq!([before, after].map(|graph| graph.matches(operation).count()), counts, "{shown}");
        shown
    }

    /// Asserts how often `operation` stands in the finished IR.
    #[track_caller]
    fn finished(&self, operation: &str, count: usize) -> String {
        let graph = &self.graphs.last().expect("a dump").1;
        let shown = format!("{}\n\n{graph}", self.source);
        assert_eq!(graph.matches(operation).count(), count, "{shown}");
        shown
    }
}

macro_rules! cases {
    ($($name:ident: $check:expr;)*) => {$(
        #[test]
        fn $name() {
            insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
                insta::assert_snapshot!($check);
            });
        }
    )*};
}

const PARAMETERS: &str = "removing needless parameters";
const VALUES: &str = "numbering values";
const DEAD_CODE: &str = "removing dead code";
const BLOCKS: &str = "joining blocks";
const RANGES: &str = "analysing ranges";

cases! {
    a_small_callee_is_inlined:
        optimize("function twice(x) { return x * 2 } function f(x) { return twice(x) }", "f(i)")
            .finished("Call", 0);
    the_call_that_makes_a_generator_is_inlined:
        optimize("function* one() { yield 1 } function f() { return one() }", "f()").finished("Call", 0);
    a_temporary_object_is_removed:
        optimize("function f(x) { const point = { x, y: 2 }; return point.x + point.y }", "f(i)")
            .finished("Allocate", 0);
    a_returned_object_is_allocated:
        optimize("function f(x) { return { x, y: 2 } }", "f(i)").finished("Allocate", 1);
    a_variable_that_is_never_reassigned_is_a_constant:
        optimize("var step = 7; function f(x) { return x + step }", "f(i)").finished(", 7, ", 1);
    a_reassigned_variable_is_loaded:
        optimize("var step = 6; step++; function f(x) { return x + step }", "f(i)").finished(", 7, ", 0);

    a_stable_shape_is_tested_once:
        optimize("function f(a) { const x = a.only; Date(); return x + a.only }", "f({ only: 1 })")
            .finished("Load I32 Shape", 1);
    a_shape_that_objects_leave_is_tested_after_a_call:
        optimize("({ only: 1 }).more = 2; function f(a) { const x = a.only; Date(); return x + a.only }", "f({ only: 1 })")
            .finished("Load I32 Shape", 2);
    a_field_of_one_type_is_not_tested:
        optimize("function P(x) { this.x = x } function f(p) { return p.x | 1 }", "f(new P(i))").finished("TagOf", 1);
    a_field_of_two_types_is_tested:
        optimize("function P(x) { this.x = x } new P(''); function f(p) { return p.x | 1 }", "f(new P(i))")
            .finished("TagOf", 2);
    an_object_stays_virtual_across_a_pure_native:
        optimize("function f(x) { const point = { x }; return Math.cbrt(x) + point.x }", "f(i)").finished("Allocate", 0);
    an_object_stays_virtual_across_a_pure_slow_path:
        optimize("function f(x) { const point = { x }; return `${x}px` + point.x }", "f(i)").finished("Allocate", 0);

    // The first turn is peeled besides, so an operation of a tiny loop stands five times in the cases below.
    a_tiny_loop_is_unrolled:
        optimize("function f(x, n) { while (n-- > 0) x ^= n; return x }", "f(1, 9)").finished("Xor", 5);
    a_loop_with_a_call_is_not_unrolled:
        optimize("function f(x, n) { while (n-- > 0) { x ^= n; Date(); } return x }", "f(1, 9)").finished("Xor", 1);

    a_value_that_a_loop_keeps_is_no_parameter:
        optimize("function f(a) { let s = 0; for (const x of a) s ^= x; return s }", "f([1, 2, 3])")
            .pass(PARAMETERS, "Load U8 ElementsKind Heap(n2, 2)", [1, 5]);
    a_value_that_differs_by_path_stays_a_parameter:
        optimize("function f(x) { let y = 1; if (x & 1) y = 2; return x | y }", "f(i)")
            .pass(PARAMETERS, "[n", [1, 1]);

    equal_sums_are_made_once:
        optimize("function f(a, b) { return (a + b) ^ (a + b) * 3 }", "f(i, 1)").pass(VALUES, "Checked(Add", [2, 1]);
    a_load_is_reused:
        optimize("function f(a, b) { const x = a.x; b.y = 1; return x + a.x }", "f({ x: 1, y: 2 }, { x: 1, y: 2 })")
            .pass(VALUES, "Load I64 Property", [2, 1]);
    a_load_is_not_reused_past_a_store_that_may_alias:
        optimize("function f(a, b) { const x = a.x; b.x = 1; return x + a.x }", "f({ x: 1 }, { x: 1 })")
            .pass(VALUES, "Load I64 Property", [2, 2]);
    an_invariant_load_leaves_its_loop:
        optimize("function f(a) { let s = 0; for (let i = 0; i < a.length; i++) s ^= a[i]; return s }", "f([1, 2, 3])")
            .finished("Load I32 Length", 1);
    a_load_stays_in_a_loop_that_changes_it:
        optimize("function f(a) { while (a.length > 0) a.pop() }", "f([1, 2, 3])").finished("Load I32 Length", 2);
    constants_fold:
        optimize("function add(a, b) { return a + b } function f() { return add(3, 4) }", "f()").finished("Add", 0);
    a_truncated_sum_has_no_overflow_check:
        optimize("function f(a, b) { return (a + b) | 0 }", "f(i, 1)").finished("Checked", 0);
    a_truncated_product_keeps_its_check:
        optimize("function f(a, b) { return (a * b) | 0 }", "f(i + 1, 3)").finished("Checked", 1);

    an_unused_result_is_removed:
        optimize("function f(a, b) { a ^ b; return a }", "f(i, 1)").pass(DEAD_CODE, "Xor", [1, 0]);
    an_unread_store_is_kept:
        optimize("function f(a) { a.x = 1 }", "f({ x: 0 })").pass(DEAD_CODE, "Store I64 Property", [1, 1]);

    a_straight_line_is_one_block:
        optimize("function f(n) { let i = 0; while (i < n) i++; return i }", "f(9)").pass(BLOCKS, "Jump(", [8, 6]);
    a_join_of_two_paths_stays_a_block:
        optimize("function f(x) { let y = 1; if (x & 1) y = 2; return x | y }", "f(i)").pass(BLOCKS, "[n", [1, 1]);

    a_masked_sum_cannot_overflow:
        optimize("function f(a, b) { return (a & 255) + (b & 255) }", "f(i, 1)").pass(RANGES, "Checked", [1, 0]);
    a_counter_below_a_bound_cannot_overflow:
        optimize("function f(n) { let i = 0; while (i < n) i++; return i }", "f(9)").pass(RANGES, "Checked", [4, 0]);
    a_counter_that_may_equal_its_bound_can:
        optimize("function f(n) { let i = 0; while (i <= n) i++; return i }", "f(9)").pass(RANGES, "Checked", [4, 4]);
    an_index_below_the_length_needs_no_check:
        optimize("function f(a) { let s = 0; for (let i = 0; i < a.length; i++) s ^= a[i]; return s }", "f([1, 2, 3])")
            .finished("Guard(Test(Below", 0);
    an_index_below_another_bound_is_checked:
        optimize("function f(a, n) { let s = 0; for (let i = 0; i < n; i++) s ^= a[i]; return s }", "f([1, 2, 3], 3)")
            .finished("Guard(Test(Below", 5);
}
