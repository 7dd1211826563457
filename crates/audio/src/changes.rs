//! What has changed in a plugin's face to hosts. Each of these can break a saved project.

use fewest_run::Change;
use itertools::Itertools;

use crate::{Control, Description};

/// The changes from one build to the next. Parameters are matched by id, so a new name is none.
pub fn changes(old: &Description, new: &Description) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut note = |kind: &str, subject: &str, text: String| {
        changes.push(Change { kind: kind.to_owned(), subject: subject.to_owned(), text });
    };
    if old.id != new.id {
        note("id", &new.id, format!("the plugin's id is {} instead of {}", new.id, old.id));
    }
    let named = |own: &Control| format!("parameter `{}` (id {})", own.name, own.id);
    for before in &old.parameters {
        let Some(now) = new.parameter(&before.id) else {
            note("removed", &before.id, format!("{} is gone", named(before)));
            continue;
        };
        if range(now) != range(before) {
            note("range", &now.id, format!("{} takes {} instead of {}", named(now), range(now), range(before)));
        }
        if now.default != before.default {
            note(
                "default",
                &now.id,
                format!("{} starts at {} instead of {}", named(now), default(now), default(before)),
            );
        }
    }
    for now in new.parameters.iter().filter(|own| old.parameter(&own.id).is_none()) {
        note("added", &now.id, format!("{} is new, so no test sets it", named(now)));
    }
    for name in old.layouts.iter().map(|layout| layout.name()).filter(|name| new.layout(name).is_none()) {
        note("layout", &name, format!("the layout {name} is gone"));
    }
    let abilities = [
        ("notes", "takes notes", old.takes_notes, new.takes_notes),
        ("state", "saves its state", old.has_state, new.has_state),
    ];
    for (kind, what, ..) in abilities.into_iter().filter(|(.., had, has)| *had && !has) {
        note(kind, &new.id, format!("the plugin no longer {what}"));
    }
    changes
}

fn range(control: &Control) -> String {
    if !control.points.is_empty() {
        return control.points.iter().join(", ");
    }
    let [least, most] = control.plain.unwrap_or([control.min, control.max]);
    let steps =
        if control.is_stepped { format!(" in {} values", control.max - control.min + 1.0) } else { String::new() };
    format!("{least} to {most}{steps}")
}

fn default(control: &Control) -> String {
    let shown = control.shown.as_ref().map(|[_, default, _]| format!(" ({default})"));
    format!("{}{}", control.default, shown.unwrap_or_default())
}
