//! Engines whose arena is under 128 KiB, whose cells are packed word by word.

use ferrite_js::{Buffer, Builder, Engine, Error};

fn tiny(kibibytes: usize) -> Builder {
    Engine::builder().memory(Buffer::allocate(kibibytes << 10).unwrap())
}

#[test]
fn survivors_do_not_scatter_over_the_arena() {
    const RING: &str = "
        var ring = [];
        for (let tick = 0; tick < 30000; tick++) {
            const entry = { tick, note: `at ${tick}` };
            if (tick % 50 === 0 && ring.push(entry) > 64) ring.shift();
        }
        ring[0].note";
    let mut engine = tiny(60).build().unwrap();
    assert_eq!(engine.eval::<String>(RING).unwrap(), "at 26800");
    assert_eq!(engine.eval("new Uint8Array(16 * 1024).length"), Ok(16 << 10));
}

#[test]
fn cells_of_one_block_keep_what_is_stored_in_them() {
    const REFILL: &str = "
        let sum = 0;
        for (let len = 14; len < 70; len += 5) {
            const list = new Array(len).fill(null);
            for (let index = 0; index < len; index++) list[index] = { index };
            for (const { index } of list) sum += index;
        }
        sum";
    let expected: u32 = (14..70).step_by(5).map(|len| len * (len - 1) / 2).sum();
    assert_eq!(tiny(48).gc_stress(true).build().unwrap().eval(REFILL), Ok(expected));
}

#[test]
fn every_size_gives_a_result_or_runs_out_of_memory() {
    for size in (0..24 << 10).step_by(136) {
        let engine = Engine::builder().memory(Buffer::allocate(size).unwrap()).build();
        match engine.and_then(|mut engine| engine.eval::<u32>("JSON.parse('[1, 2]').length")) {
            Ok(len) => assert_eq!(len, 2),
            Err(error) => assert!(error == Error::OutOfMemory && size < 20 << 10, "{size}: {error}"),
        }
    }
}
