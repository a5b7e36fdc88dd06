//! Functions that are written in Rust: their objects, how each finds its entry in the library's tables, and their calls.

use core::cell::Cell;
use core::marker::PhantomData;

use ferrite_js_bytecode::Reg;

use super::function::object_subclass;
use crate::embedding::host_object::host_spec;
use crate::heap::{Handle, data_fields, handle, layout};
use crate::library::{Conduct, NativeSpec, ObjectKind, StaticKey, StaticValue};
use crate::{
    Capacity, Class, Frame, Intrinsic, JsString, Object, Realm, Result, Scope, Shape, StringBuilder, Value,
    Vm,
};

/// A function written in Rust.
pub type NativeFn = for<'s> fn(&mut Scope<'s>, Call<'s>) -> Result<Value<'s>>;

/// A call of a native function. Its frame keeps everything here alive.
#[derive(Clone, Copy)]
pub struct Call<'s> {
    slots: *const Value<'s>,
    frame: PhantomData<&'s ()>,
}

impl<'s> Call<'s> {
    /// # Safety
    /// The frame is complete, and stays as it is for `'s`.
    pub(crate) unsafe fn of(vm: &Vm, frame: Frame) -> Self {
        Self { slots: vm.pointer(frame.offset()).cast(), frame: PhantomData }
    }

    #[inline]
    fn slot(self, index: usize) -> Value<'s> {
        // SAFETY: every frame has the slots before its arguments.
        unsafe { self.slots.add(index).read() }
    }

    #[inline]
    pub fn this(self) -> Value<'s> {
        self.slot(Reg::THIS.index())
    }

    #[inline]
    pub fn callee(self) -> Object<'s> {
        // SAFETY: a callee is an object.
        unsafe { Object::from_offset(self.slot(Reg::CALLEE.index()).payload()) }
    }

    /// `new.target`, if this is a construction.
    #[inline]
    pub fn new_target(self) -> Option<Object<'s>> {
        let offset = (self.slot(1).bits() >> 32) as u32;
        // SAFETY: whoever began the construction keeps its target alive.
        (offset != 0).then(|| unsafe { Object::from_offset(offset) })
    }

    #[inline]
    pub fn args(self) -> &'s [Value<'s>] {
        // SAFETY: the frame has this many arguments, and nothing writes to a native's frame.
        unsafe {
            core::slice::from_raw_parts(
                self.slots.add(Reg::FIRST_PARAMETER.index()),
                self.slot(1).payload() as usize,
            )
        }
    }

    /// An argument, or undefined.
    #[inline]
    pub fn arg(self, index: usize) -> Value<'s> {
        self.args().get(index).copied().unwrap_or(Value::UNDEFINED)
    }

    /// The arguments from `index` on.
    pub fn args_from(self, index: usize) -> &'s [Value<'s>] {
        self.args().get(index..).unwrap_or(&[])
    }

    /// The number that the callee's table entry gave.
    pub fn variant(self, vm: &Vm) -> u8 {
        NativeFunction::of(vm, self.callee()).map_or(0, |native| native.spec(vm).variant)
    }

    /// A value that the callee was made with.
    pub fn capture(self, cx: &Scope<'s>, index: u8) -> Value<'s> {
        self.callee().internal(cx, NativeFunction::FIRST_CAPTURE + index)
    }

    pub fn set_capture<'v>(self, vm: &Vm, index: u8, value: impl Into<Value<'v>>) {
        self.callee().set_internal(vm, NativeFunction::FIRST_CAPTURE + index, value);
    }
}

/// Names a native function by its place in the library's tables, which is the same in every process.
#[derive(Clone, Copy)]
pub(crate) struct NativeId {
    owner: Intrinsic,
    member: u16,
}

impl NativeId {
    const SETTER: u16 = 1 << 13;
    const CLOSURE: u16 = 1 << 14;
    const OBJECT: u16 = 1 << 15;
    /// The host's. The index is the function's length, and the `SETTER` bit marks a constructor.
    const HOST: u16 = Self::OBJECT | Self::CLOSURE;

    pub fn of_host(length: u8, is_constructor: bool) -> Self {
        let member = Self::HOST | u16::from(length) | if is_constructor { Self::SETTER } else { 0 };
        Self { owner: Intrinsic::Global, member }
    }

    pub fn of_object(owner: Intrinsic) -> Self {
        Self { owner, member: Self::OBJECT }
    }

    pub fn of_property(owner: Intrinsic, index: usize, is_setter: bool) -> Self {
        Self { owner, member: index as u16 | if is_setter { Self::SETTER } else { 0 } }
    }

