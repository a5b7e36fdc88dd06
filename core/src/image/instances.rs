//! Instances of host classes in an image. Each has a list of its class's key and of the value that its class made of it.

use alloc::format;
use alloc::vec::Vec;
use core::any::Any;

use ferrite_js_vm::{self as vm, List, Root, Scope, Vector, global_heap};

use crate::class::ClassRecord;
use crate::convert::copy_string;
use crate::failure::Fallible;
use crate::instance::Data;
use crate::panic::contain;
use crate::state::State;
use crate::{Context, Engine, Error, Result, Value};

fn give_state(cx: &mut Scope<'_>, instance: &Value) -> Fallible<()> {
    let object = instance.open_object(cx)?;
    let data = object.host_data(cx).and_then(|data| (data as &dyn Any).downcast_ref::<Data>());
    let class = data.and_then(|data| ClassRecord::of(cx, data.type_id_of_value()?)).cloned();
    let Some((copier, class)) = class.and_then(|class| Some((class.copier.clone()?, class))) else {
        return Ok(());
    };
    let state = Context::within(cx, |cx| contain(|| copier.save(cx, instance))).flatten()?.open(cx)?;
    let key = cx.string(&class.key)?;
    let pair = List::from_slice(cx, &[key, state])?;
    object.set_copied_state(cx, pair.into());
    Ok(())
}

impl Engine {
    /// Does `save` while each instance whose class says how it is copied has its state.
    pub(super) fn with_instances_copied<T>(&mut self, save: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let mut instances = Vec::new();
        if State::of(&self.vm).classes.iter().any(|class| class.copier.is_some()) {
            self.collect_garbage();
            self.vm.for_each_host_object(&mut |object| instances.push(Value::keep(&self.vm, object.into())));
        }
        let instances = instances.into_iter().collect::<core::result::Result<Vec<_>, _>>()?;
        let given = self
            .set_up(|cx| instances.iter().try_for_each(|instance| give_state(&mut cx.nested(), instance)));
        let saved = given.map(|()| save(self));
        let objects = instances.iter().filter_map(|instance| instance.peek(&self.vm).ok()?.as_object());
        objects.for_each(|object| object.set_copied_state(&self.vm, vm::Value::UNDEFINED));
        saved
    }
}

/// Gives each instance of a heap that has just been adopted its Rust data.
pub(super) fn restore(cx: &mut Scope<'_>) -> Fallible<()> {
    let Some(instances) = cx.root(cx.root_value(Root::CopiedInstances).as_cell::<Vector>(cx)) else {
        return Ok(());
    };
    cx.set_root_value(Root::CopiedInstances, vm::Value::UNDEFINED);
    for index in 0..instances.len(cx) {
        let cx = &mut cx.nested();
        let object = instances.get(cx, index).as_object().expect("it is an instance");
        let pair: List = object.take_copied_state(cx).as_cell(cx).expect("it has a state");
        let (key, state) = (pair.get(cx, 0).to_string(cx)?, Value::keep(cx, pair.peek(cx, 1))?);
        let key = copy_string(cx, key)?;
        let class = State::of(cx).classes.iter().find(|class| class.key == key);
        let (copier, trace) =
            class.and_then(|class| Some((class.copier.clone()?, class.trace))).ok_or_else(|| {
                Error::Image(format!(
                    "the image has an instance of {key}, which this engine does not know how to copy"
                ))
            })?;
        let data = Context::within(cx, |cx| contain(|| copier.load(cx, state, trace))).flatten()?;
        object.set_host_data(cx, global_heap::boxed(data)?)?;
    }
    Ok(())
}
