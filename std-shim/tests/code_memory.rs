//! The protection of the code space, as the kernel reports it.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::ptr::NonNull;
use std::sync::Mutex;

use ferrite_js::CodeMemory;
use ferrite_js_emit_x86::X86Emitter;
use ferrite_js_mir::{Declined, Emitter, ExecutableMemory, Function};

const PAGE: usize = 4096;

/// Held by each test that maps two views, because one of them counts those of the whole process.
static TWO_VIEWS: Mutex<()> = Mutex::new(());

fn maps() -> String {
    std::fs::read_to_string("/proc/self/maps").unwrap()
}

fn protection(start: NonNull<u8>, offset: usize) -> String {
    let address = start.addr().get() + offset;
    let found = maps().lines().find_map(|line| {
        let (range, rest) = line.split_once(' ')?;
        let (low, high) = range.split_once('-')?;
        let [low, high] = [low, high].map(|bound| usize::from_str_radix(bound, 16).unwrap());
        (low..high).contains(&address).then(|| rest[..3].to_owned())
    });
    found.expect("the address is mapped")
}

#[test]
fn two_views_are_mapped_late_protected_apart_and_unmapped() {
    let _alone = TWO_VIEWS.lock();
    let views = || maps().matches("/dev/zero (deleted)").count();
    let mut emitter = X86Emitter::new(CodeMemory::new(4 * PAGE), 1);
    assert_eq!(views(), 0);
    let mut function = Function::default();
    function.exit(0);
    emitter.emit(&function, None).unwrap();
    assert_eq!(views(), 2);
    drop(emitter);
    assert_eq!(views(), 0);

    let mut memory = CodeMemory::new(4 * PAGE);
    let mapping = memory.map().unwrap();
    memory.begin_write(0..1);
    assert_eq!([mapping.write, mapping.execute].map(|view| protection(view, 0)), ["rw-", "r-x"]);
    memory.end_write(0..1);
}

#[test]
fn flipping_opens_only_the_pages_being_written() {
    let mut memory = CodeMemory::flipping(4 * PAGE);
    let start = memory.map().unwrap().execute;
    let pages = || [0, 1, 2, 3].map(|page| protection(start, page * PAGE));
    let straddling = 2 * PAGE - 2..2 * PAGE + 2;
    memory.begin_write(straddling.clone());
    assert_eq!(pages(), ["r-x", "rw-", "rw-", "r-x"]);
    memory.end_write(straddling);
    assert_eq!(pages(), ["r-x"; 4]);
}

#[test]
fn a_space_that_cannot_be_mapped_declines() {
    let _alone = TWO_VIEWS.lock();
    let mut function = Function::default();
    function.exit(0);
    for capacity in [0, 1 << 62] {
        let mut emitter = X86Emitter::new(CodeMemory::new(capacity), 1);
        assert_eq!(emitter.emit(&function, None), Err(Declined::CodeSpaceFull));
    }
}
