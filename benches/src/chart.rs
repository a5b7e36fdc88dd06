//! The results as an SVG chart: a line for each program, and on it a dot for each engine's speed.

use std::fmt::{self, Write};

use crate::engine::Kind;
use crate::table::Row;

const COLOURS: [&str; 7] = ["#56b4e9", "#e69f00", "#d55e00", "#009e73", "#cc79a7", "#0072b2", "#777777"];
const WIDTH: f64 = 760.0;
const LINE_HEIGHT: f64 = 18.0;
/// The axis shows these powers of two.
const POWERS: std::ops::RangeInclusive<i32> = -1..=7;

fn x_of(ratio: f64) -> f64 {
    let (first, last) = (f64::from(*POWERS.start()), f64::from(*POWERS.end()));
    190.0 + (ratio.log2().clamp(first, last) - first) / (last - first) * (WIDTH - 220.0)
}

fn text(out: &mut String, (x, y): (f64, f64), anchor: &str, colour: &str, label: &str) -> fmt::Result {
    writeln!(out, r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}" fill="{colour}">{label}</text>"#)
}

/// Each row comes with the name of its group. Speeds are ratios to QuickJS's.
pub fn draw(rows: &[(&str, Row)], kinds: &[Kind]) -> Result<String, fmt::Error> {
    let (mut out, bottom) = (String::new(), LINE_HEIGHT * (rows.len() + 2) as f64);
    let (height, shown) =
        (bottom + 2.5 * LINE_HEIGHT, || kinds.iter().enumerate().filter(|&(_, &kind)| kind != Kind::Qjs));
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">"#
    )?;
    writeln!(out, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
    for (place, (_, &kind)) in shown().enumerate() {
        let at = (x_of(1.0) + 90.0 * place as f64, LINE_HEIGHT);
        text(&mut out, at, "start", COLOURS[kind as usize], &format!("● {kind}"))?;
    }
    for ratio in POWERS.map(|power| 2f64.powi(power)) {
        let (x, colour) = (x_of(ratio), if ratio == 1.0 { "black" } else { "lightgray" });
        writeln!(out, r#"<path d="M{x:.0} {}V{bottom}" stroke="{colour}"/>"#, 1.5 * LINE_HEIGHT)?;
        text(&mut out, (x, bottom + LINE_HEIGHT), "middle", "black", &ratio.to_string())?;
    }
    text(&mut out, (x_of(8.0), bottom + 2.0 * LINE_HEIGHT), "middle", "black", "times as fast as QuickJS")?;
    for ((group, row), line) in rows.iter().zip(2..) {
        let y = LINE_HEIGHT * (f64::from(line) + 0.5);
        text(&mut out, (175.0, y + 4.0), "end", "black", &format!("{group}: {}", row.name))?;
        for (column, &kind) in shown() {
            if let Some(x) = row.ratio(column, kinds).map(x_of) {
                writeln!(
                    out,
                    r#"<circle cx="{x:.0}" cy="{y:.0}" r="5" fill="{}"/>"#,
                    COLOURS[kind as usize]
                )?;
            }
        }
    }
    Ok(out + "</svg>\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::Cell;

    #[test]
    fn each_right_result_is_a_dot_at_its_ratio() {
        let cells = vec![Cell::Seconds(0.5), Cell::Wrong, Cell::Seconds(2.0)];
        let row = Row {
            name: "fib".to_owned(),
            cells,
            peak_resident_bytes: Vec::new(),
            compiling: Default::default(),
        };
        let chart = draw(&[("kernels", row)], &[Kind::Full, Kind::Node, Kind::Qjs]).unwrap();
        assert_eq!(chart.matches("<circle").count(), 1);
        assert!(chart.contains(&format!(r#"<circle cx="{:.0}""#, x_of(4.0))), "{chart}");
    }
}
