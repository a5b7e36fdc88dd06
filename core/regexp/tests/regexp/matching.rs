use ferrite_js_arena::UnlimitedJob;
use ferrite_js_regexp::{Program, Text};

use crate::{bounds, check, compiled, flags, utf16};

#[test]
fn choices_and_repeats_are_tried_in_order() {
    check(&[
        ("a|ab", "", "ab", Some("a")),
        ("(a|ab)(c|bcd)(d*)", "", "abcd", Some("abcd|a|bcd|")),
        ("a[a-z]{2,4}", "", "abcdefg", Some("abcde")),
        ("a[a-z]{2,4}?", "", "abcdefg", Some("abc")),
        ("<(.*)>", "", "<a><b> c", Some("<a><b>|a><b")),
        ("<(.*?)>", "", "<a><b>", Some("<a>|a")),
        ("^.{1,2}?x", "", "abcx", None),
        (r"\d*?x", "", "12x", Some("12x")),
        ("(?:ab){2,3}?c", "", "ababababc", Some("abababc")),
        ("^(?:a{1,2}b?){3}$", "", "aaba", Some("aaba")),
        ("(?:ab)+$", "", "abaabab", Some("abab")),
    ]);
}

#[test]
fn each_turn_clears_its_groups_and_must_not_be_empty() {
    check(&[
        ("(?:(a)|(b))+", "", "ab", Some("ab|~|b")),
        ("(a*)*", "", "b", Some("|~")),
        ("(a*)+", "", "b", Some("|")),
        ("(?:a*?){2,}b", "", "aab", Some("aab")),
        ("(|a)?", "", "a", Some("a|a")),
        ("(?=(a))*", "", "a", Some("|~")),
        ("(?=(a)){2}", "", "a", Some("|a")),
        ("(x)?yz|w", "", "xy w", Some("w|~")),
    ]);
}

#[test]
fn assertions_and_lookarounds() {
    check(&[
        ("^b$", "", "a\nb", None),
        ("^b$", "m", "a\u{2028}b\rc", Some("b")),
        (r"\bis\B.", "", "this isle", Some("isl")),
        (r"(?=(a+))a*b\1", "", "baaabac", Some("aba|a")),
        ("(?:(?=(a))ab|ac)", "", "ac", Some("ac|~")),
        ("(?!(a)b)a.", "", "abac", Some("ac|~")),
        (r"(?<=(\d+)(\d+))$", "", "1053", Some("|1|053")),
        (r"(?<=\1(a))b", "", "ab aab", Some("b|a")),
        (r"(?<!\$)\b\d+", "", "$10 20", Some("20")),
        ("(?<=a(?=bc)b)c", "", "abc", Some("c")),
    ]);
}

#[test]
fn back_references_and_names() {
    check(&[
        (r"(\w+) \1", "", "abc bc", Some("bc bc|bc")),
        (r"\1(a\1)", "", "aa", Some("a|a")),
        (r"(é)\1", "i", "éÉ", Some("éÉ|é")),
        (r"(?:(?<n>a)|(?<n>b))\k<n>", "", "abb", Some("bb|~|b")),
    ]);
    let bytes = compiled(r"(?<x>a)(b)|(?<\u{78}>c)(?<𝒜>d)", "yd");
    let program = Program::new(&bytes);
    let names: Vec<_> = program.group_names().map(|name| (name.index, name.units().collect())).collect();
    assert_eq!(names, [(1, utf16("x")), (3, utf16("x")), (4, utf16("𝒜"))]);
    assert_eq!((program.capture_count(), program.flags()), (5, flags("dy")));
}

