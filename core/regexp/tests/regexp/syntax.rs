use ferrite_js_arena::UnlimitedJob;
use ferrite_js_regexp::{Error, Flags, Text, compile, validate};

use crate::{flags, utf16};

/// The message on which `validate` and `compile` agree.
pub fn error(pattern: &str, letters: &str) -> Option<&'static str> {
    let units = utf16(pattern);
    let validated = validate(Text::Utf16(&units), flags(letters), &UnlimitedJob);
    assert_eq!(validated, compile(Text::Utf16(&units), flags(letters), &UnlimitedJob).map(drop));
    match validated.err()? {
        Error::Syntax(error) => Some(error.message),
        Error::Stop(stop) => panic!("{stop:?}"),
    }
}

#[test]
fn errors_name_their_cause() {
    for (pattern, letters, message) in [
        ("(a", "", "unterminated group"),
        ("a)", "", "unmatched ')'"),
        ("[a", "", "unterminated character class"),
        ("a**", "", "nothing to repeat"),
        ("{1}", "", "nothing to repeat"),
        ("(?<=a)?", "", "nothing to repeat"),
        ("a{2,1}", "", "numbers out of order in {} quantifier"),
        ("[b-a]", "", "range out of order in character class"),
        ("a\\", "", "\\ at end of pattern"),
        ("(?-:a)", "", "invalid group"),
        ("(?i-i:a)", "", "repeated flag in modifiers"),
        ("(?<1>a)", "", "invalid capture group name"),
        ("(?<a>.)(?<a>.)", "", "duplicate capture group name"),
        ("(?:(?<a>.)|b)(?:c|(?<a>.))", "", "duplicate capture group name"),
        (r"(?<a>.)\k<b>", "", "reference to an unknown group name"),
        (r"\k(?<a>.)", "", "invalid named reference"),
        ("[a&&b--c]", "v", "invalid set operation in character class"),
        ("[a-c&&b]", "v", "invalid set operation in character class"),
        ("[(]", "v", "this character must be escaped in a class"),
        (r"[^[\q{ab}--\q{ab}]]", "v", "a negated class cannot contain strings"),
    ] {
        assert_eq!(error(pattern, letters), Some(message), "/{pattern}/{letters}");
    }
}

#[test]
fn annex_b_is_refused_in_the_unicode_modes() {
    for pattern in ["{", "a{1", "]", r"\1", r"\01", r"\c", r"\-", r"\k", r"\u{110000}", r"[\d-a]", "(?=a)*"] {
        assert_eq!(error(pattern, ""), None, "/{pattern}/");
        assert!(error(pattern, "u").is_some() && error(pattern, "v").is_some(), "/{pattern}/u");
    }
}

#[test]
fn flags_are_known_unique_and_compatible() {
    assert_eq!(flags("yumsigd").letters().collect::<Vec<_>>(), b"dgimsuy");
    for wrong in ["x", "gg", "uv"] {
        assert!(Flags::parse(Text::Latin1(wrong.as_bytes())).is_err(), "{wrong}");
    }
}

#[cfg(not(feature = "unicode"))]
#[test]
fn a_property_escape_names_the_missing_feature() {
    assert!(error(r"\p{L}", "u").unwrap().contains("`unicode` feature"));
}
