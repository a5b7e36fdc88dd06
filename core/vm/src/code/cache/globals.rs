//! Top-level bindings. A name is looked for in the script's own bindings (a module's, or the
//! library's), then among the global lexical ones, then on the global object. Each is a dictionary,
//! and a data property of one is moved into a [`Binding`] when code first names it.

use ferrite_js_bytecode::{DeclarationKind, FunctionFlags};

use crate::{
    Attributes, Binding, Code, Descriptor, Intrinsic, Object, Property, PropertyKey, Result, Scope, Throw,
    Value, reference_error, syntax_error, type_error,
};

/// What a top-level name means.
#[derive(Clone, Copy)]
pub struct GlobalBinding<'a> {
    pub binding: Binding<'a>,
    pub is_writable: bool,
    /// Whether it is a declarative binding, and not a property of the global object.
    pub is_lexical: bool,
}

impl Object<'_> {
    /// Adds a name to a scope's dictionary.
    pub fn put_binding(
        self,
        cx: &mut Scope<'_>,
        key: PropertyKey<'_>,
        binding: Binding<'_>,
        is_writable: bool,
    ) -> Result<()> {
        let Some(name) = key.as_name() else { return Ok(()) };
        self.become_dictionary(cx)?;
        let attributes =
            if is_writable { Attributes::BOXED | Attributes::WRITABLE } else { Attributes::BOXED };
        match self.find_named(cx, name)? {
            None => self.add_named(cx, name, binding.into(), attributes),
            Some((slot, _)) => {
                self.set_attributes(cx, slot, attributes);
                self.set_slot(cx, slot, binding);
                Ok(())
            }
        }
    }

    /// The binding of an own data property of this dictionary.
    pub fn own_binding<'s>(
        self,
        cx: &mut Scope<'s>,
        key: PropertyKey<'_>,
    ) -> Result<Option<(Binding<'s>, Attributes)>> {
        let found = key.as_name().map_or(Ok(None), |name| self.find_named(cx, name))?;
        let Some((slot, attributes)) =
            found.filter(|(_, attributes)| !attributes.contains(Attributes::ACCESSOR))
        else {
            return Ok(None);
        };
        let stored = cx.root(self.slot(cx, slot));
        if let Some(binding) = stored.as_cell(cx) {
            return Ok(Some((binding, attributes)));
        }
        let binding = Binding::new(cx, stored)?;
        self.prepare_layout_change(cx)?;
        self.set_attributes(cx, slot, (attributes | Attributes::BOXED) - Attributes::WATCHED);
        self.set_slot(cx, slot, binding);
        Ok(Some((binding, attributes)))
    }
}

#[cold]
pub(crate) fn uninitialized(cx: &mut Scope<'_>, key: PropertyKey<'_>) -> Throw {
    let name = key.as_string().and_then(|name| name.try_chars(cx));
    if name.is_some_and(|name| name.is_empty()) {
        cx.set_message(format_args!("a derived constructor must call super() before it returns"));
        return cx.throw_message_in(cx.callers_realm(), crate::ErrorKind::Reference);
    }
    if name.is_some_and(|name| name.is("this")) {
        return reference_error!(cx, "'this' cannot be used before super() is called");
    }
    reference_error!(cx, "cannot use '{}' before it is initialized", key.show(cx))
}

