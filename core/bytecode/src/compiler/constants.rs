//! What instructions refer to besides registers: constants, inline caches and source positions.

use core::num::NonZeroU32;
use core::ops::Range;

use ferrite_js_arena::{JobAllocator, JobVec, Stop};
use ferrite_js_syntax::Name;
use ferrite_js_syntax::ast::{Node, NodeId};

use super::Compiler;
use crate::{CacheId, Constant, ConstantId, ConstantPool, Excerpt, Position, ThrownError, opcodes as op};

/// The longest chain of members and calls that an error message quotes.
const MAX_SUBJECT_LINKS: usize = 6;
const LEAST_EXCERPT_LEN: usize = 32;

/// What has been made for a name. Each number is one more than its id.
#[derive(Clone, Copy, Default)]
struct Made {
    string: Option<NonZeroU32>,
    global_read_cache: Option<NonZeroU32>,
}

pub(super) struct Constants<'a> {
    pub pool: ConstantPool<'a>,
    /// Indexed by name.
    made: JobVec<'a, Made>,
    /// Sorted. A loop's test is compiled twice, but a tagged template in it has one template object.
    pub templates: JobVec<'a, (NodeId, ConstantId)>,
}

impl<'a> Constants<'a> {
    pub(super) fn new(allocator: JobAllocator<'a>) -> Self {
        Self {
            pool: ConstantPool::new(allocator),
            made: JobVec::new(allocator),
            templates: JobVec::new(allocator),
        }
    }

    pub(super) fn reserve_names(&mut self, count: usize) -> Result<(), Stop> {
        self.made.reserve(count)
    }

    fn made(&mut self, name: Name) -> Result<&mut Made, Stop> {
        self.made.resize(self.made.len().max(name.index() + 1), Made::default())?;
        Ok(&mut self.made[name.index()])
    }

    fn string(&mut self, name: Name, text: &[u8]) -> Result<ConstantId, Stop> {
        if let Some(known) = self.made(name)?.string {
            return Ok(ConstantId(known.get() - 1));
        }
        let id = self.pool.add(Constant::String(text))?;
        self.made(name)?.string = NonZeroU32::new(id.0 + 1);
        Ok(id)
    }
}

impl Compiler<'_, '_, '_> {
    pub(super) fn constant(&mut self, constant: Constant<'_>) -> ConstantId {
        let added = self.constants.pool.add(constant);
        self.code.attempt(added).unwrap_or(ConstantId(0))
    }

    pub(super) fn string(&mut self, name: Name) -> ConstantId {
        let added = self.constants.string(name, self.names.text(name));
        self.code.attempt(added).unwrap_or(ConstantId(0))
    }

    /// The constant for a string that is only ever a value. A long one is not copied, if the source will be at hand.
    pub(super) fn literal(&mut self, name: Name) -> ConstantId {
        let is_worth_it = |place: &Range<u32>| place.len() >= LEAST_EXCERPT_LEN && !self.request.is_eager;
        match self.names.place_in_source(name).filter(is_worth_it) {
            Some(Range { start, end }) => self.constant(Constant::Excerpt(Excerpt { start, end })),
            None => self.string(name),
        }
    }

    /// The string constant that is `name` between two texts.
    pub(super) fn phrase(&mut self, before: &str, name: Name, after: &str) -> ConstantId {
        let mut text = JobVec::new(self.job.allocator());
        let parts = [before.as_bytes(), self.names.text(name), after.as_bytes()];
        let joined = parts.iter().try_for_each(|part| text.extend_from_slice(part));
        let interned = joined.and_then(|()| self.names.intern(&text));
        let phrase = self.code.attempt(interned).unwrap_or(Name::EMPTY);
        self.string(phrase)
    }

    pub(super) fn text(&mut self, text: &str) -> ConstantId {
        self.phrase(text, Name::EMPTY, "")
    }

    pub(super) fn throw_error(&mut self, error: ThrownError, before: &str, name: Name, after: &str) {
        let message = self.phrase(before, name, after);
        self.emit(op::ThrowError { error, message });
    }

    pub(super) fn cache(&mut self) -> CacheId {
        self.cache_of(CacheId::WORDS)
    }

    pub(super) fn cell_cache(&mut self) -> CacheId {
        self.cache_of(1)
    }

    fn cache_of(&mut self, words: u32) -> CacheId {
        let cache = CacheId(self.header.cache_words);
        self.header.cache_words += if self.code.is_reachable() { words } else { 0 };
        cache
    }

    /// The cache that all reads of the global `name` share.
    pub(super) fn global_read_cache(&mut self, name: Name) -> CacheId {
        let count = &mut self.header.cache_words;
        let known = self.constants.made(name).map(|made| {
            *made.global_read_cache.get_or_insert_with(|| {
                *count += 1;
                NonZeroU32::new(*count).unwrap_or(NonZeroU32::MIN)
            })
        });
        CacheId(self.code.attempt(known).map_or(0, |known| known.get() - 1))
    }

    /// Errors in the instructions that follow point at `node`.
    pub(super) fn at(&mut self, node: NodeId) {
        if !self.is_library() {
            self.code.set_position(Position { offset: self.ast.position(node), subject: 0..0 });
        }
    }

    /// As [`Self::at`], and the errors quote the expression `subject`, if it is a simple one.
    #[inline(never)]
    pub(super) fn at_subject(&mut self, node: NodeId, subject: NodeId) {
        if self.is_library() {
            return;
        }
        let (offset, position) = (self.ast.position(node), self.ast.position(subject));
        let end_of = |name| position + self.names.text(name).len() as u32;
        let subject = match self.ast.node(subject) {
            Node::Optional(inner) => return self.at_subject(node, inner),
            Node::This => position..end_of(Name::THIS),
            Node::Identifier(name) | Node::Member { name, .. } | Node::PrivateMember { name, .. } => {
                self.chain_start(subject).unwrap_or(position)..end_of(name)
            }
            // A call of such a callee has the position of its `(`.
            Node::Index { .. } | Node::Call { .. }
                if offset > position && !self.ast.is_parenthesized(subject) =>
            {
                self.chain_start(subject).unwrap_or(offset)..offset
            }
            _ => 0..0,
        };
        self.code.set_position(Position { offset, subject });
    }

    /// Where a short chain of members and calls starts, if it starts with a name.
    fn chain_start(&self, mut node: NodeId) -> Option<u32> {
        for _ in 0..MAX_SUBJECT_LINKS {
            node = match self.ast.node(node) {
                Node::Identifier(_) | Node::This => return Some(self.ast.position(node)),
                Node::Member { object, .. }
                | Node::PrivateMember { object, .. }
                | Node::Index { object, .. } => object,
                Node::Call { callee: inner, .. } | Node::Optional(inner) => inner,
                _ => return None,
            };
            if self.ast.is_parenthesized(node) {
                return None;
            }
        }
        None
    }
}
