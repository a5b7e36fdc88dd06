//! The instructions that the compiler chooses.

mod common;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;

use common::{Refusal, SCRIPT, compile_all, compile_all_with};
use ferrite_js_arena::UnlimitedJob;
use ferrite_js_bytecode::{Constant, DigestTable, Digests, Enclosing, Goal, Instruction, Unit};

fn opcodes(unit: Unit) -> String {
    unit.instructions()
        .map(|(_, instruction)| format!("{:?}", instruction.opcode()))
        .collect::<Vec<_>>()
        .join(" ")
}

/// Applies `describe` to each unit of a script, in source order.
fn each_unit<T>(source: &str, describe: impl Fn(Unit) -> T) -> Vec<T> {
    let mut found = Vec::new();
    compile_all(source, SCRIPT, &[], &UnlimitedJob, &mut |unit, _| found.push(describe(unit))).unwrap();
    found
}

fn assert_bodies(cases: &[(&str, &str)]) {
    for (body, expected) in cases {
        assert_eq!(each_unit(&format!("function f(a, b) {{ {body} }}"), opcodes)[1], *expected, "{body}");
    }
}

#[test]
fn locals_are_operands_and_destinations() {
    assert_bodies(&[
        ("return a + b", "Add Return"),
        ("a = a.x * 2; b++", "GetProp MulInt Increment ReturnUndefined"),
        ("return 4 * a + (1 << 4 | 1)", "MulInt AddInt Return"),
        ("const o = { a }; return o", "NewObject DefineProp Return"),
        ("a = a || b", "JumpTruthy Move ReturnUndefined"),
        ("return a.m(b)", "GetMethod Move Call Return"),
    ]);
}

#[test]
fn a_local_is_copied_when_using_it_in_place_would_show() {
    assert_bodies(&[
        ("return a + (a = 1)", "Move LoadInt Add Return"),
        ("return a + (b = 1)", "LoadInt Add Return"),
        ("a[a = b] = 1", "Move Move LoadInt SetElem ReturnUndefined"),
        ("a = { next: a }", "NewObject DefineProp Move ReturnUndefined"),
        ("a = a++", "ToNumeric Increment Move ReturnUndefined"),
    ]);
}

#[test]
fn conditions_are_jumps_and_loops_test_at_the_bottom() {
    assert_bodies(&[
        ("if (a < b && !(a === null)) return a", "JumpLess JumpNull Return ReturnUndefined"),
        ("if ('string' != typeof a) return a", "JumpTypeOf Return ReturnUndefined"),
        (
            "for (let i = 0; i < 9; i++) if (a == void 0) break",
            "LoadInt JumpLessInt JumpLooselyNull Increment JumpLessInt ReturnUndefined",
        ),
        ("while (true) a++", "Increment Jump"),
        (
            "switch (a) { case 1: case 2: case 3: case 4: return b }",
            "Switch Jump Jump Jump Jump Return ReturnUndefined",
        ),
        (
            "switch (a) { case 1: case 1000: return b }",
            "JumpStrictEqualInt JumpStrictEqualInt Jump Return ReturnUndefined",
        ),
    ]);
}

#[test]
fn a_var_is_cleared_only_if_it_can_be_read_unassigned() {
    assert_bodies(&[
        ("var x = a; return x", "Move Return"),
        ("if (a) { var x = b; return x }", "JumpTruthy Move Return ReturnUndefined"),
        ("if (a) var x = b; return x", "LoadUndefined JumpTruthy Move Return"),
        ("var x = x; return x", "LoadUndefined Return"),
    ]);
}

#[test]
fn clearing_vars_moves_handlers_and_positions_with_the_code() {
    let source = "function f(a) { try { a.missing } catch { return x } var x }";
    let checks = each_unit(source, |unit| {
        let (pc, _) =
            unit.instructions().find(|(_, instruction)| matches!(instruction, Instruction::GetProp(_)))?;
        Some((pc, unit.handler_at(pc)?.start, unit.position_at(pc).offset as usize))
    });
    assert_eq!(checks[1], Some((3, 3, source.find("missing").unwrap())));
}

