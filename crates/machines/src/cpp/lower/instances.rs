//! Which of several instances is meant: of a replicated port, or of the capsule itself. Tests choose it only where
//! code that they can observe asks for it.

use itertools::Itertools;

use super::types::Ty;
use super::{Lowering, Operand, choose, item, member};
use crate::code::{Binary, Builtin, Code, Expr, Mode, Statement};
use crate::cpp::program::Part;
use crate::machine::Machine;
use crate::value::{Field, Type, Value, Width};

/// The argument that says which instance of a replicated port is meant.
pub(super) const INDEX: &str = "portIndex";

/// How many instances of a port or in a part are told apart.
const MOST_INSTANCES: i128 = 1024;

/// The arguments of the start that say which part the capsule is in, and where in it.
const POSITION: [&str; 2] = ["partIndex", "part"];

fn numbered(names: impl Iterator<Item = impl ToString>) -> Type {
    Type::Enum(names.zip(0..).map(|(name, at)| (name.to_string().into(), at)).collect())
}

fn is_used(machine: &Machine, wanted: &Expr) -> bool {
    let mut is_used = false;
    machine.code().for_each(|code| code.visit(&mut |expr| is_used |= expr == wanted));
    is_used
}

impl<'p> Lowering<'p> {
    /// How many instances a port has, if that is known and they are told apart.
    pub(super) fn instances(&mut self, port: usize) -> Option<i128> {
        let Some(written) = &self.ports[port].multiplicity else { return Some(1) };
        let count = self.parse(&self.program.passage(written), |parser| parser.whole_expression())?;
        let scope = self.machine.name.clone();
        self.elsewhere(&scope, None, |lowering| lowering.constant(&count))
            .filter(|count| (1..=MOST_INSTANCES).contains(count))
    }

    pub(super) fn port_index(&mut self) -> Expr {
        let mut index = Expr::int(0);
        let ports = self.received().into_iter().map(|own| own.0).unique().collect_vec();
        for &port in &ports {
            let own = match self.instances(port) {
                Some(1) => continue,
                Some(_) if self.ports[port].peer.is_none() => member(Expr::Payload, INDEX),
                _ => self.unknown("asks for the instance of a port whose multiplicity is not known").expr,
            };
            let prefix = vec![Expr::EventName, Expr::text(self.ports[port].event_name(""))];
            let position = Expr::Builtin(Builtin::IndexOf, Mode::Plain, prefix);
            let is_here = Expr::binary(Binary::Equal, Mode::Int(Width::INT), position, Expr::int(0));
            index = if ports.len() == 1 { own } else { choose(is_here, own, index) };
        }
        index
    }

    /// Lets tests choose the instance of each replicated port, if any code asks for it.
    pub(super) fn add_port_indexes(&mut self) {
        let is_asked = is_used(&self.machine, &member(Expr::Payload, INDEX));
        for port in (0..self.ports.len()).filter(|_| is_asked) {
            let snippets = self.machine.opaque.len();
            let count = self.instances(port).filter(|&count| count > 1);
            self.machine.opaque.truncate(snippets);
            let Some(count) = count else { continue };
            let kind = numbered(0..count);
            let prefix = self.ports[port].event_name("");
            for event in self.machine.inputs.iter_mut().filter(|event| event.name.starts_with(&*prefix)) {
                event.parameters.push(Field { name: INDEX.into(), kind: kind.clone() });
            }
        }
    }

    /// The parts that the capsule can be in.
    pub(super) fn own_parts(&self) -> impl Iterator<Item = &'p Part> + use<'p> {
        let (program, lineage) = (self.program, self.program.lineage(self.class));
        program
            .parts
            .iter()
            .filter(move |part| program.class_named(&part.capsule).is_some_and(|own| lineage.contains(&own)))
    }

    /// What `getName` or `getIndex` gives.
    pub(super) fn position(&mut self, is_name: bool) -> Operand {
        let names = self.own_parts().map(|part| &part.name).unique().collect_vec();
        let most = self.own_parts().try_fold(1, |most, part| {
            part.most.filter(|own| (0..=MOST_INSTANCES).contains(own)).map(|own| own.max(most))
        });
        let kind = match most {
            _ if is_name => numbered(names.iter()),
            Some(1) => return Operand::new(Ty::INT, Expr::int(0)),
            Some(most) => numbered(0..most),
            None => return self.unknown("asks for its index in a part whose multiplicity is not known"),
        };
        let name = POSITION[usize::from(is_name)];
        let known = self.positions.iter().copied().find(|&own| &*self.machine.variables[own].name == name);
        let variable = Expr::Variable(known.unwrap_or_else(|| {
            let own =
                self.machine.add_variable(crate::machine::Variable { name: name.into(), kind, initial: Value::Int(0) });
            self.positions.push(own);
            self.constants.push(own);
            own
        }));
        let names = Expr::Constant(Value::list(names.into_iter().map(|name| Value::text(name.as_str()))));
        if is_name { Operand::new(Ty::CText, item(names, variable)) } else { Operand::new(Ty::INT, variable) }
    }

    pub(super) fn add_position_arguments(&mut self) {
        for variable in std::mem::take(&mut self.positions) {
            let crate::machine::Variable { name, kind, .. } = self.machine.variables[variable].clone();
            if is_used(&self.machine, &Expr::Variable(variable))
                && let Some(argument) = self.start_argument(&name, kind)
            {
                let body = vec![Statement::Do(Expr::Variable(variable).assign(argument))];
                self.machine.setup.insert(0, Code { body, ..Code::default() });
            }
        }
    }
}
