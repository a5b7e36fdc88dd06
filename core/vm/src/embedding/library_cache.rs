//! What the library keeps outside the heap, such as a time zone's rules. No snapshot has it, so it must all
//! be possible to make again, and no script may be able to tell whether it was.

use alloc::boxed::Box;
use core::any::Any;
use core::cell::OnceCell;

use crate::{Result, Vm, global_heap};

/// One for `Temporal` and one for `Intl`, in the order of their first use.
pub(crate) type LibraryCaches = [OnceCell<Box<dyn Any + Send>>; 2];

impl Vm {
    /// This engine's one `T`, which is made on first use.
    #[inline]
    pub fn library_cache<T: Any + Send + Default>(&self) -> Result<&T> {
        let mut made = self.embedding.library_caches.iter().map_while(OnceCell::get);
        made.find_map(|cache| cache.downcast_ref()).map_or_else(|| self.make_library_cache(), Ok)
    }

    #[cold]
    fn make_library_cache<T: Any + Send + Default>(&self) -> Result<&T> {
        let slot = self.embedding.library_caches.iter().find(|slot| slot.get().is_none());
        let cache = self.or_out_of_memory(global_heap::boxed(T::default()))?;
        let cache = slot.expect("there is a slot for each type of cache").get_or_init(|| cache);
        Ok(cache.downcast_ref().expect("it has just been made"))
    }
}
