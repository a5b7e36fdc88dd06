//! Each opcode's inline code, by family.

mod arguments;
mod arithmetic;
mod calls;
mod control;
mod coroutines;
mod elements;
mod for_in;
mod iteration;
mod literals;
mod properties;
mod prototypes;
mod text;
mod typed_arrays;
mod variables;

use ferrite_js_bytecode::Instruction;

pub(super) use calls::Invocation;
pub use calls::{CallSite, Target};
pub use coroutines::is_small_coroutine;
pub use literals::has_copyable_slots;
#[cfg(feature = "regexp")]
pub(super) use properties::region_of;
pub use text::is_plainly_no_index;

use super::{Lowered, Lowering, Unlowered};
use crate::feedback::Feedback;

impl<'s> Lowering<'_, 's> {
    /// Inline code for the instruction that has been moved to. With no `case`, it goes by what is known.
    pub fn specialize(&mut self, instruction: Instruction, case: Option<Feedback<'s>>) -> Lowered<'s> {
        let families: [fn(&mut Self, Instruction) -> Option<Lowered<'s>>; _] = [
            Self::variable,
            Self::control,
            Self::arithmetic,
            Self::property,
            Self::element,
            Self::call_instruction,
            Self::iteration,
            Self::literal,
            Self::prototype_instruction,
            Self::argument_instruction,
            Self::coroutine_instruction,
        ];
        self.current.case = case;
        families.iter().find_map(|family| family(self, instruction)).unwrap_or(Err(Unlowered::Generic))
    }
}
