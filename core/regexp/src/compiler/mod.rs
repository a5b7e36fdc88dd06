//! Turns a tree into bytecode. Each node is emitted once, so a program is linear in its pattern.

mod assembler;
mod repeat;

use ferrite_js_arena::{Job, JobVec};

use crate::analysis::{Analysis, Attempts, NextSet};
use crate::bytecode::{Instruction, MAX_INDEX};
use crate::char_set::CharRange;
use crate::program::Field;
use crate::tree::{Assertion, Lookaround, Node, NodeId, Reference, Span, Tree};
use crate::{Error, SyntaxError, search_plan};

use assembler::{Assembler, ForwardJump};

type Result<T> = core::result::Result<T, Error>;

pub(crate) fn compile<'job>(tree: &Tree<'_>, job: &'job dyn Job) -> Result<JobVec<'job, u8>> {
    let mut compiler = Compiler {
        tree,
        facts: Analysis::of(tree, Attempts::All, job)?,
        job,
        out: Assembler::new(job.allocator()),
        register_count: 2 * tree.group_count,
        backward: false,
    };
    compiler.node(tree.root())?;
    compiler.out.emit(Instruction::Match {})?;
    compiler.plan_search()?;

    let mut out = compiler.out;
    out.set_field(Field::Flags, tree.flags.bits().into());
    out.set_field(Field::GroupCount, tree.group_count);
    out.set_field(Field::RegisterCount, compiler.register_count);
    for named in tree.named_groups.iter() {
        out.name(named.group, &tree.units[named.name.indices()])?;
    }
    out.finish()
}

struct Compiler<'tree, 'job> {
    tree: &'tree Tree<'tree>,
    facts: Analysis<'job>,
    job: &'job dyn Job,
    out: Assembler<'job>,
    register_count: u32,
    /// Whether the innermost lookaround is a lookbehind.
    backward: bool,
}

/// One of the two ways on from a choice.
#[derive(Clone, Copy)]
enum Prefer {
    Next,
    Target,
}

impl Compiler<'_, '_> {
    fn plan_search(&mut self) -> Result<()> {
        let root = self.facts[self.tree.root()];
        // Where `^` is only one way to begin, as in `^ +| +$`, much more is known of the later attempts.
        let is_start = |node: &Node| matches!(node, Node::Assertion(Assertion::InputStart));
        let favours_start = !root.anchored && self.tree.nodes.iter().any(is_start);
        let entry = match favours_start {
            true => Analysis::of(self.tree, Attempts::Later, self.job)?[self.tree.root()].entry(),
            false => root.entry(),
        };
        let start_guard = self.out.guard(entry)?;
        self.out.set_field(Field::FavoursStart, favours_start.into());
        self.out.set_field(Field::StartGuard, start_guard);
        self.out.set_field(Field::MinLength, root.min_length);
        self.out.set_field(Field::Anchored, root.anchored.into());
        if !root.anchored
            && let Some(landmark) = search_plan::landmark(self.tree, &self.facts, self.job)?
        {
            self.out.set_field(Field::LandmarkUnit, landmark.unit.into());
            self.out.set_field(Field::LandmarkDistance, landmark.distance);
        }
        if let Some(body) = search_plan::leading_repeat(self.tree)
            && let Some(set) = self.single_character_set(body)?
        {
            self.out.set_field(Field::LeadingSet, set);
        }
        Ok(())
    }

    /// The set of a node that matches exactly one character.
    fn single_character_set(&mut self, id: NodeId) -> Result<Option<u32>> {
        match self.tree.node(id) {
            Node::Set(ranges) => self.out.set(&self.tree.ranges[ranges.indices()]).map(Some),
            Node::Literal(units) => {
                self.tree.only_character(units).map(|c| self.out.set(&[CharRange::single(c)])).transpose()
            }
            _ => Ok(None),
        }
    }

    fn new_registers(&mut self, count: u32) -> Result<u32> {
        self.register_count += count;
        if self.register_count as usize > MAX_INDEX {
            return Err(SyntaxError::TOO_LARGE.into());
        }
        Ok(self.register_count - count)
    }

    /// A choice between the next instruction and `target`, given what each needs to come next.
    fn choice(
        &mut self,
        prefer: Prefer,
        target: u32,
        for_next: NextSet,
        for_target: NextSet,
    ) -> Result<Instruction> {
        let mut guard = |set| self.out.guard(if self.backward { NextSet::ANY } else { set });
        let (next_guard, target_guard) = (guard(for_next)?, guard(for_target)?);
        Ok(match prefer {
            Prefer::Next => Instruction::PreferNext { target, next_guard, target_guard },
            Prefer::Target => Instruction::PreferTarget { target, next_guard, target_guard },
        })
    }

