//! Modules. A record makes its variables as soon as it is parsed, so linking only shares those
//! [`Binding`]s with its importers, and reading an import costs what reading a global does.

#[cfg(feature = "commonjs")]
pub(crate) mod commonjs;
mod dynamic;
mod evaluate;
mod link;
mod load;
mod namespace;
mod publish;
mod synthetic;

use ferrite_js_bytecode::{DeclarationKind, Goal, ModuleEntryKind, Unit};
use ferrite_js_vm::library::NativeSpec;
use ferrite_js_vm::{
    Binding, Bytes, CellKind, Class, Closure, Code, JsString, List, Object, OrderedMap, Origin, PropertyKey,
    Result, Scope, Script, Value, Vector, Vm,
};

pub(crate) use dynamic::{CLOSURES, import_call};
pub use load::without_byte_order_mark;
pub(crate) use namespace::Namespace;

pub use self::evaluate::Pausing;
use crate::promise::Promise;

/// For when a module's source has come. The capture is the module whose graph was waiting for it.
static RUN_AGAIN: NativeSpec = NativeSpec::new("", 0, |cx, call| {
    Module::from_value(call.capture(cx, 0)).run(cx, Pausing::Allowed).map(Value::from)
});

/// A Module Record.
#[derive(Clone, Copy)]
pub struct Module<'a>(Object<'a>);

#[derive(Clone, Copy)]
enum Slot {
    Status,
    Name,
    /// The closure of its top level; undefined for a synthetic module.
    Body,
    /// The function that will give the exports of a synthetic module, until it is evaluated.
    Factory,
    /// A vector of what it is asked for, along with other open modules; see `synthetic`.
    Searches,
    /// True if an export that its function leaves out is undefined, and no error.
    IsLenient,
    /// The object that names its variables and its imports.
    Bindings,
    /// A vector with a module for each request, once it is loaded.
    Requested,
    /// Maps each exported name to a binding, or to a list of a request's index and a name there,
    /// which is undefined for the whole namespace.
    Exports,
    /// A vector of the indices of the requests that `export *` names.
    StarExports,
    /// The binding that holds its namespace object, made on first use.
    Namespace,
    Meta,
    // The specification's fields for evaluation.
    /// Empty unless it failed.
    Error,
    AncestorIndex,
    CycleRoot,
    /// Undefined unless its asynchronous evaluation is unfinished.
    AsyncOrder,
    AsyncParents,
    PendingDependencies,
    Promise,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Unlinked,
    Linked,
    Evaluating,
    EvaluatingAsync,
    Evaluated,
}

/// Each way in begins with this, so that a build without modules links none of the rest.
#[inline(always)]
fn require_modules(cx: &mut Scope<'_>) -> Result<()> {
    if cfg!(feature = "modules") { Ok(()) } else { Err(lacks_modules(cx)) }
}

#[cold]
fn lacks_modules(cx: &mut Scope<'_>) -> ferrite_js_vm::Throw {
    ferrite_js_vm::type_error!(cx, "the module loader is not included in this build")
}

impl<'a> Module<'a> {
    fn new(cx: &mut Scope<'a>, name: JsString<'_>) -> Result<Self> {
        let module =
            Self(Object::new(cx, Class::Internal, None, &[Value::UNDEFINED; Slot::Promise as usize + 1])?);
        let (exports, stars, parents) = (OrderedMap::new(cx)?, Vector::new(cx)?, Vector::new(cx)?);
        module.set(cx, Slot::Name, name);
        module.set(cx, Slot::Exports, exports);
        module.set(cx, Slot::StarExports, stars);
        module.set(cx, Slot::AsyncParents, parents);
        module.set(cx, Slot::Error, Value::EMPTY);
        Ok(module)
    }

    /// ParseModule.
    pub fn parse(
        cx: &mut Scope<'a>,
        name: JsString<'_>,
        source: Bytes<'_>,
        origin: Origin<'_>,
    ) -> Result<Self> {
        let script = crate::typescript::new_script(cx, name, source)?;
        Self::of_script(cx, script, origin)
    }

    /// As `parse`, for a script that nothing has run.
    pub fn of_script(cx: &mut Scope<'a>, script: Script<'_>, origin: Origin<'_>) -> Result<Self> {
        let name = cx.root(script.name(cx));
        if !cfg!(feature = "modules") {
            Closure::compile(cx, script, Goal::Module)?;
        }
        require_modules(cx)?;
        let (module, bindings) = (Self::new(cx, name)?, Object::new(cx, Class::Ordinary, None, &[])?);
        script.attach_module(cx, module.0, bindings);
        let body = Closure::top_level(cx, script, Goal::Module, origin)?;
        module.set(cx, Slot::Body, body);
        module.set(cx, Slot::Bindings, bindings);
        let code = body.ensure_code(cx)?;
        let locals = declare_variables(cx, code, bindings)?;
        module.list_exports(cx, code.unit(cx), locals)?;
        Ok(module)
    }

