//! Modules with no source: JSON, the host's native modules, and those whose exports a function gives.
//!
//! The last are linked before anybody knows their exports. Such a module is *open* until it is evaluated:
//! it grants any name that is asked of it, and fails then if its function has left one out.

use ferrite_js_vm::{Binding, ErrorKind, JsString, Object, OrderedMap, Result, Scope, Value, Vector, names};

use super::load::{fail, host_text};
use super::{Module, Slot};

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
        Self::new(cx, name).inspect(|module| module.set(cx, Slot::Factory, factory))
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

    /// Evaluates an open module.
    pub(super) fn run_factory(self, cx: &mut Scope<'_>) -> Result<()> {
        let exports = self.get(cx, Slot::Factory).call(cx, Value::UNDEFINED, &[])?.to_object(cx)?;
        self.export_properties(cx, exports)?;
        self.set(cx, Slot::Factory, Value::UNDEFINED);
        let is_unset =
            |binding: Value<'_>| binding.as_cell::<Binding>(cx).is_some_and(|it| it.value(cx).is_empty());
        let missing = self.cell::<OrderedMap>(cx, Slot::Exports).entries(cx).find(|entry| is_unset(entry.1));
        let Some(name) = cx.root(missing.and_then(|(name, _)| name.as_string())) else { return Ok(()) };
        let (name, exporter) = (host_text(cx, name)?, host_text(cx, self.name(cx))?);
        Err(fail(cx, ErrorKind::Syntax, format_args!("{exporter} has no export named '{name}'")))
    }
}
