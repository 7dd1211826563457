//! The rows of the table, and their goals.

use fewest_bench::measure::Cost;
use itertools::Itertools;

/// A case may take this many times its sibling's time for each unit, and its sibling's memory.
const MOST_RATIO: f64 = 3.0;

/// The seconds in which a tiny job must answer.
const TINY_SECONDS: f64 = 0.020;

pub const HEADER: &str = "| job | case | units | CPU ms | MB | ns a unit | time ratio | for each byte | memory ratio | misses |\n\
                          | --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | --- |";

/// What a case cost.
#[derive(Clone, Copy)]
pub struct Row {
    pub cost: Cost,
    /// The CPU seconds that any case of the job takes, which count for no unit.
    pub start: f64,
    /// `None` if it was stopped.
    pub units: Option<usize>,
    /// Where formats are compared, the size of its file.
    pub bytes: Option<u64>,
}

impl Row {
    fn seconds_a_unit(&self) -> Option<f64> {
        Some((self.cost.cpu - self.start).max(0.0) / self.units?.max(1) as f64)
    }

    /// Of the time for each unit, of the same for each byte, and of memory.
    ///
    /// A case with fewer units may still take as much memory as its sibling.
    fn ratios(&self, sibling: Option<&Row>) -> [Option<f64>; 3] {
        let ratios = |sibling: &Row| {
            let (units, time) =
                (self.units? as f64 / sibling.units? as f64, self.seconds_a_unit()? / sibling.seconds_a_unit()?);
            let bytes = self.bytes.zip(sibling.bytes).map(|(own, theirs)| own as f64 / theirs as f64);
            let memory =
                self.cost.peak_megabytes / sibling.cost.peak_megabytes / units.max(bytes.unwrap_or(1.0)).max(1.0);
            Some([Some(time), bytes.map(|bytes| time * units / bytes), Some(memory)])
        };
        sibling.and_then(ratios).unwrap_or_default()
    }

    /// The goals that it misses. A case without a sibling is a tiny one.
    pub fn misses(&self, sibling: Option<&Row>) -> Vec<&'static str> {
        let [time, by_byte, memory] = self.ratios(sibling);
        let (time, memory) = (time.unwrap_or(0.0).min(by_byte.unwrap_or(f64::MAX)), memory.unwrap_or(0.0));
        let is_late = sibling.is_none() && self.cost.cpu > TINY_SECONDS;
        let goals = [
            ("limit", self.units.is_none()),
            ("20 ms", is_late),
            ("time", time > MOST_RATIO),
            ("memory", memory > MOST_RATIO),
        ];
        goals.into_iter().filter(|goal| goal.1).map(|goal| goal.0).collect()
    }

    /// The cells from `units` to `memory ratio`.
    pub fn cells(&self, unit: &str, sibling: Option<&Row>) -> String {
        let shown = |figure: Option<f64>| figure.map(rounded).unwrap_or_default();
        let figures = [
            Some(self.cost.cpu * 1e3),
            Some(self.cost.peak_megabytes),
            sibling.and(self.seconds_a_unit()).map(|seconds| seconds * 1e9),
        ];
        let units = self.units.map(|units| format!("{units} {unit}")).unwrap_or_default();
        format!("{units} | {}", figures.into_iter().chain(self.ratios(sibling)).map(shown).join(" | "))
    }
}

fn rounded(figure: f64) -> String {
    format!("{figure:.*}", usize::from(figure < 10.0) + usize::from(figure < 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(cpu: f64, peak_megabytes: f64, units: usize) -> Row {
        Row { cost: Cost { cpu, peak_megabytes, ..Cost::default() }, start: 0.01, units: Some(units), bytes: None }
    }

    #[test]
    fn a_slow_start_hides_no_gap() {
        let usual = row(0.02, 10.0, 100);
        assert!(row(0.30, 290.0, 1000).misses(Some(&usual)).is_empty());
        assert_eq!(row(0.32, 310.0, 1000).misses(Some(&usual)), ["time", "memory"]);
        assert_eq!(Row { units: None, ..usual }.misses(Some(&usual)), ["limit"]);
        assert_eq!(row(0.021, 1.0, 1).misses(None), ["20 ms"]);
    }
}
