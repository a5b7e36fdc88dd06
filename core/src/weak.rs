//! Handles that keep nothing alive.

use core::fmt;

use ferrite_js_vm::Persistent;

use crate::{Context, Result, Value};

/// A handle that does not keep its value alive. Get one from [`Value::downgrade`].
#[derive(Clone)]
pub struct WeakValue(Persistent);

impl Value {
    /// A handle to the same value that lets it be collected. That goes for a string or a BigInt too.
    pub fn downgrade(&self, cx: &Context) -> Result<WeakValue> {
        Ok(WeakValue(cx.vm().persist_weakly(self.peek(cx.vm())?)?))
    }
}

impl WeakValue {
    /// The value, unless it has been collected or belongs to another engine.
    pub fn upgrade(&self, cx: &Context) -> Result<Option<Value>> {
        Ok(cx.vm().recall(&self.0).map(|value| Value::keep(cx.vm(), value)).transpose()?)
    }
}

impl fmt::Debug for WeakValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("WeakValue")
    }
}
