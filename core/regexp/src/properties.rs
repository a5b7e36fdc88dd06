//! The Unicode properties that `\p{...}` can name.

use core::ops::RangeInclusive;

use ferrite_js_arena::{JobVec, Stop};
use icu_properties::props::{BasicEmoji, GeneralCategory, GeneralCategoryGroup, Script, WhiteSpace};
use icu_properties::script::ScriptWithExtensions;
use icu_properties::{
    CodePointMapData, CodePointSetData, CodePointSetDataBorrowed, EmojiSetData, PropertyParser,
};

use crate::char_set::CharRange;
use crate::class_set::ClassSet;
use crate::text::MAX_CODE_POINT;

include!(concat!(env!("OUT_DIR"), "/emoji_sequences.rs"));

static EMOJI_SEQUENCES: [(&[u8], &str); 5] = [
    (b"Emoji_Keycap_Sequence", KEYCAP_SEQUENCES),
    (b"RGI_Emoji_Flag_Sequence", FLAG_SEQUENCES),
    (b"RGI_Emoji_Modifier_Sequence", MODIFIER_SEQUENCES),
    (b"RGI_Emoji_Tag_Sequence", TAG_SEQUENCES),
    (b"RGI_Emoji_ZWJ_Sequence", ZWJ_SEQUENCES),
];

#[derive(Clone, Copy)]
pub(crate) enum Property {
    UpTo(u32),
    Binary(CodePointSetDataBorrowed<'static>),
    Category(GeneralCategoryGroup),
    Script(Script),
    ScriptExtensions(Script),
    BasicEmoji,
    /// Sequences separated by spaces.
    EmojiSequences(&'static str),
    RgiEmoji,
}

impl Property {
    /// What a property escape is charged: many walk a trie over all of Unicode.
    pub const COST: u32 = 20_000;

    /// Looks up the text between the braces.
    pub fn named(expression: &[u8]) -> Option<Self> {
        let category = |name| PropertyParser::<GeneralCategoryGroup>::new().get_strict_utf8(name);
        // ICU also knows the ISO 15924 scripts that Unicode does not encode.
        let is_encoded = |&script: &Script| {
            CodePointMapData::<Script>::new().iter_ranges_for_value(script).next().is_some()
        };
        let script = |name| PropertyParser::<Script>::new().get_strict_utf8(name).filter(is_encoded);
        if let Some(equals) = expression.iter().position(|&byte| byte == b'=') {
            let value = &expression[equals + 1..];
            return match &expression[..equals] {
                b"General_Category" | b"gc" => category(value).map(Self::Category),
                b"Script" | b"sc" => script(value).map(Self::Script),
                b"Script_Extensions" | b"scx" => script(value).map(Self::ScriptExtensions),
                _ => None,
            };
        }
        match expression {
            b"Any" => Some(Self::UpTo(MAX_CODE_POINT)),
            b"ASCII" => Some(Self::UpTo(0x7F)),
            b"Assigned" => Some(Self::Category(GeneralCategoryGroup::Unassigned.complement())),
            b"space" => Some(Self::Binary(CodePointSetData::new::<WhiteSpace>())),
            b"Basic_Emoji" => Some(Self::BasicEmoji),
            b"RGI_Emoji" => Some(Self::RgiEmoji),
            name => category(name)
                .map(Self::Category)
                .or_else(|| CodePointSetData::new_for_ecma262(name).map(Self::Binary))
                .or_else(|| {
                    let (_, sequences) = EMOJI_SEQUENCES.iter().find(|(known, _)| *known == name)?;
                    Some(Self::EmojiSequences(sequences))
                }),
        }
    }

    pub fn is_of_strings(self) -> bool {
        matches!(self, Self::BasicEmoji | Self::EmojiSequences(_) | Self::RgiEmoji)
    }

    pub fn add_to(self, set: &mut ClassSet<'_>) -> Result<(), Stop> {
        match self {
            Self::UpTo(last) => set.chars.add(CharRange { first: 0, last }),
            Self::Binary(members) => add_ranges(set, &mut members.iter_ranges()),
            Self::Category(group) => {
                add_ranges(set, &mut CodePointMapData::<GeneralCategory>::new().iter_ranges_for_group(group))
            }
            Self::Script(script) => {
                add_ranges(set, &mut CodePointMapData::<Script>::new().iter_ranges_for_value(script))
            }
            Self::ScriptExtensions(script) => {
                add_ranges(set, &mut ScriptWithExtensions::new().get_script_extensions_ranges(script))
            }
            Self::BasicEmoji => {
                let data = EmojiSetData::new::<BasicEmoji>().static_to_owned();
                let members = data.to_code_point_inversion_list_string_list();
                add_ranges(set, &mut members.code_points().iter_ranges())?;
                members.strings().iter().try_for_each(|string| add_string(set, string))
            }
            Self::EmojiSequences(all) => all.split(' ').try_for_each(|string| add_string(set, string)),
            Self::RgiEmoji => {
                Self::BasicEmoji.add_to(set)?;
                EMOJI_SEQUENCES.iter().try_for_each(|(_, all)| Self::EmojiSequences(all).add_to(set))
            }
        }
    }
}

fn add_ranges(
    set: &mut ClassSet<'_>,
    ranges: &mut dyn Iterator<Item = RangeInclusive<u32>>,
) -> Result<(), Stop> {
    for range in ranges {
        set.chars.add(CharRange { first: *range.start(), last: *range.end() })?;
    }
    Ok(())
}

fn add_string(set: &mut ClassSet<'_>, text: &str) -> Result<(), Stop> {
    let mut string = JobVec::new(set.strings.allocator());
    text.chars().try_for_each(|c| string.push(c.into()))?;
    set.add_string(string)
}
