//! A layout as SVG.

use itertools::Itertools;
use maud::{Markup, html};

use super::layout::{Arrow, Figure, Frame, LINE, Layout, Point, bounds};
use super::{Shape, Transition};
use crate::wording::printable;

const MARGIN: f64 = 14.0;

/// The length of an arrow's tip.
const TIP: f64 = 9.0;

/// How far from a corner its rounding begins.
const BEND: f64 = 28.0;

fn pair([x, y]: Point) -> String {
    format!("{x:.0},{y:.0}")
}

pub(super) fn picture(title: &str, layout: &Layout) -> Markup {
    let boxes = layout.figures.values().flat_map(|own| own.outline().corners());
    let lines = layout.arrows.iter().flat_map(|own| own.points.iter().copied().chain(own.label.corners()));
    let [[left, top], [right, bottom]] = bounds(&boxes.chain(lines).collect_vec());
    let [width, height] = [right - left, bottom - top].map(|side| (side + 2.0 * MARGIN).ceil());
    html! {
        svg viewBox=(format!("{:.0} {:.0} {width} {height}", left - MARGIN, top - MARGIN))
            style={ "--width:" (width) "px" } role="img" aria-label={ (title) "; the list below says the same" } {
            @for figure in layout.figures.values().sorted_by_key(|own| own.ancestors.len()) { (state(figure)) }
            @for own in &layout.arrows { (arrow(own)) }
            @for own in layout.arrows.iter().filter(|own| !own.lines.is_empty()) { (label(own)) }
        }
    }
}

fn rectangle(frame: Frame, radius: f64) -> Markup {
    let ([[x, y], _], [width, height]) = (frame.corners(), frame.size);
    html! { rect x=(x.round()) y=(y.round()) width=(width.round()) height=(height.round()) rx=(radius) {} }
}

/// Line `at` of `count` that are centred in `frame`.
fn line(frame: Frame, at: usize, count: usize, text: &str) -> Markup {
    let y = frame.centre[1] + (at as f64 - (count - 1) as f64 / 2.0) * LINE;
    html! { text x=(frame.centre[0].round()) y=(y.round()) { (text) } }
}

fn of_transition(transition: &Transition, class: &str, content: Markup) -> Markup {
    let Transition { id, label, place, reach, .. } = transition;
    let hint = [id, label, place, &reach.words()]
        .into_iter()
        .filter(|own| !own.is_empty())
        .map(|own| printable(own))
        .join("\n");
    html! { g .(class) .(reach.tone().class()) data-after=[reach.after()] { title { (hint) } (content) } }
}

fn state(figure: &Figure) -> Markup {
    let Figure { state, head, .. } = *figure;
    let ([[left, top], [right, bottom]], [_, middle]) = (head.corners(), head.centre);
    let (count, mark) = (figure.loops.len() + 1, if state.shape == Shape::Parallel { "∥ " } else { "" });
    html! {
        g.state.composite[figure.around.is_some()].dot[figure.name.is_empty()] .(state.reach.tone().class())
            data-after=[state.reach.after()] {
            title { (printable(&state.name)) "\n" (state.reach.words()) }
            @match (figure.around, state.shape) {
                (Some(around), _) => (rectangle(around, 10.0)),
                (_, Shape::State | Shape::Parallel) => (rectangle(head, 7.0)),
                (_, Shape::Final) => {
                    (rectangle(head, 7.0)) (rectangle(Frame { size: head.size.map(|side| side - 6.0), ..head }, 4.0))
                },
                (_, Shape::Choice) => {
                    @let [a, b] = [left + 12.0, right - 12.0];
                    @let corners = [[left, middle], [a, top], [b, top], [right, middle], [b, bottom], [a, bottom]];
                    polygon points=(corners.map(pair).join(" ")) {}
                },
                _ => (rectangle(head, head.size[1] / 2.0)),
            }
            (line(head, 0, count, &format!("{mark}{}", figure.name)))
        }
        @for (at, (transition, text)) in figure.loops.iter().enumerate() {
            (of_transition(transition, "label", line(head, at + 1, count, text)))
        }
    }
}

fn arrow(Arrow { transition, points, .. }: &Arrow) -> Markup {
    let (from, end) = (points[points.len() - 2], points[points.len() - 1]);
    let near = |at: Point, to: Point| {
        let share = (BEND / (to[0] - at[0]).hypot(to[1] - at[1])).min(0.5);
        pair([0, 1].map(|axis| at[axis] + share * (to[axis] - at[axis])))
    };
    let bends =
        points.windows(3).map(|own| format!("L{}Q{} {}", near(own[1], own[0]), pair(own[1]), near(own[1], own[2])));
    let path = format!("M{}{}L{}", pair(points[0]), bends.format(""), pair(end));
    let angle = (from[1] - end[1]).atan2(from[0] - end[0]);
    let barb = |turn: f64| pair([end[0] + TIP * (angle + turn).cos(), end[1] + TIP * (angle + turn).sin()]);
    of_transition(
        transition,
        "arrow",
        html! { path d=(path) {} polygon points={ (pair(end)) " " (barb(0.4)) " " (barb(-0.4)) } {} },
    )
}

fn label(Arrow { transition, lines, label, .. }: &Arrow) -> Markup {
    let content = html! {
        (rectangle(*label, 3.0))
        @for (at, text) in lines.iter().enumerate() { (line(*label, at, lines.len(), text)) }
    };
    of_transition(transition, "label", content)
}
