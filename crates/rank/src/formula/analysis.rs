//! What can be told of a formula without its variables' values: its bounds, its simplest form, and its trend.
//!
//! Rounding never reverses the order of two results, so bounds that are computed with a formula's own operations hold
//! for it exactly.

use super::{Binary, Formula, Unary};

/// The least and the greatest value that something can have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub low: f64,
    pub high: f64,
}

impl Bounds {
    pub const ANY: Bounds = Bounds { low: f64::MIN, high: f64::MAX };
    pub const TRUTH: Bounds = Bounds { low: 0.0, high: 1.0 };

    pub fn exactly(value: f64) -> Bounds {
        Bounds { low: value, high: value }
    }

    pub fn of(values: impl IntoIterator<Item = f64>) -> Bounds {
        values.into_iter().map(Bounds::exactly).reduce(Bounds::or).unwrap_or(Bounds::exactly(0.0))
    }

    pub fn or(self, other: Bounds) -> Bounds {
        Bounds { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The bounds of any sum of such values.
    pub fn sums(self) -> Bounds {
        Bounds { low: if self.low < 0.0 { f64::MIN } else { 0.0 }, high: if self.high > 0.0 { f64::MAX } else { 0.0 } }
    }

    pub fn only(self) -> Option<f64> {
        (self.low == self.high).then_some(self.low)
    }

    fn holds_zero(self) -> bool {
        self.low <= 0.0 && self.high >= 0.0
    }

    /// The trend of a product as the other factor grows.
    pub fn sign(self) -> Trend {
        Trend { can_rise: self.high > 0.0, can_fall: self.low < 0.0 }
    }
}

/// The ways in which something can move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Trend {
    pub can_rise: bool,
    pub can_fall: bool,
}

impl Trend {
    pub const NONE: Trend = Trend { can_rise: false, can_fall: false };
    pub const UP: Trend = Trend { can_rise: true, can_fall: false };
    pub const DOWN: Trend = Trend { can_rise: false, can_fall: true };
    pub const ANY: Trend = Trend { can_rise: true, can_fall: true };

    pub fn or(self, other: Trend) -> Trend {
        Trend { can_rise: self.can_rise || other.can_rise, can_fall: self.can_fall || other.can_fall }
    }

    /// How a function of something with this trend moves, if `slope` is its trend as that grows.
    pub fn through(self, slope: Trend) -> Trend {
        Trend {
            can_rise: self.can_rise && slope.can_rise || self.can_fall && slope.can_fall,
            can_fall: self.can_rise && slope.can_fall || self.can_fall && slope.can_rise,
        }
    }
}

impl Formula {
    /// The bounds of the value, given those of each slot.
    pub fn bounds(&self, slots: &[Bounds]) -> Bounds {
        match self {
            Formula::Number(number) => Bounds::exactly(*number),
            Formula::Variable(slot) => slots[*slot],
            Formula::Unary(operator, part) => unary_bounds(*operator, part.bounds(slots)),
            Formula::Binary(operator, parts) => {
                binary_bounds(*operator, parts[0].bounds(slots), parts[1].bounds(slots))
            }
            Formula::If(parts) => match branch(parts[0].bounds(slots)) {
                Some(branch) => parts[branch].bounds(slots),
                None => parts[1].bounds(slots).or(parts[2].bounds(slots)),
            },
            Formula::Call(..) => Bounds::ANY,
        }
    }

    /// A formula with just the same value, and without the parts that cannot matter.
    pub fn simplified(&self, slots: &[Bounds]) -> Formula {
        if let Some(number) = self.bounds(slots).only() {
            return Formula::Number(number);
        }
        match self {
            Formula::Number(_) | Formula::Variable(_) => self.clone(),
            Formula::Unary(operator, part) => Formula::Unary(*operator, Box::new(part.simplified(slots))),
            Formula::Binary(operator, parts) => {
                let [left, right] = parts.each_ref().map(|part| part.simplified(slots));
                let (x, y) = (left.bounds(slots), right.bounds(slots));
                match (operator, x.only(), y.only()) {
                    (Binary::Add | Binary::Subtract, _, Some(0.0)) => left,
                    (Binary::Multiply | Binary::Divide, _, Some(1.0)) => left,
                    (Binary::Add, Some(0.0), _) | (Binary::Multiply, Some(1.0), _) => right,
                    (Binary::Min, ..) if x.high <= y.low => left,
                    (Binary::Min, ..) if y.high <= x.low => right,
                    (Binary::Max, ..) if x.low >= y.high => left,
                    (Binary::Max, ..) if y.low >= x.high => right,
                    _ => Formula::binary(*operator, left, right),
                }
            }
            Formula::If(parts) => match branch(parts[0].bounds(slots)) {
                Some(branch) => parts[branch].simplified(slots),
                None => Formula::If(Box::new(parts.each_ref().map(|part| part.simplified(slots)))),
            },
            Formula::Call(function, parts) => {
                Formula::Call(function.clone(), parts.iter().map(|part| part.simplified(slots)).collect())
            }
        }
    }

