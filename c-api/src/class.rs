//! Classes whose instances each own some of the host's data. The address of a class's description is its identity.

use core::ffi::{c_char, c_void};
use core::mem::MaybeUninit;

use ferrite_js_core::c_support::{LateClass, Role};
use ferrite_js_core::{Context, Error};

use crate::engine::{FerriteEngine, enter};
use crate::error::HEAP_PER_ERROR;
use crate::function::{Caller, FerriteCallback, HEAP_PER_FUNCTION};
use crate::handles::FerriteValue;
use crate::heap;
use crate::pointers::{self, required, sized};
use crate::status::{FERRITE_BAD_ARGUMENT, FERRITE_WRONG_STATE, Fallible, FerriteStatus};

/// Tells you that the engine has let go of `data`. It can come during any call on the engine, so of the functions that
/// take that engine, it may call only `ferrite_release`.
pub type FerriteFinalize = Option<unsafe extern "C" fn(user: *mut c_void, data: *mut c_void)>;

/// What a member of a class is.
pub type FerriteMemberKind = i32;

pub const FERRITE_METHOD: FerriteMemberKind = 0;
pub const FERRITE_GETTER: FerriteMemberKind = 1;
/// Its `parameter_count` has to be 1.
pub const FERRITE_SETTER: FerriteMemberKind = 2;
pub const FERRITE_STATIC_METHOD: FerriteMemberKind = 3;

/// A name such as `[Symbol.iterator]` means that symbol.
#[repr(C)]
pub struct FerriteMember {
    pub name: *const c_char,
    pub parameter_count: usize,
    /// It gets the instance as `this_value`, for `ferrite_instance_data`.
    pub callback: FerriteCallback,
    pub kind: FerriteMemberKind,
}

/// Describes a class. It has to stay in place and unchanged for as long as any engine has the class.
#[repr(C)]
pub struct FerriteClass {
    /// `sizeof(FerriteClass)`.
    pub size: usize,
    pub name: *const c_char,
    /// What `new` calls. Its result comes from `ferrite_new_instance`. If it is null, only C can make instances.
    pub constructor: FerriteCallback,
    pub parameter_count: usize,
    /// Called once for each instance, when it is collected or its engine is destroyed. It may be null.
    pub finalize: FerriteFinalize,
    pub members: *const FerriteMember,
    pub member_count: usize,
}

/// A class that an engine has.
#[derive(Clone)]
pub(crate) struct KnownClass {
    description: *const FerriteClass,
    class: LateClass,
    user: *mut c_void,
}

/// Some of the host's data, which is finalised when this is dropped.
pub(crate) struct Owned {
    pub finalize: FerriteFinalize,
    pub user: *mut c_void,
    pub data: *mut c_void,
}

// SAFETY: it moves only with its engine, and the host moves its data with that.
unsafe impl Send for Owned {}

impl Drop for Owned {
    fn drop(&mut self) {
        if let Some(finalize) = self.finalize {
            // SAFETY: the host gave the three together.
            unsafe { finalize(self.user, self.data) };
        }
    }
}

struct Instance {
    /// The address of its class's description.
    class: usize,
    owned: Owned,
}

impl FerriteEngine {
    fn class(&self, description: *const FerriteClass) -> Option<KnownClass> {
        self.classes.borrow().iter().find(|known| known.description == description).cloned()
    }
}

/// Makes a class, once for each engine, and gives its constructor. Put that in the global object or in a module with
/// `ferrite_set`. Scripts can extend it. Its callbacks and its finaliser get `user`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_new_class(
    engine: *mut FerriteEngine,
    description: *const FerriteClass,
    user: *mut c_void,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    let caller = Caller { engine, user };
    let make = |engine: &FerriteEngine| {
        if engine.class(description).is_some() {
            return Err(FERRITE_WRONG_STATE.into());
        }
        engine.produce(result, |cx| {
            // SAFETY: the header's contract; a description may be all zeros.
            let class = unsafe { make_class(cx, &sized(description)?, caller) }?;
            let mut classes = engine.classes.borrow_mut();
            classes.try_reserve(1).map_err(|_| Error::OutOfMemory)?;
            classes.push(KnownClass { description, class: class.clone(), user });
            Ok(class.0.into())
        })
    };
    // SAFETY: the header's contract.
    unsafe { enter(engine, make) }
}

/// # Safety
/// The pointers in `description` are as the header asks.
unsafe fn make_class(cx: &mut Context, description: &FerriteClass, caller: Caller) -> Fallible<LateClass> {
    let &FerriteClass { name, constructor, parameter_count, members, member_count, .. } = description;
    // SAFETY: the caller's promise.
    let (name, members) = unsafe { (pointers::name(name)?, pointers::items(members, member_count)?) };
    let constructor = constructor.map(|_| caller.function(constructor, parameter_count)).transpose()?;
    heap::check_room(2 * HEAP_PER_FUNCTION + name.len())?;
    let class = LateClass::new(cx, name, constructor)?;
    for &FerriteMember { name, parameter_count, callback, kind } in members {
        let role = match kind {
            FERRITE_METHOD => Role::Method,
            FERRITE_GETTER => Role::Getter,
            FERRITE_SETTER if parameter_count == 1 => Role::Setter,
            FERRITE_STATIC_METHOD => Role::Static,
            _ => return Err(FERRITE_BAD_ARGUMENT.into()),
        };
        // SAFETY: the caller's promise.
        let name = unsafe { pointers::name(name) }?;
        let member = cx.function(name, caller.function(callback, parameter_count)?)?;
        class.add(cx, name, role, &member)?;
    }
    Ok(class)
}

/// An instance that owns `data`. If the engine has the class, `data` is finalised once even if this fails; if it has
/// not, that is `FERRITE_WRONG_STATE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_new_instance(
    engine: *mut FerriteEngine,
    description: *const FerriteClass,
    data: *mut c_void,
    result: Option<&mut MaybeUninit<FerriteValue>>,
) -> FerriteStatus {
    let make = |engine: &FerriteEngine| {
        // SAFETY: the header's contract; a description may be all zeros.
        let finalize = unsafe { sized(description) }?.finalize;
        let KnownClass { class, user, .. } = engine.class(description).ok_or(FERRITE_WRONG_STATE)?;
        let instance = Instance { class: description.addr(), owned: Owned { finalize, user, data } };
        engine.produce(result, |cx| Ok(class.instance(cx, instance)?))
    };
    // SAFETY: the header's contract.
    unsafe { enter(engine, make) }
}

/// The data of an instance. Any other value is `FERRITE_WRONG_TYPE`, which a callback can return to throw a TypeError.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrite_instance_data(
    engine: *mut FerriteEngine,
    value: FerriteValue,
    description: *const FerriteClass,
    data: Option<&mut MaybeUninit<*mut c_void>>,
) -> FerriteStatus {
    let read = |engine: &FerriteEngine| {
        let (place, value) = (required(data)?, engine.handles.get(value)?);
        let data_of = |it: &mut Instance| (it.class == description.addr()).then_some(it.owned.data);
        if let Some(data) = engine.with_context(|cx| Ok(value.with_instance(cx, data_of).ok().flatten()))? {
            place.write(data);
            return Ok(());
        }
        // SAFETY: the header's contract; a description may be all zeros.
        let name = unsafe { pointers::name(sized(description)?.name) }?;
        heap::check_room(HEAP_PER_ERROR + 2 * name.len())?;
        Err(Error::Conversion(alloc::format!("the value is not an instance of {name}")).into())
    };
    // SAFETY: the header's contract.
    unsafe { enter(engine, read) }
}
