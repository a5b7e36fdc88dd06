use crate::*;
use core::ops::Range;
pub struct Cache<'a>(Code<'a>);
impl<'a> Cache<'a> {
    pub(crate) const SIZE: u32 = 16;
    pub(crate) const REFERENCE_COUNT: u32 = 3;
    pub(crate) fn of(c: Code<'a>, _: ferrite_js_bytecode::CacheId) -> Self {
        Self(c)
    }
}
pub(crate) struct SharedCache;
impl SharedCache {
    pub fn size_for(_: u32) -> u32 {
        0
    }
    pub fn new(_: Range<u32>) -> Self {
        Self
    }
    pub fn forget_dead_entries(&self, _: &Vm, _: bool) {}
}
impl Object<'_> {
    pub fn put_binding(
        self,
        cx: &mut Scope<'_>,
        _key: PropertyKey<'_>,
        _binding: Binding<'_>,
        _is_writable: bool,
    ) -> Result<()> {
        Err(type_error!(cx, "no interpreter yet"))
    }
}
