//! Works out the parameters of a chart's events from what it reads of `_event.data`.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::events::constant_text;
use crate::code::{Binary, Builtin, Code, Expr, Statement};
use crate::machine::{Machine, ROOT, StateId, StateKind, Transition, VariableId};
use crate::value::{Field, Name, Type, Value, Width};

/// The whole numbers that JavaScript holds exactly.
const WHOLE: Width = Width { bits: 54, is_signed: true };

/// The deepest nesting of fields.
const DEEPEST: usize = 4;

/// The names that lead from the payload to a part of it.
type Path = Vec<Name>;

/// What the code shows of the type of a part.
#[derive(Default)]
struct Uses {
    has_fraction: bool,
    is_number: bool,
    is_text: bool,
    is_truth: bool,
    is_tested: bool,
}

pub(super) struct Fields<'m> {
    machine: &'m Machine,
    /// The parts that each variable is given.
    holders: FxHashMap<VariableId, IndexSet<Path>>,
    uses: FxHashMap<Path, Uses>,
    /// The parts that are read of variables, and so perhaps long after their event.
    held: IndexSet<Path>,
    /// For each transition with triggers that reads any, the parts that are read while its event is `_event`.
    reads: Vec<(&'m Transition, Vec<Path>)>,
}

impl<'m> Fields<'m> {
    pub fn new(machine: &'m Machine) -> Fields<'m> {
        let (holders, uses, held) = Default::default();
        let mut fields = Fields { machine, holders, uses, held, reads: Vec::new() };
        if !machine.has(|expr| *expr == Expr::Payload) {
            return fields;
        }
        let mut exprs = Vec::new();
        machine.code().for_each(|code| code.visit(&mut |expr| exprs.push(expr)));
        let assignments = exprs.iter().filter_map(|expr| match expr {
            Expr::Assign(place, value) => {
                if let Expr::Variable(own) = **place {
                    Some((own, &**value))
                } else {
                    None
                }
            }
            _ => None,
        });
        let assignments = assignments.collect_vec();
        for &(variable, value) in (0..DEEPEST).flat_map(|_| &assignments) {
            let paths = fields.paths(value);
            fields.holders.entry(variable).or_default().extend(paths);
        }
        let constants = assignments.into_iter().filter(|own| matches!(own.1, Expr::Constant(_))).into_group_map();
        exprs.iter().for_each(|expr| fields.note_use(expr, &constants));
        for statement in machine.code().flat_map(|code| &code.body) {
            if let Statement::Return(test) | Statement::If(test, ..) = statement {
                fields.note(test, |uses| uses.is_tested = true);
            }
        }
        fields.held = exprs.iter().filter(|own| !is_direct(own)).flat_map(|own| fields.paths(own)).collect();
        let triggered = machine.transitions.iter().filter(|own| !own.triggers.is_empty());
        fields.reads = triggered.map(|own| (own, fields.read_by(own))).filter(|own| !own.1.is_empty()).collect();
        fields
    }

    /// The parameters of the event. A single one without a name is the whole payload.
    pub fn of_event(&self, event: &str) -> Vec<Field> {
        let heard = self.reads.iter().filter(|read| read.0.triggers.iter().any(|trigger| trigger.matches(event)));
        let paths = heard.flat_map(|read| &read.1).unique().collect_vec();
        match (!paths.is_empty()).then(|| self.kind(&[], &paths)) {
            Some(Type::Record(fields)) => fields,
            whole => whole.map(|kind| Field { name: "".into(), kind }).into_iter().collect(),
        }
    }

    /// The type of a part: a record if parts of it are among the `paths`, and a whole number by default.
    fn kind(&self, path: &[Name], paths: &[&Path]) -> Type {
        let names = paths.iter().filter_map(|own| own.strip_prefix(path)?.first()).unique().collect_vec();
        let field = |name: &Name| Field {
            name: name.clone(),
            kind: self.kind(&[path, std::slice::from_ref(name)].concat(), paths),
        };
        match self.uses.get(path) {
            _ if names.iter().any(|name| &***name != "length" || path.is_empty()) => {
                Type::Record(names.into_iter().map(field).collect())
            }
            _ if !names.is_empty() => Type::Text,
            Some(uses) if uses.has_fraction => Type::Double,
            Some(uses) if uses.is_number => Type::Int(WHOLE),
            Some(uses) if uses.is_text => Type::Text,
            Some(uses) if uses.is_truth || uses.is_tested && !path.is_empty() => Type::Bool,
            _ => Type::Int(WHOLE),
        }
    }

    /// The parts of payloads that the expression may be.
    fn paths(&self, expr: &Expr) -> Vec<Path> {
        match expr {
            Expr::Payload => vec![Path::new()],
            Expr::Caught(operand) => self.paths(operand),
            Expr::Variable(variable) => self.holders.get(variable).into_iter().flatten().cloned().collect(),
            Expr::Member(_, whole, key) => {
                let paths = self.paths(whole).into_iter().filter(|path| path.len() < DEEPEST);
                paths.filter_map(|path| Some([path, vec![constant_text(key)?]].concat())).collect()
            }
            _ => Vec::new(),
        }
    }

    fn note(&mut self, expr: &Expr, change: impl Fn(&mut Uses)) {
        self.paths(expr).into_iter().for_each(|path| change(self.uses.entry(path).or_default()));
    }

    /// `constants` are those that each variable is given.
    fn note_use(&mut self, expr: &Expr, constants: &HashMap<VariableId, Vec<&Expr>>) {
        match expr {
            Expr::Binary(Binary::Add, ..) => {}
            Expr::Binary(operator, _, one, other) => {
                for (own, other) in [(one, other), (other, one)] {
                    let given = if let Expr::Variable(variable) = &**other { constants.get(variable) } else { None };
                    given.into_iter().flatten().copied().chain([&**other]).for_each(|like| self.note_like(own, like));
                    self.note(own, |uses| uses.is_number |= !matches!(operator, Binary::Equal | Binary::LooselyEqual));
                }
            }
            Expr::Assign(place, value) => self.note_like(place, value),
            Expr::Builtin(builtin, _, arguments) if builtin.is_method() && *builtin != Builtin::Join => {
                arguments.iter().take(1).for_each(|text| self.note(text, |uses| uses.is_text = true));
            }
            Expr::Not(_) | Expr::And(..) | Expr::Or(..) => {
                expr.operands().into_iter().for_each(|test| self.note(test, |uses| uses.is_tested = true));
            }
            Expr::Choose(test, ..) => self.note(test, |uses| uses.is_tested = true),
            _ => {}
        }
    }

    fn note_like(&mut self, expr: &Expr, like: &Expr) {
        match like {
            Expr::Constant(Value::Real(_)) => self.note(expr, |uses| uses.has_fraction = true),
            Expr::Constant(Value::Int(_)) => self.note(expr, |uses| uses.is_number = true),
            Expr::Constant(Value::Text(_)) => self.note(expr, |uses| uses.is_text = true),
            Expr::Constant(Value::Bool(_)) => self.note(expr, |uses| uses.is_truth = true),
            _ => {}
        }
    }

    /// The parts that are read from the selection of a transition until the next event, or are stored and read later.
    fn read_by(&self, transition: &'m Transition) -> Vec<Path> {
        let (mut open, mut called) = (code_after(self.machine, transition), IndexSet::new());
        let (mut paths, mut stored) = (Vec::new(), Vec::new());
        while let Some(code) = open.pop() {
            code.visit(&mut |expr| match expr {
                Expr::Call(function, _) if called.insert(*function) => open.push(&self.machine.functions[*function]),
                Expr::Assign(_, value) if is_direct(value) => stored.extend(self.paths(value)),
                _ if is_direct(expr) => paths.extend(self.paths(expr)),
                _ => {}
            });
        }
        let later = self.held.iter().filter(|path| stored.iter().any(|whole| path.starts_with(whole))).cloned();
        paths.into_iter().rev().chain(later).unique().collect()
    }
}

/// Whether it is `_event.data` or a part of that, and not of a variable.
fn is_direct(expr: &Expr) -> bool {
    if let Expr::Member(_, whole, _) | Expr::Caught(whole) = expr { is_direct(whole) } else { *expr == Expr::Payload }
}

/// The code that may run while the event of `first` is `_event`: its own, that of the states that it leaves and enters,
/// and the same for the eventless transitions that may follow.
fn code_after<'m>(machine: &'m Machine, first: &'m Transition) -> Vec<&'m Code> {
    let within = |outer: StateId| {
        (outer..machine.states.len()).take_while(move |&own| own == outer || machine.holds(outer, own))
    };
    let (mut code, mut open, mut followed) = (Vec::new(), vec![first], BTreeSet::new());
    while let Some(transition) = open.pop() {
        code.extend(transition.guards().chain(&transition.action));
        let (source, targets) = (transition.source, &transition.targets);
        let is_parallel = |state: &StateId| machine.states[*state].kind == StateKind::Parallel;
        let is_initial =
            machine.states[source].initial.is_some_and(|own| std::ptr::eq(&machine.transitions[own], transition));
        let holds_all = |&outer: &StateId| targets.iter().all(|&target| machine.holds(outer, target));
        let domain = machine.lineage(source).skip(usize::from(!is_initial)).find(holds_all).unwrap_or(ROOT);
        let up_to_domain = |state| machine.lineage(state).take_while(move |&own| own != domain && own != ROOT);
        if !targets.is_empty() && !is_initial {
            let left =
                up_to_domain(source).filter(is_parallel).chain([source]).flat_map(within).chain(up_to_domain(source));
            code.extend(left.unique().flat_map(|state| &machine.states[state].exit));
        }
        // History may restore any state beside it, and a parallel state enters all its regions.
        let restored = targets.iter().map(|&own| &machine.states[own]).filter(|own| own.kind.is_history());
        let around = targets.iter().flat_map(|&target| up_to_domain(target)).collect_vec();
        let whole = restored.map(|own| own.parent).chain(around.iter().copied().filter(is_parallel)).flat_map(within);
        let entered = around.iter().copied().chain(whole).unique().collect_vec();
        code.extend(
            entered.iter().map(|&own| &machine.states[own]).flat_map(|own| own.entry.iter().chain(&own.result)),
        );
        let beside =
            machine.lineage(domain).filter(is_parallel).chain(targets.is_empty().then_some(source)).flat_map(within);
        let active = entered.iter().copied().chain(machine.lineage(domain)).chain(beside);
        let eventless = active.flat_map(|state| &machine.states[state].outgoing);
        let eventless = eventless.filter(|&&own| machine.transitions[own].triggers.is_empty());
        let next = eventless.chain(targets.iter().flat_map(|&target| &machine.states[target].initial));
        open.extend(next.filter(|&&own| followed.insert(own)).map(|&own| &machine.transitions[own]));
    }
    code
}
