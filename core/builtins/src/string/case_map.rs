//! The case mappings of Rust's `char`, in a sixth of the space that its own tables take.

/// Every `step`th code point of `first..=first + span` maps to the one `delta` further on in its plane.
struct Run {
    first: u32,
    delta: u16,
    span: u8,
    step: u8,
}

/// The mapping to one case.
pub struct CaseMap {
    runs: &'static [Run],
    /// A code point, and the two or three that it maps to.
    expansions: &'static [[u16; 4]],
}

include!(concat!(env!("OUT_DIR"), "/case_tables.rs"));

impl CaseMap {
    /// What `code_point` maps to, padded with zeros.
    fn lookup(&self, code_point: u32) -> [u32; 3] {
        if let Some(run) = self.runs[..self.runs.partition_point(|run| run.first <= code_point)].last() {
            let distance = code_point - run.first;
            if distance <= run.span.into() && distance & u32::from(run.step - 1) == 0 {
                return [code_point & !0xFFFF | u32::from((code_point as u16).wrapping_add(run.delta)), 0, 0];
            }
        }
        match self.expansions.binary_search_by_key(&code_point, |&[from, ..]| from.into()) {
            Ok(index) => [1, 2, 3].map(|position| self.expansions[index][position].into()),
            Err(_) => [code_point, 0, 0],
        }
    }

    pub fn first(&self, code_point: u32) -> u32 {
        self.lookup(code_point)[0]
    }

    pub fn all(&self, code_point: u32) -> impl Iterator<Item = u32> {
        let mapped = self.lookup(code_point);
        mapped.into_iter().take(1 + usize::from(mapped[1] != 0) + usize::from(mapped[2] != 0))
    }
}

#[test]
fn the_tables_agree_with_char() {
    for c in '\0'..=char::MAX {
        assert!(LOWER.all(c.into()).eq(c.to_lowercase().map(u32::from)), "{c:?}");
        assert!(UPPER.all(c.into()).eq(c.to_uppercase().map(u32::from)), "{c:?}");
    }
}
