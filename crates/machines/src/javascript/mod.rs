//! Lowers JavaScript into the language of guards and actions. What it cannot lower becomes an opaque snippet.

mod calls;
mod expressions;
mod jexl;
mod statements;

use std::cell::RefCell;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::{Node, Parser, Tree};

pub(crate) use self::statements::for_each;
use crate::code::{Code, Effect, Expr, FunctionId, LocalId, Opaque, OpaqueId, Statement};
use crate::machine::{Machine, Semantics, Site, StateId, Variable, VariableId};
use crate::value::{Type, Value};

/// Code that is nested deeper is opaque.
const DEEPEST: usize = 150;

/// Which language a model's code is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    JavaScript,
    /// Apache Commons' expression language, as far as it is JavaScript with other words.
    Jexl,
    /// Some other language, in which only `In(state)` is understood.
    Other,
}

/// A machine whose code is being lowered, with the names that this code has used so far.
pub(crate) struct Scripts {
    pub machine: Machine,
    pub dialect: Dialect,
    /// What the names of variables and functions start with, so that each GraphWalker model has its own.
    pub scope: String,
    /// The states that `In` may name.
    pub states: FxHashMap<String, StateId>,
    variables: FxHashMap<String, VariableId>,
    /// Where each variable that nothing declares or writes was first read.
    unset: FxHashMap<VariableId, Site>,
    functions: FxHashMap<String, FunctionId>,
    /// Calls of unknown functions, any of which may be an opaque function of the model.
    foreign: Vec<OpaqueId>,
    /// What such functions may write.
    escaped: FxHashSet<VariableId>,
    /// Snippets that may write any variable.
    boundless: Vec<OpaqueId>,
}

/// One piece of code while it is lowered.
struct Lowering<'s> {
    scripts: &'s mut Scripts,
    text: &'s str,
    site: Site,
    /// The locals that are in scope, the innermost last.
    locals: Vec<(&'s str, LocalId)>,
    local_count: usize,
    /// Whether declarations make locals, as they do in a function.
    is_function: bool,
    /// How many blocks lie around the statement at hand.
    blocks: usize,
}

fn parse(text: &str) -> Option<Tree> {
    thread_local!(static PARSER: RefCell<Parser> = {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_javascript::LANGUAGE.into()).expect("the grammar suits the library");
        parser.into()
    });
    PARSER.with_borrow_mut(|parser| parser.parse(text, None))
}

