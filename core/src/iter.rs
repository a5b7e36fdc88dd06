//! Rust's iterators as JavaScript's.

use alloc::string::String;
use core::cell::RefCell;

use ferrite_js_vm::{Attributes, Class, Intrinsic, Object, Property, names};

use crate::{Context, Declarations, Error, IntoJs, Result, Value};

/// Becomes an iterator, which converts each item when a script asks for it. Return one from a method named
/// `"[Symbol.iterator]"` to make a class iterable.
#[derive(Clone, Debug)]
pub struct Iter<I>(pub I);

impl<I> IntoJs for Iter<I>
where
    I: IntoIterator<Item: IntoJs, IntoIter: Send + 'static>,
{
    fn into_js(self, cx: &mut Context) -> Result<Value> {
        let items = RefCell::new(self.0.into_iter().fuse());
        let next = cx.function("next", move |cx: &mut Context| {
            let item = items.try_borrow_mut().map_err(|_| Error::new("the iterator is running"))?.next();
            let item = item.map(|item| item.into_js(cx)).transpose()?;
            cx.enter(|cx| {
                let value = item.clone().unwrap_or_default().open(cx)?;
                let result = Object::iterator_result(cx, value, item.is_none())?;
                Ok(Value::keep(cx, result.into())?)
            })
        })?;
        cx.enter(|cx| {
            let (prototype, next) = (cx.intrinsic(Intrinsic::IteratorPrototype)?, next.open(cx)?);
            let iterator = Object::new(cx, Class::Ordinary, Some(prototype), &[])?;
            iterator.put_own(cx, names::NEXT, Property::data(next, Attributes::HIDDEN))?;
            Ok(Value::keep(cx, iterator.into())?)
        })
    }

    fn typescript_type(declarations: &mut Declarations) -> String {
        alloc::format!("IterableIterator<{}>", I::Item::typescript_type(declarations))
    }
}