    fn index(self) -> usize {
        usize::from(self.member % Self::SETTER)
    }

    fn spec(self, vm: &Vm) -> NativeSpec {
        let object = vm.library.object(self.owner);
        match (self.member & (Self::OBJECT | Self::CLOSURE), object.kind) {
            (Self::HOST, _) => host_spec(self.index() as u8, self.member & Self::SETTER != 0),
            (Self::OBJECT, ObjectKind::Function(spec)) => spec,
            (Self::CLOSURE, _) => *object.closures[self.index()],
            _ => match object.properties[self.index()].value {
                StaticValue::Method { function, length, variant, conduct } => {
                    NativeSpec { conduct, ..NativeSpec::new("", length, function).variant(variant) }
                }
                StaticValue::Accessor { set: Some(set), variant, .. } if self.member & Self::SETTER != 0 => {
                    NativeSpec::new("set ", 1, set).variant(variant)
                }
                StaticValue::Accessor { get, variant, conduct, .. } => {
                    NativeSpec { conduct, ..NativeSpec::new("get ", 0, get).variant(variant) }
                }
                _ => unreachable!("an id is only made for a native function"),
            },
        }
    }
}

/// The Rust functions of the native functions that were last called. The heap has only their ids, so that nothing
/// which is written there can name an address to jump to.
pub(crate) struct NativeTargets([Cell<(u32, Option<NativeFn>)>; NativeTargets::COUNT]);

impl Default for NativeTargets {
    fn default() -> Self {
        Self([const { Cell::new((0, None)) }; _])
    }
}

impl NativeTargets {
    const COUNT: usize = if crate::IS_COMPACT { 1 } else { 128 };

    #[inline(always)]
    fn find(&self, vm: &Vm, id: NativeId) -> NativeFn {
        #[cold]
        fn fill(entry: &Cell<(u32, Option<NativeFn>)>, vm: &Vm, id: NativeId, key: u32) -> NativeFn {
            let target = id.spec(vm).function;
            entry.set((key, Some(target)));
            target
        }
        let key = u32::from(id.member) | (id.owner as u32) << 16;
        let entry = &self.0[(key.wrapping_mul(0x9E37_79B1) >> 25) as usize * Self::COUNT / 128];
        match entry.get() {
            (known, Some(target)) if known == key => target,
            _ => fill(entry, vm, id, key),
        }
    }
}

handle! {
    pub struct NativeFunction: Object
}
object_subclass!(NativeFunction);

data_fields!(Intrinsic, Conduct);

layout! { NativeFunction after Object {
    REALM: pub realm, set_realm: Realm<'h>;
    MEMBER: member, set_member: u16;
    OWNER: pub(crate) owner, set_owner: Intrinsic;
    CONDUCT: pub conduct, set_conduct: Conduct;
} }

