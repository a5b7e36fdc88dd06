//! Records of calls.

use ferrite_js_vm::{BoundFunction, Closure, Code, Handle, Object, Value, Vm};

use super::{Rank, Receiver, Record, Usage};
use crate::wire::wire;

/// A bound function with more arguments than this is called by the interpreter's path.
pub const MAX_BOUND_ARGUMENTS: u32 = 8;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Callee<'a> {
    #[default]
    Unknown,
    /// An object that is no closure.
    Exact(Object<'a>),
    /// The only closure that its function had.
    OnlyClosure(Closure<'a>, Code<'a>),
    /// Any closure with this code.
    Code(Code<'a>),
    /// A function that is bound to such a closure and to so many arguments; and which, if there was only one.
    Bound(Option<Object<'a>>, Code<'a>, u8),
}

impl<'a> Callee<'a> {
    /// `None` for a closure that has yet to be compiled.
    pub fn of(vm: &'a Vm, callee: Value<'a>) -> Option<Self> {
        let Some(object) = callee.as_object() else { return Some(Self::Unknown) };
        let Some(closure) = Closure::of(vm, object) else { return Self::of_other(vm, object) };
        let code = closure.code(vm)?;
        let is_only = closure.info(vm).closure_count(vm) == 1;
        Some(if is_only { Self::OnlyClosure(closure, code) } else { Self::Code(code) })
    }

    fn of_other(vm: &'a Vm, object: Object<'a>) -> Option<Self> {
        let bound =
            BoundFunction::of(vm, object).filter(|bound| bound.arguments(vm).len(vm) <= MAX_BOUND_ARGUMENTS);
        match bound.and_then(|bound| Some((Closure::of(vm, bound.target(vm))?, bound.arguments(vm).len(vm))))
        {
            Some((target, count)) => Some(Self::Bound(Some(object), target.code(vm)?, count as u8)),
            None => Some(Self::Exact(object)),
        }
    }

    pub fn code(self) -> Option<Code<'a>> {
        match self {
            Self::OnlyClosure(_, code) | Self::Code(code) => Some(code),
            Self::Unknown | Self::Exact(_) | Self::Bound(..) => None,
        }
    }

    pub fn exact(self) -> Option<Object<'a>> {
        if let Self::Exact(object) | Self::Bound(Some(object), ..) = self { Some(object) } else { None }
    }
}

impl<'a> Record<'a> for Callee<'a> {
    fn merge(self, _: &Vm, other: Self) -> Option<Self> {
        match (self, other) {
            _ if self == other => Some(self),
            (Self::Bound(_, code, count), Self::Bound(_, other_code, other_count)) => {
                ((code, count) == (other_code, other_count)).then_some(Self::Bound(None, code, count))
            }
            _ => self.code().filter(|_| self.code() == other.code()).map(Self::Code),
        }
    }

    fn for_each_cell(self, visit: &mut dyn FnMut(Value<'a>)) {
        match self {
            Self::Exact(object) => visit(object.into()),
            Self::OnlyClosure(closure, _) => visit(closure.into()),
            Self::Bound(only, code, _) => {
                only.map(Value::from).into_iter().chain([code.into()]).for_each(&mut *visit)
            }
            Self::Unknown | Self::Code(_) => {}
        }
        self.code().into_iter().for_each(|code| visit(code.into()));
    }

    fn weakened(self, vm: &Vm) -> Self {
        match self {
            Self::OnlyClosure(closure, code) if !vm.is_live(closure.offset()) => Self::Code(code),
            Self::Bound(only, code, count) => {
                Self::Bound(only.filter(|only| vm.is_live(only.offset())), code, count)
            }
            _ => self,
        }
    }
}

/// Where a suspended generator goes on.
#[derive(Clone, Copy, PartialEq)]
pub struct Resumption<'a> {
    pub code: Code<'a>,
    pub pc: u32,
}

