//! The one fact about all prototypes that fast paths for elements rely on.

use crate::{Result, Root, Scope, Vm, Watchpoint};

impl Vm {
    /// Whether any prototype has ever had an indexed property, or been exotic. Until then, a hole
    /// reads as undefined and can be written with no search.
    #[inline(always)]
    pub fn has_indexed_prototypes(&self) -> bool {
        self.has_indexed_prototypes.get()
    }

    /// An `[[IsHTMLDDA]]` object is as rare as an indexed prototype, and ends the same assumptions.
    pub fn note_html_dda(&self) {
        self.note_indexed_prototype();
    }

    pub(crate) fn note_indexed_prototype(&self) {
        self.has_indexed_prototypes.set(true);
        if let Some(watchpoint) = self.root_value(Root::PlainPrototypes).as_cell::<Watchpoint>(self) {
            watchpoint.fire(self);
        }
    }
}

impl<'s> Scope<'s> {
    /// The watchpoint that fires when a prototype first has an indexed property or an `[[IsHTMLDDA]]`
    /// object is made, unless either has happened.
    pub fn plain_prototypes_watchpoint(&mut self) -> Result<Option<Watchpoint<'s>>> {
        if self.root_value(Root::PlainPrototypes).is_undefined() {
            let watchpoint = Watchpoint::new(self)?;
            self.set_root_value(Root::PlainPrototypes, watchpoint.into());
        }
        let watchpoint = self.root_value(Root::PlainPrototypes).as_cell::<Watchpoint>(self);
        Ok(self.root(watchpoint.filter(|_| !self.has_indexed_prototypes())))
    }
}