impl NativeFunction<'_> {
    pub(crate) const FIRST_CAPTURE: u8 = (Self::LAYOUT.size - Object::SLOTS).div_ceil(8) as u8;

    #[allow(clippy::new_ret_no_self)]
    pub(crate) fn new<'s>(
        cx: &mut Scope<'s>,
        realm: Realm<'_>,
        prototype: Option<Object<'_>>,
        id: NativeId,
        captures: &[Value<'_>],
    ) -> Result<Object<'s>> {
        let shape = Self::shape_for(cx, prototype, captures.len())?;
        Self::of_shape(cx, (realm, shape), id, id.spec(cx).conduct, captures)
    }

    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn shape_for<'s>(
        cx: &mut Scope<'s>,
        prototype: Option<Object<'_>>,
        captures: usize,
    ) -> Result<Shape<'s>> {
        let internal_slots = Self::FIRST_CAPTURE + captures as u8;
        Shape::initial(cx, Class::NativeFunction, prototype, internal_slots, Capacity::Fixed(0))
    }

    /// `shape` is the one for so many `captures`.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn of_shape<'s>(
        cx: &mut Scope<'s>,
        (realm, shape): (Realm<'_>, Shape<'_>),
        id: NativeId,
        conduct: Conduct,
        captures: &[Value<'_>],
    ) -> Result<Object<'s>> {
        let first = Object::SLOTS + 8 * u32::from(Self::FIRST_CAPTURE);
        // SAFETY: the shape has that size and the class `NativeFunction`. A new cell needs no barrier.
        let native = unsafe {
            let object = Object::with_size(cx, shape, first + 8 * captures.len() as u32)?;
            let places = (object.offset() + first..).step_by(8);
            captures.iter().zip(places).for_each(|(&value, place)| cx.store(place, value));
            NativeFunction::from_offset(object.offset())
        };
        native.set_realm(cx, realm);
        native.set_member(cx, id.member);
        native.set_owner(cx, id.owner);
        native.set_conduct(cx, conduct);
        Ok(native.object())
    }

    /// CreateBuiltinFunction, for a `spec` that is among the `closures` of `owner`'s table.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn closure<'s>(
        cx: &mut Scope<'s>,
        owner: Intrinsic,
        spec: &'static NativeSpec,
        captures: &[Value<'_>],
    ) -> Result<Object<'s>> {
        let (id, kin) = Self::prepare_closure(cx, owner, spec, captures.len())?;
        Self::of_shape(cx, kin, id, spec.conduct, captures)
    }

    /// Two closures with the same captures: for `spec`, and for the one that follows it in the table.
    #[cfg_attr(not(feature = "compact"), inline(always))]
    pub fn closure_pair<'s>(
        cx: &mut Scope<'s>,
        owner: Intrinsic,
        spec: &'static NativeSpec,
        captures: &[Value<'_>],
    ) -> Result<[Value<'s>; 2]> {
        let (id, kin) = Self::prepare_closure(cx, owner, spec, captures.len())?;
        let first = Self::of_shape(cx, kin, id, spec.conduct, captures)?;
        let second =
            Self::of_shape(cx, kin, NativeId { member: id.member + 1, ..id }, spec.conduct, captures)?;
        Ok([first.into(), second.into()])
    }

    #[cfg_attr(not(feature = "compact"), inline(always))]
    fn prepare_closure<'s>(
        cx: &mut Scope<'s>,
        owner: Intrinsic,
        spec: &'static NativeSpec,
        captures: usize,
    ) -> Result<(NativeId, (Realm<'s>, Shape<'s>))> {
        let index = cx.library.object(owner).closures.iter().position(|&listed| core::ptr::eq(listed, spec));
        let member = NativeId::CLOSURE | index.expect("the closure is in its table") as u16;
        let realm = cx.realm();
        let prototype = realm.intrinsic(cx, Intrinsic::FunctionPrototype)?;
        Ok((NativeId { owner, member }, (realm, Self::shape_for(cx, Some(prototype), captures)?)))
    }

    /// A value that `function` was made with, if it is a [closure](Self::closure) of `spec`.
    pub fn capture_of<'h>(
        vm: &'h Vm,
        function: Value<'_>,
        spec: &NativeSpec,
        index: u8,
    ) -> Option<Value<'h>> {
        let native = NativeFunction::of(vm, function.as_object()?)?;
        let id = Some(native.id(vm)).filter(|id| id.member & NativeId::HOST == NativeId::CLOSURE)?;
        let is_of_spec = core::ptr::eq(vm.library.object(id.owner).closures[id.index()], spec);
        is_of_spec.then(|| native.object().peek_internal(vm, Self::FIRST_CAPTURE + index))
    }

    fn id(self, vm: &Vm) -> NativeId {
        NativeId { owner: self.owner(vm), member: self.member(vm) }
    }

    pub(crate) fn is_hosts(self, vm: &Vm) -> bool {
        self.member(vm) >= NativeId::HOST
    }

    #[inline]
    pub fn target(self, vm: &Vm) -> NativeFn {
        vm.native_targets.find(vm, self.id(vm))
    }

    pub fn spec(self, vm: &Vm) -> NativeSpec {
        self.id(vm).spec(vm)
    }

    /// The built-in object that it belongs to, and the key there of the method or the getter that it is. With no
    /// key, it is that object.
    pub fn place_in_library(self, vm: &Vm) -> Option<(Intrinsic, Option<StaticKey>)> {
        let id = self.id(vm);
        match id.member {
            NativeId::OBJECT => Some((id.owner, None)),
            ..NativeId::SETTER => {
                Some((id.owner, Some(vm.library.object(id.owner).properties[id.index()].key())))
            }
            _ => None,
        }
    }

    /// `[[InitialName]]`.
    pub fn initial_name<'s>(self, cx: &mut Scope<'s>) -> Result<JsString<'s>> {
        if self.is_hosts(cx) {
            return Ok(cx.root(self.host_name(cx)));
        }
        let (id, mut name) = (self.id(cx), StringBuilder::new(cx)?);
        let prefix = id.spec(cx).name;
        name.push_str(cx, prefix)?;
        if id.member < NativeId::CLOSURE {
            match cx.library.object(id.owner).properties[id.index()].key() {
                StaticKey::Name(text) => name.push_str(cx, text)?,
                StaticKey::Symbol(symbol) => name.push_fmt(cx, format_args!("[{}]", symbol.description()))?,
            }
        }
        name.finish(cx)
    }
}
