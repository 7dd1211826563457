//! How far an assignment is from satisfying a condition, which tells a search which way to go (Korel, 1990).

use crate::evaluate::EXACT_BELOW;
use crate::{Arithmetic, Comparison, Expr, Level, Value};

/// A condition, prepared for measuring.
#[derive(Clone, Debug)]
pub struct Distance(Node);

#[derive(Clone, Debug)]
enum Node {
    All(Vec<Node>),
    Any(Vec<Node>),
    /// How a difference must compare with zero.
    Compare(Comparison, Sum),
    /// A condition without degrees, the truth that it should have, and its variables.
    Plain(Expr, bool, Vec<usize>),
}

/// A sum of numbers. What is no number counts as NaN.
#[derive(Clone, Debug, Default)]
struct Sum {
    constant: f64,
    tables: Vec<Table>,
    /// The other addends, with their signs.
    others: Vec<(f64, Expr)>,
    /// No partial sum is further from zero; NaN if an addend may be no number or has several variables.
    size: f64,
    has_fractions: bool,
}

/// An addend that depends on one variable.
#[derive(Clone, Debug)]
struct Table {
    variable: usize,
    by_level: Vec<f64>,
    least: f64,
    most: f64,
}

impl Distance {
    /// Prepares a condition.
    pub fn new(condition: &Expr, domains: &[Vec<Value>]) -> Distance {
        Distance(Node::new(condition, true, domains))
    }

    /// Zero where the condition holds, and the more the further `row` is from that. It rounds, so it proves nothing.
    pub fn at(&self, domains: &[Vec<Value>], row: &[Level]) -> f64 {
        self.0.at(domains, row)
    }

    /// True only if the condition cannot be made to hold by changing the free variables of `row`. It may miss that.
    pub fn is_out_of_reach(&self, domains: &[Vec<Value>], row: &[Level], is_free: &impl Fn(usize) -> bool) -> bool {
        self.0.is_out_of_reach(domains, row, is_free)
    }

    /// About how many nanoseconds `at` takes.
    pub fn cost(&self) -> usize {
        self.0.cost()
    }
}

fn number(value: &Value) -> f64 {
    value.real().unwrap_or(f64::NAN)
}

impl Node {
    fn new(condition: &Expr, wanted: bool, domains: &[Vec<Value>]) -> Node {
        let each = |operands: &[Expr]| operands.iter().map(|operand| Node::new(operand, wanted, domains)).collect();
        let is_numeric = |side: &Expr| match side {
            Expr::Var(variable) => domains[*variable].iter().any(|value| value.real().is_some()),
            Expr::Const(value) => value.real().is_some(),
            _ => matches!(side, Expr::Compute(..)),
        };
        match (condition, wanted) {
            (Expr::Not(operand), _) => Node::new(operand, !wanted, domains),
            (Expr::And(operands), true) | (Expr::Or(operands), false) => Node::All(each(operands)),
            (Expr::Or(operands), true) | (Expr::And(operands), false) => Node::Any(each(operands)),
            (Expr::Compare(test, left, right), _) if is_numeric(left) && is_numeric(right) => {
                let mut difference = Sum::default();
                difference.add(1.0, left, domains);
                difference.add(-1.0, right, domains);
                Node::Compare(if wanted { *test } else { opposite(*test) }, difference)
            }
            _ => Node::Plain(condition.clone(), wanted, condition.variables()),
        }
    }

    fn at(&self, domains: &[Vec<Value>], row: &[Level]) -> f64 {
        match self {
            Node::All(nodes) => nodes.iter().map(|node| node.at(domains, row)).sum(),
            Node::Any(nodes) => nodes.iter().map(|node| node.at(domains, row)).fold(f64::MAX, f64::min),
            Node::Compare(test, difference) => match difference.at(domains, row) {
                difference if difference.is_nan() => 1.0,
                difference if can_hold(*test, difference, difference) => 0.0,
                difference => 1.0 + difference.abs(),
            },
            Node::Plain(condition, wanted, _) => f64::from(condition.holds(domains, row) != *wanted),
        }
    }

