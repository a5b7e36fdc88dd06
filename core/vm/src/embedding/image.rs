//! A heap as bytes, from which any number of engines can start.
//!
//! Source and bytecode leave the heap for the *file* that the bytes are part of, which engines share.
//! The only addresses in a heap are then `Code`'s bytecode, which is saved as an offset into the file,
//! and a native function's target, which follows from its id. Both are listed, and set when it is loaded.
//!
//! ```text
//! | hash seed | has indexed prototypes | roots | count, codes | count, native functions | arena |
//! ```

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use ferrite_js_arena::sync::Arc;
use ferrite_js_arena::{ArenaCopy, Buffer, FrozenArena};
use ferrite_js_bytecode::CODE_START;

use crate::heap::Handle;
use crate::{Bytes, Class, Code, Config, Host, NativeFunction, Parts, Root, Scope, Script, Value, Vm, names};

/// The bytes that engines from one image share.
pub type SharedFile = Arc<alloc::borrow::Cow<'static, [u8]>>;

/// Why a heap cannot be saved. A value comes with the way to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unsavable {
    OutOfMemory,
    HostObject(String),
    UnboundFunction(String),
    SharedMemory,
}

/// What the layers above add to a heap that is being saved.
pub struct Saving<'a> {
    /// The places in the file that may be the source of a script.
    pub texts: &'a [Range<usize>],
    /// Is given the engine and its copy, whose cells are still where they were. Gives bytes that go with the heap.
    pub keep_jit: &'a mut dyn FnMut(&Vm, &mut Vm) -> Vec<u8>,
}

/// A saved heap as pages, with its addresses filled in.
pub struct FrozenHeap {
    arena: FrozenArena,
    live_bytes: u32,
}

struct Idle;

impl Host for Idle {}

impl Script<'_> {
    /// What its `source` has, or stands for in the shared file.
    #[inline]
    pub(crate) fn text_in_heap_or_file(self, vm: &Vm) -> &[u8] {
        let mut source = self.source(vm).as_slice(vm);
        match vm.embedding.shared_file.as_ref().filter(|_| self.is_shared(vm)) {
            Some(file) => &file[take_word(&mut source) as usize..][..take_word(&mut source) as usize],
            None => source,
        }
    }
}

fn take<const SIZE: usize>(bytes: &mut &[u8]) -> [u8; SIZE] {
    let (first, rest) = bytes.split_first_chunk().expect("the bytes are whole");
    *bytes = rest;
    *first
}

fn take_word(bytes: &mut &[u8]) -> u32 {
    u32::from_le_bytes(take(bytes))
}

fn take_offsets<'a>(bytes: &mut &'a [u8]) -> impl Iterator<Item = u32> + use<'a> {
    let len = 4 * take_word(bytes) as usize;
    let list = bytes.split_off(..len).expect("the bytes are whole");
    list.as_chunks().0.iter().copied().map(u32::from_le_bytes)
}

fn write_offsets<'a>(cells: impl Iterator<Item: Handle<'a>>, out: &mut Vec<u8>) {
    let offsets: Vec<_> = cells.map(|cell| cell.offset().to_le_bytes()).collect();
    out.extend((offsets.len() as u32).to_le_bytes());
    out.extend(offsets.as_flattened());
}

/// The lists of a saved heap's cells that hold addresses, or the indices of host functions.
struct Relocations<'a> {
    lists: &'a [u8],
    /// Whether the addresses are right already.
    has_addresses: bool,
}

