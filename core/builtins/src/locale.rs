//! Hands the methods that depend on a locale to `Intl`. In a build without it, each has one way to work, and
//! calls `refuse_locales` so that a request for another is an error.

/// Returns from the calling function with what `Intl` gives, if the build has it.
macro_rules! defer_to_intl {
    ($cx:ident, $method:ident, $this:expr, $arguments:expr) => {
        #[cfg(feature = "intl")]
        if let Some(localize) = $cx.localizer() {
            return localize($cx, ferrite_js_vm::library::LocaleMethod::$method, $this.into(), $arguments);
        }
    };
}

pub(crate) use defer_to_intl;