    /// The simplest form where the slots for which `known` has a value hold it.
    pub fn given(&self, slots: &[Bounds], known: impl Fn(usize) -> Option<f64>) -> Formula {
        self.replace(&mut |&slot| known(slot).map_or(Formula::Variable(slot), Formula::Number)).simplified(slots)
    }

    /// How the value can move while each slot moves as `trends` says.
    pub fn trend(&self, slots: &[Bounds], trends: &[Trend]) -> Trend {
        let of = |part: &Formula| part.trend(slots, trends);
        match self {
            Formula::Number(_) => Trend::NONE,
            Formula::Variable(slot) => trends[*slot],
            Formula::Unary(operator, part) => of(part).through(unary_slope(*operator, part.bounds(slots))),
            Formula::Binary(operator, parts) => {
                let [left, right] = binary_slopes(*operator, parts[0].bounds(slots), parts[1].bounds(slots));
                of(&parts[0]).through(left).or(of(&parts[1]).through(right))
            }
            Formula::If(parts) => {
                let [condition, then, otherwise] = parts.each_ref().map(|part| part.bounds(slots));
                let jump = binary_bounds(Binary::Subtract, then, otherwise).sign();
                of(&parts[0]).through(condition.sign()).through(jump).or(of(&parts[1])).or(of(&parts[2]))
            }
            Formula::Call(_, parts) => parts.iter().map(of).fold(Trend::NONE, Trend::or).through(Trend::ANY),
        }
    }
}

/// Which part of an `if` counts, if its condition is settled.
fn branch(condition: Bounds) -> Option<usize> {
    if condition.holds_zero() { condition.only().map(|_| 2) } else { Some(1) }
}

fn unary_bounds(operator: Unary, x: Bounds) -> Bounds {
    let ends = Bounds::of([x.low, x.high].map(|end| operator.apply(end)));
    match operator {
        Unary::Abs if x.holds_zero() => Bounds { low: 0.0, ..ends },
        Unary::Log if x.low <= 0.0 && x.high > 0.0 => Bounds { low: f64::MIN, ..ends },
        _ => ends,
    }
}

fn unary_slope(operator: Unary, x: Bounds) -> Trend {
    match operator {
        Unary::Negate => Trend::DOWN,
        Unary::Abs => x.sign(),
        Unary::Log if x.low <= 0.0 => Trend::ANY,
        Unary::Sqrt | Unary::Log | Unary::Exp => Trend::UP,
    }
}

fn binary_bounds(operator: Binary, x: Bounds, y: Bounds) -> Bounds {
    let corners = [(x.low, y.low), (x.low, y.high), (x.high, y.low), (x.high, y.high)];
    let corners = Bounds::of(corners.map(|(x, y)| operator.apply(x, y)));
    match operator {
        _ if x.only().is_some() && y.only().is_some() => corners,
        Binary::Divide if y.holds_zero() => binary_bounds(Binary::Multiply, x.sums(), y.sums()).sums(),
        Binary::Power if x.low > 0.0 || x.low == 0.0 && y.low >= 0.0 => corners,
        Binary::Power if x.low == 0.0 || y.only() == Some(2.0) => Bounds { low: 0.0, high: f64::MAX },
        Binary::Power => Bounds::ANY,
        Binary::Equal if x.high < y.low || y.high < x.low => Bounds::exactly(0.0),
        Binary::Equal => Bounds::TRUTH,
        _ => corners,
    }
}

/// The trends of the result as its left and as its right argument grows.
fn binary_slopes(operator: Binary, x: Bounds, y: Bounds) -> [Trend; 2] {
    match operator {
        Binary::Add | Binary::Min | Binary::Max => [Trend::UP, Trend::UP],
        Binary::Subtract => [Trend::UP, Trend::DOWN],
        Binary::Multiply => [y.sign(), x.sign()],
        Binary::Divide => [y.sign(), if y.holds_zero() { Trend::ANY } else { x.sign().through(Trend::DOWN) }],
        Binary::Power if x.low > 0.0 || x.low == 0.0 && y.low >= 0.0 => {
            [y.sign(), Trend { can_rise: x.high > 1.0, can_fall: x.low < 1.0 }]
        }
        Binary::Less | Binary::AtMost => [Trend::DOWN, Trend::UP],
        Binary::Equal if x.low >= y.high => [Trend::DOWN, Trend::UP],
        Binary::Equal if x.high <= y.low => [Trend::UP, Trend::DOWN],
        Binary::Power | Binary::Equal => [Trend::ANY, Trend::ANY],
    }
}
