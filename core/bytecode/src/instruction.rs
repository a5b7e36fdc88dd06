//! What the opcode table expands to: a struct per opcode, and their encoder, decoder and printer.
//! An instruction is one opcode byte followed by its operands in the table's order.

use crate::{Instruction, Opcode};

/// One opcode's operands.
pub trait Op: Copy + Into<Instruction> {
    const OPCODE: Opcode;
    /// The encoded size, opcode included.
    const SIZE: usize;

    /// Decodes `bytes`, which start at the opcode.
    fn decode(bytes: &[u8]) -> Self;
}

macro_rules! define_instructions {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $role:ty),* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, PartialEq)]
            pub struct $name { $(pub $field: <$role as Role>::Type),* }

            impl Op for $name {
                const OPCODE: Opcode = Opcode::$name;
                const SIZE: usize = 1 $(+ <<$role as Role>::Type>::SIZE)*;

                #[inline(always)]
                fn decode(bytes: &[u8]) -> Self {
                    let rest = &bytes[1..];
                    $(
                        let $field = Operand::read(rest);
                        let rest = &rest[<<$role as Role>::Type>::SIZE..];
                    )*
                    let _ = rest;
                    Self { $($field),* }
                }
            }

            impl From<$name> for Instruction {
                #[inline]
                fn from(op: $name) -> Self {
                    Self::$name(op)
                }
            }
        )*

        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Opcode { $($name),* }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$name),*];

            /// The encoded size of this opcode's instructions.
            pub const fn size(self) -> usize {
                const SIZES: &[u8] = &[$($name::SIZE as u8),*];
                SIZES[self as usize] as usize
            }
        }

        /// Any instruction, decoded.
        #[derive(Clone, Copy, PartialEq)]
        pub enum Instruction { $($name($name)),* }

        impl Instruction {
            /// The size of the longest instruction.
            pub const MAX_SIZE: usize = 16;

            /// Decodes the instruction at the start of `bytes`, if a whole one is there.
            pub fn decode(bytes: &[u8]) -> Option<Self> {
                let opcode = *Opcode::ALL.get(usize::from(*bytes.first()?))?;
                let bytes = bytes.get(..opcode.size())?;
                Some(match opcode { $(Opcode::$name => Self::$name($name::decode(bytes))),* })
            }

            /// Encodes into `buffer` and returns the part that was used.
            pub fn encode<'b>(&self, buffer: &'b mut [u8; Self::MAX_SIZE]) -> &'b [u8] {
                buffer[0] = self.opcode() as u8;
                let mut end = 1;
                match *self {$(
                    Self::$name($name { $($field),* }) => {$(
                        $field.write(&mut buffer[end..]);
                        end += <<$role as Role>::Type>::SIZE;
                    )*}
                )*}
                &buffer[..end]
            }

            pub fn opcode(&self) -> Opcode {
                match self { $(Self::$name(_) => Opcode::$name),* }
            }

            /// Reports each operand's usage, in order.
            pub fn for_each_operand(&self, visit: &mut dyn FnMut(Usage)) {
                match *self {$(
                    Self::$name($name { $($field),* }) => { $(visit(<$role>::usage($field));)* }
                )*}
            }

            /// Changes the instruction's jump operands, in order.
            pub fn for_each_jump_mut(&mut self, visit: &mut dyn FnMut(&mut Offset)) {
                match self {$(
                    Self::$name($name { $($field),* }) => {$(
                        if let Some(offset) = ($field as &mut dyn core::any::Any).downcast_mut() {
                            visit(offset);
                        }
                    )*}
                )*}
            }
        }

        impl core::fmt::Debug for Instruction {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                match self { $(Self::$name(op) => op.fmt(f)),* }
            }
        }

        $(const _: () = assert!($name::SIZE <= Instruction::MAX_SIZE);)*
    };
}
pub(crate) use define_instructions;

impl Opcode {
    /// Whether the next instruction can run after this one.
    pub const fn falls_through(self) -> bool {
        !matches!(
            self,
            Self::Jump
                | Self::Return
                | Self::ReturnUndefined
                | Self::Throw
                | Self::ThrowError
                | Self::FinishCoroutine
        )
    }
}

/// Iterates over code, giving each instruction with its offset. It stops at bytes that do not decode.
pub struct Instructions<'a> {
    code: &'a [u8],
    pc: usize,
}

impl<'a> Instructions<'a> {
    pub fn new(code: &'a [u8]) -> Self {
        Self { code, pc: 0 }
    }
}

impl Iterator for Instructions<'_> {
    type Item = (u32, Instruction);

    fn next(&mut self) -> Option<Self::Item> {
        let pc = self.pc;
        let instruction = Instruction::decode(&self.code[pc..])?;
        self.pc += instruction.opcode().size();
        Some((pc as u32, instruction))
    }
}
