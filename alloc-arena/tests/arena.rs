use ferrite_js_arena::{ArenaLayout, Blocks, Buffer, Cells, JobVec, Pool, Remembered, Scratch, Stop};

fn cells(size: usize) -> Cells {
    let memory = Box::new(Buffer::allocate(size).unwrap());
    Cells::new(
        Blocks::new(
            memory,
            ArenaLayout {
                reserved: 64,
                fixed: 1024,
                fixed_on_demand: 0,
                tiny_reserve: 512,
                block_shift: None,
            },
        )
        .unwrap(),
    )
}

#[test]
fn unmarked_cells_are_reused_and_marked_ones_are_not() {
    let cells = cells(40 << 10);
    let all: Vec<u32> = std::iter::from_fn(|| cells.allocate(32)).collect();
    assert!(all.len() * 32 > 30 << 10, "a small arena is mostly usable");
    all.iter().step_by(2).for_each(|&cell| assert!(cells.mark(cell)));
    // SAFETY: the test uses only the cells that it has marked.
    unsafe { cells.sweep_young(true) };
    let mut again: Vec<u32> = std::iter::from_fn(|| cells.allocate(32)).collect();
    again.sort();
    assert_eq!(again, all.iter().copied().skip(1).step_by(2).collect::<Vec<_>>());
}

#[test]
fn freed_blocks_join_into_a_large_cell() {
    let cells = cells(2 << 20);
    while cells.allocate(100).is_some() {}
    assert_eq!(cells.allocate(1 << 20), None);
    // SAFETY: the test uses only the cells that it has marked.
    unsafe { cells.sweep_all(false) };
    let large = cells.allocate(1 << 20).unwrap();
    assert_eq!(cells.cell_containing(large + 700_000), large);
    assert_eq!(cells.allocate(u32::MAX), None);
}

#[test]
fn blocks_go_back_after_a_peak_unless_peaks_keep_coming() {
    let cells = cells(32 << 20);
    let is_released_after = |bytes: u32| {
        cells.allocate(bytes).unwrap();
        // SAFETY: the test uses no cell.
        unsafe { cells.sweep_all(false) };
        cells.blocks().begin_release(1 << 20);
        let has_work = !cells.blocks().continue_release(0);
        assert!(cells.blocks().continue_release(u32::MAX));
        has_work
    };
    let (peak, quiet) = (16 << 20, 64 << 10);
    assert_eq!([peak, peak, peak, quiet].map(is_released_after), [true, false, false, true]);
    assert_eq!([quiet; 8].map(is_released_after), [false; 8]);
    assert!(is_released_after(peak));
}

#[test]
fn only_the_written_part_of_a_large_cell_is_revisited() {
    let cells = cells(2 << 20);
    let large = cells.allocate(1 << 20).unwrap();
    cells.mark(large);
    cells.remember(large + 500_000);
    let mut seen = Vec::new();
    cells.take_remembered(|remembered| match remembered {
        Remembered::Large(cell, range) => seen.push((cell, range.contains(&(large + 500_000)), range.len())),
        Remembered::Small(_) => panic!("no small cell was remembered"),
    });
    assert_eq!(seen, [(large, true, 32)]);
}

#[test]
fn scratch_fails_cleanly_and_gives_everything_back() {
    let cells = cells(64 << 10);
    let before = cells.blocks().used_bytes();
    {
        let scratch = Scratch::new(cells.blocks());
        let mut numbers = JobVec::new(&scratch);
        assert_eq!((0u32..).try_for_each(|number| numbers.push(number)), Err(Stop::OutOfMemory));
        assert!(numbers.iter().copied().eq(0..numbers.len() as u32));
    }
    assert_eq!(cells.blocks().used_bytes(), before);
}

#[test]
#[cfg_attr(debug_assertions, should_panic(expected = "returned twice"))]
fn a_pool_catches_a_double_return() {
    let pool = Pool::default();
    pool.give_back(64);
    assert_eq!((pool.rent(), pool.rent()), (Some(64), None));
    pool.give_back(64);
    pool.give_back(64);
}
