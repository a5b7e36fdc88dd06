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

/// What the minimal profile has of the library.
#[cfg(any(feature = "std", all(test, not(feature = "extras"))))]
pub(crate) mod minimal {
    use alloc::format;
    use alloc::string::String;

    use ferrite_js_vm::Intrinsic;
    use ferrite_js_vm::library::StaticKey;

    /// A line for each intrinsic, with the keys of its properties.
    const LIST: &str = include_str!("minimal-library.txt");

    fn spelling(key: StaticKey) -> String {
        match key {
            StaticKey::Name(name) => name.into(),
            StaticKey::Symbol(symbol) => format!("@{symbol:?}"),
        }
    }

    #[cfg(feature = "std")]
    pub fn has(intrinsic: Intrinsic, key: StaticKey) -> bool {
        let (label, key) = (format!("{intrinsic:?}:"), spelling(key));
        let keys = LIST.lines().find_map(|line| line.strip_prefix(&label));
        keys.is_some_and(|keys| keys.split(' ').any(|listed| listed == key))
    }

    #[test]
    #[cfg(not(feature = "extras"))]
    fn the_list_is_what_the_profile_has() {
        use ferrite_js_vm::library::Library;

        let line = |&intrinsic: &Intrinsic| {
            let properties = super::LIBRARY.object(intrinsic).properties.iter();
            let keys: String = properties.map(|property| format!(" {}", spelling(property.key()))).collect();
            (!keys.is_empty()).then(|| format!("{intrinsic:?}:{keys}\n"))
        };
        let actual: String = Intrinsic::ALL.iter().filter_map(line).collect();
        assert!(actual.lines().eq(LIST.lines()), "minimal-library.txt should be:\n{actual}");
    }
}
