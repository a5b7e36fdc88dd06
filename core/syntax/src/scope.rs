//! Scope analysis, done while parsing: clashing declarations, captures, and Annex B's block functions.
//!
//! Every name knows its innermost open binding, and every binding the one it shadows, so nothing is
//! searched for. A reference waits on a stack until a scope that binds its name closes, because the
//! declaration may come later than the use. References to one name from one scope share an entry, so
//! what an inner function leaves on that stack is exactly the set of its free names.

use ferrite_js_arena::{JobAllocator, JobVec, Stop};

use crate::names::Name;
use crate::store::{Store, chunk, id_type};

id_type!(
    /// A [`Binding`].
    BindingId
);

/// The variables that one construct declares. See [`Bindings::of`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Scope(Option<BindingId>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrivateKind {
    Field,
    Method,
    Getter,
    Setter,
    GetterAndSetter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingKind {
    Var,
    /// A `var` that exists only because Annex B gives one to a function in a block.
    BlockFunctionVar,
    /// A function declared at the top of a function or script, where it behaves as a `var`.
    Function,
    Parameter,
    /// The implicit `arguments`.
    Arguments,
    /// The name of a function expression, as seen from inside it.
    OwnName,
    /// A `let`, a class declaration, or a name in a `catch` clause's pattern.
    Let,
    /// A `const`, a `using`, or the name of a class as seen from inside it.
    Const,
    /// A plain function in a block of sloppy code, which may be declared twice.
    SloppyBlockFunction,
    /// Any other function in a block or at the top of a module.
    LexicalFunction,
    /// A `catch` clause's lone identifier, which a `var` may redeclare.
    CatchParameter,
    Import,
    Private {
        kind: PrivateKind,
        is_static: bool,
    },
    /// No variable, but the note that a method uses the [`Name::HOME_OBJECT`] bound around it.
    HomeObject,
    /// A variable that the source does not name, such as [`Name::THIS`] or [`Name::WITH_OBJECT`].
    Synthetic,
}

impl BindingKind {
    /// Whether this is one of the specification's VarDeclaredNames, or acts as one.
    pub fn is_var(self) -> bool {
        matches!(self, Self::Var | Self::BlockFunctionVar | Self::Function)
    }

    fn admits_var(self) -> bool {
        self.is_var() || matches!(self, Self::Parameter | Self::CatchParameter)
    }
}

bitflags::bitflags! {
    /// How a variable is used.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Usage: u8 {
        /// By an inner function or a direct eval.
        const CAPTURED = 1 << 0;
        /// It may change after it has been initialised.
        const ASSIGNED = 1 << 1;
        /// A block function whose declaration also assigns to a `var` of its name.
        const COPIED_TO_VAR = 1 << 2;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub name: Name,
    pub kind: BindingKind,
    pub usage: Usage,
    /// Where it was last declared.
    pub position: u32,
    /// Its scope's place in the stack of open scopes.
    depth: u32,
    shadowed: Option<BindingId>,
    next_in_scope: Option<BindingId>,
}

/// The variables of every scope in the tree.
pub struct Bindings<'a>(Store<'a, BindingId, Binding, { chunk(21) }>);

