//! A snapshot's pages on Linux. They are in a file in memory, which each engine maps privately.
//!
//! An engine that is reset keeps its mappings. The kernel says which pages it has written, and those are copied back.
//! They stay its own, so that a like request then takes no page fault.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::FileExt;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use ferrite_js_core::FrozenPages;
use linux_raw_sys::general::{PAGE_IS_FILE, PAGE_IS_PRESENT, PAGE_IS_SWAPPED, page_region, pm_scan_arg};

use crate::per_process::PerProcess;

/// A smaller heap is as quick to copy.
const LEAST_BYTES: usize = 256 << 10;
/// Descriptors and mappings are scarce, and the host needs them too. Past these counts, heaps are copied.
static FILES: Quota = Quota::new(128);
static ENGINES: Quota = Quota::new(2048);
/// An engine gives its own pages back if it has more than this, and at every so many resets, since some were written
/// only once.
const MOST_KEPT_BYTES: usize = 4 << 20;
const RESETS_PER_RENEWAL: u32 = 1024;

struct Quota {
    left: AtomicUsize,
}

struct Permit(&'static Quota);

impl Quota {
    const fn new(count: usize) -> Self {
        Self { left: AtomicUsize::new(count) }
    }

    fn take(&'static self) -> Option<Permit> {
        self.left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1)).ok()?;
        Some(Permit(self))
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.0.left.fetch_add(1, Ordering::Relaxed);
    }
}

struct Frozen {
    file: File,
    /// The whole file, for reading.
    view: NonNull<u8>,
    /// Each is whole pages.
    parts: [Range<usize>; 3],
    _permit: Permit,
}

// SAFETY: the view is never written, and belongs to the process.
unsafe impl Send for Frozen {}
// SAFETY: as above.
unsafe impl Sync for Frozen {}

impl Drop for Frozen {
    fn drop(&mut self) {
        // SAFETY: `freeze` mapped it, and nothing refers to it now.
        unsafe { libc::munmap(self.view.as_ptr().cast(), self.parts[2].end) };
    }
}

/// # Safety
/// With `MAP_FIXED`, nothing needs what is at `address`.
unsafe fn map(
    address: *mut u8,
    range: Range<usize>,
    protection: i32,
    flags: i32,
    file: i32,
) -> Option<NonNull<u8>> {
    let offset = libc::off_t::try_from(range.start).ok()?;
    // SAFETY: the caller's promise.
    let mapped = unsafe { libc::mmap(address.cast(), range.len(), protection, flags, file, offset) };
    NonNull::new(mapped.cast()).filter(|_| mapped != libc::MAP_FAILED)
}

pub fn freeze(contents: [&[u8]; 3]) -> Option<FrozenPages> {
    let permit = FILES.take().filter(|_| contents[0].len() >= LEAST_BYTES)?;
    // SAFETY: the name ends with a zero.
    let descriptor = unsafe { libc::memfd_create(c"ferrite-snapshot".as_ptr(), libc::MFD_CLOEXEC) };
    // SAFETY: the descriptor is new.
    let file = (descriptor >= 0).then(|| unsafe { File::from_raw_fd(descriptor) })?;
    let mut end = 0;
    let parts = contents.map(|bytes| {
        let start = end;
        end += bytes.len().next_multiple_of(region::page::size());
        start..end
    });
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: it writes only `limit`. Growing a file past that would raise a signal.
    if unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &raw mut limit) } != 0
        || limit.rlim_cur < end as libc::rlim_t
    {
        return None;
    }
    file.set_len(end as u64).ok()?;
    contents
        .iter()
        .zip(&parts)
        .try_for_each(|(bytes, part)| file.write_all_at(bytes, part.start as u64))
        .ok()?;
    // SAFETY: the system chooses the address.
    let view = unsafe { map(ptr::null_mut(), 0..end, libc::PROT_READ, libc::MAP_SHARED, descriptor) }?;
    Some(Arc::new(Frozen { file, view, parts, _permit: permit }))
}

/// The frozen pages that one arena has mapped.
pub struct Thawed {
    frozen: Arc<Frozen>,
    places: [*mut u8; 3],
    resets: u32,
    _permit: Permit,
}