    fn is_out_of_reach(&self, domains: &[Vec<Value>], row: &[Level], is_free: &impl Fn(usize) -> bool) -> bool {
        match self {
            Node::All(nodes) => nodes.iter().any(|node| node.is_out_of_reach(domains, row, is_free)),
            Node::Any(nodes) => nodes.iter().all(|node| node.is_out_of_reach(domains, row, is_free)),
            Node::Compare(test, difference) => {
                difference.range(row, is_free).is_some_and(|(least, most)| !can_hold(*test, least, most))
            }
            Node::Plain(condition, wanted, variables) => {
                !variables.iter().copied().any(is_free) && condition.holds(domains, row) != *wanted
            }
        }
    }

    fn cost(&self) -> usize {
        5 + match self {
            Node::All(nodes) | Node::Any(nodes) => nodes.iter().map(Node::cost).sum(),
            Node::Compare(_, sum) => {
                2 * sum.tables.len() + sum.others.iter().map(|other| 20 * other.1.variables().len()).sum::<usize>()
            }
            Node::Plain(.., variables) => 10 * variables.len(),
        }
    }
}

/// Whether some number from `least` to `most` compares so with zero.
fn can_hold(test: Comparison, least: f64, most: f64) -> bool {
    match test {
        Comparison::Equal => least <= 0.0 && most >= 0.0,
        Comparison::NotEqual => least < 0.0 || most > 0.0,
        Comparison::Less => least < 0.0,
        Comparison::LessOrEqual => least <= 0.0,
        Comparison::Greater => most > 0.0,
        Comparison::GreaterOrEqual => most >= 0.0,
    }
}

fn opposite(test: Comparison) -> Comparison {
    match test {
        Comparison::Equal => Comparison::NotEqual,
        Comparison::NotEqual => Comparison::Equal,
        Comparison::Less => Comparison::GreaterOrEqual,
        Comparison::LessOrEqual => Comparison::Greater,
        Comparison::Greater => Comparison::LessOrEqual,
        Comparison::GreaterOrEqual => Comparison::Less,
    }
}

impl Sum {
    fn add(&mut self, sign: f64, addend: &Expr, domains: &[Vec<Value>]) {
        if let Expr::Compute(operation @ (Arithmetic::Add | Arithmetic::Subtract), left, right) = addend {
            self.add(sign, left, domains);
            return self.add(if *operation == Arithmetic::Add { sign } else { -sign }, right, domains);
        }
        let at = |level: usize| sign * number(&addend.value(domains, &|_| level as Level));
        let numbers = match addend.variables()[..] {
            [] => {
                self.constant += at(0);
                vec![at(0)]
            }
            [variable] => {
                let by_level: Vec<f64> = (0..domains[variable].len()).map(at).collect();
                let [least, most] = [f64::min, f64::max].map(|pick| by_level.iter().copied().fold(f64::NAN, pick));
                self.tables.push(Table { variable, by_level: by_level.clone(), least, most });
                by_level
            }
            _ => {
                self.others.push((sign, addend.clone()));
                vec![f64::NAN]
            }
        };
        self.size += numbers.iter().map(|number| number.abs()).max_by(f64::total_cmp).unwrap_or(0.0);
        self.has_fractions |= numbers.iter().any(|number| number.fract() != 0.0);
    }

    /// Bounds on the exact sum while the free variables change.
    fn range(&self, row: &[Level], is_free: &impl Fn(usize) -> bool) -> Option<(f64, f64)> {
        // The evaluator adds in another order, and so rounds differently.
        let margin = if self.has_fractions { 1e-9 * self.size } else { 0.0 };
        let widen = |(least, most): (f64, f64), table: &Table| match table.by_level[usize::from(row[table.variable])] {
            _ if is_free(table.variable) => (least + table.least, most + table.most),
            own => (least + own, most + own),
        };
        (self.size < EXACT_BELOW)
            .then(|| self.tables.iter().fold((self.constant - margin, self.constant + margin), widen))
    }

    fn at(&self, domains: &[Vec<Value>], row: &[Level]) -> f64 {
        let looked_up = self.tables.iter().map(|table| table.by_level[usize::from(row[table.variable])]);
        let computed = self.others.iter().map(|(sign, addend)| sign * number(&addend.evaluate(domains, row)));
        self.constant + looked_up.sum::<f64>() + computed.sum::<f64>()
    }
}
