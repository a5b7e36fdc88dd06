//! Operators, from the comma down to the unary ones.

use super::{Context, In, Parsed, Parser, PatternOnly};
use crate::ast::{BinaryOp, LogicalOp, Node, NodeId, UnaryOp, UpdateOp};
use crate::names::Name;
use crate::token::TokenKind;

/// How tightly a binary operator binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Lowest,
    Coalesce,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Relational,
    Shift,
    Additive,
    Multiplicative,
    Exponent,
}

#[derive(Clone, Copy)]
enum Operator {
    Binary(BinaryOp),
    Logical(LogicalOp),
}

fn binary_operator(kind: TokenKind, allow_in: In) -> Option<(Operator, Precedence)> {
    let (op, precedence) = match kind {
        TokenKind::QuestionQuestion => {
            return Some((Operator::Logical(LogicalOp::Coalesce), Precedence::Coalesce));
        }
        TokenKind::PipePipe => return Some((Operator::Logical(LogicalOp::Or), Precedence::Or)),
        TokenKind::AmpersandAmpersand => return Some((Operator::Logical(LogicalOp::And), Precedence::And)),
        TokenKind::Pipe => (BinaryOp::BitOr, Precedence::BitOr),
        TokenKind::Caret => (BinaryOp::BitXor, Precedence::BitXor),
        TokenKind::Ampersand => (BinaryOp::BitAnd, Precedence::BitAnd),
        TokenKind::EqualEqual => (BinaryOp::Equal, Precedence::Equality),
        TokenKind::BangEqual => (BinaryOp::NotEqual, Precedence::Equality),
        TokenKind::EqualEqualEqual => (BinaryOp::StrictEqual, Precedence::Equality),
        TokenKind::BangEqualEqual => (BinaryOp::StrictNotEqual, Precedence::Equality),
        TokenKind::Less => (BinaryOp::Less, Precedence::Relational),
        TokenKind::LessEqual => (BinaryOp::LessEqual, Precedence::Relational),
        TokenKind::Greater => (BinaryOp::Greater, Precedence::Relational),
        TokenKind::GreaterEqual => (BinaryOp::GreaterEqual, Precedence::Relational),
        TokenKind::Instanceof => (BinaryOp::Instanceof, Precedence::Relational),
        TokenKind::In if allow_in == In::Allowed => (BinaryOp::In, Precedence::Relational),
        TokenKind::ShiftLeft => (BinaryOp::ShiftLeft, Precedence::Shift),
        TokenKind::ShiftRight => (BinaryOp::ShiftRight, Precedence::Shift),
        TokenKind::ShiftRightUnsigned => (BinaryOp::ShiftRightUnsigned, Precedence::Shift),
        TokenKind::Plus => (BinaryOp::Add, Precedence::Additive),
        TokenKind::Minus => (BinaryOp::Subtract, Precedence::Additive),
        TokenKind::Star => (BinaryOp::Multiply, Precedence::Multiplicative),
        TokenKind::Slash => (BinaryOp::Divide, Precedence::Multiplicative),
        TokenKind::Percent => (BinaryOp::Remainder, Precedence::Multiplicative),
        TokenKind::StarStar => (BinaryOp::Exponent, Precedence::Exponent),
        _ => return None,
    };
    Some((Operator::Binary(op), precedence))
}

fn compound_assignment_operator(kind: TokenKind) -> Option<Operator> {
    Some(Operator::Binary(match kind {
        TokenKind::AmpersandAmpersandEqual => return Some(Operator::Logical(LogicalOp::And)),
        TokenKind::PipePipeEqual => return Some(Operator::Logical(LogicalOp::Or)),
        TokenKind::QuestionQuestionEqual => return Some(Operator::Logical(LogicalOp::Coalesce)),
        TokenKind::PlusEqual => BinaryOp::Add,
        TokenKind::MinusEqual => BinaryOp::Subtract,
        TokenKind::StarEqual => BinaryOp::Multiply,
        TokenKind::SlashEqual => BinaryOp::Divide,
        TokenKind::PercentEqual => BinaryOp::Remainder,
        TokenKind::StarStarEqual => BinaryOp::Exponent,
        TokenKind::ShiftLeftEqual => BinaryOp::ShiftLeft,
        TokenKind::ShiftRightEqual => BinaryOp::ShiftRight,
        TokenKind::ShiftRightUnsignedEqual => BinaryOp::ShiftRightUnsigned,
        TokenKind::AmpersandEqual => BinaryOp::BitAnd,
        TokenKind::PipeEqual => BinaryOp::BitOr,
        TokenKind::CaretEqual => BinaryOp::BitXor,
        _ => return None,
    }))
}

fn unary_operator(kind: TokenKind) -> Option<UnaryOp> {
    Some(match kind {
        TokenKind::Minus => UnaryOp::Minus,
        TokenKind::Plus => UnaryOp::Plus,
        TokenKind::Bang => UnaryOp::Not,
        TokenKind::Tilde => UnaryOp::BitNot,
        TokenKind::Typeof => UnaryOp::Typeof,
        TokenKind::Void => UnaryOp::Void,
        TokenKind::Delete => UnaryOp::Delete,
        _ => return None,
    })
}

