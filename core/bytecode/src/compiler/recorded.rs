//! The scopes section of a unit: what inner functions and direct evals can see of its variables.
//!
//! A [`ScopeId`] is the offset of a [`View`]: a scope as it stood when a closure was made in it. Views of
//! one scope share a table of [`Entry`]s, sorted by name so that a lookup is a binary search. Only
//! captured variables are listed, and scopes that have none are left out.

use core::cmp::Ordering;

use ferrite_js_arena::{JobAllocator, JobVec, Stop};
use ferrite_js_syntax::Permissions;

use super::scopes::{State, Storage, Variable, VariableKind};
use crate::unit::record;
use crate::unit_write::append;
use crate::{Operand, ScopeId};

bitflags::bitflags! {
    /// What holds for all code inside a scope, inner functions included.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Surroundings: u8 {
        /// These apply to arrow functions and evals only.
        const PERMISSIONS = Permissions::all().bits();
        /// There may be a `with` object, or the variables of an eval, to look names up in.
        const BINDING_OBJECTS = 1 << 6;
        /// The module declares a variable called `undefined`.
        const UNDEFINED_REBOUND = 1 << 7;
    }
}

impl Surroundings {
    pub(super) fn permissions(self) -> Permissions {
        Permissions::from_bits_truncate(self.bits())
    }

    pub(super) fn with_permissions(self, permissions: Permissions) -> Self {
        (self - Self::PERMISSIONS) | Self::from_bits_retain(permissions.bits())
    }
}

record! {
    Table { start: u32, count: u32 }
}

record! {
    View {
        parent: Option<ScopeId>,
        table: Table,
        has_environment: bool,
        /// Lexical variables are initialised in the order of their slots; those below this one have been.
        initialized_slots: u32,
        surroundings: u8,
    }
}

record! {
    Entry {
        text_start: u32,
        text_len: u32,
        /// A variable with no slot is always undefined.
        slot: Option<u32>,
        kind: VariableKind,
        is_fixed: bool,
    }
}

/// Writes a scopes section.
pub(super) struct Recorder<'a>(JobVec<'a, u8>);

impl<'a> Recorder<'a> {
    pub(super) fn new(allocator: JobAllocator<'a>) -> Self {
        Self(JobVec::new(allocator))
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Records variables, each with its name, slot and kind, and whether it is fixed.
    pub(super) fn table(
        &mut self,
        variables: &mut [(&[u8], Option<u32>, VariableKind, bool)],
    ) -> Result<Table, Stop> {
        ferrite_js_arena::sort_by(variables, |(left, ..), (right, ..)| left.cmp(right));
        let table = Table { start: self.0.len() as u32, count: variables.len() as u32 };
        let mut text_start = table.start + table.count * Entry::SIZE as u32;
        for &(text, slot, kind, is_fixed) in &*variables {
            append(&mut self.0, Entry { text_start, text_len: text.len() as u32, slot, kind, is_fixed })?;
            text_start += text.len() as u32;
        }
        variables.iter().try_for_each(|(text, ..)| self.0.extend_from_slice(text))?;
        Ok(table)
    }

    pub(super) fn view(&mut self, view: View) -> Result<ScopeId, Stop> {
        let id = ScopeId(self.0.len() as u32);
        append(&mut self.0, view)?;
        Ok(id)
    }
}

/// The scopes of one enclosing unit.
#[derive(Clone, Copy)]
pub(super) struct Level<'a> {
    pub scopes: &'a [u8],
    pub innermost: ScopeId,
}

/// All the code around what is being compiled, innermost first.
#[derive(Clone, Copy)]
pub(super) struct Outer<'a>(&'a [Level<'a>]);

/// One scope of the code around.
#[derive(Clone, Copy)]
pub(super) struct OuterScope<'a> {
    section: &'a [u8],
    view: View,
    /// How many environments lie inside this scope's.
    hops: u32,
}

impl<'a> Outer<'a> {
    pub(super) fn new(levels: &'a [Level<'a>]) -> Self {
        Self(levels)
    }

    pub(super) fn levels(self) -> &'a [Level<'a>] {
        self.0
    }

    pub(super) fn level_count(self) -> usize {
        self.0.len()
    }

    pub(super) fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn surroundings(self) -> Surroundings {
        Surroundings::from_bits_retain(self.scopes().next().map_or(0, |scope| scope.view.surroundings))
    }

    pub(super) fn scopes(self) -> impl Iterator<Item = OuterScope<'a>> {
        let (mut levels, mut section, mut next, mut hops) = (self.0.iter(), &[][..], None, 0);
        core::iter::from_fn(move || {
            let id = match next {
                Some(id) => id,
                None => levels.next().inspect(|level| section = level.scopes)?.innermost,
            };
            let view = View::read(&section[id.0 as usize..]);
            let scope = OuterScope { section, view, hops };
            (next, hops) = (view.parent, hops + u32::from(view.has_environment));
            Some(scope)
        })
    }

    pub(super) fn find(self, name: &[u8]) -> Option<Variable> {
        self.scopes().find_map(|scope| scope.find(name))
    }
}

impl<'a> OuterScope<'a> {
    #[cfg(feature = "debug")]
    pub(super) fn variables(self) -> impl Iterator<Item = (&'a [u8], Variable)> {
        let entries = crate::records::<Entry>(&self.section[self.view.table.start as usize..]);
        entries.take(self.view.table.count as usize).map(move |entry| {
            (&self.section[entry.text_start as usize..][..entry.text_len as usize], self.variable(entry))
        })
    }

    pub(super) fn find(&self, name: &[u8]) -> Option<Variable> {
        let (mut low, mut high) = (0, self.view.table.count as usize);
        while low < high {
            let middle = low.midpoint(high);
            let entry = Entry::read(&self.section[self.view.table.start as usize + middle * Entry::SIZE..]);
            match self.section[entry.text_start as usize..][..entry.text_len as usize].cmp(name) {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => return Some(self.variable(entry)),
            }
        }
        None
    }

    fn variable(&self, Entry { slot, kind, is_fixed, .. }: Entry) -> Variable {
        let may_be_empty = match kind {
            VariableKind::Let | VariableKind::Const => slot >= Some(self.view.initialized_slots),
            _ => kind == VariableKind::DerivedThis,
        };
        Variable {
            kind,
            storage: slot.map_or(Storage::Undefined, |slot| Storage::Outer {
                hops: self.hops,
                slot,
                is_fixed,
            }),
            state: if may_be_empty { State::Unknown } else { State::Initialized },
        }
    }
}
