//! A chart declares no events, so its inputs and their parameters are worked out from how it uses them.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use crate::code::{Binary, Code, Effect, Expr, Statement};
use crate::machine::{Event, Machine, Trigger};
use crate::value::{Field, Name, Type, Value, Width};

pub(super) fn list_inputs(machine: &mut Machine) {
    let (mut raised, mut timed, mut texts) = (IndexSet::new(), IndexSet::new(), IndexSet::new());
    for code in machine.code() {
        code.visit(&mut |expr| match expr {
            Expr::Effect(effect, arguments) => match (effect, arguments.first()) {
                (Effect::Raise | Effect::Post, Some(Expr::Constant(Value::Text(name)))) => {
                    _ = raised.insert(name.clone())
                }
                (Effect::StartTimer { .. }, Some(Expr::Constant(Value::Text(name)))) => _ = timed.insert(name.clone()),
                _ => {}
            },
            Expr::Binary(_, _, one, other) if **one == Expr::EventName || **other == Expr::EventName => {
                texts.extend([one, other].into_iter().filter_map(|side| constant_text(side)));
            }
            _ => {}
        });
    }
    let triggers = machine
        .transitions
        .iter()
        .flat_map(|transition| &transition.triggers)
        .unique_by(|own| &own.event)
        .collect_vec();
    let name_of = |trigger: &&Trigger| if &*trigger.event == "*" { "other".into() } else { trigger.event.clone() };
    let compared = texts.into_iter().filter(|text| triggers.iter().any(|trigger| trigger.matches(text)));
    let stand_ins = triggers.iter().filter_map(|trigger| next_number(trigger, &triggers));
    let others = compared.chain(stand_ins).filter(|name| triggers.iter().all(|own| own.event != *name)).collect_vec();
    let names = triggers.iter().map(name_of).chain(others.iter().cloned()).unique();
    let names = names.filter(|name| !timed.contains(name) && !name.starts_with("done.state")).collect_vec();
    // A bare prefix such as `DIGIT` is hardly an event either, if there is a whole name that does the same.
    let is_own = |name: &&Name| {
        let prefix = Trigger { event: (*name).clone(), guard: None };
        prefix.matches("error.execution")
            || prefix.matches("done.state")
            || raised.iter().chain(&timed).any(|own| prefix.matches(own))
            || others.iter().any(|own| own != *name && prefix.matches(own))
    };
    let own_events = names.iter().filter(is_own).cloned().collect();
    let reads = machine.transitions.iter().filter_map(|transition| {
        let entries = transition.targets.iter().flat_map(|&target| &machine.states[target].entry);
        let code =
            transition.guards().chain(&transition.action).chain(entries).chain(&machine.states[transition.source].exit);
        Some((transition, fields_read(machine, code))).filter(|read| !read.1.is_empty())
    });
    let reads = reads.collect_vec();
    let kinds: IndexMap<_, _> =
        reads.iter().flat_map(|read| &read.1).unique().map(|own| (own, kind_of(machine, own))).collect();
    let event = |name: Name| {
        let heard = reads.iter().filter(|read| read.0.triggers.iter().any(|trigger| trigger.matches(&name)));
        let mut fields = heard.flat_map(|read| &read.1).unique().collect_vec();
        if fields.len() > 1 {
            fields.retain(|field| !field.is_empty());
        }
        Event {
            name,
            parameters: fields.into_iter().map(|own| Field { name: own.clone(), kind: kinds[own].clone() }).collect(),
        }
    };
    (machine.inputs, machine.own_events) = (names.into_iter().map(event).collect(), own_events);
}

/// For a trigger `DIGIT` beside one for `DIGIT.0`, the name `DIGIT.1`.
fn next_number(prefix: &Trigger, triggers: &[&Trigger]) -> Option<Name> {
    let number = |other: &&Trigger| other.event.strip_prefix(&*prefix.event)?.strip_prefix('.')?.parse::<u32>().ok();
    triggers.iter().filter_map(number).max().map(|last| format!("{}.{}", prefix.event, u64::from(last) + 1).into())
}

fn constant_text(expr: &Expr) -> Option<Name> {
    if let Expr::Constant(Value::Text(text)) = expr { Some(text.clone()) } else { None }
}

/// The field of the payload that the expression reads. The whole payload has no name.
fn field_read(expr: &Expr) -> Option<Name> {
    match expr {
        Expr::Payload => Some("".into()),
        Expr::Member(_, whole, key) if **whole == Expr::Payload => constant_text(key),
        _ => None,
    }
}

fn fields_read<'m>(machine: &'m Machine, code: impl Iterator<Item = &'m Code>) -> Vec<Name> {
    let (mut open, mut called, mut fields) = (code.collect_vec(), IndexSet::new(), Vec::new());
    while let Some(code) = open.pop() {
        code.visit(&mut |expr| match expr {
            Expr::Call(function, _) if called.insert(*function) => open.push(&machine.functions[*function]),
            _ => fields.extend(field_read(expr)),
        });
    }
    fields.into_iter().rev().unique().collect()
}

/// The type of a field, by what it and the variables that receive it are compared with. It is a number by default.
fn kind_of(machine: &Machine, field: &Name) -> Type {
    let mut holders = Vec::new();
    machine.code().for_each(|code| {
        code.visit(&mut |expr| match expr {
            Expr::Assign(place, value) if field_read(value).as_ref() == Some(field) => holders.push(&**place),
            _ => {}
        })
    });
    let is_it = |expr: &Expr| field_read(expr).as_ref() == Some(field) || holders.contains(&expr);
    let (mut constants, mut is_tested, mut is_computed) = (Vec::new(), false, false);
    for code in machine.code() {
        is_tested |=
            code.body.iter().any(|own| matches!(own, Statement::Return(test) | Statement::If(test, ..) if is_it(test)));
        code.visit(&mut |expr| match expr {
            Expr::Binary(operator, _, one, other) if is_it(one) || is_it(other) => {
                is_computed |= !matches!(operator, Binary::Equal | Binary::LooselyEqual | Binary::Add);
                constants.extend([one, other].into_iter().filter(|_| *operator != Binary::Add).map(|side| &**side));
            }
            Expr::Assign(place, value) if is_it(place) => constants.push(value),
            Expr::Not(_) | Expr::And(..) | Expr::Or(..) => is_tested |= expr.operands().into_iter().any(is_it),
            Expr::Choose(test, ..) => is_tested |= is_it(test),
            _ => {}
        });
    }
    let has =
        |test: fn(&Value) -> bool| constants.iter().any(|own| matches!(own, Expr::Constant(value) if test(value)));
    match () {
        _ if has(|value| matches!(value, Value::Real(_))) => Type::Double,
        _ if is_computed || has(|value| matches!(value, Value::Int(_))) => Type::Int(Width::INT),
        _ if has(|value| matches!(value, Value::Text(_))) => Type::Text,
        _ if is_tested && !field.is_empty() || has(|value| matches!(value, Value::Bool(_))) => Type::Bool,
        _ => Type::Int(Width::INT),
    }
}
