//! From the strength of each conclusion to one number. The sets are made of straight lines, so nothing is sampled.

use itertools::Itertools;
use serde::Deserialize;

use super::set::Variable;

/// Strengths that differ by less are equal but for rounding.
const TIE: f64 = 1e-12;

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Method {
    #[default]
    MeanOfMaxima,
    Centroid,
}

#[derive(Clone, Debug)]
pub(super) struct Output {
    pub variable: Variable,
    /// The corners of the sets, and where their sides cross.
    bends: Vec<f64>,
}

impl Output {
    pub fn new(variable: Variable) -> Output {
        let sides = variable.sets.iter().flat_map(|set| [[0, 1], [3, 2]].map(|side| side.map(|at| set.corners[at])));
        let crossings = sides.tuple_combinations().filter_map(|([foot, top], [other_foot, other_top])| {
            let level = (other_foot - foot) / ((top - foot) - (other_top - other_foot));
            (0.0..=1.0).contains(&level).then_some(foot + level * (top - foot))
        });
        let corners = variable.sets.iter().flat_map(|set| set.corners);
        Output { bends: crossings.chain(corners).sorted_by(f64::total_cmp).dedup().collect(), variable }
    }

    /// Each set is cut off at its level, and the highest of them counts at each point. `points` is scratch space.
    pub fn defuzzify(&self, method: Method, levels: &[f64], points: &mut Vec<f64>) -> f64 {
        let highest = levels.iter().copied().fold(0.0, f64::max);
        if highest == 0.0 {
            return self.variable.ends.0;
        }
        let least = if matches!(method, Method::Centroid) { 0.0 } else { highest - TIE };
        let sets = self.variable.sets.iter().zip(levels).filter(|own| *own.1 > least.max(0.0));
        points.clear();
        match method {
            Method::MeanOfMaxima => points.extend(sets.clone().flat_map(|(set, _)| set.cut(highest))),
            Method::Centroid => {
                points.extend(&self.bends);
                points.extend(sets.clone().flat_map(|(set, _)| sets.clone().flat_map(|(_, &level)| set.cut(level))));
            }
        }
        points.sort_unstable_by(f64::total_cmp);
        points.dedup();
        let height = |at: f64| match method {
            Method::MeanOfMaxima => {
                f64::from(sets.clone().map(|(set, _)| set.cut(highest)).any(|[from, to]| (from..=to).contains(&at)))
            }
            Method::Centroid => sets.clone().map(|(set, &level)| set.membership(at).min(level)).fold(0.0, f64::max),
        };
        // The height is straight between two points, where Gauss's two samples are exact and miss any upright side.
        let (mut area, mut moment) = (0.0, 0.0);
        for (from, to) in points.iter().tuple_windows() {
            let (middle, half) = ((from + to) / 2.0, (to - from) / 2.0);
            for at in [middle - half / 3_f64.sqrt(), middle + half / 3_f64.sqrt()] {
                let weight = height(at) * half;
                (area, moment) = (area + weight, moment + weight * at);
            }
        }
        let peaks = || sets.clone().map(|(set, _)| set.corners[1]).sum::<f64>() / sets.clone().count() as f64;
        // Equal priorities must tie, whatever sums led to them.
        let step = (self.variable.ends.1 - self.variable.ends.0).max(f64::MIN_POSITIVE);
        let scale = libm::pow(10.0, (12.0 - libm::log10(step).ceil()).min(300.0));
        (if area > 0.0 { moment / area } else { peaks() } * scale).round() / scale
    }
}
