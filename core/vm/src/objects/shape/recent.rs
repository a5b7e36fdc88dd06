//! The roots of shapes that were asked for last. Native code asks for one whenever it makes an object.

use core::cell::Cell;

use super::Shape;
use crate::heap::Handle;
use crate::values::hash::hash_offset;
use crate::{Object, Vm};

const COUNT: usize = if crate::IS_COMPACT { 0 } else { 32 };

/// Each entry is a prototype's offset or zero, a root's edge, which is never zero, and that root's offset. They keep
/// nothing alive, and are cleared whenever cells die or move.
pub(crate) struct RecentRoots([Cell<[u32; 3]>; COUNT]);

impl Default for RecentRoots {
    fn default() -> Self {
        Self([const { Cell::new([0; 3]) }; _])
    }
}

impl RecentRoots {
    #[inline(always)]
    fn entry(&self, prototype: u32, edge: u32) -> Option<&Cell<[u32; 3]>> {
        self.0.get(hash_offset(prototype ^ edge) as usize & COUNT.saturating_sub(1))
    }

    #[inline(always)]
    pub fn find<'h>(&self, _: &'h Vm, prototype: Option<Object<'_>>, edge: u32) -> Option<Shape<'h>> {
        let prototype = prototype.map_or(0, Handle::offset);
        let [known_prototype, known_edge, root] = self.entry(prototype, edge)?.get();
        // SAFETY: nothing has died or moved since the entry was made.
        ((known_prototype, known_edge) == (prototype, edge)).then(|| unsafe { Shape::from_offset(root) })
    }

    pub fn insert(&self, prototype: Option<Object<'_>>, edge: u32, root: Shape<'_>) {
        let prototype = prototype.map_or(0, Handle::offset);
        self.entry(prototype, edge).inspect(|entry| entry.set([prototype, edge, root.offset()]));
    }

    pub fn clear(&self) {
        self.0.iter().for_each(|entry| entry.set([0; 3]));
    }
}