impl Bindings<'_> {
    #[inline]
    pub fn get(&self, id: BindingId) -> Binding {
        self.0[id]
    }

    /// The scope's variables, in the order of their first declarations.
    pub fn of(&self, scope: Scope) -> impl Iterator<Item = BindingId> {
        core::iter::successors(scope.0, |&id| self.0[id].next_in_scope)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ScopeKind {
    /// A function, script or eval: takes `var`s, and provides `this` and its kin.
    Function,
    /// An arrow function or a direct eval: takes `var`s only.
    Arrow,
    Module,
    /// The body of a function whose parameters hold expressions, or a static block: takes `var`s.
    Body,
    /// The block of a `catch` clause.
    CatchBody,
    Block,
}

impl ScopeKind {
    fn takes_vars(self) -> bool {
        !matches!(self, Self::CatchBody | Self::Block)
    }

    fn is_outermost_in_function(self) -> bool {
        matches!(self, Self::Function | Self::Arrow | Self::Module)
    }
}

#[derive(Clone, Copy)]
struct OpenScope {
    kind: ScopeKind,
    sees_eval: bool,
    /// Whether this scope provides `arguments`.
    has_arguments: bool,
    own_name: Option<Name>,
    start: u32,
    /// The depth of the nearest scope that takes `var`s.
    var_depth: u32,
    first: Option<BindingId>,
    last: Option<BindingId>,
    references_start: u32,
    block_functions_start: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Reference {
    pub name: Name,
    pub position: u32,
    pub usage: Usage,
    /// The name's `last_reference` before this one.
    previous: u32,
}

#[derive(Clone, Copy, Default)]
struct NameState {
    innermost: Option<BindingId>,
    /// One more than the index of the latest waiting reference; zero if there is none.
    last_reference: u32,
}

pub(crate) struct ScopeAnalysis<'a> {
    pub bindings: Bindings<'a>,
    open: JobVec<'a, OpenScope>,
    names: JobVec<'a, NameState>,
    references: JobVec<'a, Reference>,
    /// Sloppy block functions that no declaration has yet kept from getting a `var`.
    block_functions: JobVec<'a, BindingId>,
}

impl<'a> ScopeAnalysis<'a> {
    pub(crate) fn new(allocator: JobAllocator<'a>) -> Self {
        Self {
            bindings: Bindings(Store::new(allocator)),
            open: JobVec::new(allocator),
            names: JobVec::new(allocator),
            references: JobVec::new(allocator),
            block_functions: JobVec::new(allocator),
        }
    }

    fn depth(&self) -> u32 {
        self.open.len() as u32 - 1
    }

    fn current(&mut self) -> &mut OpenScope {
        let depth = self.depth();
        &mut self.open[depth as usize]
    }

    pub(crate) fn current_kind(&self) -> ScopeKind {
        self.open[self.depth() as usize].kind
    }

    pub(crate) fn current_start(&self) -> u32 {
        self.open[self.depth() as usize].start
    }

    #[inline]
    fn state(&mut self, name: Name) -> Result<&mut NameState, Stop> {
        if name.variable_index() >= self.names.len() {
            self.names.resize(name.variable_index() + 1, NameState::default())?;
        }
        Ok(&mut self.names[name.variable_index()])
    }

    fn innermost(&self, name: Name) -> Option<BindingId> {
        self.names.get(name.variable_index())?.innermost
    }

    /// The open bindings of `name` at `depth` or deeper, innermost first.
    fn visible(&self, name: Name, depth: u32) -> impl Iterator<Item = BindingId> {
        core::iter::successors(self.innermost(name), |&id| self.bindings.0[id].shadowed)
            .take_while(move |&id| self.bindings.0[id].depth >= depth)
    }

    pub(crate) fn declared_here(&self, name: Name) -> Option<BindingId> {
        self.visible(name, self.depth()).next()
    }

    pub(crate) fn binding_mut(&mut self, id: BindingId) -> &mut Binding {
        &mut self.bindings.0[id]
    }

    pub(crate) fn open(&mut self, kind: ScopeKind, start: u32) -> Result<(), Stop> {
        let outer_var_depth = self.open.last().filter(|_| !kind.takes_vars()).map(|outer| outer.var_depth);
        self.open.push(OpenScope {
            kind,
            sees_eval: false,
            has_arguments: false,
            own_name: None,
            start,
            var_depth: outer_var_depth.unwrap_or(self.open.len() as u32),
            first: None,
            last: None,
            references_start: self.references.len() as u32,
            block_functions_start: self.block_functions.len() as u32,
        })
    }

    /// Lets the current scope bind `arguments`, and a function expression's name, if they are used.
    pub(crate) fn provide_function_names(&mut self, own_name: Option<Name>) {
        let scope = self.current();
        scope.has_arguments = true;
        scope.own_name = own_name;
    }

    fn add(&mut self, name: Name, kind: BindingKind, position: u32, depth: u32) -> Result<BindingId, Stop> {
        // Only a `var` can go beneath other bindings: those of `catch` clauses around it.
        let above = self.visible(name, depth + 1).last();
        let shadowed = above.map_or(self.innermost(name), |above| self.bindings.0[above].shadowed);
        let usage = Usage::empty();
        let binding = Binding { name, kind, usage, position, depth, shadowed, next_in_scope: None };
        let id = self.bindings.0.push(binding)?;
        match above {
            Some(above) => self.bindings.0[above].shadowed = Some(id),
            None => self.state(name)?.innermost = Some(id),
        }
        let scope = &mut self.open[depth as usize];
        match scope.last.replace(id) {
            Some(last) => self.bindings.0[last].next_in_scope = Some(id),
            None => scope.first = Some(id),
        }
        Ok(id)
    }

    /// Declares a variable. Returns `None` if it clashes with an earlier declaration.
    pub(crate) fn declare(
        &mut self,
        name: Name,
        kind: BindingKind,
        position: u32,
    ) -> Result<Option<BindingId>, Stop> {
        if kind.is_var() {
            return self.declare_var(name, kind, position);
        }
        let depth = self.depth();
        let scope = *self.current();
        let shares_names_with_parent = matches!(scope.kind, ScopeKind::Body | ScopeKind::CatchBody);
        let nearest = self.visible(name, depth - u32::from(shares_names_with_parent)).next();
        if let Some(id) = nearest {
            let earlier = self.bindings.get(id);
            let may_repeat = kind == BindingKind::SloppyBlockFunction && earlier.kind == kind;
            return Ok((may_repeat && earlier.depth == depth).then_some(id));
        }
        let var = self.visible(name, scope.var_depth).last().map(|id| self.bindings.get(id));
        if var.is_some_and(|var| var.kind.admits_var() && var.position > scope.start) {
            return Ok(None);
        }
        let id = self.add(name, kind, position, depth)?;
        if kind == BindingKind::SloppyBlockFunction {
            self.block_functions.push(id)?;
        }
        Ok(Some(id))
    }

    fn declare_var(
        &mut self,
        name: Name,
        kind: BindingKind,
        position: u32,
    ) -> Result<Option<BindingId>, Stop> {
        let var_depth = self.current().var_depth;
        if self.visible(name, var_depth).any(|id| !self.bindings.get(id).kind.admits_var()) {
            return Ok(None);
        }
        let outermost = self.visible(name, var_depth).last();
        let Some(id) = outermost.filter(|&id| self.bindings.get(id).depth == var_depth) else {
            return self.add(name, kind, position, var_depth).map(Some);
        };
        let binding = self.binding_mut(id);
        binding.position = position;
        binding.usage |= Usage::ASSIGNED;
        if kind == BindingKind::Function && binding.kind == BindingKind::Var {
            binding.kind = kind;
        }
        Ok(Some(id))
    }

    /// Declares, if it is new, a variable that inner functions may reach without naming it.
    pub(crate) fn declare_captured(&mut self, name: Name, kind: BindingKind) -> Result<BindingId, Stop> {
        self.declare_captured_at(name, kind, self.depth())
    }

    fn declare_captured_at(&mut self, name: Name, kind: BindingKind, depth: u32) -> Result<BindingId, Stop> {
        let known = self.visible(name, depth).find(|&id| self.bindings.get(id).depth == depth);
        let id = known.map_or_else(|| self.add(name, kind, self.open[depth as usize].start, depth), Ok)?;
        self.binding_mut(id).usage |= Usage::CAPTURED;
        Ok(id)
    }

    /// Notes a direct eval, which can see every variable, and in sloppy code can add to them.
    pub(crate) fn note_direct_eval(&mut self, adds_variables: bool) -> Result<(), Stop> {
        let scope = self.current();
        scope.sees_eval = true;
        let var_depth = scope.var_depth;
        if adds_variables {
            self.declare_captured_at(Name::EVAL_VARIABLES, BindingKind::Synthetic, var_depth)?;
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn refer(&mut self, name: Name, usage: Usage, position: u32) -> Result<(), Stop> {
        let (start, len) = (self.current().references_start, self.references.len() as u32);
        let state = self.state(name)?;
        let previous = state.last_reference;
        if previous > start {
            self.references[previous as usize - 1].usage |= usage;
            return Ok(());
        }
        state.last_reference = len + 1;
        self.references.push(Reference { name, position, usage, previous })
    }

    /// The references that no closed scope has resolved.
    pub(crate) fn waiting_references(&self) -> &[Reference] {
        &self.references
    }

    fn unlink_references(&mut self, start: usize) {
        for reference in self.references[start..].iter().rev() {
            self.names[reference.name.variable_index()].last_reference = reference.previous;
        }
    }

    /// Forgets the references from `start` on, whose text is about to be parsed again.
    pub(crate) fn rewind_references(&mut self, start: usize) {
        self.unlink_references(start);
        self.references.truncate(start);
    }

    pub(crate) fn binding_count(&self) -> usize {
        self.bindings.0.count()
    }

    /// Forgets the bindings of an inner function that has been closed.
    pub(crate) fn rewind_bindings(&mut self, count: usize) {
        self.bindings.0.truncate(count);
    }

    /// What a function's outermost scope, which is about to close, leaves free. A direct eval could use any name.
    pub(crate) fn free_references(&mut self) -> Result<Option<&[Reference]>, Stop> {
        self.hoist_block_functions()?;
        let scope = *self.current();
        self.resolve_references(scope, scope.references_start)?;
        Ok(Some(&self.references[scope.references_start as usize..]).filter(|_| !scope.sees_eval))
    }

    pub(crate) fn close(&mut self) -> Result<Scope, Stop> {
        self.hoist_block_functions()?;
        let scope = *self.current();
        if scope.first.is_some() || scope.kind.is_outermost_in_function() {
            let outer = self.depth().checked_sub(1).map(|depth| self.open[depth as usize]);
            self.resolve_references(scope, outer.map_or(0, |outer| outer.references_start))?;
        }
        if let Some(name) =
            scope.own_name.filter(|&name| scope.sees_eval && self.declared_here(name).is_none())
        {
            self.add(name, BindingKind::OwnName, scope.start, self.depth())?;
        }
        let first = self.current().first;
        let mut next = first;
        while let Some(id) = next {
            let binding = &mut self.bindings.0[id];
            if scope.sees_eval {
                binding.usage |= Usage::CAPTURED | Usage::ASSIGNED;
            }
            self.names[binding.name.variable_index()].innermost = binding.shadowed;
            next = binding.next_in_scope;
        }
        self.open.pop();
        if let Some(outer) = self.open.last_mut() {
            outer.sees_eval |= scope.sees_eval;
        }
        Ok(Scope(first))
    }

    /// Resolves the references that the closing scope binds, and merges the others with those from `outer_start` on.
    fn resolve_references(&mut self, scope: OpenScope, outer_start: u32) -> Result<(), Stop> {
        let start = scope.references_start as usize;
        self.unlink_references(start);
        let mut kept = start;
        for index in start..self.references.len() {
            let mut reference = self.references[index];
            if let Some(id) = self.resolve(reference.name, scope)? {
                self.binding_mut(id).usage |= reference.usage;
                // The body's own `var arguments` starts as a copy of the function's.
                let copies_arguments = scope.kind == ScopeKind::Body
                    && reference.name == Name::ARGUMENTS
                    && self.bindings.get(id).kind == BindingKind::Var;
                if !copies_arguments {
                    continue;
                }
            }
            if scope.kind.is_outermost_in_function() {
                reference.usage |= Usage::CAPTURED;
            }
            let state = &mut self.names[reference.name.variable_index()];
            reference.previous = state.last_reference;
            if reference.previous > outer_start {
                self.references[reference.previous as usize - 1].usage |= reference.usage;
            } else {
                self.references[kept] = reference;
                kept += 1;
                state.last_reference = kept as u32;
            }
        }
        self.references.truncate(kept);
        Ok(())
    }

    /// The closing scope's binding of `name`. A function's implicit variables come to exist here.
    fn resolve(&mut self, name: Name, scope: OpenScope) -> Result<Option<BindingId>, Stop> {
        let is_arguments = name == Name::ARGUMENTS && scope.has_arguments;
        if let Some(id) = self.declared_here(name) {
            let binding = self.binding_mut(id);
            if is_arguments && binding.kind == BindingKind::Var {
                binding.kind = BindingKind::Arguments;
                binding.usage |= Usage::ASSIGNED;
            }
            return Ok(Some(id));
        }
        let provides_this = matches!(scope.kind, ScopeKind::Function | ScopeKind::Module);
        let kind = match name {
            Name::THIS | Name::NEW_TARGET | Name::ACTIVE_FUNCTION if provides_this => BindingKind::Synthetic,
            Name::HOME_OBJECT if provides_this => BindingKind::HomeObject,
            _ if is_arguments => BindingKind::Arguments,
            _ if scope.own_name == Some(name) => BindingKind::OwnName,
            _ => return Ok(None),
        };
        self.add(name, kind, scope.start, self.depth()).map(Some)
    }

    /// Annex B: a block function also gets a `var`, unless declaring one would be an error or hide a
    /// parameter. That is known only once every scope between the two has closed.
    fn hoist_block_functions(&mut self) -> Result<(), Stop> {
        let (scope, depth) = (*self.current(), self.depth());
        let start = scope.block_functions_start as usize;
        let mut kept = start;
        for index in start..self.block_functions.len() {
            let id = self.block_functions[index];
            let function = self.bindings.get(id);
            let outermost = depth - u32::from(scope.kind == ScopeKind::Body);
            let is_blocked = self.visible(function.name, outermost).any(|other| {
                let kind = self.bindings.get(other).kind;
                other != id && !kind.is_var() && kind != BindingKind::CatchParameter
            });
            if is_blocked || (function.name == Name::ARGUMENTS && self.open[outermost as usize].has_arguments)
            {
                continue;
            }
            if !scope.kind.takes_vars() {
                self.block_functions[kept] = id;
                kept += 1;
                continue;
            }
            self.binding_mut(id).usage |= Usage::COPIED_TO_VAR;
            if self.declared_here(function.name).is_none() {
                self.add(function.name, BindingKind::BlockFunctionVar, function.position, depth)?;
            }
        }
        self.block_functions.truncate(kept);
        Ok(())
    }
}
