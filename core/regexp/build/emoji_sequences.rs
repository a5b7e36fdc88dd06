//! Sorts the recommended emoji into the sequence properties of UTS #51, which ICU4X lacks. Only the
//! sequences are kept: with their names they would take ten times the space.

use std::collections::BTreeMap;

use emojis::{Emoji, EmojiVersion};

/// The version of the data in `icu_properties`.
const VERSION: EmojiVersion = EmojiVersion::new(17, 0);

pub fn source() -> String {
    let with_skin_tones = |emoji: &'static Emoji| emoji.skin_tones().map_or(vec![emoji], Iterator::collect);
    let mut tables: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for emoji in emojis::iter().flat_map(with_skin_tones).filter(|emoji| emoji.emoji_version() <= VERSION) {
        if let Some(table) = table_of(emoji.as_str()) {
            tables.entry(table).or_default().push(emoji.as_str());
        }
    }
    tables.iter().map(|(name, all)| format!("static {name}: &str = {:?};\n", all.join(" "))).collect()
}

fn table_of(sequence: &str) -> Option<&'static str> {
    if sequence.contains('\u{200D}') {
        return Some("ZWJ_SEQUENCES");
    }
    match sequence.chars().skip(1).last()? {
        '\u{20E3}' => Some("KEYCAP_SEQUENCES"),
        '\u{1F1E6}'..='\u{1F1FF}' => Some("FLAG_SEQUENCES"),
        '\u{1F3FB}'..='\u{1F3FF}' => Some("MODIFIER_SEQUENCES"),
        '\u{E007F}' => Some("TAG_SEQUENCES"),
        _ => None,
    }
}
