//! Where each kind of cell refers to others, as its [layout](super::layout) says. Marking and moving both go by this.

use core::ops::Range;

use super::{Handle, Kind, Layout, List, RawCell, Vector, WeakList, WeakTable};
use crate::objects::shape::PropertyTable;
use crate::{
    Binding, Class, Closure, Code, FunctionInfo, JsString, NativeFunction, Object, OrderedMap, Realm, Script,
    Shape, Symbol, Vm, Watchpoint,
};

/// Is shown the places in one cell that can refer to others.
pub(crate) trait Visitor {
    /// Four bytes with a cell's offset, or zero.
    fn reference(&mut self, place: u32);

    fn values(&mut self, places: Range<u32>);

    fn weak_list(&mut self, _set: WeakList<'_>) {}

    /// `Ephemerons`, which are laid out as a list.
    fn weak_table(&mut self, _cell: u32, places: Range<u32>) {
        self.values(places);
    }

    /// An object's overflow list and its elements.
    fn storage(&mut self, object: Object<'_>);

    #[inline(always)]
    fn fields(&mut self, cell: u32, layout: Layout) {
        layout.references().for_each(|offset| self.reference(cell + offset));
        layout.values().for_each(|offset| self.values(cell + offset..cell + offset + 8));
    }
}

impl Kind {
    /// Whether its cells are a length and so many values.
    pub(crate) fn is_list(self) -> bool {
        matches!(self, Self::List | Self::Ephemerons | Self::Env)
    }

    /// The fields that all its cells have.
    fn layout(self) -> Layout {
        match self {
            Self::Symbol => Symbol::LAYOUT,
            Self::Shape => const { Shape::LAYOUT.before(Shape::SIZE) },
            Self::Watchpoint => Watchpoint::LAYOUT,
            Self::Binding => Binding::LAYOUT,
            Self::Script => Script::LAYOUT,
            Self::FunctionInfo => FunctionInfo::LAYOUT,
            Self::Vector => Vector::LAYOUT,
            Self::OrderedMap => OrderedMap::LAYOUT,
            Self::WeakTable => WeakTable::LAYOUT,
            Self::String | Self::BigInt | Self::Bytes | Self::PropertyTable | Self::Code => Layout::EMPTY,
            Self::List | Self::WeakList | Self::Ephemerons | Self::Env | Self::Realm => Layout::EMPTY,
        }
    }
}

impl RawCell<'_> {
    /// `None` for an object.
    #[inline(always)]
    pub(crate) fn kind(self, vm: &Vm) -> Option<Kind> {
        let byte = self.kind_byte(vm);
        debug_assert!(byte != 0xFF, "a freed cell at {:#x} is still referred to", self.offset());
        // SAFETY: a header byte below the first class is a `Kind`.
        (byte < Kind::FIRST_CLASS).then(|| unsafe { core::mem::transmute::<u8, Kind>(byte) })
    }

    #[cfg_attr(not(any(debug_assertions, feature = "compact")), inline(always))]
    pub(crate) fn visit_references(self, vm: &Vm, visitor: &mut impl Visitor) {
        let cell = self.offset();
        // SAFETY: in each arm, the header says that the cell is of that type.
        unsafe {
            match self.kind(vm) {
                None => visit_object(vm, Object::from_offset(cell), visitor),
                Some(Kind::String) => JsString::from_offset(cell).visit_references(vm, visitor),
                Some(Kind::List | Kind::Env) => visitor.values(List::from_offset(cell).places(vm)),
                Some(Kind::Realm) => Realm::from_offset(cell).visit_references(visitor),
                Some(Kind::WeakList) => visitor.weak_list(WeakList::from_offset(cell)),
                Some(Kind::Ephemerons) if cfg!(feature = "weak") => {
                    visitor.weak_table(cell, List::from_offset(cell).places(vm))
                }
                Some(Kind::PropertyTable) => {
                    PropertyTable::from_offset(cell).key_places(vm).for_each(|key| visitor.reference(key));
                }
                Some(Kind::Code) => Code::from_offset(cell).visit_references(vm, visitor),
                Some(kind) => visitor.fields(cell, kind.layout()),
            }
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn visit_object(vm: &Vm, object: Object<'_>, visitor: &mut impl Visitor) {
    let cell = object.offset();
    visitor.reference(cell + Object::SHAPE);
    visitor.storage(object);
    let end = cell + Object::SLOTS + 8 * u32::from(object.slot_count(vm));
    let mut visit_beyond = |layout: Layout| {
        visitor.fields(cell, layout.beyond(Object::LAYOUT));
        cell + layout.size.next_multiple_of(8)
    };
    let start = match object.class(vm) {
        Class::Closure => visit_beyond(Closure::LAYOUT),
        Class::NativeFunction => visit_beyond(NativeFunction::LAYOUT),
        _ => cell + Object::SLOTS,
    };
    visitor.values(start..end);
}