fn update_operator(kind: TokenKind) -> Option<UpdateOp> {
    match kind {
        TokenKind::PlusPlus => Some(UpdateOp::Increment),
        TokenKind::MinusMinus => Some(UpdateOp::Decrement),
        _ => None,
    }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self, allow_in: In) -> Parsed<NodeId> {
        let first = self.assignment(allow_in)?;
        if self.at(TokenKind::Comma) { self.sequence(first, allow_in) } else { Ok(first) }
    }

    pub(super) fn sequence(&mut self, first: NodeId, allow_in: In) -> Parsed<NodeId> {
        let (start, position) = (self.pending.len(), self.token.start);
        self.pending.push(first)?;
        while self.eat(TokenKind::Comma)? {
            let next = self.assignment(allow_in)?;
            self.pending.push(next)?;
        }
        let list = self.finish_list(start)?;
        self.add(position, Node::Sequence(list))
    }

    pub(super) fn assignment(&mut self, allow_in: In) -> Parsed<NodeId> {
        let outer = self.pattern_only.take();
        let node = self.assignment_or_pattern(allow_in)?;
        self.reject_pattern_only()?;
        self.pattern_only = outer;
        Ok(node)
    }

    /// Reports what only a pattern may contain, now that the text is known to be no pattern.
    pub(super) fn reject_pattern_only(&mut self) -> Parsed<()> {
        match self.pattern_only {
            None => Ok(()),
            Some(PatternOnly::ShorthandInitializer(position)) => {
                Err(self.error_at(position, "a property takes ':'; '=' is only for destructuring"))
            }
            Some(PatternOnly::DuplicateProto(position)) => {
                Err(self.error_at(position, "an object literal can set '__proto__' only once"))
            }
        }
    }

    /// An AssignmentExpression that may yet turn out to be part of a pattern or of arrow parameters.
    pub(super) fn assignment_or_pattern(&mut self, allow_in: In) -> Parsed<NodeId> {
        self.check_depth()?;
        if self.is(Context::YIELD) && self.token.is_word(Name::YIELD) {
            return self.yield_expression(allow_in);
        }
        if self.is_known_arrow() {
            return self.arrow_function(allow_in);
        }
        let (start, closures) = (self.token.start, self.closure_count);
        let references = self.scopes.waiting_references().len();
        let outer = self.pattern_only.take();
        let mut node = self.binary(Precedence::Lowest, allow_in)?;
        match self.token.kind {
            TokenKind::Arrow => {
                self.pattern_only = outer;
                self.rewind_to_arrow(start, references, closures != self.closure_count)?;
                return self.arrow_function(allow_in);
            }
            TokenKind::Equal => node = self.plain_assignment(node, allow_in)?,
            TokenKind::Question => node = self.conditional(node, allow_in)?,
            kind => {
                if let Some(operator) = compound_assignment_operator(kind) {
                    node = self.compound_assignment(node, operator, allow_in)?;
                }
            }
        }
        if self.pattern_only.is_some() && !self.is_pattern(node) {
            self.reject_pattern_only()?;
        }
        self.pattern_only = outer.or(self.pattern_only);
        Ok(node)
    }

    fn plain_assignment(&mut self, target: NodeId, allow_in: In) -> Parsed<NodeId> {
        self.assignment_target(target)?;
        let position = self.token.start;
        self.advance()?;
        let value = self.assignment(allow_in)?;
        self.add(position, Node::Assign { target, value })
    }

    fn compound_assignment(&mut self, target: NodeId, operator: Operator, allow_in: In) -> Parsed<NodeId> {
        match operator {
            Operator::Binary(_) => self.update_target(target)?,
            Operator::Logical(_) => self.simple_target(target)?,
        }
        let position = self.token.start;
        self.advance()?;
        let value = self.assignment(allow_in)?;
        self.add(
            position,
            match operator {
                Operator::Binary(op) => Node::CompoundAssign { op, target, value },
                Operator::Logical(op) => Node::LogicalAssign { op, target, value },
            },
        )
    }

    fn conditional(&mut self, test: NodeId, allow_in: In) -> Parsed<NodeId> {
        let position = self.token.start;
        self.advance()?;
        let consequent = self.assignment(In::Allowed)?;
        self.expect(TokenKind::Colon)?;
        let alternate = self.assignment(allow_in)?;
        self.add(position, Node::Conditional { test, consequent, alternate })
    }

    #[inline(never)]
    fn yield_expression(&mut self, allow_in: In) -> Parsed<NodeId> {
        use TokenKind::*;
        if self.is(Context::PARAMETERS) {
            return Err(self.error("'yield' cannot be used in parameters"));
        }
        let position = self.token.start;
        self.advance()?;
        let stands_alone = self.may_insert_semicolon()
            || matches!(self.token.kind, RightParen | RightBracket | Comma | Colon | Semicolon | In);
        let node = if stands_alone {
            Node::Yield(None)
        } else if self.eat(Star)? {
            Node::YieldStar(self.assignment(allow_in)?)
        } else {
            Node::Yield(Some(self.assignment(allow_in)?))
        };
        self.add(position, node)
    }

    /// Operators that bind more tightly than `floor`. Only right operands recurse.
    fn binary(&mut self, floor: Precedence, allow_in: In) -> Parsed<NodeId> {
        let mut left = if self.at(TokenKind::PrivateName) && floor < Precedence::Relational {
            self.private_in_operand(allow_in)?
        } else {
            self.unary()?
        };
        while let Some((operator, precedence)) = binary_operator(self.token.kind, allow_in)
            && precedence > floor
        {
            let position = self.token.start;
            self.advance()?;
            let right = if precedence == Precedence::Exponent {
                self.check_depth()?;
                self.binary(Precedence::Multiplicative, allow_in)?
            } else {
                self.binary(precedence, allow_in)?
            };
            left = self.join(position, operator, left, right)?;
        }
        Ok(left)
    }

    #[inline(never)]
    fn join(&mut self, position: u32, operator: Operator, left: NodeId, right: NodeId) -> Parsed<NodeId> {
        let bare = |id| Some(self.ast.node(id)).filter(|_| !self.ast.is_parenthesized(id));
        match operator {
            Operator::Binary(op) => {
                if op == BinaryOp::Exponent && matches!(bare(left), Some(Node::Unary { .. } | Node::Await(_)))
                {
                    return Err(self.error_at(position, "a unary expression before '**' needs parentheses"));
                }
                self.add(position, Node::Binary { op, left, right })
            }
            Operator::Logical(op) => {
                let clashes = |id| matches!(bare(id), Some(Node::Logical { op: inner, .. }) if inner != LogicalOp::Coalesce);
                if op == LogicalOp::Coalesce && (clashes(left) || clashes(right)) {
                    return Err(self.error_at(position, "mixing '??' with '&&' or '||' needs parentheses"));
                }
                self.add(position, Node::Logical { op, left, right })
            }
        }
    }

    /// The `#x` of `#x in object`.
    #[inline(never)]
    fn private_in_operand(&mut self, allow_in: In) -> Parsed<NodeId> {
        let position = self.token.start;
        let name = self.private_reference()?;
        if !self.at(TokenKind::In) || allow_in == In::Excluded {
            return Err(self.error_at(position, "'{}' can only follow '.' or precede 'in'"));
        }
        self.add(position, Node::PrivateName(name))
    }

    #[inline]
    fn unary(&mut self) -> Parsed<NodeId> {
        let kind = self.token.kind;
        if unary_operator(kind).is_some() || update_operator(kind).is_some() || self.at_await_operator() {
            return self.prefix_expression();
        }
        let target = self.left_hand_side()?;
        match update_operator(self.token.kind) {
            Some(op) if !self.token.newline_before => self.postfix_expression(op, target),
            _ => Ok(target),
        }
    }

    pub(super) fn at_await_operator(&self) -> bool {
        self.token.is_word(Name::AWAIT) && self.is(Context::AWAIT)
    }

    /// Consumes the `await` of an expression, a loop or a declaration.
    pub(super) fn await_operator(&mut self) -> Parsed<()> {
        if self.is(Context::PARAMETERS) {
            return Err(self.error("'await' cannot be used in parameters"));
        }
        self.has_top_level_await |= self.is_module && self.keeps_tree();
        self.advance()
    }

    #[inline(never)]
    fn postfix_expression(&mut self, op: UpdateOp, target: NodeId) -> Parsed<NodeId> {
        self.update_target(target)?;
        let position = self.token.start;
        self.advance()?;
        self.add(position, Node::Update { op, prefix: false, target })
    }

    #[inline(never)]
    fn prefix_expression(&mut self) -> Parsed<NodeId> {
        self.check_depth()?;
        let (kind, position) = (self.token.kind, self.token.start);
        if kind == TokenKind::Identifier {
            self.await_operator()?
        } else {
            self.advance()?
        }
        let operand = self.unary()?;
        let node = if let Some(op) = update_operator(kind) {
            self.update_target(operand)?;
            Node::Update { op, prefix: true, target: operand }
        } else if let Some(op) = unary_operator(kind) {
            if op == UnaryOp::Delete {
                self.check_deletable(operand)?;
            }
            Node::Unary { op, operand }
        } else {
            Node::Await(operand)
        };
        self.add(position, node)
    }

    fn check_deletable(&mut self, mut operand: NodeId) -> Parsed<()> {
        if let Node::OptionalChain(chain) = self.ast.node(operand) {
            operand = chain;
        }
        self.note_reference_use(operand);
        let message = match self.ast.node(operand) {
            Node::Identifier(_) if self.is_strict() => "the variable '{}' cannot be deleted in strict mode",
            Node::PrivateMember { .. } => "the private member '{}' cannot be deleted",
            _ => return Ok(()),
        };
        Err(self.error_at(self.ast.position(operand), message))
    }
}
