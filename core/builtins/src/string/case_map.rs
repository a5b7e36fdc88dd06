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

/// The alphabets that have case, and that most text is in, lie below this.
const END_OF_COMMON: usize = 0x590;

/// What each of the first units maps to, or zero if that is more than one unit.
pub struct CommonCases([u16; END_OF_COMMON]);

impl CommonCases {
    pub const fn of(map: &CaseMap) -> Self {
        let (mut table, mut index) = ([0; END_OF_COMMON], 0);
        while index < END_OF_COMMON {
            table[index] = index as u16;
            index += 1;
        }
        index = 0;
        while index < map.runs.len() {
            let Run { first, delta, span, step } = map.runs[index];
            let mut unit = first as usize;
            while unit < END_OF_COMMON && unit <= first as usize + span as usize {
                table[unit] = (unit as u16).wrapping_add(delta);
                unit += step as usize;
            }
            index += 1;
        }
        index = 0;
        while index < map.expansions.len() && (map.expansions[index][0] as usize) < END_OF_COMMON {
            table[map.expansions[index][0] as usize] = 0;
            index += 1;
        }
        Self(table)
    }

    #[inline]
    pub fn get(&self, unit: u16) -> Option<u16> {
        self.0.get(usize::from(unit)).copied().filter(|&mapped| mapped != 0)
    }
}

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
    for map in [&LOWER, &UPPER] {
        let common = CommonCases::of(map);
        for unit in 1..END_OF_COMMON as u16 {
            let [first, second, _] = map.lookup(unit.into());
            assert_eq!(common.get(unit).map(u32::from), (second == 0).then_some(first));
        }
    }
    for c in '\0'..=char::MAX {
        assert!(LOWER.all(c.into()).eq(c.to_lowercase().map(u32::from)), "{c:?}");
        assert!(UPPER.all(c.into()).eq(c.to_uppercase().map(u32::from)), "{c:?}");
    }
}