/// What a call of a native function came to.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum CallDetail<'a> {
    #[default]
    None,
    /// `call` or `apply` called this.
    Forwards(Callee<'a>),
    Resumes(Resumption<'a>),
    /// It has resumed generators at too many places to tell apart.
    ResumesAny,
    Intrinsic(Usage),
    /// The function has inline code, but not for these arguments.
    Declined,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Call<'a> {
    pub callee: Callee<'a>,
    pub detail: CallDetail<'a>,
}

impl<'a> Record<'a> for Call<'a> {
    fn merge(self, vm: &Vm, other: Self) -> Option<Self> {
        use CallDetail::*;
        let callee = self.callee.merge(vm, other.callee)?;
        let detail = match (self.detail, other.detail) {
            (Forwards(Callee::Unknown), Forwards(_)) => self.detail,
            (Forwards(one), Forwards(other)) => Forwards(one.merge(vm, other)?),
            (Intrinsic(one), Intrinsic(other)) => Intrinsic(one.merge(vm, other)?),
            (ResumesAny, Resumes(_) | Declined) => ResumesAny,
            (one, other) => (one == other).then_some(one)?,
        };
        Some(Self { callee, detail })
    }

    fn generalized(self) -> Self {
        match self.detail {
            CallDetail::Resumes(_) => Self { detail: CallDetail::ResumesAny, ..self },
            CallDetail::Forwards(_) => Self { detail: CallDetail::Forwards(Callee::Unknown), ..self },
            _ => self,
        }
    }

    fn rank(self) -> Rank {
        match self.detail {
            CallDetail::Intrinsic(usage) => usage.rank(),
            CallDetail::Declined => Rank::Declined,
            _ => Rank::Common,
        }
    }

    fn needs_object(self) -> bool {
        self.callee != Callee::Unknown
    }

    fn for_each_cell(self, visit: &mut dyn FnMut(Value<'a>)) {
        self.callee.for_each_cell(visit);
        match self.detail {
            CallDetail::Forwards(callee) => callee.for_each_cell(visit),
            CallDetail::Resumes(resumption) => visit(resumption.code.into()),
            _ => {}
        }
    }

    fn weakened(self, vm: &Vm) -> Self {
        let detail = match self.detail {
            CallDetail::Forwards(callee) => CallDetail::Forwards(callee.weakened(vm)),
            other => other,
        };
        Self { callee: self.callee.weakened(vm), detail }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Construct<'a> {
    pub callee: Option<Object<'a>>,
    pub new_target: Option<Object<'a>>,
    /// How many arguments the running function had, if it passed them on.
    pub forwarded: Option<u8>,
}

impl<'a> Record<'a> for Construct<'a> {
    fn for_each_cell(self, visit: &mut dyn FnMut(Value<'a>)) {
        self.callee.into_iter().chain(self.new_target).for_each(|function| visit(function.into()));
    }
}

/// `function.apply(this, arguments)`.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ApplyArguments<'a> {
    pub apply: Option<Object<'a>>,
    pub function: Callee<'a>,
    /// How many arguments the running function had.
    pub forwarded: Option<u8>,
}

impl<'a> Record<'a> for ApplyArguments<'a> {
    fn merge(self, vm: &Vm, other: Self) -> Option<Self> {
        let is_general = self.function == Callee::Unknown;
        let function = if is_general { self.function } else { self.function.merge(vm, other.function)? };
        ((self.apply, self.forwarded) == (other.apply, other.forwarded)).then_some(Self { function, ..self })
    }

    fn generalized(self) -> Self {
        Self { function: Callee::Unknown, ..self }
    }

    fn for_each_cell(self, visit: &mut dyn FnMut(Value<'a>)) {
        self.apply.into_iter().for_each(|apply| visit(apply.into()));
        self.function.for_each_cell(visit);
    }

    fn weakened(self, vm: &Vm) -> Self {
        Self { function: self.function.weakened(vm), ..self }
    }
}

/// Where a new generator gets its prototype.
#[derive(Clone, Copy, PartialEq)]
pub struct NewGenerator<'a> {
    pub function: Receiver<'a>,
    pub prototype: Option<Object<'a>>,
}

impl<'a> Record<'a> for NewGenerator<'a> {
    fn for_each_cell(self, visit: &mut dyn FnMut(Value<'a>)) {
        self.function.for_each_cell(visit);
        self.prototype.into_iter().for_each(|prototype| visit(prototype.into()));
    }
}

/// How many arguments the running function had.
#[derive(Clone, Copy, PartialEq)]
pub struct ArgumentCount(pub u8);

impl Record<'_> for ArgumentCount {}

wire! { enum Callee<'_> { Unknown, Exact(function), OnlyClosure(closure, code), Code(code), Bound(only, code, count) } }
wire! { struct Resumption<'_> { code, pc } }
wire! { enum CallDetail<'_> { None, Forwards(callee), Resumes(resumption), ResumesAny, Intrinsic(usage), Declined } }
wire! { struct Call<'_> { callee, detail } }
wire! { struct Construct<'_> { callee, new_target, forwarded } }
wire! { struct ApplyArguments<'_> { apply, function, forwarded } }
wire! { struct ArgumentCount { 0 } }
wire! { struct NewGenerator<'_> { function, prototype } }
