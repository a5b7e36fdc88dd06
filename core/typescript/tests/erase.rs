//! What is erased, what is left alone, and what is refused.

use ferrite_js_arena::UnlimitedJob;
use ferrite_js_typescript::{Error, erase};

fn erased(source: &str) -> Result<String, String> {
    match erase(source.as_bytes(), &UnlimitedJob) {
        Ok(text) => Ok(String::from_utf8(text.to_vec()).unwrap()),
        Err(Error::Syntax(error)) => Err(format!("{}: {error}", error.position)),
        Err(Error::Stopped(stop)) => panic!("{stop:?}"),
    }
}

#[test]
fn blanks_what_is_between_the_marks() {
    let cases = [
        "let a«: Map<string, Array<number>>»= new Map«<string, number[]>»(), b«!: T»;",
        "function f«<const T extends { a: 1 } = never,>»(«this: Window,» a«?: T», ...b«: T[]»)«: a is T» {}",
        "«function f(a: string): void;» function f(a«: any»)«: asserts a» {}",
        "f(a«!».b«!»[0]«!», c «as unknown» «as T[]», { d } «satisfies U», e «as const»); a«!» = b != c",
        "const f = async «<T,>»(a«: T»)«: Promise<T>» => a, g = (a«?»)«: (b: 1) => void» => b => {}",
        "a ? (b)«: c» => d : e; a ? (b) : c => d; switch (a) { case (b): c => d }",
        "f«<T>»`a${b «as C»}`; f?.«<T>»(); g = f«<T>»; f«<<T>(a: T) => T>»()",
        "«abstract» class A«<in out T>» extends B«<T>» «implements C, D.E<T>» { «abstract f(): void;» \
         «declare a: 1;» «private» static «readonly» b«?: T» = 1; «[key: string]: any;» «override» get c()«: T» {} }",
        "class A { readonly; declare() {} «public» static«?»«: 1» = 2; «constructor(a: 1);» constructor(a) {} }",
        "«import type A from 'a';» import type from 'a'; import b, { «type C,» type as d, «type E as F» } from 'a';",
        "«export type { A } from 'a';» «export type * as b from 'a';» export { «type C,» d }; export * as e from 'a'",
        "«export default interface A extends B<C> { a: `${T}}` }»",
        "«declare module 'a' { export = b }»",
        "«declare const enum A { b = 1 }»",
        "«namespace A.B { export type C = 1; interface D {} }»",
        "«type A<T> = T extends [infer U extends string, ...rest: infer V] ? keyof U[] : new () => typeof import('a');»",
        "«type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;»",
        "try {} catch (error«: unknown») {} for (const a of b «as C[]») for (let i«: number» = 0; ; ) /'/.test(a)",
        "a < b > c; a < b >> c; f(a < b, c > d); f(a < (b + 1), c > (d)); a < b >= c; new.target",
        "type\nA = 1; declare\nlet b; module.exports = namespace; abstract\nclass C {}",
    ];
    for case in cases {
        let mut is_type = false;
        let mut blank = |character| {
            is_type = character == '«' || (is_type && character != '»');
            (!"«»".contains(character)).then_some(if is_type { ' ' } else { character })
        };
        let expected: String = case.chars().filter_map(&mut blank).collect();
        assert_eq!(erased(&case.replace(['«', '»'], "")), Ok(expected));
    }
}

#[test]
fn keeps_the_meaning_of_line_breaks() {
    let cases = [
        ("a\ntype B = 1\n(c)", "a\n;         \n(c)"),
        ("if (a) type B = 1; c", "if (a) ;           c"),
        ("a as B\n[c]", "a ;   \n[c]"),
        ("(a):\nB => c", "(a  \n) => c"),
        ("return <\nT>(a) => a", "return (\n   a) => a"),
        ("class A { a = 1\nprivate [b] }", "class A { a = 1\n;       [b] }"),
        ("class A { get: B\nc() {} }", "class A { get;  \nc() {} }"),
    ];
    for (source, expected) in cases {
        assert_eq!(erased(source).as_deref(), Ok(expected));
    }
}

#[test]
fn keeps_offsets_in_bytes_and_in_code_units() {
    let source = "let a: 'é€😀' = 1";
    let text = erased(source).unwrap();
    assert_eq!((text.len(), text.encode_utf16().count()), (source.len(), source.encode_utf16().count()));
    assert_eq!(text.replace(['\u{FEFF}', '\u{2002}', '\u{A0}', ' '], ""), "leta=1");
}

#[test]
fn says_what_cannot_be_erased_and_where() {
    let cases = [
        ("export const enum A {}", "7: an enum cannot be erased"),
        ("namespace A { let b }", "0: a namespace that has values cannot be erased"),
        ("class A { constructor(private b) {} }", "22: a parameter property cannot be erased"),
        ("import a = require('a')", "0: `import name =` cannot be erased"),
        ("export = a", "0: `export =` cannot be erased"),
        ("a = <B>c", "4: an assertion in angle brackets cannot be erased"),
        ("1 + 2 as number * 3", "16: an assertion that groups the operators before it cannot be erased"),
        ("@a class B {}", "0: decorators are not supported"),
        ("let a: = 1", "7: unexpected '='"),
        ("interface A {", "13: unexpected end of input"),
    ];
    for (source, start) in cases {
        let message = erased(source).unwrap_err();
        assert!(message.starts_with(start), "{message}");
    }
}

/// Each level is first tried as an arrow function's parameters, so with no memory of that it would never end.
#[test]
fn does_not_try_a_wrong_reading_twice() {
    let source = format!("{}1{}", "(a = ".repeat(60), ")".repeat(60));
    assert_eq!(erased(&source), Ok(source));
}
