//! The notation of `programs.grammar`.
//!
//! `[name]` starts a rule. Each line after it is a production: a weight, perhaps a `flag:` that must
//! be set, and JavaScript with these holes in it.
//!
//! | Hole | Becomes |
//! |---|---|
//! | `<rule>`, `<some rule>` | one production of the rule; one to three of them |
//! | `«a b c»` | one of the words |
//! | `<block>`, `<body>` | statements; those of a function. A flag may follow: `<block loop>` |
//! | `<var sort>`, `<place sort>` | a variable in scope; one that can be assigned |
//! | `<let sort>`, `<const sort>` | a new name, in scope in later blocks and after the production |
//! | `<param sort>`, `<counter>`, `<label>` | a new name, in scope for the rest of the production |
//! | `<1>` | the production's first new name |
//! | `<flag name>` | nothing, but sets the flag |
//!
//! A name that a production declares outlives it only if the production does not start with a brace
//! or a statement that has a scope of its own.

use std::collections::HashMap;

#[derive(Clone, Debug)]
pub enum Piece {
    Text(&'static str),
    Choice(Vec<&'static str>),
    Rule(&'static str),
    Several(&'static str),
    Block { is_function: bool, flag: Option<&'static str> },
    Use { sort: &'static str, assigns: bool },
    Declare { sort: &'static str, is_assignable: bool, is_local: bool },
    Declared(usize),
    SetFlag(&'static str),
}

#[derive(Debug)]
pub struct Production {
    pub weight: u32,
    pub flag: Option<&'static str>,
    pub pieces: Vec<Piece>,
    /// Whether the names that it declares are in scope after it.
    pub exports: bool,
}

#[derive(Debug)]
pub struct Grammar {
    rules: HashMap<&'static str, Vec<Production>>,
}

impl Grammar {
    /// The grammar of `programs.grammar`.
    pub fn programs() -> Self {
        let mut rules: HashMap<_, Vec<_>> = HashMap::new();
        let mut rule = "";
        for line in include_str!("programs.grammar").lines() {
            if let Some(name) = line.strip_prefix('[') {
                rule = name.trim_end_matches(']');
            } else if !line.is_empty() && !line.starts_with('#') {
                rules.entry(rule).or_default().push(production(line));
            }
        }
        Self { rules }
    }

    pub fn productions(&self, rule: &str) -> &[Production] {
        self.rules.get(rule).unwrap_or_else(|| panic!("the grammar has no rule [{rule}]"))
    }
}

fn production(line: &'static str) -> Production {
    let (weight, rest) = line.split_once(' ').expect("a production has a weight and a text");
    let (flag, mut text) = match rest.split_once(": ") {
        Some((flag, text)) if flag.bytes().all(|byte| byte.is_ascii_lowercase()) => (Some(flag), text),
        _ => (None, rest),
    };
    let exports = !["{", "for", "try"].iter().any(|start| text.starts_with(start));
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let (piece, rest) = next_piece(text);
        pieces.push(piece);
        text = rest;
    }
    Production { weight: weight.parse().expect("a weight is a number"), flag, pieces, exports }
}

fn next_piece(text: &'static str) -> (Piece, &'static str) {
    if let Some(rest) = text.strip_prefix("\\n") {
        return (Piece::Text("\n"), rest);
    }
    if let Some((words, rest)) = text.strip_prefix('«').and_then(|rest| rest.split_once('»')) {
        return (Piece::Choice(words.split(' ').collect()), rest);
    }
    if let Some((name, rest)) = text.strip_prefix('<').and_then(|rest| rest.split_once('>'))
        && name.starts_with(char::is_alphanumeric)
    {
        return (hole(name), rest);
    }
    let end = text.char_indices().skip(1).find(|&(_, character)| "<«\\".contains(character));
    let (plain, rest) = text.split_at(end.map_or(text.len(), |(index, _)| index));
    (Piece::Text(plain), rest)
}

fn hole(name: &'static str) -> Piece {
    let declare = |sort, is_assignable, is_local| Piece::Declare { sort, is_assignable, is_local };
    match name.split_once(' ').map_or((name, None), |(head, argument)| (head, Some(argument))) {
        ("block", flag) => Piece::Block { is_function: false, flag },
        ("body", flag) => Piece::Block { is_function: true, flag },
        ("some", Some(rule)) => Piece::Several(rule),
        ("var", Some(sort)) => Piece::Use { sort, assigns: false },
        ("place", Some(sort)) => Piece::Use { sort, assigns: true },
        ("let", Some(sort)) => declare(sort, true, false),
        ("const", Some(sort)) => declare(sort, false, false),
        ("param", Some(sort)) => declare(sort, true, true),
        ("counter", None) => declare("int", false, true),
        ("label", None) => declare("label", false, true),
        ("flag", Some(flag)) => Piece::SetFlag(flag),
        _ => name.parse().map_or(Piece::Rule(name), |number: usize| Piece::Declared(number - 1)),
    }
}
