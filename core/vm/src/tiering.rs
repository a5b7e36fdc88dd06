use crate::*;
#[derive(Default)]
pub struct Tiering;
impl Tiering {
    pub(crate) fn initial_heat(&self) -> i32 {
        0
    }
}
impl Vm {
    pub(crate) fn invalidate(&self, _: Code<'_>) {}
    pub(crate) fn release_dead_code(&self) {}
}
