//! The table of results: each figure, and its speed as a ratio to that of a baseline.

use crate::engine::{Compiling, Kind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Wrong,
    /// Right, and not measured.
    Right,
    Seconds(f64),
    Score(f64),
}

impl Cell {
    fn speed(self) -> Option<f64> {
        match self {
            Self::Seconds(seconds) => Some(1.0 / seconds),
            Self::Score(score) => Some(score),
            Self::Wrong | Self::Right => None,
        }
    }

    pub fn best(self, other: Self) -> Self {
        if self.speed() > other.speed() { self } else { other }
    }

    fn render(self) -> String {
        match self {
            Self::Wrong => "WRONG".to_owned(),
            Self::Right => "ok".to_owned(),
            Self::Seconds(seconds) => format!("{seconds:.3}s"),
            Self::Score(score) => format!("{score:.0}"),
        }
    }
}

pub struct Row {
    pub name: String,
    /// One for each engine.
    pub cells: Vec<Cell>,
    pub peak_resident_bytes: Vec<u64>,
    /// In the best run.
    pub compiling: Vec<Option<Compiling>>,
}

/// The column that ratios are relative to: QuickJS's, or else node's, or else the first.
pub fn baseline(kinds: &[Kind]) -> usize {
    [Kind::Qjs, Kind::Node].iter().find_map(|peer| kinds.iter().position(|kind| kind == peer)).unwrap_or(0)
}

impl Row {
    pub fn ratio(&self, column: usize, kinds: &[Kind]) -> Option<f64> {
        Some(self.cells[column].speed()? / self.cells[baseline(kinds)].speed()?)
    }

    pub fn render(&self, kinds: &[Kind]) -> String {
        line(
            &self.name,
            (0..kinds.len()).map(|column| (self.cells[column].render(), self.ratio(column, kinds))),
        )
    }

    pub fn render_compiling(&self) -> String {
        let show =
            |Compiling { share, longest }| format!("{:.1}% {:>3} ms", 100.0 * share, longest.as_millis());
        line(
            &self.name,
            self.compiling.iter().map(|compiling| (compiling.map(show).unwrap_or_default(), None)),
        )
    }

    pub fn render_memory(&self) -> String {
        line(&self.name, self.peak_resident_bytes.iter().map(|bytes| (format!("{} MiB", bytes >> 20), None)))
    }
}

fn line(label: &str, columns: impl Iterator<Item = (String, Option<f64>)>) -> String {
    let mut line = format!("{label:<30}");
    for (figure, ratio) in columns {
        line += &format!("{figure:>13}{:>8}", ratio.map(|ratio| format!("{ratio:.2}x")).unwrap_or_default());
    }
    line.trim_end().to_owned()
}

pub fn heading(group: &str, kinds: &[Kind]) -> String {
    line(group, kinds.iter().map(|kind| (kind.to_string(), None)))
}

/// An engine that lacks a ratio in any row gets no mean, since it would not be comparable.
pub fn geometric_means(rows: &[Row], kinds: &[Kind]) -> Option<String> {
    let mean = |column| {
        let log_sum: Option<f64> = rows.iter().map(|row| row.ratio(column, kinds).map(f64::ln)).sum();
        Some((log_sum? / rows.len() as f64).exp())
    };
    let means: Vec<_> = (0..kinds.len()).map(mean).collect();
    means
        .iter()
        .any(Option::is_some)
        .then(|| line("geometric mean", means.iter().map(|&mean| (String::new(), mean))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ratios_grow_with_speed_and_a_wrong_result_voids_the_mean() {
        let kinds = [Kind::Off, Kind::Lazy, Kind::Qjs];
        let row = |cells: [Cell; 3]| Row {
            name: String::new(),
            cells: cells.into(),
            peak_resident_bytes: Vec::new(),
            compiling: Vec::new(),
        };
        let rows = [
            row([Cell::Seconds(1.0), Cell::Seconds(0.5), Cell::Seconds(2.0)]),
            row([Cell::Score(80.0), Cell::Wrong, Cell::Score(10.0)]),
        ];
        let means = geometric_means(&rows, &kinds).unwrap();
        assert_eq!(means.split_whitespace().collect::<Vec<_>>(), ["geometric", "mean", "4.00x", "1.00x"]);
        assert_eq!(Cell::Seconds(2.0).best(Cell::Seconds(1.0)), Cell::Seconds(1.0));
        assert_eq!(Cell::Score(2.0).best(Cell::Score(1.0)), Cell::Score(2.0));
    }
}
