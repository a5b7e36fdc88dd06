//! Tests through the public API.

mod limits;
mod matching;
mod syntax;
#[cfg(feature = "unicode")]
mod unicode_data;

use ferrite_js_arena::UnlimitedJob;
use ferrite_js_regexp::{Flags, Program, Text, UNSET, compile};

fn utf16(text: &str) -> Vec<u16> {
    text.encode_utf16().collect()
}

fn flags(letters: &str) -> Flags {
    Flags::parse(Text::Latin1(letters.as_bytes())).unwrap()
}

fn compiled(pattern: &str, letters: &str) -> Vec<u8> {
    match compile(Text::Utf16(&utf16(pattern)), flags(letters), &UnlimitedJob) {
        Ok(bytes) => bytes.to_vec(),
        Err(error) => panic!("/{pattern}/{letters}: {error:?}"),
    }
}

/// The bounds of the groups. An input that fits Latin-1 must give the same in both encodings.
fn bounds(pattern: &str, letters: &str, input: &[u16], start: usize) -> Option<Vec<u32>> {
    let bytes = compiled(pattern, letters);
    let program = Program::new(&bytes);
    let run = |input| {
        let mut captures = vec![0; 2 * program.capture_count()];
        program.exec(input, start, &mut captures, &UnlimitedJob).unwrap().then_some(captures)
    };
    let result = run(Text::Utf16(input));
    if let Ok(narrow) = input.iter().map(|&unit| u8::try_from(unit)).collect::<Result<Vec<_>, _>>() {
        assert_eq!(run(Text::Latin1(&narrow)), result, "/{pattern}/{letters} in Latin-1");
    }
    result
}

/// Each case is a pattern, flags, an input, and the groups joined by `|` with `~` for an unset one.
fn check(cases: &[(&str, &str, &str, Option<&str>)]) {
    for &(pattern, letters, input, expected) in cases {
        let units = utf16(input);
        let group = |bounds: &[u32]| match bounds[0] {
            UNSET => "~".to_owned(),
            start => String::from_utf16_lossy(&units[start as usize..bounds[1] as usize]),
        };
        let found = bounds(pattern, letters, &units, 0)
            .map(|all| all.chunks(2).map(group).collect::<Vec<_>>().join("|"));
        assert_eq!(found.as_deref(), expected, "/{pattern}/{letters} on {input:?}");
    }
}
