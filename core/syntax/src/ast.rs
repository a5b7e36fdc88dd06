//! The syntax tree of one script, module or function. Inner functions appear only as summaries.
//!
//! Nodes are 20 bytes and name each other by index. An expression's children precede it, in source
//! order. Patterns reuse the literals that cover them: [`Node::Array`], [`Node::Object`],
//! [`Node::Spread`] for a rest element and [`Node::Assign`] for a default value. An expression
//! statement is just its expression.

use ferrite_js_arena::{JobAllocator, JobVec};

use crate::names::Name;
use crate::scope::{BindingId, Scope};
use crate::store::{Store, chunk, id_type};

id_type!(
    /// A node of the [`Ast`].
    NodeId
);
id_type!(
    /// An inner function's [`FunctionSummary`].
    FunctionId
);
id_type!(
    /// A [`Class`].
    ClassId
);

/// A sequence of nodes. See [`Ast::list`].
#[derive(Clone, Copy, Debug, Default)]
pub struct List {
    pub(crate) start: u32,
    pub(crate) len: u32,
}

/// A double, stored so that it does not raise the alignment of [`Node`].
#[derive(Clone, Copy, Debug)]
pub struct Number([u8; 8]);

impl Number {
    pub(crate) fn new(value: f64) -> Self {
        Self(value.to_ne_bytes())
    }