impl Vm {
    fn live_codes(&self) -> impl Iterator<Item = Code<'_>> {
        self.live_cells().filter_map(|cell| cell.downcast(self))
    }

    pub(super) fn live_natives(&self) -> impl Iterator<Item = NativeFunction<'_>> {
        let natives = self.live_cells().filter(|cell| cell.kind_byte(self) == Class::NativeFunction as u8);
        // SAFETY: the header says so.
        natives.map(|cell| unsafe { NativeFunction::from_offset(cell.offset()) })
    }

    /// Collects all garbage, and appends the heap as it is.
    fn write_heap(&mut self, out: &mut Vec<u8>) -> Result<(), Unsavable> {
        self.enter(|cx| cx.pack_heap());
        let size = self.cells.blocks().occupied_bytes() as usize;
        out.try_reserve(size + size / 4).map_err(|_| Unsavable::OutOfMemory)?;
        out.extend(self.hash_seed.to_le_bytes());
        out.push(self.has_indexed_prototypes().into());
        out.extend(self.root_values.iter().flat_map(|root| root.get().bits().to_le_bytes()));
        write_offsets(self.live_codes(), out);
        write_offsets(self.live_natives().filter(|native| native.is_hosts(self)), out);
        // SAFETY: it has just been collected, and the exclusive borrow shows that no job is running.
        unsafe { self.cells.write_copy(names::END, out) };
        Ok(())
    }

    /// An engine with a heap as it was written.
    ///
    /// # Safety
    /// `write_heap` made `heap`, in a build with the same layouts, and `frozen` is of the same heap.
    unsafe fn read_heap<'a>(
        parts: Parts,
        mut heap: &'a [u8],
        frozen: Option<&FrozenHeap>,
    ) -> Option<(Box<Self>, Relocations<'a>)> {
        let arena = arena_of(heap);
        let mut vm = Self::blank(parts, Some(arena.block_shift()))?;
        vm.hash_seed = u64::from_le_bytes(take(&mut heap));
        vm.has_indexed_prototypes.set(take(&mut heap) != [0]);
        // SAFETY: the caller's promise, and the roots refer to the cells that are then in the arena.
        unsafe {
            let thawed = frozen.filter(|frozen| vm.cells.thaw(&frozen.arena));
            let live_bytes = thawed.map(|frozen| frozen.live_bytes).or_else(|| vm.cells.read_copy(arena))?;
            vm.note_adopted(live_bytes);
            let roots = vm.root_values.iter();
            roots.for_each(|root| root.set(Value::from_bits(u64::from_le_bytes(take(&mut heap)))));
            Some((vm, Relocations { lists: heap, has_addresses: thawed.is_some() }))
        }
    }

    /// The parts of an engine that only holds a heap, of this `extent`, while it is worked on.
    fn parts_for_copy(&self, extent: u32, allocate: fn(usize) -> Option<Buffer>) -> Option<Parts> {
        let memory = Box::new(allocate(extent as usize + extent as usize / 4 + (1 << 20))?);
        let config = Config { stack_size: 128 << 10, gc_stress: false, ..self.config };
        Some(Parts { memory, config, host: Box::new(Idle), library: self.library, interrupt: Arc::default() })
    }

    /// Appends to `file` the source and bytecode that it lacks, what the JIT keeps, and then the heap, whose start it
    /// returns. No run may be paused.
    pub fn save(&mut self, file: &mut Vec<u8>, saving: Saving<'_>) -> Result<usize, Unsavable> {
        if !self.embedding.shared_memories.is_empty() {
            return Err(Unsavable::SharedMemory);
        }
        // The work is done on a copy, which has no compiled code and which no handle keeps anything in.
        let mut heap = Vec::new();
        self.write_heap(&mut heap)?;
        let parts =
            self.parts_for_copy(arena_of(&heap).extent(), Buffer::allocate).ok_or(Unsavable::OutOfMemory)?;
        // SAFETY: it was just written. Its bytecode is read where it was, in `self`, and none of it runs.
        let (mut copy, _) = unsafe { Self::read_heap(parts, &heap, None) }.ok_or(Unsavable::OutOfMemory)?;
        drop(heap);
        copy.embedding.shared_file.clone_from(&self.embedding.shared_file);
        copy.set_root_value(Root::ModuleLoader, Value::UNDEFINED);
        copy.set_root_value(Root::Transport, Value::UNDEFINED);
        copy.set_root_value(Root::SharedCells, Value::UNDEFINED);
        for code in copy.live_codes().filter(|_| crate::HAS_JIT) {
            code.set_shared_id(&copy, 0);
            code.set_shared_entry(&copy, 0);
            code.set_deferrals(&copy, 0);
            code.remove_entry(&copy);
            code.set_gate(&copy, 0);
            code.attach_jit(&copy, 0, None);
            code.set_heat(&copy, 30 * Code::HEAT_PER_CALL);
        }
        let kept = (saving.keep_jit)(self, &mut copy);
        copy.enter(|cx| {
            cx.pack_heap();
            cx.list_copied_instances()?;
            cx.pack_heap();
            cx.move_code_to(file, saving.texts)
        })?;
        file.extend(&kept);
        file.extend((kept.len() as u32).to_le_bytes());
        let start = file.len();
        copy.write_heap(file).map(|()| start)
    }

    /// What the JIT has kept beside the `heap` of a file that [`save`](Self::save) made.
    pub fn kept_by_jit(file: &[u8], heap: Range<usize>) -> &[u8] {
        let (before, len) = file[..heap.start].split_at(heap.start - 4);
        &before[before.len() - take_word(&mut { len }) as usize..]
    }

    /// The `heap` of `file` as pages, if this engine's memory can make those.
    ///
    /// # Safety
    /// This engine has just saved it.
    pub unsafe fn freeze(&self, file: &SharedFile, heap: Range<usize>) -> Option<FrozenHeap> {
        let provider = Some(self.cells.blocks()).filter(|blocks| blocks.may_freeze())?;
        let parts = self.parts_for_copy(arena_of(&file[heap.clone()]).extent(), Buffer::zeroed)?;
        let indices: Vec<u32> = (0..self.bound_functions.len() as u32).collect();
        // SAFETY: the caller's promise.
        let copy = unsafe { Self::adopt(parts, file, heap, None, &indices) }?;
        // SAFETY: it has just been filled.
        let arena = unsafe { copy.cells.freeze(provider) }?;
        Some(FrozenHeap { arena, live_bytes: copy.live_bytes() as u32 - names::END })
    }

    /// An engine whose heap is the one at `start` in `file`, unless the memory is too small. The bound
    /// function that had the index `i` now has `indices[i]`.
    ///
    /// # Safety
    /// [`save`](Self::save) made `file`, in a build with the same layouts, and `frozen` is of this `file`.
    pub unsafe fn adopt(
        parts: Parts,
        file: &SharedFile,
        heap: Range<usize>,
        frozen: Option<&FrozenHeap>,
        indices: &[u32],
    ) -> Option<Box<Self>> {
        // SAFETY: the caller's promise.
        let (mut vm, Relocations { mut lists, has_addresses }) =
            unsafe { Self::read_heap(parts, &file[heap], frozen) }?;
        vm.embedding.shared_file = Some(Arc::clone(file));
        for offset in take_offsets(&mut lists).take_while(|_| !has_addresses) {
            // SAFETY: the list has the heap's codes, and that field an offset into the file, which we keep.
            let (code, in_file) =
                unsafe { (Code::from_offset(offset), vm.load::<u32>(offset + Code::BYTECODE)) };
            code.set_bytecode(&vm, file.as_ptr().wrapping_add(in_file as usize));
        }
        for offset in take_offsets(&mut lists) {
            // SAFETY: the list has the heap's host functions.
            unsafe { NativeFunction::from_offset(offset) }.rebind(&vm, indices);
        }
        Some(vm)
    }
}

