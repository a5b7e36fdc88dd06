//! Packs the case mappings of Rust's `char` into the tables that `string/case_map.rs` reads.

pub fn source() -> String {
    table("LOWER", char::to_lowercase) + &table("UPPER", char::to_uppercase)
}

struct Run {
    first: u32,
    last: u32,
    step: u32,
    delta: i32,
}

fn table<I: ExactSizeIterator<Item = char>>(name: &str, map: fn(char) -> I) -> String {
    let (mut runs, mut expansions) = (Vec::<Run>::new(), String::new());
    for from in '\0'..='\u{1FFFF}' {
        let (to, from): (Vec<_>, _) = (map(from).map(u32::from).collect(), u32::from(from));
        let delta = to[0] as i32 - from as i32;
        match runs.last_mut() {
            _ if to.len() > 1 => {
                expansions += &format!("[{from}, {}, {}, {}],\n", to[0], to[1], to.get(2).unwrap_or(&0));
            }
            _ if delta == 0 => {}
            Some(run)
                if run.delta == delta
                    && (from - run.last == run.step || (run.first == run.last && from - run.last == 2)) =>
            {
                (run.step, run.last) = (from - run.last, from);
            }
            _ => runs.push(Run { first: from, last: from, step: 1, delta }),
        }
    }
    let row = |&Run { first, last, step, delta }: &Run| {
        format!("Run {{ first: {first}, span: {}, step: {step}, delta: {} }},\n", last - first, delta as u16)
    };
    let runs: String = runs.iter().map(row).collect();
    format!("pub static {name}: CaseMap = CaseMap {{ runs: &[\n{runs}], expansions: &[\n{expansions}] }};\n")
}