impl Code<'_> {
    pub(crate) fn global_object<'s>(self, cx: &mut Scope<'s>) -> Result<Object<'s>> {
        cx.root(self.realm(cx)).intrinsic(cx, Intrinsic::Global)
    }

    fn global_lexicals<'s>(self, cx: &mut Scope<'s>) -> Result<Object<'s>> {
        cx.root(self.realm(cx)).intrinsic(cx, Intrinsic::GlobalLexicals)
    }

    /// The binding that `key` names here, unless it is missing, an accessor or inherited.
    pub fn resolve_global<'s>(
        self,
        cx: &mut Scope<'s>,
        key: PropertyKey<'_>,
    ) -> Result<Option<GlobalBinding<'s>>> {
        let own = cx.root(self.info(cx).script(cx).bindings(cx));
        let (lexicals, global) = (self.global_lexicals(cx)?, self.global_object(cx)?);
        for scope in own.into_iter().chain([lexicals, global]) {
            if let Some((binding, attributes)) = scope.own_binding(cx, key)? {
                let is_writable = attributes.contains(Attributes::WRITABLE);
                return Ok(Some(GlobalBinding { binding, is_writable, is_lexical: scope != global }));
            }
        }
        Ok(None)
    }

    /// Reads a name that has no binding.
    pub(crate) fn get_unbound_global<'s>(
        self,
        cx: &mut Scope<'s>,
        key: PropertyKey<'_>,
        may_be_missing: bool,
    ) -> Result<Value<'s>> {
        let global = self.global_object(cx)?;
        match global.has_property(cx, key)? {
            true => global.get(cx, key),
            false if may_be_missing => Ok(Value::UNDEFINED),
            false => Err(reference_error!(cx, "{} is not defined", key.show(cx))),
        }
    }

    /// Assigns to a name, which `resolved` is the meaning of.
    pub(crate) fn set_global(
        self,
        cx: &mut Scope<'_>,
        key: PropertyKey<'_>,
        resolved: Option<GlobalBinding<'_>>,
        value: Value<'_>,
        is_strict: bool,
    ) -> Result<()> {
        if let Some(GlobalBinding { binding, is_writable, is_lexical: true }) = resolved {
            if binding.value(cx).is_empty() {
                return Err(uninitialized(cx, key));
            } else if !is_writable {
                return Err(type_error!(cx, "cannot assign to the constant '{}'", key.show(cx)));
            }
            binding.set(cx, value);
            return Ok(());
        }
        let global = self.global_object(cx)?;
        if !is_strict {
            global.set_with_receiver(cx, key, value, global.into()).map(|_| ())
        } else if resolved.is_some() || global.has_property(cx, key)? {
            global.set(cx, key, value)
        } else {
            Err(reference_error!(cx, "{} is not defined", key.show(cx)))
        }
    }

    pub(crate) fn delete_global(self, cx: &mut Scope<'_>, key: PropertyKey<'_>) -> Result<bool> {
        if self.resolve_global(cx, key)?.is_some_and(|resolved| resolved.is_lexical) {
            return Ok(false);
        }
        self.global_object(cx)?.delete(cx, key)
    }

    fn declared_attributes(self, cx: &Scope<'_>) -> Attributes {
        let is_eval = self.unit(cx).header().flags.contains(FunctionFlags::EVAL);
        if is_eval { Attributes::PLAIN } else { Attributes::WRITABLE | Attributes::ENUMERABLE }
    }

    /// GlobalDeclarationInstantiation, and the part of EvalDeclarationInstantiation that is like it.
    pub(crate) fn declare_globals(self, cx: &mut Scope<'_>) -> Result<()> {
        use DeclarationKind::*;
        let (lexicals, global, unit) = (self.global_lexicals(cx)?, self.global_object(cx)?, self.unit(cx));
        let is_extensible = global.is_extensible(cx)?;
        for is_conflict_check in [true, false] {
            for declaration in unit.declarations().filter(|declaration| declaration.kind != BlockFunction) {
                let cx = &mut cx.turn()?;
                let key = self.key(cx, declaration.name)?;
                let existing = global.get_own_property(cx, key)?;
                let is_fixed = existing.is_some_and(|property| !property.is_configurable());
                if is_conflict_check {
                    if lexicals.has_own_property(cx, key)?
                        || (is_fixed && matches!(declaration.kind, Let | Const))
                    {
                        return Err(syntax_error!(cx, "'{}' has already been declared", key.show(cx)));
                    }
                    continue;
                }
                let can_declare = match (declaration.kind, existing) {
                    (Var | Function, None) => is_extensible,
                    (Function, Some(property)) => {
                        !is_fixed || (property.is_writable() && property.is_enumerable())
                    }
                    _ => true,
                };
                if !can_declare {
                    return Err(type_error!(cx, "cannot declare the global '{}'", key.show(cx)));
                }
            }
        }
        let functions_first = [true, false].into_iter().flat_map(|wants_functions| {
            unit.declarations().filter(move |declaration| (declaration.kind == Function) == wants_functions)
        });
        for declaration in functions_first {
            let cx = &mut cx.turn()?;
            let key = self.key(cx, declaration.name)?;
            if matches!(declaration.kind, Let | Const) {
                // Code that had bound the name to the global object's property must look again.
                if let (Some((shadowed, _)), Some(name)) = (global.own_binding(cx, key)?, key.as_name()) {
                    let value = cx.root(shadowed.value(cx));
                    let replacement = Binding::new(cx, value)?;
                    global
                        .shape(cx)
                        .find(cx, name)
                        .inspect(|&(slot, _)| global.set_slot(cx, slot, replacement));
                    shadowed.retire(cx);
                }
                let binding = Binding::new(cx, Value::EMPTY)?;
                lexicals.put_binding(cx, key, binding, declaration.kind == Let)?;
            } else if is_extensible
                && !lexicals.has_own_property(cx, key)?
                && !global.has_own_property(cx, key)?
            {
                let property = Property::data(Value::UNDEFINED, self.declared_attributes(cx));
                global.put_own(cx, key, property)?;
            }
        }
        Ok(())
    }

    /// CreateGlobalFunctionBinding.
    pub(crate) fn init_global_function(
        self,
        cx: &mut Scope<'_>,
        key: PropertyKey<'_>,
        function: Value<'_>,
    ) -> Result<()> {
        let global = self.global_object(cx)?;
        let descriptor = match global.get_own_property(cx, key)? {
            Some(existing) if !existing.is_configurable() => {
                Descriptor { value: Some(function), ..Descriptor::default() }
            }
            _ => Property::data(function, self.declared_attributes(cx)).into(),
        };
        global.define(cx, key, &descriptor)
    }

    pub(crate) fn set_global_block_function(
        self,
        cx: &mut Scope<'_>,
        key: PropertyKey<'_>,
        function: Value<'_>,
    ) -> Result<()> {
        let (lexicals, global) = (self.global_lexicals(cx)?, self.global_object(cx)?);
        if !lexicals.has_own_property(cx, key)? && global.has_own_property(cx, key)? {
            global.set_with_receiver(cx, key, function, global.into())?;
        }
        Ok(())
    }
}