/// The node and all within it, each with its depth.
fn descendants(node: Node<'_>) -> impl Iterator<Item = (Node<'_>, usize)> {
    let mut open = vec![(node, 0)];
    std::iter::from_fn(move || {
        let (node, depth) = open.pop()?;
        open.extend(children(node).into_iter().map(|child| (child, depth + 1)));
        Some((node, depth))
    })
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

impl Scripts {
    pub fn new(machine: Machine, dialect: Dialect) -> Scripts {
        Scripts {
            machine,
            dialect,
            scope: String::new(),
            states: FxHashMap::default(),
            variables: FxHashMap::default(),
            unset: FxHashMap::default(),
            functions: FxHashMap::default(),
            foreign: Vec::new(),
            escaped: FxHashSet::default(),
            boundless: Vec::new(),
        }
    }

    fn variable(&mut self, name: String, read_at: Option<&Site>) -> VariableId {
        let known = self.variables.get(&name).copied();
        let id = known.unwrap_or_else(|| {
            self.machine.add_variable(Variable { name: (*name).into(), kind: Type::Dynamic, initial: Value::Undefined })
        });
        match read_at {
            Some(site) => self.unset.extend(known.is_none().then(|| (id, site.clone()))),
            None => _ = self.unset.remove(&id),
        }
        self.variables.insert(name, id);
        id
    }

    /// The variable of this name, which the model sets somewhere.
    pub fn declare(&mut self, name: &str) -> VariableId {
        self.variable(format!("{}{name}", self.scope), None)
    }

    /// Makes the functions of a script known, so that code may call them before they are lowered.
    pub fn announce(&mut self, text: &str) {
        let Some(tree) =
            (text.len() <= crate::LONGEST_CODE && text.contains("function")).then(|| parse(text)).flatten()
        else {
            return;
        };
        for (name, _) in children(tree.root_node()).into_iter().filter_map(statements::declared_function) {
            let id = self.machine.functions.len();
            if *self.functions.entry(format!("{}{}", self.scope, &text[name.byte_range()])).or_insert(id) == id {
                self.machine.functions.push(Code::default());
            }
        }
    }

    /// Lowers an expression. Its locals count from `first_local`.
    pub fn expression(&mut self, text: &str, site: &Site, first_local: LocalId) -> Expr {
        // Brackets keep an object from being read as a block.
        let text = format!("({}\n)", text.trim().trim_end_matches(';'));
        self.lower(&text, site, first_local, |lowering, root| match children(root)[..] {
            [only] if only.kind() == "expression_statement" => lowering.expression(only.named_child(0)),
            _ => lowering.opaque(root, "is no expression"),
        })
        .unwrap_or_else(|opaque| opaque)
    }

    /// Lowers an expression and stores `value` in the place that it names.
    pub fn assignment(&mut self, location: &str, value: Expr, site: &Site, first_local: LocalId) -> Expr {
        match self.expression(location, site, first_local) {
            place @ (Expr::Variable(_) | Expr::Member(..)) => {
                if let Expr::Variable(variable) = place {
                    self.unset.remove(&variable);
                }
                place.assign(value)
            }
            opaque @ (Expr::Opaque(_) | Expr::Effect(Effect::Foreign(_), _)) => {
                let text = format!("{location} = 0");
                Expr::Sequence(vec![value, opaque, self.expression(&text, site, first_local)])
            }
            _ => Expr::Effect(Effect::Throw, vec![Expr::text(format!("`{location}` cannot be assigned"))]),
        }
    }

    /// Lowers a script.
    pub fn statements(&mut self, text: &str, site: &Site, first_local: LocalId) -> Vec<Statement> {
        self.lower(text, site, first_local, |lowering, root| lowering.block(&children(root)))
            .unwrap_or_else(|opaque| vec![Statement::Do(opaque)])
    }

    /// An expression as code that returns it.
    pub fn guard(&mut self, text: &str, site: &Site) -> Code {
        let body = vec![Statement::Return(self.expression(text, site, 0))];
        Code { site: site.clone(), text: text.trim().to_owned(), body }
    }

    fn lower<T>(
        &mut self,
        text: &str,
        site: &Site,
        local_count: usize,
        work: impl FnOnce(&mut Lowering, Node) -> T,
    ) -> Result<T, Expr> {
        if text.len() > crate::LONGEST_CODE {
            let (site, text, reason) = (site.clone(), crate::brief(text), "is too long".to_owned());
            let snippet = self.machine.add_opaque(Opaque { site, text, reason, may_throw: true, ..Opaque::default() });
            self.boundless.push(snippet);
            return Err(Expr::Opaque(snippet));
        }
        let text = if self.dialect == Dialect::Jexl { jexl::translated(text) } else { text.to_owned() };
        let tree = parse(&text).expect("parsing has no time limit");
        let root = tree.root_node();
        let is_foreign = self.dialect == Dialect::Other && !text.trim_start_matches(['(', '!', ' ']).starts_with("In(");
        let mut lowering = Lowering {
            scripts: self,
            text: &text,
            site: site.clone(),
            locals: Vec::new(),
            local_count,
            is_function: false,
            blocks: 0,
        };
        let reason = match () {
            _ if is_foreign => "is in a language other than JavaScript",
            _ if root.has_error() => "is not valid JavaScript",
            _ if descendants(root).any(|(_, depth)| depth > DEEPEST) => "is nested too deeply",
            _ => return Ok(work(&mut lowering, root)),
        };
        let snippet = lowering.snippet(root, reason);
        let names = descendants(root).filter(|(node, _)| node.kind() == "identifier");
        let writes = names.map(|(node, _)| self.declare(&text[node.byte_range()])).unique().collect();
        self.machine.opaque[snippet].writes = writes;
        Err(Expr::Opaque(snippet))
    }

    /// The machine, with what could only be known of its code at the end.
    pub fn finish(mut self) -> Machine {
        for (variable, site) in self.unset.into_iter().sorted_by_key(|unset| unset.0) {
            let text = self.machine.variables[variable].name.to_string();
            let reason = "is set nowhere in the model".to_owned();
            let snippet = self.machine.add_opaque(Opaque { site, text, reason, ..Opaque::default() });
            self.machine.variables[variable].initial = Value::Unknown(snippet);
        }
        for snippet in self.foreign {
            self.machine.opaque[snippet].writes.extend(self.escaped.iter().sorted());
        }
        for snippet in self.boundless {
            self.machine.opaque[snippet].writes = (0..self.machine.variables.len()).collect();
        }
        self.machine
    }
}

impl<'s> Lowering<'s> {
    fn source(&self, node: Node) -> &'s str {
        &self.text[node.byte_range()]
    }

    fn site_of(&self, node: Node) -> Site {
        Site { line: self.site.line + node.start_position().row, ..self.site.clone() }
    }

    fn new_local(&mut self) -> LocalId {
        self.local_count += 1;
        self.local_count - 1
    }

    /// The local or variable of this name.
    fn named(&mut self, node: Node, is_written: bool) -> Expr {
        let name = self.source(node);
        if let Some((_, local)) = self.locals.iter().rfind(|local| local.0 == name) {
            return Expr::Local(*local);
        }
        let site = (!is_written).then(|| self.site_of(node));
        Expr::Variable(self.scripts.variable(format!("{}{name}", self.scripts.scope), site.as_ref()))
    }

    /// Whether the node is sure not to throw, though it cannot be interpreted.
    fn is_harmless(&self, node: Node) -> bool {
        let part = |name: &str| node.child_by_field_name(name).map_or("", |own| self.source(own));
        match node.kind() {
            "function_expression" | "function_declaration" | "arrow_function" | "regex" | "identifier" => true,
            "call_expression" => part("function").starts_with("Math.") || part("function") == "Date.now",
            "new_expression" => matches!(part("constructor"), "Date" | "Map" | "Set") && part("arguments").len() <= 2,
            "member_expression" => part("object") == "_event",
            _ => false,
        }
    }

    /// A snippet that writes nothing.
    fn snippet(&mut self, node: Node, reason: &str) -> OpaqueId {
        let text = self.source(node);
        let text = text.strip_prefix('(').and_then(|text| text.strip_suffix("\n)")).unwrap_or(text).trim().to_owned();
        let (site, reason, may_throw) = (self.site_of(node), reason.to_owned(), !self.is_harmless(node));
        let opaque = Opaque { site, text, reason, may_throw, ..Opaque::default() };
        self.scripts.machine.add_opaque(opaque)
    }

    /// Gives up on a node. It may write what it assigns, change the objects that it names, and call what it names.
    fn opaque(&mut self, node: Node, reason: &str) -> Expr {
        let snippet = self.snippet(node, reason);
        let (mut places, mut held, mut has_function) = (Vec::new(), Vec::new(), false);
        for (inner, _) in descendants(node) {
            let name = format!("{}{}", self.scripts.scope, self.source(inner).get(..200).unwrap_or(self.source(inner)));
            let written = match inner.kind() {
                "assignment_expression" | "augmented_assignment_expression" | "for_in_statement" => "left",
                "update_expression" => "argument",
                "variable_declarator" => "name",
                "identifier" | "this"
                    if self.scripts.functions.contains_key(&name) || matches!(self.source(inner), "eval" | "this") =>
                {
                    self.scripts.boundless.push(snippet);
                    continue;
                }
                "identifier" => {
                    let local =
                        self.locals.iter().rfind(|local| local.0 == self.source(inner)).map(|own| Expr::Local(own.1));
                    held.extend(local.or(self.scripts.variables.get(&name).map(|&variable| Expr::Variable(variable))));
                    continue;
                }
                kind => {
                    has_function |= kind.contains("function") || kind == "method_definition";
                    continue;
                }
            };
            for (part, _) in inner.child_by_field_name(written).into_iter().flat_map(descendants) {
                match part.kind() {
                    "identifier" | "shorthand_property_identifier_pattern" => places.push(self.named(part, true)),
                    "member_expression" => places.extend(self.global(part, true)),
                    _ => {}
                }
            }
        }
        let opaque = &mut self.scripts.machine.opaque[snippet];
        for place in places {
            match place {
                Expr::Variable(variable) => opaque.writes.push(variable),
                Expr::Local(local) => opaque.writes_locals.push(local),
                _ => {}
            }
        }
        if has_function {
            self.scripts.escaped.extend(&opaque.writes);
        }
        self.scripts.foreign.push(snippet);
        Expr::Effect(Effect::Foreign(snippet), held)
    }

    /// GraphWalker's `global.name`, which all models of a file share.
    fn global(&mut self, member: Node, is_written: bool) -> Option<Expr> {
        let (object, name) = (member.child_by_field_name("object")?, member.child_by_field_name("property")?);
        let site = (!is_written).then(|| self.site_of(member));
        (self.scripts.machine.semantics == Semantics::Walk && self.source(object) == "global")
            .then(|| Expr::Variable(self.scripts.variable(format!("global.{}", self.source(name)), site.as_ref())))
    }
}

/// What the text that `eval` is given turned out to be.
pub(crate) enum Evaluated {
    /// Constants and operators.
    Constant(Expr),
    Malformed,
    Other,
}

pub(crate) fn evaluated(text: &str) -> Evaluated {
    let Some(tree) = parse(text).filter(|tree| !tree.root_node().has_error()) else { return Evaluated::Malformed };
    let statements = children(tree.root_node());
    if statements.is_empty() {
        return Evaluated::Constant(Expr::Constant(Value::Undefined));
    }
    let mut scripts = Scripts::new(Machine::new("", Semantics::Scxml), Dialect::JavaScript);
    // Its locals lie beyond those of the code that calls `eval`.
    let expr = scripts.expression(text, &Site::default(), 1024);
    let is_constant = scripts.machine.variables.is_empty() && scripts.machine.opaque.is_empty();
    if is_constant { Evaluated::Constant(expr) } else { Evaluated::Other }
}