#[test]
fn both_ways_of_ignoring_case() {
    check(&[
        ("k", "i", "\u{212A}", None),
        ("k", "iu", "\u{212A}", Some("\u{212A}")),
        ("[a-z]", "i", "ſı", None),
        (r"\W", "iu", "ſS", None),
        (r"\b.", "iu", "-ſ", Some("ſ")),
        ("µÿ", "i", "ΜŸ", Some("ΜŸ")),
        ("ß", "i", "ẞ", None),
        ("ß", "iu", "ẞ", Some("ẞ")),
        ("[^σ]", "i", "ςΣ", None),
        ("[ā-ă]+", "i", "ĄĀĂ", Some("ĀĂ")),
        ("𐐀", "iu", "𐐨", Some("𐐨")),
        ("a(?i:b(?-i:c))", "", "aBC ABc aBc", Some("aBc")),
        ("(?s:.).", "", "\n\na", Some("\na")),
    ]);
}

#[test]
fn unicode_modes_never_split_a_pair() {
    check(&[
        ("^.$", "", "😀", None),
        ("^.$", "u", "😀", Some("😀")),
        (r"\ud83d|\ude00", "u", "😀", None),
        (r"\ud83d\ude00{2}", "u", "😀😀", Some("😀😀")),
        ("(.{2,})(.)", "u", "😀😀😀", Some("😀😀😀|😀😀|😀")),
        ("(?<=(.))x", "u", "😀x", Some("x|😀")),
        (".x", "u", "😀x", Some("😀x")),
    ]);
    assert_eq!(bounds(r"(.)\1", "u", &[0xD83D, 0xD83D, 0xDE00], 0), None);
    assert_eq!(bounds(".", "uy", &utf16("😀"), 1), Some(vec![0, 2]));
}

#[test]
fn set_expressions() {
    check(&[
        (r"[\w--[a-c]--\d]+", "v", "a1xyb", Some("xy")),
        ("[[a-m]&&[h-z]&&[^j]]+", "v", "ahij", Some("hi")),
        (r"[\q{a|abc|ab|}]", "v", "abc", Some("abc")),
        (r"[\q{ab|cd}--\q{AB}]", "iv", "ab CD", Some("CD")),
        (r"x[\q{}a]y", "v", "xy", Some("xy")),
        (r"(?<=([\q{ab|b}]))c", "v", "abc", Some("c|ab")),
    ]);
}

#[test]
fn annex_b_spellings() {
    check(&[
        ("a{,2}]}", "", "a{,2}]}", Some("a{,2}]}")),
        (r"\8\101\400\k\p", "", "8A 0kp", Some("8A 0kp")),
        (r"\c1[\c1]\cj", "", "\\c1\u{11}\n", Some("\\c1\u{11}\n")),
        (r"[\d-x]+", "", "a1-x", Some("1-x")),
        (r"\u{2}\xg", "", "uuxg", Some("uuxg")),
    ]);
}

#[test]
fn searching_skips_no_match() {
    let far = format!("{}a-x", "ax-".repeat(40));
    assert_eq!(bounds(r"\w-x", "", &utf16(&far), 0), Some(vec![120, 123]));
    assert_eq!(bounds("a", "y", &utf16("aba"), 1), None);
    assert_eq!(bounds("a", "", &utf16("aba"), 1), Some(vec![2, 3]));
    assert_eq!(bounds("^a", "", &utf16("aa"), 1), None);
    assert_eq!(bounds("$", "", &utf16("ab"), 0), Some(vec![2, 2]));
    assert_eq!(bounds("", "", &utf16("ab"), 3), None);
    check(&[(r"\w+@", "", "ab cd@", Some("cd@")), ("a*b", "", "aacb", Some("b"))]);
}

#[test]
fn a_program_runs_from_any_address_and_fills_the_captures_that_fit() {
    let shifted = [&[0], &compiled("(b)(c)", "")[..]].concat();
    let mut whole = [0; 2];
    assert_eq!(
        Program::new(&shifted[1..]).exec(Text::Latin1(b"abc"), 0, &mut whole, &UnlimitedJob),
        Ok(true)
    );
    assert_eq!(whole, [1, 3]);
}
