//! Intrinsics: built-in functions that have inline code. Each is declared once, with [`intrinsic!`].
//!
//! The library knows nothing of them. A function is found here by its place in the library's tables, and the
//! callee has been guarded before its inline code runs.

mod arrays;
mod bigints;
mod collections;
mod conversions;
mod data_view;
mod numbers;
mod objects;
#[cfg(feature = "regexp")]
mod regexps;
mod strings;

use core::fmt;

use ferrite_js_bytecode::Window;
use ferrite_js_mir::{Access, BinaryOp, Comparison};
use ferrite_js_vm::library::StaticKey;
use ferrite_js_vm::{Class, Frame, Intrinsic, NativeFunction, Object, Tag, Value, Vm};

use super::{Lowering, Operand, Unlowered};
use crate::feedback::{Load, Operands, Usage, Variant};
use crate::ir::{Node, Op, Place};
use crate::regions::Region;
use crate::types::Types;

type Inlined = Result<Operand, Unlowered>;

/// Which function of a built-in object it is, and how that is used.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Member {
    /// A method, or a getter. Nothing is observed for a getter.
    Property(StaticKey),
    /// The object itself, called.
    Call,
    /// The object itself, with `new`. Nothing is observed.
    New,
}

pub struct IntrinsicFunction {
    owner: Intrinsic,
    member: Member,
    /// An expression that uses it, from which a test shows that it fires.
    pub example: &'static str,
    /// What a call is like, if the inline code can serve it.
    pub observe: fn(&SeenCall<'_>) -> Option<Usage>,
    inline: fn(&mut Lowering<'_, '_>, &Arguments<'_>, Usage) -> Inlined,
}

/// Declares an intrinsic: its owner and its key there, an example, what to observe, and the inline code. The last
/// takes the record that the one before gives, so the compiler checks that they agree.
macro_rules! intrinsic {
    ($owner:ident $(.$name:literal)? $([$symbol:ident])? $(as $usage:ident)?, $example:literal, $observe:expr, $inline:expr) => {
        super::IntrinsicFunction {
            owner: ferrite_js_vm::Intrinsic::$owner,
            member: $(super::Member::Property(super::StaticKey::Name($name)))?
                $(super::Member::Property(super::StaticKey::Symbol(ferrite_js_vm::WellKnown::$symbol)))?
                $(super::Member::$usage)?,
            example: $example,
            observe: |call| super::observer($observe)(call).map(crate::feedback::Variant::wrap),
            inline: |lower, call, usage| super::inliner($observe, $inline, usage)?(lower, call),
        }
    };
}
use intrinsic;

type Observer<Record> = fn(&SeenCall<'_>) -> Option<Record>;

fn observer<Record>(observe: Observer<Record>) -> Observer<Record> {
    observe
}

fn inliner<Record: Variant<Usage>>(
    _: Observer<Record>,
    inline: fn(&mut Lowering<'_, '_>, &Arguments<'_>, Record) -> Inlined,
    usage: Usage,
) -> Result<impl FnOnce(&mut Lowering<'_, '_>, &Arguments<'_>) -> Inlined, Unlowered> {
    let record = Record::unwrap(usage).ok_or(Unlowered::Generic)?;
    Ok(move |lower: &mut Lowering<'_, '_>, call: &Arguments<'_>| inline(lower, call, record))
}

impl IntrinsicFunction {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        [
            arrays::ALL,
            bigints::ALL,
            collections::ALL,
            conversions::ALL,
            data_view::ALL,
            numbers::ALL,
            objects::ALL,
            #[cfg(feature = "regexp")]
            regexps::ALL,
            strings::ALL,
        ]
        .into_iter()
        .flatten()
    }

    fn find(vm: &Vm, native: NativeFunction<'_>, itself: Member) -> Option<&'static Self> {
        let (owner, key) = native.place_in_library(vm)?;
        let member = key.map_or(itself, Member::Property);
        Self::all().find(|intrinsic| intrinsic.owner == owner && intrinsic.member == member)
    }

    pub fn called_as(vm: &Vm, native: NativeFunction<'_>) -> Option<&'static Self> {
        Self::find(vm, native, Member::Call)
    }

    pub(super) fn constructed_as(vm: &Vm, native: NativeFunction<'_>) -> Option<&'static Self> {
        Self::find(vm, native, Member::New).filter(|intrinsic| intrinsic.member == Member::New)
    }
}

impl fmt::Display for IntrinsicFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.member {
            Member::Property(StaticKey::Name(name)) => write!(f, "{:?}.{name}", self.owner),
            Member::Property(StaticKey::Symbol(symbol)) => {
                write!(f, "{:?}[{}]", self.owner, symbol.description())
            }
            Member::Call => write!(f, "{:?}", self.owner),
            Member::New => write!(f, "new {:?}", self.owner),
        }
    }
}

/// A call that a frame is about to make.
pub struct SeenCall<'v> {
    pub vm: &'v Vm,
    pub this: Value<'v>,
    pub frame: Frame,
    pub window: Window,
}

impl<'v> SeenCall<'v> {
    /// The arguments, if there are just so many.
    fn arguments<const COUNT: usize>(&self) -> Option<[Value<'v>; COUNT]> {
        let argument = |index| self.frame.get(self.vm, self.window.argument(index as u16));
        (usize::from(self.window.argument_count) == COUNT).then(|| core::array::from_fn(argument))
    }

    fn argument(&self, index: u16) -> Option<Value<'v>> {
        (index < self.window.argument_count).then(|| self.frame.get(self.vm, self.window.argument(index)))
    }

    /// What `at` loads from something of this length.
    fn relative_load(&self, len: u32) -> Option<Load> {
        let [index] = self.arguments()?;
        let index =
            index.as_int().map(|index| if index < 0 { index.wrapping_add_unsigned(len) } else { index })?;
        Load::of(self.vm, self.this, index.into()).filter(|load| load.source.is_present())
    }

    fn this_of(&self, class: Class) -> Option<Object<'v>> {
        self.this.as_instance(self.vm, class)
    }
}

fn anything(_: &SeenCall<'_>) -> Option<()> {
    Some(())
}

fn one_operand(call: &SeenCall<'_>) -> Option<Types> {
    call.arguments().map(|[value]| Types::of(value))
}

fn two_operands(call: &SeenCall<'_>) -> Option<Operands> {
    call.arguments().map(|[left, right]| Operands::of(left, right))
}

/// A call that is being lowered.
pub struct Arguments<'a> {
    pub this: Operand,
    pub list: &'a [Operand],
}

impl Arguments<'_> {
    fn exactly<const COUNT: usize>(&self) -> Result<[Operand; COUNT], Unlowered> {
        self.list.try_into().map_err(|_| Unlowered::Generic)
    }
}

