//! What the opcode table expands to: a struct per opcode, and their encoder, decoder and printer.
//! An instruction is one opcode byte followed by its operands in the table's order.

use crate::{Instruction, Opcode, RoleKind};

/// One opcode's operands.
pub trait Op: Copy + Into<Instruction> {
    const OPCODE: Opcode;
    /// The encoded size, opcode included.
    const SIZE: usize;
    /// An array of that size.
    type Bytes: AsRef<[u8]>;

    /// Decodes `bytes`, which start at the opcode.
    fn decode(bytes: &[u8]) -> Self;

    fn encode(self) -> Self::Bytes;
}

/// Any instruction, encoded.
#[derive(Clone, Copy)]
pub struct Encoded([u8; Instruction::MAX_SIZE]);

impl Encoded {
    #[inline]
    fn new(bytes: &[u8]) -> Self {
        let mut padded = [0; Instruction::MAX_SIZE];
        padded[..bytes.len()].copy_from_slice(bytes);
        Self(padded)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0[..Opcode::ALL[usize::from(self.0[0])].size()]
    }
}

impl<O: Op> From<O> for Encoded {
    #[inline(always)]
    fn from(op: O) -> Self {
        Self::new(op.encode().as_ref())
    }
}

/// The most operands that an instruction has.
pub(crate) const MAX_OPERANDS: usize = 5;

pub(crate) const fn padded(roles: &[RoleKind]) -> [Option<RoleKind>; MAX_OPERANDS] {
    let (mut padded, mut index) = ([None; MAX_OPERANDS], 0);
    while index < roles.len() {
        padded[index] = Some(roles[index]);
        index += 1;
    }
    padded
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
                type Bytes = [u8; Self::SIZE];

                // Unoptimised, all of these together would give `Instruction::decode` a frame of 90 KiB.
                #[cfg_attr(not(debug_assertions), inline(always))]
                fn decode(bytes: &[u8]) -> Self {
                    let rest = after(bytes, 1);
                    $(
                        let $field = Operand::read(rest);
                        let rest = after(rest, <<$role as Role>::Type>::SIZE);
                    )*
                    let _ = rest;
                    Self { $($field),* }
                }

                #[inline(always)]
                fn encode(self) -> Self::Bytes {
                    let mut bytes = [Self::OPCODE as u8; Self::SIZE];
                    let start = 1;
                    $(
                        self.$field.write(after_mut(&mut bytes, start));
                        let start = start + <<$role as Role>::Type>::SIZE;
                    )*
                    let _ = (start, &mut bytes);
                    bytes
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

            /// The operands' roles, in order, and then `None`s.
            pub(crate) const fn roles(self) -> &'static [Option<RoleKind>] {
                static ROLES: [[Option<RoleKind>; MAX_OPERANDS]; Opcode::ALL.len()] =
                    [$(padded(&[$(<$role>::KIND),*])),*];
                &ROLES[self as usize]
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

            pub fn opcode(&self) -> Opcode {
                match self { $(Self::$name(_) => Opcode::$name),* }
            }

            /// Reports each operand's usage, in order.
            pub fn for_each_operand(&self, visit: &mut dyn FnMut(Usage)) {
                match *self {$(
                    Self::$name($name { $($field),* }) => { $(visit(<$role>::usage($field));)* }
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
    /// Where in its instructions the jump operands are.
    pub(crate) fn jump_positions(self) -> impl Iterator<Item = usize> {
        /// A bit for each position.
        static POSITIONS: [u16; Opcode::ALL.len()] = {
            let (mut positions, mut opcode) = ([0; _], 0);
            while opcode < positions.len() {
                let (mut roles, mut position) = (Opcode::ALL[opcode].roles(), 1);
                while let [Some(role), rest @ ..] = roles {
                    if matches!(role, RoleKind::Target | RoleKind::Forward) {
                        positions[opcode] |= 1 << position;
                    }
                    (roles, position) = (rest, position + role.size());
                }
                opcode += 1;
            }
            positions
        };
        let mut bits = POSITIONS[self as usize];
        core::iter::from_fn(move || {
            let position = bits.trailing_zeros() as usize;
            bits &= bits.checked_sub(1)?;
            Some(position)
        })
    }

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
