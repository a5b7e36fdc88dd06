//! The parser from outside: what it accepts, what it says of the rest, and what it finds out.

use ferrite_js_arena::UnlimitedJob;
use ferrite_js_syntax::ast::{FunctionFlags, Node};
use ferrite_js_syntax::{BindingKind, Error, Goal, ModuleEntryKind, Program, Request, Usage, parse};

const SCRIPT: Goal = Goal::Script { strict: false };

fn try_parse<'a>(source: &'a str, goal: Goal<'a>) -> Result<Program<'a>, Error> {
    let validate_regexp =
        &|pattern: &[u8], _: &[u8]| Ok(if pattern == b"(" { Err("unclosed group") } else { Ok(()) });
    parse(
        &Request {
            source: source.as_bytes(),
            goal,
            validate_regexp,
            digests: ferrite_js_syntax::Digests::Unused,
            hash_seed: 1,
        },
        &UnlimitedJob,
    )
}

fn parsed<'a>(source: &'a str, goal: Goal<'a>) -> Program<'a> {
    try_parse(source, goal).unwrap_or_else(|error| panic!("{source}: {error:?}"))
}

/// `marked` has a `^` where the error must point.
fn assert_rejected(marked: &str, goal: Goal, message: &str) {
    let source = marked.replacen('^', "", 1);
    let Err(Error::Syntax(error)) = try_parse(&source, goal) else { panic!("accepted: {marked}") };
    assert_eq!(
        (error.to_string().as_str(), Some(error.position as usize)),
        (message, marked.find('^')),
        "{marked}"
    );
}

fn only_expression(program: &Program) -> Node {
    program.ast.node(program.ast.list(program.root.body)[0])
}

#[test]
fn accepts_the_awkward_corners_of_the_grammar() {
    for source in [
        "#!/usr/bin/env ferrite\n1",
        "\u{FEFF}a = 1\r\nb = 2\u{2028}c = 3",
        "x = 1 <!-- comment\n--> comment",
        "a\n++\nb",
        "do ; while (0) x",
        "let\nlet_",
        "if (a) let\nb",
        "var let, yield, await, async, of, static; for (let in of); for (async.x of of);",
        "for (async of => 1;;); for (using of of); for (using x of y); for (var i = 0 in x);",
        "l: function f() {} if (a) function g() {} else function h() {}",
        "f() = 1; f()++; for (f() in x);",
        "({ a = 1, __proto__: b, __proto__: c } = x); [(d), (e.f) = 1, ...[g]] = x",
        "({ a = 1 }, [b], ...c) => 0; async ({ a = 1 },) => 0; async => async",
        "({ get, set: 1, async() {}, get get() {}, async *async() {} })",
        "class A { static; static static() {} get\n*a() {} async\nb() {} static { var await_ } #p; m() { #p in this } }",
        "x = a ? .5 : b?.c?.[0]?.(1); y = /[/]/g / 2; z = `${`${{}}`}`; t`\\u`",
        "try {} catch (e) { var e } { function f() {} function f() {} }",
        "function* g() { yield\n/x/; yield* a; (yield) }",
        "var \\u{61}b, éx_ = 1",
    ] {
        parsed(source, SCRIPT);
    }
}

#[test]
fn errors_name_the_thing_and_point_at_it() {
    for (marked, message) in [
        ("let a; var ^a", "'a' has already been declared"),
        ("{ { var a } let ^a }", "'a' has already been declared"),
        ("function f(a) { let ^a }", "'a' has already been declared"),
        ("try {} catch ([e]) { var ^e }", "'e' has already been declared"),
        ("const ^limit;", "the constant 'limit' needs an initializer"),
        ("f(1 ^2)", "expected ')' but found '2'"),
        ("if (a) {^", "expected '}' but the input ends"),
        ("x = ^'abc", "unterminated string"),
        ("x = ^/(/", "invalid regular expression: unclosed group"),
        ("x = ^\u{7}", "unexpected character '\\u{7}'"),
        ("1^__0", "a numeric separator must stand between two digits"),
        ("var ^cl\\u0061ss", "'cl\\u0061ss' is a reserved word"),
        ("function f(a, ^a) { 'use strict' }", "the parameter 'a' is declared twice"),
        ("function ^eval() { 'use strict' }", "'eval' cannot be declared in strict mode"),
        ("^'\\01'; 'use strict'", "octal escape sequences are not allowed in strict mode"),
        ("({ a ^= 1 })", "a property takes ':'; '=' is only for destructuring"),
        ("[{ a ^= 1 }.b] = c", "a property takes ':'; '=' is only for destructuring"),
        ("[^...a,] = b", "a rest element must be last"),
        ("a?.^b = 1", "invalid assignment target"),
        ("a ^?? b || c", "mixing '??' with '&&' or '||' needs parentheses"),
        ("^a + b => c", "malformed parameters before '=>'"),
        ("function* g() { (a = ^yield) => 0 }", "'yield' cannot be used in parameters"),
        ("function f() { ^await g() }", "'await' can only be used in async functions and modules"),
        ("a: { continue ^a }", "cannot continue 'a', which does not label a loop"),
        ("a: while (0) (function () { break ^a })", "there is no enclosing label 'a'"),
        ("class A { m() { this.^#x } }", "no enclosing class declares '#x'"),
        ("class A extends B.^#x { #x }", "no enclosing class declares '#x'"),
        ("class A { get #x() {} static set ^#x(v) {} }", "'#x' has already been declared"),
        ("class A { x = () => ^arguments }", "'arguments' cannot be used in a class field or static block"),
        ("^using x = y", "a 'using' declaration here needs a block around it"),
        ("^import a from 'a'", "'import' declarations can only be used at the top level of a module"),
    ] {
        assert_rejected(marked, SCRIPT, message);
    }
    assert_rejected("export { ^a }", Goal::Module, "'a' is exported but not declared");
    assert_rejected("export let a; export { a as ^a }", Goal::Module, "'a' is exported twice");
    assert_rejected("import 'a' with { t: 'x', ^t: 'y' }", Goal::Module, "the attribute 't' is given twice");
}

