//! Expands the grammar into a program, as a tree that can be shrunk.

use std::fmt;

use fastrand::Rng;

use super::grammar::{Grammar, Piece, Production};

/// How deep the rules that can contain themselves go inside one statement.
const EXPRESSION_DEPTH: u32 = 4;
const MAX_NESTED_BLOCKS: u32 = 3;
/// After this many statements in a function, no more blocks are opened in it.
const STATEMENTS_PER_FUNCTION: u32 = 10;
const RECURSIVE_RULES: [&str; 8] = ["int", "num", "big", "cond", "str", "any", "obj", "arr"];

/// A piece of a program.
#[derive(Clone, Debug)]
pub enum Tree {
    Text(String),
    /// A production of the named rule.
    Rule(&'static str, Vec<Tree>),
    /// Lines, any of which can be left out.
    Lines(Vec<Tree>),
}

impl fmt::Display for Tree {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => out.write_str(text),
            Self::Rule(_, parts) => parts.iter().try_for_each(|part| part.fmt(out)),
            Self::Lines(lines) => {
                lines.iter().try_for_each(|line| write!(out, "\n{line}"))?;
                out.write_str("\n")
            }
        }
    }
}

#[derive(Clone)]
struct Variable {
    name: String,
    sort: &'static str,
    is_assignable: bool,
}

struct Generator<'g> {
    grammar: &'g Grammar,
    random: Rng,
    scope: Vec<Variable>,
    flags: Vec<&'static str>,
    name_count: u32,
    nested_blocks: u32,
    statement_count: u32,
}

/// The program for a seed.
pub fn generate(grammar: &Grammar, seed: u64) -> Tree {
    let mut generator = Generator {
        grammar,
        random: Rng::with_seed(seed),
        scope: Vec::new(),
        flags: Vec::new(),
        name_count: 0,
        nested_blocks: 0,
        statement_count: 0,
    };
    generator.expand("program", EXPRESSION_DEPTH)
}

impl<'g> Generator<'g> {
    fn expand(&mut self, rule: &'static str, mut depth: u32) -> Tree {
        if RECURSIVE_RULES.contains(&rule) {
            depth = depth.saturating_sub(self.random.u32(1..=2));
        }
        let production = self.choose(rule, depth);
        let outer_scope = self.scope.len();
        let (mut names, mut pending, mut exported) = (Vec::new(), Vec::new(), Vec::new());
        let mut parts = Vec::new();
        for piece in &production.pieces {
            parts.push(match *piece {
                Piece::Text(text) => Tree::Text(text.into()),
                Piece::Choice(ref words) => Tree::Text(words[self.random.usize(..words.len())].into()),
                Piece::Rule(rule) => self.expand(rule, depth),
                Piece::Several(rule) => self.lines(rule),
                Piece::Use { sort, assigns } => Tree::Text(self.pick_variable(sort, assigns)),
                Piece::Declared(index) => Tree::Text(String::clone(&names[index])),
                Piece::Block { is_function, flag } => {
                    if !production.exports {
                        self.scope.append(&mut pending);
                    }
                    self.block(is_function, flag)
                }
                Piece::Declare { sort, is_assignable, is_local } => {
                    self.name_count += 1;
                    let name = format!("{sort}{}", self.name_count);
                    let variable = Variable { name: name.clone(), sort, is_assignable };
                    if is_local { &mut self.scope } else { &mut pending }.push(variable);
                    names.push(name.clone());
                    Tree::Text(name)
                }
                Piece::SetFlag(flag) => {
                    self.flags.push(flag);
                    continue;
                }
            });
        }
        if production.exports {
            // What the parts exported stays, but not this production's own parameters.
            exported.extend(self.scope.drain(outer_scope..).filter(|inner| !names.contains(&inner.name)));
            exported.append(&mut pending);
        }
        self.scope.truncate(outer_scope);
        self.scope.append(&mut exported);
        Tree::Rule(rule, parts)
    }

    fn choose(&mut self, rule: &'static str, depth: u32) -> &'g Production {
        let must_end = depth == 0 && RECURSIVE_RULES.contains(&rule);
        let is_full = rule == "statement"
            && (self.nested_blocks >= MAX_NESTED_BLOCKS || self.statement_count > STATEMENTS_PER_FUNCTION);
        let fits = |piece: &Piece| match *piece {
            // A number can end as an integer, and anything as a number.
            Piece::Rule("int") if rule == "num" => true,
            Piece::Rule("num") if rule == "any" => true,
            Piece::Rule(inner) => !must_end || !(RECURSIVE_RULES.contains(&inner) || is_compound(inner)),
            Piece::Block { .. } => !is_full,
            Piece::Use { sort, assigns } => self.variables(sort, assigns).next().is_some(),
            _ => true,
        };
        let candidates: Vec<_> = (self.grammar.productions(rule).iter())
            .filter(|production| production.flag.is_none_or(|flag| self.flags.contains(&flag)))
            .filter(|production| production.pieces.iter().all(fits))
            .collect();
        let mut ticket =
            self.random.u32(..candidates.iter().map(|production| production.weight).sum::<u32>());
        for production in candidates {
            match ticket.checked_sub(production.weight) {
                Some(rest) => ticket = rest,
                None => return production,
            }
        }
        unreachable!("the ticket is below the sum of the weights")
    }

    fn variables(&self, sort: &str, assigns: bool) -> impl Iterator<Item = &Variable> {
        self.scope
            .iter()
            .filter(move |variable| variable.sort == sort && (variable.is_assignable || !assigns))
    }

    /// Prefers recent variables, so that values flow from one statement to the next.
    fn pick_variable(&mut self, sort: &str, assigns: bool) -> String {
        let count = self.variables(sort, assigns).count();
        let index = self.random.usize(..count).max(self.random.usize(..count));
        self.variables(sort, assigns).nth(index).expect("the index is below the count").name.clone()
    }

    fn lines(&mut self, rule: &'static str) -> Tree {
        let count = self.random.u32(1..=3);
        Tree::Lines((0..count).map(|_| self.expand(rule, EXPRESSION_DEPTH)).collect())
    }

    fn block(&mut self, is_function: bool, flag: Option<&'static str>) -> Tree {
        let (outer_flags, outer_scope) = (self.flags.clone(), self.scope.len());
        if is_function {
            self.flags.retain(|&flag| flag == "late");
            self.flags.push("function");
        }
        self.flags.extend(flag);
        if self.nested_blocks == 0 {
            self.statement_count = 0;
        }
        self.statement_count += 2;
        self.nested_blocks += 1;
        let lines = self.lines("statement");
        self.nested_blocks -= 1;
        self.flags = outer_flags;
        self.scope.truncate(outer_scope);
        lines
    }
}

/// Whether a rule that is not recursive itself leads back to those that are.
fn is_compound(rule: &str) -> bool {
    ["index", "key", "iterable", "obj_literal"].contains(&rule)
}