    /// `locals` maps each variable to its binding.
    fn list_exports(self, cx: &mut Scope<'_>, unit: Unit<'_>, locals: OrderedMap<'_>) -> Result<()> {
        // Exporting an imported namespace is the same as exporting it from its module.
        for entry in unit.module_entries().filter(|entry| entry.kind == ModuleEntryKind::ImportNamespace) {
            let cx = &mut cx.turn()?;
            let alias = JsString::atom(cx, unit.string(entry.alias))?;
            let target = List::from_slice(cx, &[entry.request.into(), Value::UNDEFINED])?;
            locals.set(cx, alias.into(), target.into())?;
        }
        for entry in unit.module_entries() {
            let cx = &mut cx.turn()?;
            let mut text = |id| JsString::atom(cx, unit.string(id)).map(Value::from);
            let (name, alias) = (text(entry.name)?, text(entry.alias)?);
            let target = match entry.kind {
                ModuleEntryKind::ExportLocal => {
                    locals.get(cx, name)?.expect("the parser checks local exports")
                }
                ModuleEntryKind::ExportIndirect => {
                    List::from_slice(cx, &[entry.request.into(), name])?.into()
                }
                ModuleEntryKind::ExportNamespace => {
                    List::from_slice(cx, &[entry.request.into(), Value::UNDEFINED])?.into()
                }
                ModuleEntryKind::ExportStar => {
                    self.cell::<Vector>(cx, Slot::StarExports).push(cx, entry.request)?;
                    continue;
                }
                _ => continue,
            };
            self.cell::<OrderedMap>(cx, Slot::Exports).set(cx, alias, target)?;
        }
        Ok(())
    }

    /// Runs a module that the host supplied, which its imports can name in turn.
    pub fn run_as_main<'s>(self, cx: &mut Scope<'s>, pausing: Pausing) -> Result<Promise<'s>> {
        require_modules(cx)?;
        load::register_main(cx, self)?;
        self.run(cx, pausing)
    }

    /// Loads, links and evaluates. The promise settles when the evaluation ends.
    fn run<'s>(self, cx: &mut Scope<'s>, pausing: Pausing) -> Result<Promise<'s>> {
        match load::load_graph(cx, self)? {
            Ok(unlinked) => {
                link::link(cx, unlinked)?;
                evaluate::evaluate(cx, self, pausing)
            }
            Err(awaited) => awaited.then_call(cx, &RUN_AGAIN, &[self.into()]),
        }
    }

    /// The namespace object of a module that is linked.
    pub fn namespace<'s>(self, cx: &mut Scope<'s>) -> Result<Value<'s>> {
        require_modules(cx)?;
        let binding = self.namespace_binding(cx)?;
        Ok(cx.root(binding.value(cx)))
    }

    /// `value` was made from a module.
    pub fn from_value(value: Value<'a>) -> Self {
        Self(value.as_object().expect("a module"))
    }

    fn get<'s>(self, cx: &Scope<'s>, slot: Slot) -> Value<'s> {
        self.0.internal(cx, slot as u8)
    }

    fn set<'v>(self, vm: &Vm, slot: Slot, value: impl Into<Value<'v>>) {
        self.0.set_internal(vm, slot as u8, value);
    }

    fn cell<'s, H: CellKind<'s>>(self, cx: &Scope<'s>, slot: Slot) -> H {
        self.get(cx, slot).as_cell(cx).expect("the slot has been filled")
    }

    /// A slot that counts; it is zero at first.
    fn number(self, vm: &Vm, slot: Slot) -> u32 {
        self.0.peek_internal(vm, slot as u8).payload()
    }

    fn status(self, vm: &Vm) -> Status {
        use Status::*;
        [Unlinked, Linked, Evaluating, EvaluatingAsync, Evaluated][self.number(vm, Slot::Status) as usize]
    }

    fn set_status(self, vm: &Vm, status: Status) {
        self.set(vm, Slot::Status, status as i32);
    }

    fn name<'s>(self, cx: &Scope<'s>) -> JsString<'s> {
        self.get(cx, Slot::Name).as_string().expect("a module has a name")
    }

    /// The bytecode of its top level, which lists its imports.
    fn unit<'s>(self, cx: &Scope<'s>) -> Option<Unit<'s>> {
        Some(self.code(cx)?.unit(cx))
    }

    /// Its top level, unless it is synthetic.
    pub fn code<'s>(self, cx: &Scope<'s>) -> Option<Code<'s>> {
        cx.root(Closure::of(cx, self.get(cx, Slot::Body).as_object()?)?.code(cx))
    }

    fn requested<'s>(self, cx: &Scope<'s>, index: u32) -> Module<'s> {
        Module::from_value(self.cell::<Vector>(cx, Slot::Requested).get(cx, index))
    }
}

impl<'a> From<Module<'a>> for Value<'a> {
    fn from(module: Module<'a>) -> Self {
        module.0.into()
    }
}

/// Makes a module's own variables and hoisted functions, and gives the map from names to their bindings.
fn declare_variables<'s>(cx: &mut Scope<'s>, code: Code<'_>, bindings: Object<'_>) -> Result<OrderedMap<'s>> {
    let (unit, locals) = (code.unit(cx), OrderedMap::new(cx)?);
    for declaration in unit.declarations() {
        let cx = &mut cx.turn()?;
        let value = match (declaration.function, declaration.kind) {
            (Some(function), _) => {
                let info = code.function(cx, function)?;
                Closure::new(cx, info, None)?.into()
            }
            (_, DeclarationKind::Let | DeclarationKind::Const) => Value::EMPTY,
            _ => Value::UNDEFINED,
        };
        let (key, binding) =
            (PropertyKey::from_text(cx, unit.string(declaration.name))?, Binding::new(cx, value)?);
        bindings.put_binding(cx, key, binding, declaration.kind != DeclarationKind::Const)?;
        locals.set(cx, key.to_raw_value(), binding.into())?;
    }
    Ok(locals)
}

/// `import.meta`.
pub(crate) fn import_meta<'s>(cx: &mut Scope<'s>, script: Script<'_>) -> Result<Value<'s>> {
    require_modules(cx)?;
    let module = Module(cx.root(script.module(cx)).expect("the parser allows it only in modules"));
    if module.get(cx, Slot::Meta).is_undefined() {
        let meta = Object::new(cx, Class::Ordinary, None, &[])?;
        load::describe(cx, module.name(cx), meta)?;
        module.set(cx, Slot::Meta, meta);
    }
    Ok(module.get(cx, Slot::Meta))
}
