//! Contexts: the register types that a version of a block may assume, and the policy for choosing one.

use ferrite_js_bytecode::Reg;
use ferrite_js_vm::{Frame, Vm};

use crate::types::Types;

/// The known types of live registers, in order of register. Any that do not fit are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Context(heapless::Vec<(Reg, Types), 14, u8>);

impl Context {
    pub fn new(types: impl Iterator<Item = (Reg, Types)>) -> Self {
        let mut context = Self::default();
        context.0.extend(types.take(context.0.capacity()));
        context
    }

    pub fn types(&self) -> &[(Reg, Types)] {
        &self.0
    }

    /// Whether code that assumes this may run in `frame` as it is now.
    pub fn holds_in(&self, vm: &Vm, frame: Frame) -> bool {
        self.0.iter().all(|&(reg, types)| types.contains(Types::of(frame.get(vm, reg))))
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
        Context::new(regs.iter().map(|&reg| (Reg(reg), Types::INT)))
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
