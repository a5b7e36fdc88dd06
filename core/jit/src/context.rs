//! Contexts: the register types that a version of a block may assume, and the policy for choosing one.

use ferrite_js_bytecode::Reg;
use ferrite_js_vm::{Tag, Value};

/// A value's type, as one test of its high half shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    Double,
    Tagged(Tag),
}

impl ValueType {
    pub const INT: Self = Self::Tagged(Tag::Int);
    pub const BOOL: Self = Self::Tagged(Tag::Bool);
    pub const OBJECT: Self = Self::Tagged(Tag::Object);
    pub const STRING: Self = Self::Tagged(Tag::String);
    pub const EMPTY: Self = Self::Tagged(Tag::Empty);

    pub fn of(value: Value<'_>) -> Self {
        value.tag().map_or(Self::Double, Self::Tagged)
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Double | Self::INT)
    }

    pub fn is_nullish(self) -> bool {
        matches!(self, Self::Tagged(Tag::Undefined | Tag::Null))
    }

    pub fn is_reference(self) -> bool {
        matches!(self, Self::Tagged(tag) if tag as u32 >= Tag::Cell as u32)
    }
}

/// The known types of live registers, in order of register. Any that do not fit are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Context(heapless::Vec<(Reg, ValueType), 14, u8>);

impl Context {
    pub fn new(types: impl Iterator<Item = (Reg, ValueType)>) -> Self {
        let mut context = Self::default();
        context.0.extend(types.take(context.0.capacity()));
        context
    }

    pub fn types(&self) -> &[(Reg, ValueType)] {
        &self.0
    }

    /// Whether code that assumes this may run where `actual` holds.
    fn is_implied_by(&self, actual: &Self) -> bool {
        self.0.iter().all(|fact| actual.0.contains(fact))
    }
}

/// How many specialised versions a block may have, besides a generic one.
const MAX_VERSIONS: usize = 4;

#[derive(Debug, PartialEq, Eq)]
pub enum Choice {
    /// The existing version at this index.
    Reuse(usize),
    Compile(Context),
}

/// Picks the version of a block to run where `actual` holds: an exact one, a new one while there is
/// room, the existing one that knows most, or else the generic one.
pub fn choose_version<'a>(existing: impl Iterator<Item = &'a Context> + Clone, actual: &Context) -> Choice {
    let usable = existing.clone().enumerate().filter(|(_, version)| version.is_implied_by(actual));
    let has_room = existing.filter(|version| !version.0.is_empty()).count() < MAX_VERSIONS;
    match usable.max_by_key(|(_, version)| version.0.len()) {
        Some((index, version)) if version == actual || !has_room => Choice::Reuse(index),
        _ if has_room => Choice::Compile(actual.clone()),
        _ => Choice::Compile(Context::default()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ints(regs: &[u16]) -> Context {
        Context::new(regs.iter().map(|&reg| (Reg(reg), ValueType::INT)))
    }

    #[test]
    fn an_exact_version_is_reused_and_another_context_gets_its_own() {
        let versions = [ints(&[4]), ints(&[4, 5])];
        assert_eq!(choose_version(versions.iter(), &ints(&[4, 5])), Choice::Reuse(1));
        assert_eq!(choose_version(versions.iter(), &ints(&[4, 6])), Choice::Compile(ints(&[4, 6])));
    }

    #[test]
    fn a_full_block_uses_its_nearest_version_or_a_generic_one() {
        let versions = [ints(&[4]), ints(&[4, 5]), ints(&[6]), ints(&[7])];
        assert_eq!(choose_version(versions.iter(), &ints(&[4, 5, 8])), Choice::Reuse(1));
        assert_eq!(choose_version(versions.iter(), &ints(&[8])), Choice::Compile(Context::default()));
    }
}
