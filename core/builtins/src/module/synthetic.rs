//! Modules with no source: JSON, the host's native modules, and those whose exports a function gives.
//!
//! The last are linked before anybody knows their exports. Such a module is *open* until it is evaluated:
//! it grants any name that is asked of it, and fails then if its function has left one out. A name that
//! `export *` may find in several is a *search*: the first to have it gives it, and the last fails if none has.

use ferrite_js_vm::{
    Binding, ErrorKind, JsString, List, Object, OrderedMap, Result, Scope, Value, Vector, names,
};

use super::load::{fail, host_text};
use super::{Module, Slot};

// A search is a list with the variable that awaits the export, and the number of modules that may yet give it.
const VARIABLE: u32 = 0;
const CANDIDATES_LEFT: u32 = 1;

/// The variable for an export that is expected of one of `candidates`, which has open modules and names in turn.
pub(super) fn search<'s>(cx: &mut Scope<'s>, candidates: Vector<'_>) -> Result<Binding<'s>> {
    let count = candidates.len(cx) / 2;
    if count == 1 {
        let (module, name) = (Module::from_value(candidates.get(cx, 0)), candidates.get(cx, 1));
        return module.export_binding(cx, name);
    }
    let variable = Binding::new(cx, Value::EMPTY)?;
    let search = List::from_slice(cx, &[variable.into(), count.into()])?;
    for index in 0..count {
        let cx = &mut cx.turn()?;
        let (module, name) =
            (Module::from_value(candidates.get(cx, 2 * index)), candidates.get(cx, 2 * index + 1));
        let searches: Vector = module.cell(cx, Slot::Searches);
        searches.push(cx, search)?;
        searches.push(cx, name)?;
    }
    Ok(variable)
}

impl<'a> Module<'a> {
    /// CreateDefaultExportSyntheticModule.
    pub(super) fn with_default_export(
        cx: &mut Scope<'a>,
        name: JsString<'_>,
        value: Value<'_>,
    ) -> Result<Self> {
        let module = Self::new(cx, name)?;
        module.export_binding(cx, names::DEFAULT.to_raw_value())?.set(cx, value);
        Ok(module)
    }

    pub(super) fn with_exports(cx: &mut Scope<'a>, name: JsString<'_>, exports: Object<'_>) -> Result<Self> {
        let module = Self::new(cx, name)?;
        module.export_properties(cx, exports).map(|()| module)
    }

    pub(super) fn with_factory(cx: &mut Scope<'a>, name: JsString<'_>, factory: Value<'_>) -> Result<Self> {
        let (module, searches) = (Self::new(cx, name)?, Vector::new(cx)?);
        module.set(cx, Slot::Factory, factory);
        module.set(cx, Slot::Searches, searches);
        Ok(module)
    }

    pub(super) fn is_open(self, cx: &Scope<'_>) -> bool {
        !self.get(cx, Slot::Factory).is_undefined()
    }

    /// The binding for the atom `name`, which is added with no value if it is missing.
    pub(super) fn export_binding<'s>(self, cx: &mut Scope<'s>, name: Value<'_>) -> Result<Binding<'s>> {
        let exports: OrderedMap = self.cell(cx, Slot::Exports);
        if let Some(binding) = exports.get(cx, name)?.and_then(|binding| binding.as_cell(cx)) {
            return Ok(binding);
        }
        let binding = Binding::new(cx, Value::EMPTY)?;
        exports.set(cx, name, binding.into()).map(|()| binding)
    }

    fn export_properties(self, cx: &mut Scope<'_>, exports: Object<'_>) -> Result<()> {
        let keys: Vector = exports.enumerable_own_keys(cx)?;
        for index in 0..keys.len(cx) {
            let cx = &mut cx.turn()?;
            let key = keys.key(cx, index);
            let (name, value) = (key.to_raw_value().to_string(cx)?.intern(cx)?, exports.get(cx, key)?);
            self.export_binding(cx, name.into())?.set(cx, value);
        }
        Ok(())
    }

    /// Gives each search what this module has for it.
    fn answer_searches(self, cx: &mut Scope<'_>) -> Result<()> {
        let (searches, exports): (Vector, OrderedMap) =
            (self.cell(cx, Slot::Searches), self.cell(cx, Slot::Exports));
        for index in (0..searches.len(cx)).step_by(2) {
            let cx = &mut cx.turn()?;
            let search: List = searches.get(cx, index).as_cell(cx).expect("a search comes before its name");
            let variable: Binding = search.get(cx, VARIABLE).as_cell(cx).expect("a search has its variable");
            let (name, left) = (searches.get(cx, index + 1), search.peek(cx, CANDIDATES_LEFT).payload() - 1);
            search.set(cx, CANDIDATES_LEFT, left);
            if !variable.value(cx).is_empty() {
                continue;
            }
            match exports.get(cx, name)?.and_then(|export| export.as_cell::<Binding>(cx)) {
                Some(export) => variable.set(cx, export.value(cx)),
                // It is then reported as this module's missing export.
                None if left == 0 => _ = self.export_binding(cx, name)?,
                None => {}
            }
        }
        Ok(())
    }

    /// Evaluates an open module.
    pub(super) fn run_factory(self, cx: &mut Scope<'_>) -> Result<()> {
        let exports = self.get(cx, Slot::Factory).call(cx, Value::UNDEFINED, &[])?.to_object(cx)?;
        self.export_properties(cx, exports)?;
        self.set(cx, Slot::Factory, Value::UNDEFINED);
        self.answer_searches(cx)?;
        if self.get(cx, Slot::IsLenient) == Value::TRUE {
            let variables = self.cell::<OrderedMap>(cx, Slot::Exports).entries(cx);
            let variables = variables.filter_map(|(_, variable)| variable.as_cell::<Binding>(cx));
            variables.filter(|it| it.value(cx).is_empty()).for_each(|it| it.set(cx, Value::UNDEFINED));
        }
        let is_unset =
            |binding: Value<'_>| binding.as_cell::<Binding>(cx).is_some_and(|it| it.value(cx).is_empty());
        let missing = self.cell::<OrderedMap>(cx, Slot::Exports).entries(cx).find(|entry| is_unset(entry.1));
        let Some(name) = cx.root(missing.and_then(|(name, _)| name.as_string())) else { return Ok(()) };
        let (name, exporter) = (host_text(cx, name)?, host_text(cx, self.name(cx))?);
        Err(fail(cx, ErrorKind::Syntax, format_args!("{exporter} has no export named '{name}'")))
    }
}
