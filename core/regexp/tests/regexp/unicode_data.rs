use crate::check;
use crate::syntax::error;

#[test]
fn properties_of_characters() {
    check(&[
        (r"\p{Lu}\p{gc=Ll}+", "u", "aÉté", Some("Été")),
        (r"\p{sc=Grek}+", "u", "aβγ", Some("βγ")),
        (r"\p{Script=Hiragana}", "u", "ー", None),
        (r"\p{scx=Hira}", "u", "ー", Some("ー")),
        (r"\P{ASCII}\p{space}", "u", "a é ", Some("é ")),
        (r"\P{Ll}", "iu", "a", Some("a")),
        (r"\P{Ll}", "iv", "a", None),
    ]);
    for wrong in [r"\p{lu}", r"\p{Greek}", r"\p{ASCII=Y}", r"\p{Hyphen}", r"\p{sc=Jpan}", r"\p{", r"\p"] {
        assert_eq!(error(wrong, "u"), Some("invalid property name"), "{wrong}");
    }
}

#[test]
fn properties_of_strings() {
    let family = "👨\u{200D}👩\u{200D}👧";
    check(&[
        (r"\p{RGI_Emoji}", "v", family, Some(family)),
        (r"\p{Basic_Emoji}", "v", family, Some("👨")),
        (r"\p{RGI_Emoji_Flag_Sequence}", "v", "🇦🇦 🇫🇷", Some("🇫🇷")),
        (r"\p{RGI_Emoji_Modifier_Sequence}", "v", "👍 👍🏽", Some("👍🏽")),
        (r"\p{Emoji_Keycap_Sequence}", "v", "1 2\u{FE0F}\u{20E3}", Some("2\u{FE0F}\u{20E3}")),
    ]);
    assert_eq!(error(r"\p{RGI_Emoji}", "u"), Some("a property of strings needs the v flag"));
    assert_eq!(error(r"\P{RGI_Emoji}", "v"), Some("a negated class cannot contain strings"));
}

#[test]
fn the_data_is_unicode_17() {
    // The Saudi riyal sign came with Unicode 17, and the code point after it is still free there.
    check(&[(r"\p{Assigned}+", "u", "\u{20C1}\u{20C2}\u{20C3}", Some("\u{20C1}"))]);
}