impl Lowering<'_, '_> {
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: &'static IntrinsicFunction,
        this: Operand,
        list: &[Operand],
        usage: Usage,
    ) -> Inlined {
        self.current.failure.needs_object = false;
        let result = (intrinsic.inline)(self, &Arguments { this, list }, usage)?;
        self.dependencies.intrinsics.push(intrinsic);
        Ok(result)
    }

    fn number_argument(&mut self, value: Operand, seen: Types) -> Result<Node, Unlowered> {
        self.number(value, self.narrow(value, seen)?)
    }

    fn int32_argument(&mut self, value: Operand, seen: Types) -> Result<Node, Unlowered> {
        self.int32(value, self.narrow(value, seen)?)
    }

    /// The one argument of `at`, counted from the start. It may be out of range.
    fn relative_index(&mut self, call: &Arguments<'_>, len: Node) -> Result<Node, Unlowered> {
        let [index] = call.exactly()?;
        let index = self.int(index)?;
        let (from_end, is_negative) =
            (self.push(Op::Binary(BinaryOp::Add, index, len)), self.test(Comparison::Less, index, 0));
        Ok(self.push(Op::Select(is_negative, from_end, index)))
    }

    /// Stores bits, and loads them as another type.
    fn reinterpret(&mut self, parts: &[(Access, Node)], access: Access, offset: u32) -> Node {
        for (&(access, part), offset) in parts.iter().zip([0, 4]) {
            self.push(Op::Store(access, Place::Engine(Vm::TRANSFER + offset), Region::Volatile, part));
        }
        self.push(Op::Load(access, Place::Engine(Vm::TRANSFER + offset), Region::Volatile))
    }

    fn of_int(&mut self, op: Op) -> Operand {
        let node = self.push(op);
        self.of_payload(Tag::Int, node)
    }

    fn of_number(&mut self, op: Op) -> Operand {
        let node = self.push(op);
        self.of_double(node, Types::NUMBER)
    }
}
