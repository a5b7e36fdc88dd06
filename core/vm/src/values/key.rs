//! Property keys. An array index stays a number; any other string is an atom.

use crate::heap::{Handle, RawCell, Rootable};
use crate::{Chars, JsString, Result, Scope, Symbol, SymbolKind, Tag, Value, Vm, WellKnown};

/// An array index (below 2^32 - 1), an atom that is not one, or a symbol. Equal keys have equal bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PropertyKey<'a>(Value<'a>);

impl<'a> PropertyKey<'a> {
    /// `atom` is a symbol, or an atom that is not an index.
    #[inline(always)]
    pub(crate) const fn from_atom(atom: Value<'a>) -> Self {
        Self(atom)
    }

    /// `index` is below 2^32 - 1.
    #[inline(always)]
    pub const fn from_index(index: u32) -> Self {
        debug_assert!(index != u32::MAX);
        Self(Value::int(index as i32))
    }

    pub fn from_string(cx: &mut Scope<'_>, string: JsString<'a>) -> Result<Self> {
        match string.flatten(cx)?.chars(cx).to_array_index() {
            Some(index) => Ok(Self::from_index(index)),
            None => Ok(Self(string.intern(cx)?.into())),
        }
    }

    /// The key for a value that is plainly one already.
    #[inline]
    pub fn at_hand(vm: &Vm, value: Value<'a>) -> Option<Self> {
        let Some(string) = value.as_string() else {
            return (value.as_symbol().is_some() || value.as_int()? >= 0).then_some(Self(value));
        };
        let atom = string.known_atom(vm)?;
        let first = atom.try_chars(vm)?.get(0)?;
        (!(0x30..=0x39).contains(&first)).then_some(Self(atom.into()))
    }

    /// The key for UTF-8 text.
    pub fn from_text(cx: &mut Scope<'a>, text: &[u8]) -> Result<Self> {
        match Chars::Latin1(text).to_array_index() {
            Some(index) => Ok(Self::from_index(index)),
            None => Ok(Self(JsString::atom(cx, text)?.into())),
        }
    }

    /// The key of a name that a shape holds.
    #[inline]
    pub(crate) fn from_name(vm: &Vm, name: RawCell<'a>) -> Self {
        let tag = if name.downcast::<Symbol>(vm).is_some() { Tag::Symbol } else { Tag::String };
        Self(Value::tagged(tag, name.offset()))
    }

    #[inline(always)]
    pub fn as_index(self) -> Option<u32> {
        self.0.as_int().map(|index| index as u32)
    }

    /// The atom or symbol, unless this is an index.
    #[inline(always)]
    pub fn as_name(self) -> Option<RawCell<'a>> {
        // SAFETY: a reference names a live cell.
        self.0.is_reference().then(|| unsafe { RawCell::from_offset(self.0.payload()) })
    }

    /// The atom, unless this is an index or a symbol.
    pub fn as_string(self) -> Option<JsString<'a>> {
        self.0.as_string()
    }

    pub fn as_symbol(self) -> Option<Symbol<'a>> {
        self.0.as_symbol()
    }

    pub fn is_private(self, vm: &Vm) -> bool {
        self.as_symbol().is_some_and(|symbol| symbol.kind(vm) == SymbolKind::Private)
    }

    /// A value that converts back to this key with no side effects: a number, a string or a symbol.
    #[inline]
    pub fn to_raw_value(self) -> Value<'a> {
        self.as_index().map_or(self.0, Value::from)
    }

    /// The key as a script sees it: a string or a symbol.
    pub fn to_value<'s>(self, cx: &mut Scope<'s>) -> Result<Value<'s>> {
        match self.as_index() {
            Some(index) => Value::from(index).to_string(cx).map(Value::from),
            None => Ok(cx.root(self.0)),
        }
    }
}

impl PropertyKey<'static> {
    /// The string of one of the constants in [`names`](crate::names).
    pub fn to_permanent_string(self) -> JsString<'static> {
        self.as_string().expect("a constant from `names`")
    }
}

impl Rootable for PropertyKey<'_> {
    type For<'b> = PropertyKey<'b>;

    #[inline(always)]
    fn as_root(&self) -> Value<'_> {
        self.0
    }

    #[inline(always)]
    unsafe fn extend<'b>(self) -> PropertyKey<'b> {
        // SAFETY: the caller's promise.
        PropertyKey(unsafe { self.0.extend() })
    }
}

impl<'a> From<Symbol<'a>> for PropertyKey<'a> {
    fn from(symbol: Symbol<'a>) -> Self {
        Self(symbol.into())
    }
}

/// Whatever names a property: a key, text, a well-known symbol, or an integer up to 2^53.
pub trait IntoKey: Copy {
    fn into_key<'k, 's: 'k>(self, cx: &mut Scope<'s>) -> Result<PropertyKey<'k>>
    where
        Self: 'k;
}

macro_rules! into_key {
    ($($type:ty => |$from:ident, $cx:pat_param| $convert:expr;)*) => {$(
        impl IntoKey for $type {
            #[inline]
            fn into_key<'k, 's: 'k>(self, $cx: &mut Scope<'s>) -> Result<PropertyKey<'k>>
            where
                Self: 'k,
            {
                let $from = self;
                $convert
            }
        }
    )*};
}

into_key! {
    // SAFETY: `Self: 'k` says that the key lives for `'k`.
    PropertyKey<'_> => |key, _| Ok(unsafe { key.extend() });
    WellKnown => |symbol, _| Ok(symbol.key());
    &str => |text, cx| PropertyKey::from_text(cx, text.as_bytes());
    u32 => |index, cx| u64::from(index).into_key(cx);
    u64 => |index, cx| match u32::try_from(index) {
        Ok(index) if index != u32::MAX => Ok(PropertyKey::from_index(index)),
        _ => Value::from(index).to_property_key(cx),
    };
}