impl Thawed {
    /// Makes the pages at `places` those of `pages`. `mapped` is what the arena has mapped.
    ///
    /// # Safety
    /// Each part fits at its place, which is the start of a page of the arena, and nothing needs what is there.
    pub unsafe fn restore(mapped: &mut Option<Self>, pages: &FrozenPages, places: [*mut u8; 3]) -> bool {
        let Ok(frozen) = Arc::clone(pages).downcast::<Frozen>() else { return false };
        if let Some(same) =
            mapped.as_mut().filter(|it| Arc::ptr_eq(&it.frozen, &frozen) && it.places == places)
        {
            // SAFETY: the caller's promise.
            return unsafe { same.undo_writes() };
        }
        let fixed = libc::MAP_PRIVATE | libc::MAP_FIXED;
        let writable = libc::PROT_READ | libc::PROT_WRITE;
        for (place, part) in mapped.take().iter().flat_map(Self::parts) {
            // SAFETY: the caller's promise. If it fails, the old file only stays mapped.
            unsafe { map(place, 0..part.len(), writable, fixed | libc::MAP_ANONYMOUS, -1) };
        }
        let Some(permit) = ENGINES.take() else { return false };
        let new = Self { frozen, places, resets: 0, _permit: permit };
        let file = new.frozen.file.as_raw_fd();
        // SAFETY: the caller's promise.
        let is_mapped =
            new.parts().all(|(place, part)| unsafe { map(place, part, writable, fixed, file) }.is_some());
        *mapped = is_mapped.then_some(new);
        is_mapped
    }

    fn parts(&self) -> impl Iterator<Item = (*mut u8, Range<usize>)> {
        self.places.into_iter().zip(self.frozen.parts.clone())
    }

    /// # Safety
    /// Nothing needs what has been written.
    unsafe fn undo_writes(&mut self) -> bool {
        self.resets = (self.resets + 1) % RESETS_PER_RENEWAL;
        self.parts().all(|(place, part)| {
            let mut budget = if self.resets == 0 { 0 } else { MOST_KEPT_BYTES };
            let scanned = for_each_own_stretch(place.addr()..place.addr() + part.len(), |stretch| {
                budget = budget.checked_sub(stretch.len())?;
                let offset = stretch.start - place.addr();
                // SAFETY: the stretch is within the part, in the arena and in the view.
                unsafe {
                    let original = self.frozen.view.as_ptr().add(part.start + offset);
                    place.add(offset).copy_from_nonoverlapping(original, stretch.len());
                }
                Some(())
            });
            // SAFETY: this makes a private mapping show its file again.
            scanned.is_some() || unsafe { libc::madvise(place.cast(), part.len(), libc::MADV_DONTNEED) } == 0
        })
    }
}

/// Visits the pages in `range` that are not the file's, until `visit` gives `None`. It fails before Linux 6.7.
fn for_each_own_stretch(
    range: Range<usize>,
    mut visit: impl FnMut(Range<usize>) -> Option<()>,
) -> Option<()> {
    static PAGE_MAP: PerProcess<OnceLock<io::Result<File>>> = PerProcess::new();
    const PAGEMAP_SCAN: libc::Ioctl = libc::_IOWR::<pm_scan_arg>(b'f' as u32, 16);
    let page_map = PAGE_MAP.get().get_or_init(|| File::open("/proc/self/pagemap")).as_ref().ok()?;
    let (mut found, mut start) = ([page_region { start: 0, end: 0, categories: 0 }; 128], range.start as u64);
    while start < range.end as u64 {
        let mut scan = pm_scan_arg {
            size: size_of::<pm_scan_arg>() as u64,
            flags: 0,
            start,
            end: range.end as u64,
            walk_end: 0,
            vec: found.as_mut_ptr().expose_provenance() as u64,
            vec_len: found.len() as u64,
            max_pages: 0,
            category_inverted: PAGE_IS_FILE.into(),
            category_mask: PAGE_IS_FILE.into(),
            category_anyof_mask: (PAGE_IS_PRESENT | PAGE_IS_SWAPPED).into(),
            return_mask: 0,
        };
        // SAFETY: it writes only `scan`, and as much of `found` as it is told.
        let count =
            usize::try_from(unsafe { libc::ioctl(page_map.as_raw_fd(), PAGEMAP_SCAN, &raw mut scan) })
                .ok()?;
        found[..count].iter().try_for_each(|region| visit(region.start as usize..region.end as usize))?;
        start = Some(scan.walk_end).filter(|&next| next > start)?;
    }
    Some(())
}
