//! The opcode table. Everything else about instructions is generated from it.
//!
//! - `dst` is always the last operand, so a returning callee finds it just before its return point.
//! - An instruction reads all its operands before it writes `dst`, and writes nothing if it throws.
//! - *Empty* is the marker for an uninitialised binding or an array hole; scripts never see it.
//! - A conditional jump is taken when its test gives `expect`.
//! - A `name` is a string constant that is not an array index, or a well-known symbol.
//! - Stores and deletions are strict where [`Unit::is_strict_at`](crate::Unit::is_strict_at) says so.

use crate::instruction::{MAX_OPERANDS, Op, define_instructions, padded};
use crate::operand::{after, after_mut};
use crate::role::*;
use crate::{MethodKind, Operand, Role, RoleKind, ScopeId, ThrownError, TypeName, Usage};

/// Passes the whole opcode table to the macro `$consumer`.
#[macro_export]
macro_rules! with_opcode_table {
    ($consumer:ident) => { $consumer! {
        // Registers and constants.
        Move { src: Read, dst: Write }
        LoadUndefined { dst: Write }
        LoadNull { dst: Write }
        LoadEmpty { dst: Write }
        LoadBool { value: Imm<bool>, dst: Write }
        LoadInt { value: Imm<i32>, dst: Write }
        /// `value` is not an int32.
        LoadDouble { value: Imm<f64>, dst: Write }
        /// Loads a string, a BigInt, a well-known symbol or a template object.
        LoadConst { constant: Const, dst: Write }
        LoadNewTarget { dst: Write }
        /// OrdinaryCallBindThis for a sloppy function; `this` is always `Reg::THIS`.
        CoerceThis { this: Update }
        /// Throws a ReferenceError if `src` is empty. The name `this` stands for a missing `super()`, and
        /// the empty name for one that is still missing when the constructor returns.
        CheckInitialized { src: Read, name: Const }

        // Environments. "Outer" starts from the environment that the callee closed over.
        /// Loads the callee's environment, or undefined if it has none.
        LoadOuterEnv { dst: Write }
        /// The first `var_count` slots start undefined and the rest empty. `parent` may be undefined.
        NewEnv { parent: Read, size: Imm<u32>, var_count: Imm<u32>, dst: Write }
        /// CreatePerIterationEnvironment. Copies only if a closure was made over `env`.
        RenewEnv { env: Update }
        /// Returns `env` to the pool unless a closure was made over it. Emitted on a scope's normal
        /// exits, at most once on each path; leaving it out is always correct.
        ReleaseEnv { env: Read }
        GetEnv { env: Read, slot: Imm<u32>, dst: Write }
        GetEnvChecked { env: Read, slot: Imm<u32>, name: Const, dst: Write }
        SetEnv { env: Read, slot: Imm<u32>, src: Read }
        /// With `is_fixed`, the variable never changes once it is neither undefined nor empty.
        GetOuter { hops: Imm<u16>, slot: Imm<u32>, is_fixed: Imm<bool>, dst: Write }
        GetOuterChecked { hops: Imm<u16>, slot: Imm<u32>, is_fixed: Imm<bool>, name: Const, dst: Write }
        SetOuter { hops: Imm<u16>, slot: Imm<u32>, src: Read }

        // Top-level bindings: the module's own, then global lexical ones, then the global object's.
        // The engine checks their dead zones and constness.
        GetGlobal { name: Const, cache: CellCache, dst: Write }
        /// As `GetGlobal`, but a missing binding gives undefined, for `typeof`.
        GetGlobalOrUndefined { name: Const, cache: CellCache, dst: Write }
        /// Whether there is such a binding, which strict code asks before it evaluates what to assign.
        HasGlobal { name: Const, cache: CellCache, dst: Write }
        SetGlobal { name: Const, cache: CellCache, src: Read }
        /// Initialises a top-level `let`, `const` or `class` binding.
        InitGlobal { name: Const, src: Read }
        DeleteGlobal { name: Const, dst: Write }
        /// Checks and creates the unit's declarations, for a script or a sloppy eval in global scope.
        DeclareGlobals {}
        /// CreateGlobalFunctionBinding.
        InitGlobalFunction { name: Const, src: Read }
        /// Copies a block's function to its Annex B global, unless `DeclareGlobals` skipped that.
        SetGlobalBlockFunction { name: Const, src: Read }

        // `with` and sloppy direct eval.
        /// HasBinding of an object environment; only `with` honours `Symbol.unscopables`.
        HasBinding { object: Read, name: Const, is_with: Imm<bool>, dst: Write }
        /// An object with no prototype, for the variables that eval adds to a function.
        NewVariableObject { dst: Write }
        /// Adds `name` to a variable object as undefined, unless it is there.
        DeclareEvalVar { object: Read, name: Const }

        // Operators. The `Int` forms have an int32 for their right operand.
        Add { lhs: Read, rhs: Read, dst: Write }
        Sub { lhs: Read, rhs: Read, dst: Write }
        Mul { lhs: Read, rhs: Read, dst: Write }
        Div { lhs: Read, rhs: Read, dst: Write }
        Rem { lhs: Read, rhs: Read, dst: Write }
        Pow { lhs: Read, rhs: Read, dst: Write }
        BitAnd { lhs: Read, rhs: Read, dst: Write }
        BitOr { lhs: Read, rhs: Read, dst: Write }
        BitXor { lhs: Read, rhs: Read, dst: Write }
        Shl { lhs: Read, rhs: Read, dst: Write }
        Shr { lhs: Read, rhs: Read, dst: Write }
        UShr { lhs: Read, rhs: Read, dst: Write }
        AddInt { lhs: Read, rhs: Imm<i32>, dst: Write }
        SubInt { lhs: Read, rhs: Imm<i32>, dst: Write }
        MulInt { lhs: Read, rhs: Imm<i32>, dst: Write }
        DivInt { lhs: Read, rhs: Imm<i32>, dst: Write }
        RemInt { lhs: Read, rhs: Imm<i32>, dst: Write }
        BitAndInt { lhs: Read, rhs: Imm<i32>, dst: Write }
        BitOrInt { lhs: Read, rhs: Imm<i32>, dst: Write }
        BitXorInt { lhs: Read, rhs: Imm<i32>, dst: Write }
        ShlInt { lhs: Read, rhs: Imm<i32>, dst: Write }
        ShrInt { lhs: Read, rhs: Imm<i32>, dst: Write }
        UShrInt { lhs: Read, rhs: Imm<i32>, dst: Write }
        Negate { src: Read, dst: Write }
        BitNot { src: Read, dst: Write }
        /// ToNumeric, plus one.
        Increment { src: Read, dst: Write }
        Decrement { src: Read, dst: Write }
        Not { src: Read, dst: Write }
        TypeOf { src: Read, dst: Write }
        ToNumber { src: Read, dst: Write }
        ToNumeric { src: Read, dst: Write }
        ToString { src: Read, dst: Write }
        /// Gives a string, a symbol or an integer.
        ToPropertyKey { src: Read, dst: Write }
        /// For `object[key] += x` and its kin, which convert the key once: throws as `GetElem` would if
        /// `object` is undefined or null, and is otherwise `ToPropertyKey`. A primitive may be left as it is.
        ToElementKey { object: Read, key: Read, dst: Write }
        ToObject { src: Read, dst: Write }
        /// Joins strings.
        Concat { parts: ReadList, dst: Write }
        /// `expect` is false for `!=`.
        Equal { lhs: Read, rhs: Read, expect: Imm<bool>, dst: Write }
        StrictEqual { lhs: Read, rhs: Read, expect: Imm<bool>, dst: Write }
        Less { lhs: Read, rhs: Read, dst: Write }
        LessEqual { lhs: Read, rhs: Read, dst: Write }
        Greater { lhs: Read, rhs: Read, dst: Write }
        GreaterEqual { lhs: Read, rhs: Read, dst: Write }
        In { key: Read, object: Read, dst: Write }
        InstanceOf { value: Read, constructor: Read, cache: Cache, dst: Write }

        // Control.
        Jump { target: Target }
        JumpTruthy { src: Read, expect: Imm<bool>, target: Target }
        JumpUndefined { src: Read, expect: Imm<bool>, target: Target }
        JumpNull { src: Read, expect: Imm<bool>, target: Target }
        /// Tests for undefined or null, as `??` and `?.` do.
        JumpNullish { src: Read, expect: Imm<bool>, target: Target }
        /// Tests `src == null`, which also holds for `[[IsHTMLDDA]]` objects.
        JumpLooselyNull { src: Read, expect: Imm<bool>, target: Target }
        JumpEmpty { src: Read, expect: Imm<bool>, target: Target }
        JumpObject { src: Read, expect: Imm<bool>, target: Target }
        JumpTypeOf { src: Read, type_name: Imm<TypeName>, expect: Imm<bool>, target: Target }
        JumpEqual { lhs: Read, rhs: Read, expect: Imm<bool>, target: Target }
        JumpStrictEqual { lhs: Read, rhs: Read, expect: Imm<bool>, target: Target }
        JumpLess { lhs: Read, rhs: Read, expect: Imm<bool>, target: Target }
        JumpLessEqual { lhs: Read, rhs: Read, expect: Imm<bool>, target: Target }
        JumpGreater { lhs: Read, rhs: Read, expect: Imm<bool>, target: Target }
        JumpGreaterEqual { lhs: Read, rhs: Read, expect: Imm<bool>, target: Target }
        JumpEqualInt { lhs: Read, rhs: Imm<i32>, expect: Imm<bool>, target: Target }
        JumpStrictEqualInt { lhs: Read, rhs: Imm<i32>, expect: Imm<bool>, target: Target }
        JumpLessInt { lhs: Read, rhs: Imm<i32>, expect: Imm<bool>, target: Target }
        JumpLessEqualInt { lhs: Read, rhs: Imm<i32>, expect: Imm<bool>, target: Target }
        JumpGreaterInt { lhs: Read, rhs: Imm<i32>, expect: Imm<bool>, target: Target }
        JumpGreaterEqualInt { lhs: Read, rhs: Imm<i32>, expect: Imm<bool>, target: Target }
        /// Followed by `count` `Jump`s. A number equal to `low + i` goes to the i-th of them, and
        /// anything else to `default`.
        Switch { src: Read, low: Imm<i32>, count: Imm<u32>, default: Forward }
        Return { src: Read }
        ReturnUndefined {}
        /// `is_rethrow` unless it is a `throw` statement, whose place an uncaught value is reported at.
        Throw { src: Read, is_rethrow: Imm<bool> }
        ThrowError { error: Imm<ThrownError>, message: Const }
        /// Throws a TypeError with `message` unless `src` is an object.
        CheckObject { src: Read, message: Const }
        /// RequireObjectCoercible, for destructuring.
        CheckCoercible { src: Read }

        // Properties.
        GetProp { object: Read, name: Const, cache: Cache, dst: Write }
        /// `GetProp` of `length`.
        GetLength { object: Read, cache: Cache, dst: Write }
        /// `GetProp` into `dst`, and `object` into the register after it: a call's callee and `this`.
        /// `object` may be that second register, which is written even if the read throws.
        GetMethod { object: Read, name: Const, cache: Cache, dst: WritePair }
        SetProp { object: Read, name: Const, cache: Cache, src: Read }
        /// CreateDataPropertyOrThrow, for literals and class fields.
        DefineProp { object: Read, name: Const, cache: Cache, src: Read }
        GetElem { object: Read, key: Read, dst: Write }
        SetElem { object: Read, key: Read, src: Read }
        DefineElem { object: Read, key: Read, src: Read }
        Delete { object: Read, key: Read, dst: Write }
        /// `[[GetPrototypeOf]]` of an ordinary object: a home object, or the active constructor.
        GetPrototype { object: Read, dst: Write }
        /// `object` is the home object's prototype, and may be null.
        GetSuperProp { object: Read, this: Read, name: Const, cache: Cache, dst: Write }
        GetSuperElem { object: Read, this: Read, key: Read, dst: Write }
        SetSuperElem { object: Read, this: Read, key: Read, src: Read }
        /// A private name, or the brand that guards a class's private methods.
        NewPrivateName { description: Const, dst: Write }
        /// Throws if `object` lacks the name, so it serves as the brand check too.
        GetPrivate { object: Read, name: Read, cache: Cache, dst: Write }
        SetPrivate { object: Read, name: Read, cache: Cache, src: Read }
        DefinePrivate { object: Read, name: Read, cache: Cache, src: Read }
        HasPrivate { object: Read, name: Read, dst: Write }

        // Literals, functions and classes.
        /// `capacity` is how many properties the literal has.
        NewObject { capacity: Imm<u16>, cache: CellCache, dst: Write }
        /// Empty elements are holes.
        NewArray { elements: ReadList, dst: Write }
        /// Appends to an array literal under construction; empty appends a hole.
        ArrayAppend { array: Read, src: Read }
        /// Appends all that an iterable gives.
        ArraySpread { array: Read, src: Read }
        /// Adds packed constants to an array literal or an object literal under construction.
        AddLiteralData { literal: Read, data: Const, count: Imm<u32> }
        NewRegExp { pattern: Const, flags: Const, cache: Cache, dst: Write }
        /// `__proto__: src` in an object literal.
        SetLiteralPrototype { object: Read, src: Read }
        /// CopyDataProperties. The excluded keys have been through `ToPropertyKey`.
        CopyDataProperties { object: Read, src: Read, excluded: ReadList }
        /// `env` may be undefined.
        NewClosure { function: Const, env: Read, dst: Write }
        /// SetFunctionName for a computed key; `kind` gives the `get ` or `set ` prefix.
        SetFunctionName { function: Read, key: Read, kind: Imm<MethodKind> }
        /// Defines a method or one half of an accessor. It does not name the function.
        DefineMethod { object: Read, key: Read, function: Read, kind: Imm<MethodKind>, enumerable: Imm<bool> }
        /// Checks `heritage` (empty if there is none), makes the prototype, and links it and the
        /// closure `constructor` to each other and to their parents.
        NewClassPrototype { constructor: Read, heritage: Read, dst: Write }

        // Calls.
        Call { window: Frame, dst: Write }
        /// A call whose `this` is undefined.
        CallPlain { window: FrameWithoutThis, dst: Write }
        /// The window's one argument is a fresh array of the real arguments.
        CallSpread { window: Frame, dst: Write }
        /// A call of `eval`: direct, in `scope` over the environment `env`, if the callee is %eval%.
        /// With `spread`, the arguments are as for `CallSpread`.
        CallEval { window: Frame, env: Read, scope: Imm<ScopeId>, spread: Imm<bool>, dst: Write }
        /// `new`, with the callee as `new.target`. Each construct is followed by `ConstructResult`.
        New { window: FrameWithoutThis, dst: Write }
        /// `super(...)`. The window's `this` holds `new.target`.
        Construct { window: Frame, dst: Write }
        /// As `Construct`, with the arguments as for `CallSpread`.
        ConstructSpread { window: Frame, dst: Write }
        /// As `Construct`, passing on this frame's own arguments. Needs a variadic unit.
        ConstructForward { window: Frame, dst: Write }
        /// Replaces `result` with `this`, the finished window's, unless it is an object. A derived
        /// constructor checks its own result before it returns, and begins with `Reg::THIS` empty.
        ConstructResult { this: Read, result: Update }

        // The actual arguments; these need a variadic unit. An `arguments` register starts empty and
        // is filled with an unmapped arguments object only when one is really needed.
        /// Fills `arguments` if it is empty.
        CreateArguments { arguments: Update }
        /// Parameter `i` lives in slot `i` of `env`.
        CreateMappedArguments { env: Read, dst: Write }
        /// An array of the arguments after the unit's parameters.
        CreateRest { dst: Write }
        /// `arguments.length`.
        ArgumentCount { arguments: Update, dst: Write }
        /// `arguments[key]`.
        ArgumentAt { arguments: Update, key: Read, dst: Write }
        /// `f.apply(x, arguments)`: the window holds `f.apply`, `f` and the one argument `x`, and the
        /// register after `x` belongs to the frame too.
        CallApplyArguments { window: Frame, arguments: Update, dst: Write }

        // Iteration. An iterator is a pair of registers: the object and its `next` method. The
        // general protocol is plain bytecode, so that it has inline caches and can be inlined.
        /// If `src` is an array whose iteration nobody has patched, makes `dst` the array and an
        /// index, and jumps past the general protocol.
        TryArrayIterator { src: Read, target: Forward, dst: WritePair }
        /// Steps a pair from `TryArrayIterator`, and goes to `done`, or to `found` with the element
        /// in `dst`. For any other pair it falls through to the general protocol.
        ArrayIteratorNext { iterator: UpdatePair, done: Forward, found: Forward, dst: Write }
        /// Throws that `iterable` is not iterable if `src`, which is that value or its method, is undefined or null.
        CheckIterable { src: Read, iterable: Read }
        /// GetIterator(src, async).
        GetAsyncIterator { src: Read, dst: WritePair }
        /// IteratorClose, for either kind of pair. With `after_throw`, its own errors are dropped.
        IteratorClose { iterator: UpdatePair, after_throw: Imm<bool> }
        /// Starts `for (... in src)`. Undefined and null have no keys.
        ForInPrepare { src: Read, dst: WriteTriple }
        /// Goes to `done`, or falls through with the next key in `dst`.
        ForInNext { state: UpdateTriple, done: Forward, dst: Write }
        /// The dispose method of a `using` value, or undefined for undefined and null.
        GetDisposeMethod { src: Read, is_async: Imm<bool>, dst: Write }
        NewSuppressedError { error: Read, suppressed: Read, dst: Write }

        // Coroutines. A body is wrapped in a handler that ends in `FinishCoroutine` with `threw`.
        // A resumption gives a pair: the value sent, and the `ResumeMode`, on which bytecode acts.
        // Suspending keeps every register, but not the actual arguments or `new.target`.
        /// Once the parameters are bound: makes the generator or async generator and returns it to
        /// the caller. It goes on from here at its first `next`; `throw` and `return` never start it.
        StartGenerator { coroutine: Write }
        /// A generator wraps `src` in an iterator result unless `is_result`. An async generator has
        /// awaited `src` already, and awaits the value of a `Return` resumption itself.
        Yield { coroutine: Read, src: Read, is_result: Imm<bool>, dst: WritePair }
        /// Throws here if the promise is rejected. An async function's `coroutine` starts undefined.
        Await { coroutine: Update, src: Read, dst: Write }
        /// Ends any coroutine with the result `src`, or with the exception `src`.
        FinishCoroutine { coroutine: Read, src: Read, threw: Imm<bool> }

        // Modules.
        ImportMeta { dst: Write }
        ImportCall { specifier: Read, options: Read, dst: Write }

        /// The `debugger` statement. It does nothing unless one is attached.
        Debugger {}
    } };
}

with_opcode_table!(define_instructions);