#[test]
fn dead_zones_are_checked_only_where_they_are_not_known() {
    assert_bodies(&[
        ("let x = a; return x", "Move Return"),
        (
            "switch (a) { case 0: let x; case 1: return x }",
            "LoadEmpty JumpStrictEqualInt JumpStrictEqualInt Jump LoadUndefined Move CheckInitialized Return ReturnUndefined",
        ),
    ]);
    let units =
        each_unit("function f() { function hoisted() { return x } g(() => x); let x; g(() => x) }", opcodes);
    assert_eq!(units[2..], ["GetOuterChecked Return", "GetOuterChecked Return", "GetOuter Return"]);
}

#[test]
fn hops_count_only_scopes_with_environments() {
    let source =
        "function f(a, b) { g(() => a); { let c; { let d; return () => { let e; return () => [b, d] } } } }";
    let reads = each_unit(source, |unit| {
        let outer = |(_, instruction)| match instruction {
            Instruction::GetOuter(read) => Some((read.hops, read.slot)),
            _ => None,
        };
        unit.instructions().filter_map(outer).collect::<Vec<_>>()
    });
    assert_eq!(reads[4], [(1, 1), (0, 0)]);
}

#[test]
fn the_arguments_object_is_made_only_if_it_can_be_told_from_the_arguments() {
    assert_bodies(&[("return arguments[arguments.length]", "LoadEmpty ArgumentCount ArgumentAt Return")]);
    for body in ["a = 1; return arguments[0]", "arguments[0] = 1", "arguments[0]()", "g(arguments)"] {
        let code = &each_unit(&format!("function f(a) {{ {body} }}"), opcodes)[1];
        assert!(code.contains("CreateMappedArguments"), "{body}: {code}");
    }
    let forwarding = each_unit("function f() { return g.apply(null, arguments) }", opcodes);
    assert_eq!(forwarding[1], "LoadEmpty GetGlobal GetMethod LoadNull CallApplyArguments Return");
}

#[test]
fn closing_an_iterator_is_outside_the_handlers_of_the_loop_body() {
    let source = "function f(a) { for (const x of a) try { return x } catch {} }";
    let handled = each_unit(source, |unit| {
        let closes = unit
            .instructions()
            .filter(|(_, instruction)| matches!(instruction, Instruction::IteratorClose(_)));
        closes.map(|(pc, _)| unit.handler_at(pc).is_some()).collect::<Vec<_>>()
    });
    assert_eq!(handled[1], [false, false]);
}

#[test]
fn a_template_in_a_loop_test_is_one_site() {
    let loaded = each_unit("while (t`a`);", |unit| {
        let constant = |(_, instruction)| match instruction {
            Instruction::LoadConst(load) => Some(load.constant),
            _ => None,
        };
        unit.instructions().filter_map(constant).collect::<Vec<_>>()
    });
    assert!(matches!(loaded[0][..], [first, second] if first == second));
}

#[test]
fn a_call_quotes_its_callee() {
    for callee in ["order.price", "a.b(1).c", "table[key]", "this.#run"] {
        let source = format!("class A {{ #run; m() {{ return {callee}(2) }} }}");
        let subjects = each_unit(&source, |unit| {
            let (pc, _) = unit
                .instructions()
                .filter(|(_, instruction)| matches!(instruction, Instruction::Call(_)))
                .last()?;
            let subject = unit.position_at(pc).subject;
            Some(&source[subject.start as usize..subject.end as usize])
        });
        assert_eq!(subjects.last(), Some(&Some(callee)));
    }
}

