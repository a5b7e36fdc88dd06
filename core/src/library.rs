//! Joins the language's library with the crates that extend it.

use ferrite_js_builtins::StandardLibrary;
use ferrite_js_vm::Intrinsic;
use ferrite_js_vm::library::ObjectSpec;

pub(crate) static LIBRARY: StandardLibrary = StandardLibrary {
    extensions,
    #[cfg(feature = "intl")]
    localizer: ferrite_js_intl::localize,
};

fn extensions(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    match intrinsic {
        #[cfg(feature = "web")]
        Intrinsic::Web | Intrinsic::WebGlobals => ferrite_js_web::object(intrinsic),
        #[cfg(feature = "intl")]
        _ if let Some(table) = ferrite_js_intl::table(intrinsic) => Some(table),
        #[cfg(feature = "temporal")]
        _ if let Some(table) = ferrite_js_temporal::table(intrinsic) => Some(table),
        _ => None,
    }
}