    pub fn value(self) -> f64 {
        f64::from_ne_bytes(self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Minus,
    Plus,
    Not,
    BitNot,
    Typeof,
    Void,
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UpdateOp {
    Increment,
    Decrement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Exponent,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    BitAnd,
    BitOr,
    BitXor,
    Equal,
    NotEqual,
    StrictEqual,
    StrictNotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    In,
    Instanceof,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogicalOp {
    And,
    Or,
    Coalesce,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PropertyKind {
    /// `key: value`, a shorthand, or a class field.
    Value,
    /// `__proto__: value`, which in a literal sets the prototype.
    Prototype,
    Method,
    Getter,
    Setter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclarationKind {
    Var,
    Let,
    Const,
    Using,
    AwaitUsing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForEachKind {
    In,
    Of,
    AwaitOf,
}

#[derive(Clone, Copy, Debug)]
pub enum Node {
    Number(Number),
    String(Name),
    /// The literal's text, with its radix prefix but without separators or the final `n`.
    BigInt(Name),
    RegExp {
        pattern: Name,
        flags: Name,
    },
    Null,
    Boolean(bool),
    This,
    NewTarget,
    ImportMeta,
    Identifier(Name),
    /// [`Node::TemplateText`]s with the substitutions between them.
    Template(List),
    TaggedTemplate {
        tag: NodeId,
        parts: List,
    },
    /// `cooked` is missing if an escape is invalid. Only a tagged template has its `raw` text.
    TemplateText {
        cooked: Option<Name>,
        raw: Name,
    },
    Array {
        elements: List,
        trailing_comma: bool,
    },
    /// A run of `count` constant elements or properties of a long literal, as [packed bytes](crate::Datum).
    Data {
        bytes: Name,
        count: u32,
    },
    Hole,
    Spread(NodeId),
    /// [`Node::Property`]s and [`Node::Spread`]s.
    Object {
        properties: List,
        trailing_comma: bool,
    },
    /// `key` is a `String`, `Number`, `BigInt` or `ComputedKey`.
    Property {
        kind: PropertyKind,
        key: NodeId,
        value: NodeId,
    },
    ComputedKey(NodeId),
    /// The `#x` of a class element, of `object.#x` or of `#x in object`.
    PrivateName(Name),
    Function(FunctionId),
    Class(ClassId),
    /// As a `Property`, but `key` may also be a `PrivateName`, and a field's is never a `ComputedKey`.
    /// Only an initialiser function has the `value` of a field.
    ClassElement {
        kind: PropertyKind,
        is_static: bool,
        key: NodeId,
        value: Option<NodeId>,
    },
    /// The computed key of a field: the class evaluates it into `variable`, for its initialiser to read.
    FieldKey {
        expression: NodeId,
        variable: Name,
    },
    Unary {
        op: UnaryOp,
        operand: NodeId,
    },
    Update {
        op: UpdateOp,
        prefix: bool,
        target: NodeId,
    },
    Binary {
        op: BinaryOp,
        left: NodeId,
        right: NodeId,
    },
    Logical {
        op: LogicalOp,
        left: NodeId,
        right: NodeId,
    },
    Conditional {
        test: NodeId,
        consequent: NodeId,
        alternate: NodeId,
    },
    Assign {
        target: NodeId,
        value: NodeId,
    },
    CompoundAssign {
        op: BinaryOp,
        target: NodeId,
        value: NodeId,
    },
    LogicalAssign {
        op: LogicalOp,
        target: NodeId,
        value: NodeId,
    },
    Sequence(List),
    Yield(Option<NodeId>),
    YieldStar(NodeId),
    Await(NodeId),
    /// `object.name`
    Member {
        object: NodeId,
        name: Name,
    },
    /// `object[key]`
    Index {
        object: NodeId,
        key: NodeId,
    },
    /// `object.#name`
    PrivateMember {
        object: NodeId,
        name: Name,
    },
    /// `super[key]`, or `super.name` with a `String` key.
    SuperMember(NodeId),
    Call {
        callee: NodeId,
        arguments: List,
    },
    New {
        callee: NodeId,
        arguments: List,
    },
    SuperCall(List),
    ImportCall {
        specifier: NodeId,
        options: Option<NodeId>,
    },
    /// The operand before a `?.`: if it is nullish, the enclosing `OptionalChain` is undefined.
    Optional(NodeId),
    OptionalChain(NodeId),

    Empty,
    Debugger,
    /// A list of [`Node::Declarator`]s.
    Declaration {
        kind: DeclarationKind,
        declarators: List,
    },
    Declarator {
        target: NodeId,
        initializer: Option<NodeId>,
    },
    FunctionDeclaration {
        function: FunctionId,
        binding: BindingId,
    },
    /// A class declaration, or `export default value`: initialises the variable `name`.
    Definition {
        name: Name,
        value: NodeId,
    },
    /// Also a class's static block.
    Block {
        scope: Scope,
        body: List,
    },
    If {
        test: NodeId,
        consequent: NodeId,
        alternate: Option<NodeId>,
    },
    While {
        test: NodeId,
        body: NodeId,
    },
    DoWhile {
        body: NodeId,
        test: NodeId,
    },
    For {
        scope: Scope,
        head: NodeId,
        body: NodeId,
    },
    ForHead {
        initializer: Option<NodeId>,
        test: Option<NodeId>,
        update: Option<NodeId>,
    },
    ForEach {
        kind: ForEachKind,
        scope: Scope,
        head: NodeId,
        body: NodeId,
    },
    /// `target` is a `Declaration` or an assignment target.
    ForEachHead {
        target: NodeId,
        source: NodeId,
        source_has_closure: bool,
    },
    /// `cases` is a `Block` of [`Node::Case`]s.
    Switch {
        discriminant: NodeId,
        cases: NodeId,
    },
    Case {
        test: Option<NodeId>,
        body: List,
    },
    Try {
        block: NodeId,
        handler: Option<NodeId>,
        finalizer: Option<NodeId>,
    },
    Catch {
        scope: Scope,
        parameter: Option<NodeId>,
        body: NodeId,
    },
    Labelled {
        label: Name,
        body: NodeId,
    },
    Break(Option<Name>),
    Continue(Option<Name>),
    Return(Option<NodeId>),
    Throw(NodeId),
    With {
        scope: Scope,
        object: NodeId,
        body: NodeId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// A function declaration, or a function expression without a name.
    Plain,
    /// A function expression that binds its own name. Parsing starts at that name.
    NamedExpression,
    Arrow,
    Method,
    Getter,
    Setter,
    BaseConstructor,
    DerivedConstructor,
    /// Defines a class's fields and private methods on an instance. Its text is a run of class elements.
    InstanceInitializer,
    /// Defines a class's static fields and runs its static blocks. Its text is a run of class elements.
    StaticInitializer,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FunctionFlags: u8 {
        const STRICT = 1 << 0;
        const ASYNC = 1 << 1;
        const GENERATOR = 1 << 2;
        /// The text is part of a module.
        const IN_MODULE = 1 << 3;
        /// A constructor that its class did not write. It has no text to parse.
        const DEFAULT_CONSTRUCTOR = 1 << 4;
        /// An initialiser whose class lies where `await` is an operator, as it then is in computed keys.
        const AWAIT_IN_KEYS = 1 << 5;
    }
}

/// All that is needed to parse a function again by itself.
#[derive(Clone, Copy, Debug)]
pub struct FunctionSyntax {
    pub kind: FunctionKind,
    pub flags: FunctionFlags,
    /// Where parsing starts: at the parameters, unless the kind says otherwise.
    pub parse_start: u32,
    /// The end of the function's text. For a constructor, that of its class.
    pub end: u32,
}

/// What is kept of an inner function. Its free names have already marked the variables they capture.
#[derive(Clone, Copy, Debug)]
pub struct FunctionSummary {
    pub syntax: FunctionSyntax,
    /// The start of the text that `toString` gives.
    pub start: u32,
    /// The name written after `function`.
    pub name: Option<Name>,
    /// The specification's ExpectedArgumentCount.
    pub length: u32,
    /// It reads [`Name::HOME_OBJECT`], which whoever creates it must bind.
    pub uses_home_object: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Class {
    pub name: Option<Name>,
    /// Binds `name`, around the heritage and the body.
    pub name_scope: Scope,
    /// Binds the private names, and the computed keys of fields.
    pub body_scope: Scope,
    pub heritage: Option<NodeId>,
    pub constructor: FunctionId,
    /// The [`Node::ClassElement`]s other than the constructor.
    pub elements: List,
    pub instance_initializer: Option<FunctionId>,
    pub static_initializer: Option<FunctionId>,
}

#[derive(Clone, Copy)]
pub(crate) struct Located {
    pub node: Node,
    /// The node's position, and [`PARENTHESIZED`].
    pub place: u32,
}

const PARENTHESIZED: u32 = 1 << 31;
const _: () = assert!(size_of::<Located>() == 20);

pub struct Ast<'a> {
    pub(crate) nodes: Store<'a, NodeId, Located, { chunk(25) }>,
    pub(crate) lists: JobVec<'a, NodeId>,
    /// The identifiers that are assigned to, in order.
    pub(crate) assigned: JobVec<'a, NodeId>,
    pub functions: Store<'a, FunctionId, FunctionSummary, { chunk(4) }>,
    pub classes: Store<'a, ClassId, Class, { chunk(2) }>,
}

/// The size of an [`Ast`] at some moment.
#[derive(Clone, Copy)]
pub(crate) struct AstMark {
    pub nodes: u32,
    lists: u32,
    assigned: u32,
    functions: u32,
    classes: u32,
}

impl<'a> Ast<'a> {
    pub(crate) fn new(allocator: JobAllocator<'a>) -> Self {
        Self {
            nodes: Store::new(allocator),
            lists: JobVec::new(allocator),
            assigned: JobVec::new(allocator),
            functions: Store::new(allocator),
            classes: Store::new(allocator),
        }
    }

    #[inline]
    pub fn node(&self, id: NodeId) -> Node {
        self.nodes[id].node
    }

    #[inline]
    pub fn list(&self, list: List) -> &[NodeId] {
        &self.lists[list.start as usize..][..list.len as usize]
    }

    /// Where an error in this node is reported: its operator or property name, or else its start.
    pub fn position(&self, id: NodeId) -> u32 {
        self.nodes[id].place & !PARENTHESIZED
    }

    pub fn is_parenthesized(&self, id: NodeId) -> bool {
        self.nodes[id].place & PARENTHESIZED != 0
    }

    pub(crate) fn set_parenthesized(&mut self, id: NodeId) {
        self.nodes[id].place |= PARENTHESIZED;
    }

    /// Whether an expression between the nodes `after` and `through` may assign to a variable called
    /// `name`, or with `None` to any variable.
    pub fn may_assign(&self, name: Option<Name>, after: NodeId, through: NodeId) -> bool {
        // Giving up keeps the cost linear where one expression holds a great many assignments.
        const MOST_EXAMINED: usize = 16;
        let first = self.assigned.partition_point(|&id| id <= after);
        self.assigned[first..].iter().take_while(|&&id| id <= through).enumerate().any(|(count, &id)| {
            count == MOST_EXAMINED
                || name.is_none_or(|name| matches!(self.node(id), Node::Identifier(target) if target == name))
        })
    }

    pub(crate) fn mark(&self) -> AstMark {
        AstMark {
            nodes: self.nodes.count() as u32,
            lists: self.lists.len() as u32,
            assigned: self.assigned.len() as u32,
            functions: self.functions.count() as u32,
            classes: self.classes.count() as u32,
        }
    }

    pub(crate) fn rewind(&mut self, mark: AstMark) {
        self.nodes.truncate(mark.nodes as usize);
        self.lists.truncate(mark.lists as usize);
        self.assigned.truncate(mark.assigned as usize);
        self.functions.truncate(mark.functions as usize);
        self.classes.truncate(mark.classes as usize);
    }
}