/// Compiles `text` as the direct eval in `script` would.
fn direct_eval(script: &str, text: &str) -> Result<String, Refusal> {
    let mut result = None;
    compile_all(script, SCRIPT, &[], &UnlimitedJob, &mut |unit, enclosing| {
        for (pc, instruction) in unit.instructions() {
            let Instruction::CallEval(call) = instruction else { continue };
            let chain = [&[Enclosing { unit, scope: call.scope }], enclosing].concat();
            let (goal, mut code) = (Goal::Eval { strict: unit.is_strict_at(pc) }, String::new());
            result = Some(
                compile_all(text, goal, &chain, &UnlimitedJob, &mut |unit, _| code += &opcodes(unit))
                    .map(|()| code),
            );
        }
    })
    .unwrap();
    result.unwrap()
}

#[test]
fn a_direct_eval_sees_its_surroundings() {
    let syntax = |message: &str| Err(Refusal::Syntax(message.into()));
    let function = "function f(a) { let b; eval(s) }";
    assert_eq!(direct_eval(function, "a").unwrap(), "LoadUndefined GetOuter Return");
    assert_eq!(direct_eval(function, "var a, c").unwrap(), "LoadUndefined GetOuter DeclareEvalVar Return");
    assert_eq!(direct_eval(function, "var b"), syntax("'b' has already been declared"));
    assert_eq!(direct_eval("eval(s)", "var c").unwrap(), "LoadUndefined DeclareGlobals Return");
    assert_eq!(
        direct_eval("() => eval(s)", "new.target"),
        syntax("'new.target' can only be used in functions")
    );
    let field = "class A { #p; x = () => eval(s) }";
    assert!(direct_eval(field, "this.#p + super.x").is_ok());
    assert_eq!(direct_eval(field, "this.#q"), syntax("no enclosing class declares '#q'"));
    assert_eq!(
        direct_eval(field, "arguments"),
        syntax("'arguments' cannot be used in a class field or static block")
    );
}

#[test]
fn a_library_is_compiled_at_once() {
    let mut code = Vec::new();
    compile_all(
        "function each(f, x) { return $call(f, x, 1) }",
        Goal::Library,
        &[],
        &UnlimitedJob,
        &mut |unit, _| {
            for declaration in unit.declarations() {
                let Constant::Function(summary) = unit.constant(declaration.function.unwrap()) else {
                    panic!()
                };
                let Constant::Unit(bytes) = unit.constant(summary.unit.unwrap()) else { panic!() };
                code.push(opcodes(Unit::new(bytes)));
            }
        },
    )
    .unwrap();
    assert_eq!(code, ["Move Move LoadInt Call Return"]);
}

/// Takes over what the first parse has kept when it is first asked.
#[derive(Default)]
struct KeptDigests {
    kept: RefCell<HashMap<u32, Vec<u8>>>,
    table: OnceCell<HashMap<u32, Vec<u8>>>,
    uses: Cell<u32>,
}

impl DigestTable for KeptDigests {
    fn find(&self, parse_start: u32) -> Option<&[u8]> {
        let digest = self.table.get_or_init(|| self.kept.take()).get(&parse_start)?;
        self.uses.update(|uses| uses + 1);
        Some(digest)
    }
}

#[test]
fn digests_change_no_code() {
    for source in [include_str!("../../web/js/readable.js"), include_str!("../../web/js/inspect.js")] {
        let (source, table) = (format!("(function () {{ {source} }})"), KeptDigests::default());
        let keep = |position, digest: &[u8]| {
            table.kept.borrow_mut().insert(position, digest.to_vec());
            Ok(())
        };
        let (digests, mut units) = ([Digests::Keep(&keep), Digests::Find(&table)], Vec::new());
        let mut visit = |unit: Unit, _: &[Enclosing]| units.push(unit.bytes().to_vec());
        compile_all_with(&source, SCRIPT, &[], digests, &UnlimitedJob, &mut visit).unwrap();
        assert!(table.uses.get() > 10, "{} digests were used", table.uses.get());
        assert!(units == each_unit(&source, |unit| unit.bytes().to_vec()));
    }
}
