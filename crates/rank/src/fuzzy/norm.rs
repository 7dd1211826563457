//! The t-norms, each with its dual s-norm.

use serde::Deserialize;

/// The meaning of "and", from which that of "or" follows.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Norm {
    #[default]
    Min,
    Product,
    Lukasiewicz,
    Einstein,
    Hamacher,
    Drastic,
}

impl Norm {
    pub fn and(self, a: f64, b: f64) -> f64 {
        match self {
            _ if a == 0.0 || b == 0.0 || a == 1.0 || b == 1.0 => a.min(b),
            Norm::Min => a.min(b),
            Norm::Product => a * b,
            Norm::Lukasiewicz => (a + b - 1.0).max(0.0),
            Norm::Einstein => a * b / (2.0 - (a + b - a * b)),
            Norm::Hamacher => a * b / (a + b - a * b),
            Norm::Drastic => 0.0,
        }
    }

    pub fn or(self, a: f64, b: f64) -> f64 {
        if matches!(self, Norm::Min) || a == 0.0 || b == 0.0 { a.max(b) } else { 1.0 - self.and(1.0 - a, 1.0 - b) }
    }
}

#[cfg(test)]
mod tests {
    use super::Norm::*;

    #[test]
    fn each_norm_has_its_textbook_values() {
        let expected = [
            (Min, 0.5, 0.8),
            (Product, 0.4, 0.9),
            (Lukasiewicz, 0.3, 1.0),
            (Einstein, 0.4 / 1.1, 1.3 / 1.4),
            (Hamacher, 0.4 / 0.9, 0.5 / 0.6),
            (Drastic, 0.0, 1.0),
        ];
        for (norm, and, or) in expected {
            assert!((norm.and(0.5, 0.8) - and).abs() < 1e-12 && (norm.or(0.5, 0.8) - or).abs() < 1e-12, "{norm:?}");
            assert_eq!([norm.and(0.3, 1.0), norm.and(0.0, 0.0), norm.or(0.0, 0.3)], [0.3, 0.0, 0.3]);
        }
    }
}
