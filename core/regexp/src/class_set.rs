//! The value of a character class: code points and, under the `v` flag, strings.

use ferrite_js_arena::{JobAllocator, JobVec, Stop};

use crate::case::CaseCycles;
use crate::char_set::{CharRange, CharSet};

pub(crate) type ClassString<'job> = JobVec<'job, u32>;

pub(crate) struct ClassSet<'job> {
    pub chars: CharSet<'job>,
    /// The members that are not one code point long, in any order and perhaps repeated.
    pub strings: JobVec<'job, ClassString<'job>>,
    /// The specification's `MayContainStrings`, which follows the syntax and not the members.
    pub may_contain_strings: bool,
}

impl<'job> ClassSet<'job> {
    pub fn new(allocator: JobAllocator<'job>) -> Self {
        Self { chars: CharSet::new(allocator), strings: JobVec::new(allocator), may_contain_strings: false }
    }

    /// A measure of the work that an operation on this set takes.
    pub fn cost(&self) -> u32 {
        u32::try_from(self.chars.ranges().len() + 16 * self.strings.len()).unwrap_or(u32::MAX)
    }

    pub fn add_string(&mut self, string: ClassString<'job>) -> Result<(), Stop> {
        if let [c] = *string {
            return self.chars.add(CharRange::single(c));
        }
        self.may_contain_strings = true;
        self.strings.push(string)
    }

    /// Closes the code points over case, and spells each string in one case so that strings compare.
    pub fn ignore_case(&mut self, cycles: CaseCycles) -> Result<(), Stop> {
        for c in self.strings.iter_mut().flat_map(|string| string.iter_mut()) {
            *c = cycles.equivalents(*c).fold(*c, u32::min);
        }
        self.chars.normalize();
        cycles.close(&mut self.chars)
    }

    pub fn unite(&mut self, mut other: Self) -> Result<(), Stop> {
        self.may_contain_strings |= other.may_contain_strings;
        while let Some(string) = other.strings.pop() {
            self.strings.push(string)?;
        }
        self.chars.add_all(other.chars.ranges())
    }

    pub fn intersect(&mut self, mut other: Self) -> Result<(), Stop> {
        self.may_contain_strings &= other.may_contain_strings;
        other.sort_strings();
        self.strings.retain(|string| other.has_string(string));
        other.chars.complement()?;
        self.chars.subtract(&other.chars)
    }

    pub fn subtract(&mut self, mut other: Self) -> Result<(), Stop> {
        other.sort_strings();
        self.strings.retain(|string| !other.has_string(string));
        self.chars.subtract(&other.chars)
    }

    /// Puts the longest strings first, which is the order in which they are tried.
    pub fn sort_strings(&mut self) {
        ferrite_js_arena::sort_by(&mut self.strings, |a, b| (b.len(), &**b).cmp(&(a.len(), &**a)));
    }

    /// The strings must be sorted.
    fn has_string(&self, string: &[u32]) -> bool {
        self.strings.binary_search_by(|member| (string.len(), string).cmp(&(member.len(), member))).is_ok()
    }
}
