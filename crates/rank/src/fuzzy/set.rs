//! Fuzzy sets, which are trapezoids, and the variables that have them.

use fewest_model::Diagnostic;

#[derive(Clone, Debug)]
pub(super) struct Set {
    pub name: String,
    /// Where membership leaves 0, reaches 1, leaves 1 and is 0 again.
    pub corners: [f64; 4],
}

#[derive(Clone, Debug)]
pub(super) struct Variable {
    pub name: String,
    pub sets: Vec<Set>,
    /// The least and the greatest corner.
    pub ends: (f64, f64),
    /// What is said if the tests have no numbers of this name.
    pub absence: Diagnostic,
}

impl Set {
    pub fn membership(&self, value: f64) -> f64 {
        let [a, b, c, d] = self.corners;
        match value {
            _ if (b..=c).contains(&value) => 1.0,
            _ if a < value && value < b => (value - a) / (b - a),
            _ if c < value && value < d => (d - value) / (d - c),
            _ => 0.0,
        }
    }

    /// The ends of the values whose membership is at least `level`.
    pub fn cut(&self, level: f64) -> [f64; 2] {
        let [a, b, c, d] = self.corners;
        [b - (1.0 - level) * (b - a), c + (1.0 - level) * (d - c)]
    }
}

impl Variable {
    /// A value beyond all sets counts as the nearest end, so the last set is open upwards.
    pub fn memberships(&self, value: f64) -> impl Iterator<Item = f64> {
        let value = value.clamp(self.ends.0, self.ends.1);
        self.sets.iter().map(move |set| set.membership(value))
    }

    /// A bit for each set.
    pub fn all(&self) -> u64 {
        u64::MAX >> (64 - self.sets.len())
    }
}
