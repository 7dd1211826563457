//! Charts that stretch to any width. Their labels are ordinary text, so they stay legible on a phone.

use itertools::Itertools;
use maud::{Markup, html};

/// The side of a chart's drawing, in its own units.
const SIDE: f64 = 1000.0;

/// A label, and its place along an axis from 0 to 1.
pub(crate) type Tick = (f64, String);

/// Points that each lie from 0 to 1, rightward and upward, as the `points` of an SVG shape.
pub(crate) fn points(points: impl IntoIterator<Item = [f64; 2]>) -> String {
    let place = |share: f64| if share.is_nan() { 0 } else { (share.clamp(0.0, 1.0) * SIDE).round() as u32 };
    points.into_iter().map(|[x, y]| (place(x), place(1.0 - y))).dedup().map(|(x, y)| format!("{x},{y}")).join(" ")
}

pub(crate) fn chart(description: &str, across: &[Tick], up: &[Tick], shapes: Markup) -> Markup {
    html! {
        .chart {
            .area {
                @for (place, label) in up { span.up style=(format!("bottom:{:.2}%", place * 100.0)) { b { (label) } } }
                @for (place, label) in across { span.across style=(format!("left:{:.2}%", place * 100.0)) { (label) } }
                svg viewBox={ "0 0 " (SIDE) " " (SIDE) } preserveAspectRatio="none" role="img" aria-label=(description) {
                    (shapes)
                }
            }
        }
    }
}

/// Up to six round numbers from 0 to `most`, at least `least_step` apart.
pub(crate) fn round_numbers(most: f64, least_step: f64) -> Vec<f64> {
    let rough = (most / 5.0).max(least_step);
    let power = 10_f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 5.0].into_iter().map(|own| own * power).find(|&step| step >= rough).unwrap_or(10.0 * power);
    (0..=5).map(|at| f64::from(at) * step).take_while(|&own| own <= most * 1.000_001).collect()
}