    fn forward_choice(
        &mut self,
        prefer: Prefer,
        for_next: NextSet,
        for_target: NextSet,
    ) -> Result<ForwardJump> {
        let choice = self.choice(prefer, 0, for_next, for_target)?;
        self.out.emit_jump(choice)
    }

    fn node(&mut self, id: NodeId) -> Result<()> {
        self.job.check_depth()?;
        self.job.charge(16)?;
        match self.tree.node(id) {
            Node::Literal(units) => self.literal(&self.tree.units[units.indices()]),
            Node::Set(ranges) => {
                let set = self.out.set(&self.tree.ranges[ranges.indices()])?;
                self.out.emit(if self.backward {
                    Instruction::SetBackward { set }
                } else {
                    Instruction::Set { set }
                })
            }
            Node::Assertion(assertion) => self.assertion(assertion),
            Node::Sequence(terms) if self.backward => {
                terms.nodes().rev().try_for_each(|term| self.node(term))
            }
            Node::Sequence(terms) => terms.nodes().try_for_each(|term| self.node(term)),
            Node::Alternation(choices) => self.alternation(choices),
            Node::Capture { group, body } => {
                self.out
                    .emit(Instruction::SavePosition { register: 2 * group + u32::from(self.backward) })?;
                self.node(body)?;
                self.out.emit(Instruction::SavePosition { register: 2 * group + u32::from(!self.backward) })
            }
            Node::Lookaround(lookaround) => self.lookaround(lookaround),
            Node::Repeat(repeat) => self.repeat(id, repeat),
            Node::BackReference { target, ignore_case } => self.back_reference(target, ignore_case),
        }
    }

    fn literal(&mut self, units: &[u16]) -> Result<()> {
        if let ([unit], false) = (units, self.backward) {
            return self.out.emit(Instruction::Unit { unit: (*unit).into() });
        }
        let (start, end) = self.out.units(units)?;
        self.out.emit(if self.backward {
            Instruction::LiteralBackward { start, end }
        } else {
            Instruction::Literal { start, end }
        })
    }

    fn assertion(&mut self, assertion: Assertion) -> Result<()> {
        self.out.emit(match assertion {
            Assertion::InputStart => Instruction::InputStart {},
            Assertion::InputEnd => Instruction::InputEnd {},
            Assertion::LineStart => Instruction::LineStart {},
            Assertion::LineEnd => Instruction::LineEnd {},
            Assertion::WordBoundary { negated, folded } => {
                Instruction::WordBoundary { negated: negated.into(), folded: folded.into() }
            }
        })
    }

    fn alternation(&mut self, choices: Span) -> Result<()> {
        // For each choice but the last, from the back: what the choices after it can begin with.
        let mut later_entries = JobVec::new(self.job.allocator());
        let mut later = NextSet::NONE;
        for choice in choices.nodes().skip(1).rev() {
            later = later | self.facts[choice].entry();
            later_entries.push(later)?;
        }
        let mut exits = JobVec::new(self.job.allocator());
        for choice in choices.nodes() {
            let Some(later) = later_entries.pop() else {
                self.node(choice)?;
                break;
            };
            let next_choice = self.forward_choice(Prefer::Next, self.facts[choice].entry(), later)?;
            self.node(choice)?;
            exits.push(self.out.emit_jump(Instruction::Jump { target: 0 })?)?;
            self.out.land(next_choice);
        }
        exits.iter().for_each(|&exit| self.out.land(exit));
        Ok(())
    }

    fn lookaround(&mut self, Lookaround { behind, negated, body, groups }: Lookaround) -> Result<()> {
        let register = self.new_registers(2)?;
        let outer_direction = core::mem::replace(&mut self.backward, behind);
        self.out.emit(Instruction::EnterLookaround {
            register,
            start: 2 * groups.start,
            end: 2 * groups.end,
        })?;
        let body_failed = negated
            .then(|| self.forward_choice(Prefer::Next, self.facts[body].entry(), NextSet::ANY))
            .transpose()?;
        self.node(body)?;
        self.out.emit(Instruction::LeaveLookaround { register })?;
        if let Some(body_failed) = body_failed {
            self.out.emit(Instruction::Fail {})?;
            self.out.land(body_failed);
        }
        self.backward = outer_direction;
        Ok(())
    }

    fn back_reference(&mut self, target: Reference, ignore_case: bool) -> Result<()> {
        let (ignore_case, backward) = (ignore_case.into(), self.backward.into());
        let mut emit = |group| self.out.emit(Instruction::BackReference { group, ignore_case, backward });
        match target {
            Reference::Group(group) => emit(group),
            // All but one of the namesakes are unset, and so match the empty string.
            Reference::Name(name) => {
                self.job.charge(self.tree.named_groups.len() as u32)?;
                self.tree.groups_named(name).try_for_each(emit)
            }
        }
    }
}
