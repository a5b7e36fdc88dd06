//! Tokens. A token holds no text: its value is read from the source only if somebody wants it.

use crate::names::Name;

/// Defines [`TokenKind`] and the spelling that error messages give each kind.
macro_rules! token_kinds {
    ($($kind:ident = $text:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum TokenKind {
            $($kind,)*
        }

        impl TokenKind {
            pub fn spelling(self) -> &'static str {
                match self {
                    $(Self::$kind => $text,)*
                }
            }
        }
    };
}

token_kinds! {
    End = "",
    Number = "",
    BigInt = "",
    String = "",
    PrivateName = "",
    Backtick = "`",
    LeftBrace = "{",
    RightBrace = "}",
    LeftParen = "(",
    RightParen = ")",
    LeftBracket = "[",
    RightBracket = "]",
    Dot = ".",
    Ellipsis = "...",
    Semicolon = ";",
    Comma = ",",
    Colon = ":",
    Question = "?",
    QuestionDot = "?.",
    Arrow = "=>",
    Bang = "!",
    Tilde = "~",
    PlusPlus = "++",
    MinusMinus = "--",
    Less = "<",
    Greater = ">",
    LessEqual = "<=",
    GreaterEqual = ">=",
    EqualEqual = "==",
    BangEqual = "!=",
    EqualEqualEqual = "===",
    BangEqualEqual = "!==",
    Plus = "+",
    Minus = "-",
    Star = "*",
    Slash = "/",
    Percent = "%",
    StarStar = "**",
    ShiftLeft = "<<",
    ShiftRight = ">>",
    ShiftRightUnsigned = ">>>",
    Ampersand = "&",
    Pipe = "|",
    Caret = "^",
    AmpersandAmpersand = "&&",
    PipePipe = "||",
    QuestionQuestion = "??",
    Equal = "=",
    PlusEqual = "+=",
    MinusEqual = "-=",
    StarEqual = "*=",
    SlashEqual = "/=",
    PercentEqual = "%=",
    StarStarEqual = "**=",
    ShiftLeftEqual = "<<=",
    ShiftRightEqual = ">>=",
    ShiftRightUnsignedEqual = ">>>=",
    AmpersandEqual = "&=",
    PipeEqual = "|=",
    CaretEqual = "^=",
    AmpersandAmpersandEqual = "&&=",
    PipePipeEqual = "||=",
    QuestionQuestionEqual = "??=",
    // Every kind from here on is an IdentifierName.
    Identifier = "",
    Break = "break",
    Case = "case",
    Catch = "catch",
    Class = "class",
    Const = "const",
    Continue = "continue",
    Debugger = "debugger",
    Default = "default",
    Delete = "delete",
    Do = "do",
    Else = "else",
    Enum = "enum",
    Export = "export",
    Extends = "extends",
    False = "false",
    Finally = "finally",
    For = "for",
    Function = "function",
    If = "if",
    Import = "import",
    In = "in",
    Instanceof = "instanceof",
    New = "new",
    Null = "null",
    Return = "return",
    Super = "super",
    Switch = "switch",
    This = "this",
    Throw = "throw",
    True = "true",
    Try = "try",
    Typeof = "typeof",
    Var = "var",
    Void = "void",
    While = "while",
    With = "with",
}

impl TokenKind {
    pub fn is_identifier_name(self) -> bool {
        self >= Self::Identifier
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    /// A reserved word written with escapes is an [`TokenKind::Identifier`] whose `word` is reserved.
    pub kind: TokenKind,
    pub newline_before: bool,
    /// The identifier or string contains a backslash.
    pub escaped: bool,
    /// The number or string uses an octal form that strict code forbids.
    pub legacy_octal: bool,
    /// The predefined name that an IdentifierName spells, if any.
    pub word: Option<Name>,
    pub start: u32,
    pub end: u32,
}

impl Token {
    /// What the parser holds before it has read the token at `position`.
    pub fn before(position: u32) -> Self {
        let (kind, start, end) = (TokenKind::End, position, position);
        Self { kind, newline_before: false, escaped: false, legacy_octal: false, word: None, start, end }
    }

    /// Whether this is the contextual keyword `word`, which may not be written with escapes.
    pub(crate) fn is_word(&self, word: Name) -> bool {
        self.word == Some(word) && !self.escaped
    }
}
