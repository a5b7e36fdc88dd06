//! Feedback: what an instruction has been seen to do, as one typed record for each kind of site.
//!
//! Each record is one *case* of its site. It only chooses what to compile; guards make the code right. Where a
//! record has types, [`Types::ANY`] says that the code does not depend on them.

mod calls;
mod elements;
mod operands;
mod properties;

use ferrite_js_vm::{Scope, Value, Vm};

pub use calls::{
    ApplyArguments, ArgumentCount, Call, CallDetail, Callee, Construct, MAX_BOUND_ARGUMENTS, NewGenerator,
    Resumption,
};
pub use elements::{
    Destination, Element, IndexStep, Iterable, IteratorStep, Load, NewArray, Source, Spread, Store,
};
pub use operands::{Arithmetic, Equality, Operands, RenewEnv, Rounding};
pub use properties::{InstanceOf, IteratorClose, Property, Receiver};

use crate::types::Types;

/// How well inline code serves a case. A site's cases are tried in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Common,
    /// The end of an array or of an iteration, or a hole.
    Edge,
    /// A leaf does the work, and may give up.
    Leaf,
    /// The instruction's shortcut does not apply.
    Declined,
}

/// What all records can do.
pub trait Record<'a>: Copy + PartialEq {
    /// A record that covers both, if code for it is about as good.
    fn merge(self, _: &Vm, other: Self) -> Option<Self> {
        (self == other).then_some(self)
    }

    /// A record that covers this one and others of its sort, for a site that has met too many.
    fn generalized(self) -> Self {
        self
    }

    fn rank(self) -> Rank {
        Rank::Common
    }

    /// Whether its code starts by testing that the instruction's first operand is an object.
    fn needs_object(self) -> bool {
        false
    }

    fn for_each_cell(self, _: &mut dyn FnMut(Value<'a>)) {}

    /// After marking: the same without the dead cells that it can do without.
    fn weakened(self, _: &Vm) -> Self {
        self
    }
}

impl Record<'_> for () {}

impl Record<'_> for Types {
    fn merge(self, _: &Vm, other: Self) -> Option<Self> {
        Some(self | other).filter(|both| self == other || both.is_within(Self::NUMBER))
    }
}

/// Declares an enum with a variant for each type of record.
macro_rules! records {
    ($(#[$doc:meta])* $name:ident $(<$cells:lifetime>)? { $($(#[$variant_doc:meta])* $variant:ident($record:ty),)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq)]
        pub enum $name $(<$cells>)? {
            $($(#[$variant_doc])* $variant($record),)*
        }

        records!(@impls $name $(<$cells>)?; $($variant($record),)*);
    };
    (@impls $name:ty; $($variant:ident($record:ty),)*) => {
        crate::wire::wire! { enum $name { $($variant(record)),* } }

        impl<'a> Record<'a> for $name {
            fn merge(self, vm: &Vm, other: Self) -> Option<Self> {
                match (self, other) {
                    $((Self::$variant(one), Self::$variant(other)) => one.merge(vm, other).map(Self::$variant),)*
                    _ => None,
                }
            }

            fn generalized(self) -> Self {
                match self { $(Self::$variant(record) => Self::$variant(record.generalized()),)* }
            }

            fn rank(self) -> Rank {
                match self { $(Self::$variant(record) => record.rank(),)* }
            }

            fn needs_object(self) -> bool {
                match self { $(Self::$variant(record) => record.needs_object(),)* }
            }

            fn for_each_cell(self, visit: &mut dyn FnMut(Value<'a>)) {
                match self { $(Self::$variant(record) => record.for_each_cell(visit),)* }
            }

            fn weakened(self, vm: &Vm) -> Self {
                match self { $(Self::$variant(record) => Self::$variant(record.weakened(vm)),)* }
            }
        }

        $(
            #[allow(clippy::extra_unused_lifetimes)]
            impl<'a> Variant<$name> for $record {
                fn wrap(self) -> $name {
                    <$name>::$variant(self)
                }

                fn unwrap(any: $name) -> Option<Self> {
                    type Any<'a> = $name;
                    if let Any::$variant(record) = any { Some(record) } else { None }
                }
            }
        )*
    };
}

/// A type of record that the enum `Any` has a variant for.
pub trait Variant<Any>: Sized {
    fn wrap(self) -> Any;
    fn unwrap(any: Any) -> Option<Self>;
}

records! {
    /// One case of an instruction. Each opcode only ever has one of the variants.
    Feedback<'a> {
        Operand(Types),
        Operands(Operands),
        Arithmetic(Arithmetic),
        Equality(Equality),
        RenewEnv(RenewEnv),
        Property(Property<'a>),
        InstanceOf(InstanceOf<'a>),
        Element(Element<'a>),
        Append(Store),
        NewArray(NewArray),
        Spread(Spread),
        ArgumentCount(ArgumentCount),
        Iterable(Iterable),
        IndexStep(IndexStep),
        IteratorClose(IteratorClose<'a>),
        Call(Call<'a>),
        Construct(Construct<'a>),
        ApplyArguments(ApplyArguments<'a>),
        NewGenerator(NewGenerator<'a>),
    }
}

records! {
    /// What the inline code of an intrinsic depends on. Each intrinsic only ever has one of the variants.
    Usage {
        Nothing(()),
        Operand(Types),
        Operands(Operands),
        Rounding(Rounding),
        Load(Load),
        Store(Store),
        IteratorStep(IteratorStep),
    }
}

impl Feedback<'_> {
    pub fn calls_getter(self) -> bool {
        matches!(self, Self::Property(Property { calls_getter: true, .. }))
    }

    /// Keeps its cells alive until the scope ends.
    pub fn rooted<'s>(self, cx: &Scope<'s>) -> Feedback<'s> {
        self.for_each_cell(&mut |cell| _ = cx.root(cell));
        // SAFETY: they have just been rooted.
        unsafe { self.extend() }
    }

    /// # Safety
    /// Its cells stay alive, and where they are, for `'b`.
    pub unsafe fn extend<'b>(self) -> Feedback<'b> {
        // SAFETY: only the lifetime differs.
        unsafe { core::mem::transmute(self) }
    }
}
