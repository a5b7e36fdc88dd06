//! Finds the variable that each import and export stands for.

use ferrite_js_bytecode::ModuleEntryKind;
use ferrite_js_vm::{
    Binding, ErrorKind, JsString, List, OrderedMap, PropertyKey, Result, Scope, Value, Vector, names,
};

use super::load::{fail, host_text};
use super::{Module, Slot, Status};

pub(super) enum Resolution<'a> {
    Found(Binding<'a>),
    Missing,
    Ambiguous,
}

impl Module<'_> {
    /// ResolveExport, for an atom. It searches every route, and so needs no recursion.
    pub(super) fn resolve_export<'s>(self, cx: &mut Scope<'s>, name: Value<'_>) -> Result<Resolution<'s>> {
        let own = self.cell::<OrderedMap>(cx, Slot::Exports).get(cx, name)?;
        if let Some(binding) = own.and_then(|own| own.as_cell(cx)) {
            return Ok(Resolution::Found(binding));
        }
        // `pending` has pairs of a module and a name; `seen` maps each module to a set of names.
        let (pending, seen, found) = (Vector::new(cx)?, OrderedMap::new(cx)?, cx.local(Value::UNDEFINED)?);
        let visit = |cx: &mut Scope<'_>, module: Module<'_>, name: Value<'_>| {
            let names = seen.get(cx, module.into())?.and_then(|names| names.as_cell(cx));
            let names: OrderedMap = names.map_or_else(|| OrderedMap::new(cx), Ok)?;
            seen.set(cx, module.into(), names.into())?;
            if names.get(cx, name)?.is_none() {
                names.set(cx, name, Value::TRUE)?;
                pending.push(cx, module)?;
                pending.push(cx, name)?;
            }
            Ok(())
        };
        // Pairs of an open module that lacks the name, and the name there. They count if no other has it.
        let open = Vector::new(cx)?;
        visit(cx, self, name)?;
        while !pending.is_empty(cx) {
            let cx = &mut cx.turn()?;
            let (name, module) =
                pending.pop(cx).zip(pending.pop(cx).map(Module::from_value)).expect("a pair");
            let Some(mut target) = module.cell::<OrderedMap>(cx, Slot::Exports).get(cx, name)? else {
                if module.is_open(cx) {
                    open.push(cx, module)?;
                    open.push(cx, name)?;
                }
                let stars: Vector = module.cell(cx, Slot::StarExports);
                for index in (0..stars.len(cx)).filter(|_| name != names::DEFAULT.to_raw_value()) {
                    let cx = &mut cx.turn()?;
                    let other = module.requested(cx, stars.peek(cx, index).payload());
                    visit(cx, other, name)?;
                }
                continue;
            };
            if let Some(indirect) = target.as_cell::<List>(cx) {
                let (other, name) =
                    (module.requested(cx, indirect.peek(cx, 0).payload()), indirect.get(cx, 1));
                if !name.is_undefined() {
                    visit(cx, other, name)?;
                    continue;
                }
                target = other.namespace_binding(cx)?.into();
            }
            if ![Value::UNDEFINED, target].contains(&found.get(cx)) {
                return Ok(Resolution::Ambiguous);
            }
            found.set(cx, target);
        }
        if found.get(cx).is_undefined() && !open.is_empty(cx) {
            return super::synthetic::search(cx, open).map(Resolution::Found);
        }
        Ok(found.get(cx).as_cell(cx).map_or(Resolution::Missing, Resolution::Found))
    }

    /// The variable that `importer` gets by asking this module for `name`.
    fn require_export<'s>(
        self,
        cx: &mut Scope<'s>,
        name: &[u8],
        importer: Module<'_>,
    ) -> Result<Binding<'s>> {
        let name = JsString::atom(cx, name)?;
        let fault = match self.resolve_export(cx, name.into())? {
            Resolution::Found(binding) => return Ok(binding),
            Resolution::Missing => "no",
            Resolution::Ambiguous => "more than one",
        };
        let [name, exporter, importer] =
            [name, self.name(cx), importer.name(cx)].map(|text| host_text(cx, text));
        let (name, exporter, importer) = (name?, exporter?, importer?);
        let message = format_args!("{exporter} has {fault} export named '{name}', which {importer} imports");
        Err(fail(cx, ErrorKind::Syntax, message))
    }

    fn bind_imports(self, cx: &mut Scope<'_>) -> Result<()> {
        let Some((unit, bindings)) = self.unit(cx).zip(self.get(cx, Slot::Bindings).as_object()) else {
            return Ok(());
        };
        for entry in unit.module_entries() {
            let cx = &mut cx.turn()?;
            let binding = match entry.kind {
                ModuleEntryKind::Import | ModuleEntryKind::ExportIndirect => {
                    self.requested(cx, entry.request).require_export(cx, unit.string(entry.name), self)?
                }
                ModuleEntryKind::ImportNamespace => {
                    self.requested(cx, entry.request).namespace_binding(cx)?
                }
                _ => continue,
            };
            if entry.kind != ModuleEntryKind::ExportIndirect {
                let key = PropertyKey::from_text(cx, unit.string(entry.alias))?;
                bindings.put_binding(cx, key, binding, false)?;
            }
        }
        Ok(())
    }
}

/// Links all of `modules`, or none.
pub(super) fn link(cx: &mut Scope<'_>, modules: Vector<'_>) -> Result<()> {
    // Backwards, so that a fault is reported in the module that has it before any that passes it on.
    for index in (0..modules.len(cx)).rev() {
        let cx = &mut cx.turn()?;
        Module::from_value(modules.get(cx, index)).bind_imports(cx)?;
    }
    (0..modules.len(cx))
        .for_each(|index| Module::from_value(modules.peek(cx, index)).set_status(cx, Status::Linked));
    Ok(())
}
