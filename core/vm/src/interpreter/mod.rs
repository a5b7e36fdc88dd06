use crate::*;
use ferrite_js_bytecode::ResumeMode;
pub enum Outcome<'s> {
    Returned(Value<'s>),
    Paused,
}
fn none<T>(cx: &mut Scope<'_>) -> Result<T> {
    Err(type_error!(cx, "no interpreter yet"))
}
impl Value<'_> {
    pub fn call<'s>(
        self,
        cx: &mut Scope<'s>,
        _this: Value<'_>,
        _arguments: &[Value<'_>],
    ) -> Result<Value<'s>> {
        none(cx)
    }
    pub fn call_with_list<'s>(
        self,
        cx: &mut Scope<'s>,
        _this: Value<'_>,
        _arguments: Vector<'_>,
    ) -> Result<Value<'s>> {
        none(cx)
    }
    pub fn start<'s>(
        self,
        cx: &mut Scope<'s>,
        _this: Value<'_>,
        _arguments: &[Value<'_>],
    ) -> Result<Outcome<'s>> {
        none(cx)
    }
}
impl Object<'_> {
    pub fn construct<'s>(
        self,
        cx: &mut Scope<'s>,
        _arguments: &[Value<'_>],
        _new_target: Object<'_>,
    ) -> Result<Object<'s>> {
        none(cx)
    }
    pub fn construct_with_list<'s>(
        self,
        cx: &mut Scope<'s>,
        _arguments: Vector<'_>,
        _new_target: Object<'_>,
    ) -> Result<Object<'s>> {
        none(cx)
    }
}
impl Coroutine<'_> {
    pub fn resume<'s>(self, cx: &mut Scope<'s>, _mode: ResumeMode, _value: Value<'_>) -> Result<Value<'s>> {
        none(cx)
    }
}
impl<'s> Scope<'s> {
    pub fn resume_paused(&mut self) -> Result<Outcome<'s>> {
        none(self)
    }
    pub fn abandon_paused(&mut self) {}
}
