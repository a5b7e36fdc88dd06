//! Which characters make identifiers. A compact build goes through a list of runs, which is a
//! quarter of the size of the tables that other builds look in.

/// Each run is `length << 2 | class`, in groups of seven bits, of which all but the last have the top
/// bit set. The class is 1 for ID_Continue, and 2 for ID_Start as well.
static RUNS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/identifier_runs"));

fn class_in_runs(character: char) -> u32 {
    let (mut end, mut run) = (0, 0);
    for &byte in RUNS {
        run = run << 7 | u32::from(byte & 0x7F);
        if byte < 0x80 {
            end += run >> 2;
            if u32::from(character) < end {
                break;
            }
            run = 0;
        }
    }
    run & 3
}

pub(crate) fn is_identifier_start(code_point: u32) -> bool {
    let is_id_start =
        |c| if cfg!(feature = "compact") { class_in_runs(c) == 2 } else { unicode_id_start::is_id_start(c) };
    char::from_u32(code_point).is_some_and(|c| matches!(c, '$' | '_') || is_id_start(c))
}

pub(crate) fn is_identifier_part(code_point: u32) -> bool {
    let is_id_continue = |c| {
        if cfg!(feature = "compact") { class_in_runs(c) > 0 } else { unicode_id_start::is_id_continue(c) }
    };
    char::from_u32(code_point)
        .is_some_and(|c| matches!(c, '$' | '\u{200C}' | '\u{200D}') || is_id_continue(c))
}

#[test]
fn the_runs_agree_with_the_tables() {
    for c in ('\0'..'\u{3400}').chain(('\u{3400}'..=char::MAX).step_by(61)) {
        assert_eq!(class_in_runs(c) == 2, unicode_id_start::is_id_start(c), "{c:?}");
        assert_eq!(class_in_runs(c) > 0, unicode_id_start::is_id_continue(c), "{c:?}");
    }
}