#[test]
fn a_long_subject_is_cut_between_characters() {
    let name = format!("a{}", "é".repeat(40));
    let message = format!("'a{}...' has already been declared", "é".repeat(23));
    assert_rejected(&format!("let {name}, ^{name}"), SCRIPT, &message);
}

#[test]
fn the_function_constructor_keeps_parameters_and_body_apart() {
    let accepts = |parameters: &str, body: &str| {
        let head = format!("function anonymous({parameters}\n");
        let goal = Goal::DynamicFunction { parameters_end: head.len() as u32 };
        try_parse(&format!("{head}) {{\n{body}\n}}"), goal).is_ok()
    };
    assert!(accepts("a, b = (c) => 1 // comment", "return a"));
    assert!(!accepts("/*", "*/) {"));
    assert!(!accepts("", "}; {"));
}

#[test]
fn numbers_have_their_nearest_double() {
    for (source, expected) in [
        ("1_000.5e-1", 100.05),
        ("017", 15.0),
        ("019.5", 19.5),
        ("0b1_01", 5.0),
        ("4294967296", 4_294_967_296.0),
        ("0x20000000000001", 9_007_199_254_740_992.0),
        ("0x200000000000010000001", 9_007_199_254_740_994.0 * 268_435_456.0),
    ] {
        let Node::Number(number) = only_expression(&parsed(source, SCRIPT)) else { panic!("{source}") };
        assert_eq!(number.value(), expected, "{source}");
    }
}

#[test]
fn strings_are_wtf8_with_pairs_joined() {
    for (source, expected) in [
        (r"'\ud83d\ude00'", "😀".as_bytes()),
        (r"'\u{d83d}\u{de00}'", "😀".as_bytes()),
        (r"'\ude00\ud83d'", b"\xED\xB8\x80\xED\xA0\xBD"),
        ("'a\\\r\nb\\101\\x41\\0'", b"abAA\0"),
    ] {
        let program = parsed(source, SCRIPT);
        let Node::String(text) = only_expression(&program) else { panic!("{source}") };
        assert_eq!(program.names.text(text), expected, "{source}");
    }
}

/// The names of the variables in a function's own scope that pass `wanted`.
fn variables_of(function: &str, wanted: fn(BindingKind, Usage) -> bool) -> String {
    let source = format!("({function})");
    let script = parsed(&source, SCRIPT);
    let Node::Function(id) = only_expression(&script) else { panic!("{function}") };
    let syntax = script.ast.functions[id].syntax;
    let Program { root, bindings, names, .. } =
        parsed(&source, Goal::Function { syntax, permissions: script.root.permissions });
    let found = bindings
        .of(root.scope)
        .map(|id| bindings.get(id))
        .filter(|binding| wanted(binding.kind, binding.usage));
    found.map(|binding| String::from_utf8_lossy(names.text(binding.name))).collect::<Vec<_>>().join(" ")
}

#[test]
fn only_what_inner_functions_leave_free_is_captured() {
    for (function, expected) in [
        ("function (a, b) { return () => b }", "b"),
        ("function (a, b) { return function () { a; b; var a } }", "b"),
        ("function (a) { return () => [].map((a) => a) }", ""),
        ("function () { f(() => later); let later, unused }", "later"),
        ("function (a) { { let a; f(() => a) } }", ""),
        ("function () { return () => this.x + arguments[0] }", "this arguments"),
        ("function () { this; return function () { this } }", ""),
        ("function (a) { class A { x = a } }", "a"),
        ("function f(a) { 'use strict'; return function () { eval('') } }", "a f"),
    ] {
        assert_eq!(
            variables_of(function, |_, usage| usage.contains(Usage::CAPTURED)),
            expected,
            "{function}"
        );
    }
}

#[test]
fn block_functions_get_a_var_unless_it_would_clash() {
    for (function, expected) in [
        ("function () { { function a() {} } }", "a"),
        ("function (a) { { function a() {} } }", ""),
        ("function () { { { function a() {} } let a } }", ""),
        ("function () { try {} catch (a) { { function a() {} } } }", "a"),
        ("function () { { function* a() {} function arguments() {} } }", ""),
        ("function () { 'use strict'; { function a() {} } }", ""),
    ] {
        assert_eq!(
            variables_of(function, |kind, _| kind == BindingKind::BlockFunctionVar),
            expected,
            "{function}"
        );
    }
}

#[test]
fn exporting_a_named_import_passes_it_through() {
    let module = parsed("import 'x'; export { b as c }; import { a as b } from 'y'; await 0", Goal::Module);
    let export =
        module.module_entries.iter().find(|entry| entry.kind == ModuleEntryKind::ExportIndirect).unwrap();
    let text = |name: Option<_>| module.names.text(name.unwrap());
    assert_eq!((export.request, text(export.name), text(export.alias)), (1, &b"a"[..], &b"c"[..]));
    assert!(module.root.flags.contains(FunctionFlags::ASYNC));
}
