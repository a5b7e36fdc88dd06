//! Conditions. They are operands rather than values, so that a compare stays next to its jump.

use crate::Value;

/// Declares each comparison beside its negation.
macro_rules! comparisons {
    ($($(#[$doc:meta])* $name:ident, $(#[$opposite_doc:meta])* $opposite:ident;)*) => {
        /// How a [`Condition`] compares. Integer comparisons take two I32s or two I64s.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Comparison {
            $($(#[$doc])* $name, $(#[$opposite_doc])* $opposite,)*
        }

        impl Comparison {
            /// Every comparison.
            pub const ALL: &[Comparison] = &[$(Self::$name, Self::$opposite,)*];

            /// The comparison that holds exactly when this one does not.
            #[inline]
            pub fn negated(self) -> Self {
                match self {
                    $(Self::$name => Self::$opposite, Self::$opposite => Self::$name,)*
                }
            }
        }
    };
}

comparisons! {
    /** `lhs == rhs`. */ Equal,
    /** `lhs != rhs`. */ NotEqual;
    /** Signed `lhs < rhs`. */ Less,
    /** Signed `lhs >= rhs`. */ GreaterOrEqual;
    /** Signed `lhs > rhs`. */ Greater,
    /** Signed `lhs <= rhs`. */ LessOrEqual;
    /** Unsigned `lhs < rhs`. */ Below,
    /** Unsigned `lhs >= rhs`. */ AboveOrEqual;
    /** Unsigned `lhs > rhs`. */ Above,
    /** Unsigned `lhs <= rhs`. */ BelowOrEqual;
    /** `lhs & rhs == 0`. */ NoBits,
    /** `lhs & rhs != 0`. */ AnyBits;
    /** `lhs == rhs`; false for NaN. */ FloatEqual,
    /** `lhs != rhs`; true for NaN. */ FloatNotEqual;
    /** `lhs < rhs`; false for NaN. */ FloatLess,
    /** `!(lhs < rhs)`; true for NaN. */ FloatNotLess;
    /** `lhs <= rhs`; false for NaN. */ FloatLessOrEqual,
    /** `!(lhs <= rhs)`; true for NaN. */ FloatNotLessOrEqual;
    /** `lhs > rhs`; false for NaN. */ FloatGreater,
    /** `!(lhs > rhs)`; true for NaN. */ FloatNotGreater;
    /** `lhs >= rhs`; false for NaN. */ FloatGreaterOrEqual,
    /** `!(lhs >= rhs)`; true for NaN. */ FloatNotGreaterOrEqual;
    /** `lhs < rhs || lhs > rhs`; false for NaN. */ FloatLessOrGreater,
    /** `!(lhs < rhs || lhs > rhs)`; true for NaN. */ FloatEqualOrUnordered;
    /** Neither side is NaN. */ FloatOrdered,
    /** At least one side is NaN. */ FloatUnordered;
}

impl Comparison {
    /// Whether it compares F64s.
    #[inline]
    pub fn is_float(self) -> bool {
        self as u8 >= Self::FloatEqual as u8
    }

    /// The comparison that gives the same answer with the operands exchanged.
    pub fn swapped(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::Greater => Self::Less,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::GreaterOrEqual => Self::LessOrEqual,
            Self::Below => Self::Above,
            Self::Above => Self::Below,
            Self::BelowOrEqual => Self::AboveOrEqual,
            Self::AboveOrEqual => Self::BelowOrEqual,
            Self::FloatLess => Self::FloatGreater,
            Self::FloatGreater => Self::FloatLess,
            Self::FloatLessOrEqual => Self::FloatGreaterOrEqual,
            Self::FloatGreaterOrEqual => Self::FloatLessOrEqual,
            Self::FloatNotLess => Self::FloatNotGreater,
            Self::FloatNotGreater => Self::FloatNotLess,
            Self::FloatNotLessOrEqual => Self::FloatNotGreaterOrEqual,
            Self::FloatNotGreaterOrEqual => Self::FloatNotLessOrEqual,
            symmetric => symmetric,
        }
    }
}

/// A comparison of two values of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    /// How to compare.
    pub kind: Comparison,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

impl Condition {
    /// `lhs kind rhs`.
    #[inline]
    pub fn new(kind: Comparison, lhs: Value, rhs: Value) -> Self {
        Self { kind, lhs, rhs }
    }

    /// The condition that holds exactly when this one does not.
    #[inline]
    pub fn negated(self) -> Self {
        Self { kind: self.kind.negated(), ..self }
    }

    /// The same condition with its operands exchanged.
    #[inline]
    pub fn swapped(self) -> Self {
        Self { kind: self.kind.swapped(), lhs: self.rhs, rhs: self.lhs }
    }
}