fn arena_of(heap: &[u8]) -> ArenaCopy<'_> {
    let mut rest = &heap[9 + 8 * crate::engine::ROOT_COUNT..];
    drop((take_offsets(&mut rest), take_offsets(&mut rest)));
    ArenaCopy(rest)
}

/// Finds or appends each piece in `file`, and gives its place there. A piece that lies inside another, as
/// an inner function's bytecode may, takes no room of its own.
fn place_pieces(pieces: &[&[u8]], file: &mut Vec<u8>, texts: &[Range<usize>]) -> Result<Vec<u32>, Unsavable> {
    let mut order: Vec<usize> = (0..pieces.len()).collect();
    order.sort_unstable_by_key(|&index| (pieces[index].as_ptr(), core::cmp::Reverse(pieces[index].len())));
    let (mut places, mut outer, mut outer_place) = (alloc::vec![0; pieces.len()], 0..0, 0);
    for index in order {
        let (piece, start) = (pieces[index], pieces[index].as_ptr().addr());
        if start + piece.len() > outer.end {
            let known = texts.iter().find(|&text| file[text.clone()] == *piece);
            (outer, outer_place) = (start..start + piece.len(), known.map_or(file.len(), |text| text.start));
            if known.is_none() {
                file.try_reserve(piece.len()).map_err(|_| Unsavable::OutOfMemory)?;
                file.extend_from_slice(piece);
            }
        }
        places[index] =
            u32::try_from(outer_place + (start - outer.start)).map_err(|_| Unsavable::OutOfMemory)?;
    }
    Ok(places)
}

impl Scope<'_> {
    /// Takes all addresses, source and bytecode out of a heap that has just been collected. Nothing can
    /// run in it afterwards.
    fn move_code_to(&mut self, file: &mut Vec<u8>, texts: &[Range<usize>]) -> Result<(), Unsavable> {
        let vm = self.vm();
        let codes: Vec<Code<'_>> = vm.live_codes().collect();
        let scripts: Vec<Script<'_>> = vm.live_cells().filter_map(|cell| cell.downcast(vm)).collect();
        let units = codes.iter().map(|code| code.unit(vm).bytes());
        let pieces: Vec<&[u8]> = units.chain(scripts.iter().map(|script| script.stored_text(vm))).collect();
        let places = place_pieces(&pieces, file, texts)?;
        let ranges: Vec<_> =
            places.iter().zip(pieces).map(|(&place, piece)| [place, piece.len() as u32]).collect();

        let store_address = |offset: u32, value: u32| {
            // SAFETY: the field has eight bytes on every CPU, and nothing reads it until `adopt`.
            unsafe { vm.store(offset, u64::from(value)) }
        };
        for (code, [place, _]) in codes.iter().zip(&ranges) {
            store_address(code.offset() + Code::BYTECODE, place + CODE_START as u32);
            code.set_unit_owner(vm, None);
        }
        // The scripts stay alive through any collection here, since only sources become garbage.
        for (script, range) in scripts.iter().zip(&ranges[codes.len()..]) {
            let cx = &mut self.nested();
            let range = Bytes::from_slice(cx, range.map(u32::to_le_bytes).as_flattened());
            script.set_source(cx, range.map_err(|_| Unsavable::OutOfMemory)?);
            script.set_is_shared(cx, true);
            script.set_text_in_place(cx, core::ptr::null());
        }
        Ok(())
    }
}

impl Scope<'_> {
    /// Collects all garbage, and maps the offset of each function's code to that of one of its closures.
    pub fn collect_for_closures(&mut self) -> alloc::collections::BTreeMap<u32, u32> {
        self.pack_heap();
        let cells = self.live_cells().filter(|cell| cell.kind_byte(self) == Class::Closure as u8);
        // SAFETY: the header says so.
        let closures = cells.map(|cell| unsafe { crate::Closure::from_offset(cell.offset()) });
        closures
            .filter_map(|closure| Some((closure.info(self).code(self)?.offset(), closure.offset())))
            .collect()
    }
}
