//! The rejections that nothing has handled yet. `Root::UnhandledRejections` maps each such promise to its
//! [owner](super::owner).

use ferrite_js_vm::{OrderedMap, Result, Root, Scope, Throw, Value, Vm};

use super::{Promise, owner};

fn unhandled(vm: &Vm) -> Option<OrderedMap<'_>> {
    vm.root_value(Root::UnhandledRejections).as_cell(vm)
}

pub(super) fn add(cx: &mut Scope<'_>, promise: Promise<'_>) -> Result<()> {
    let owner = cx.root(cx.root_value(Root::Owner));
    cx.root_map(Root::UnhandledRejections)?.set(cx, promise.into(), owner)
}

pub(super) fn remove(cx: &mut Scope<'_>, promise: Promise<'_>) -> Result<()> {
    cx.root(unhandled(cx)).map_or(Ok(()), |map| map.remove(cx, promise.into()).map(drop))
}

pub(super) fn forget_if_all_cancelled(vm: &Vm) {
    if unhandled(vm).is_some_and(|map| map.entries(vm).all(|(_, owner)| owner::is_cancelled(vm, owner))) {
        vm.set_root_value(Root::UnhandledRejections, Value::UNDEFINED);
    }
}

pub(super) fn disown(vm: &Vm) {
    unhandled(vm).inspect(|map| map.replace_values(vm, Value::UNDEFINED, Value::NULL));
}

/// Forgets the rejections that were not handled in time, and shows `visit` each one's promise and owner, oldest first.
/// Those of cancelled owners are left out.
pub fn take_rejections<E: From<Throw>>(
    cx: &mut Scope<'_>,
    visit: &mut dyn for<'i> FnMut(&mut Scope<'i>, Promise<'i>, Value<'i>) -> core::result::Result<(), E>,
) -> core::result::Result<(), E> {
    let cx = &mut cx.nested();
    let Some(map) = cx.root(unhandled(cx)) else { return Ok(()) };
    cx.set_root_value(Root::UnhandledRejections, Value::UNDEFINED);
    // Nothing changes the map from now on, so its storage stays the same.
    let mut cursor = map.start(cx);
    loop {
        let cx = &mut cx.turn()?;
        let Some((promise, owner, next)) = map.next(cx, cursor) else { return Ok(()) };
        cursor.index = next.index;
        if let Some(promise) = Promise::of(cx, promise).filter(|_| !owner::is_cancelled(cx, owner)) {
            visit(cx, promise, owner)?;
        }
    }
}
