//! The classes and enumerations of a UML model, written as the C++ that its tool would generate.

use std::rc::Rc;

use itertools::Itertools;

use super::elements::Element;
use crate::cpp::{ClassText, Snippet};
use crate::umlrt::design::Design;

/// The longest array whose default value is repeated for each element.
const LONGEST_FILLED: usize = 4096;

pub(super) fn declare(element: Element, has_machine: bool, design: &mut Design) {
    let name = scoped_name(element);
    let scope = name.strip_suffix(&element.name()).and_then(|scope| scope.strip_suffix("::"));
    if let Some(text) = enumeration(element).or_else(|| alias(element)) {
        let holder = design.classes.iter_mut().rfind(|class| Some(&*class.name) == scope);
        return holder.map_or(&mut design.files, |class| &mut class.members).push(element.place().snippet(&text));
    }
    let mut class = ClassText::new(if has_machine { element.name() } else { name }.as_str(), has_machine);
    class.bases = element.bases().sorted_by_key(|base| !base.is_capsule()).map(scoped_name).collect();
    let is_data = |own: &Element| own.kind() != "Port" && !own.one("type").is_some_and(Element::is_capsule);
    class.members.extend(element.all("ownedAttribute").filter(is_data).map(attribute));
    class.members.extend(element.all("ownedOperation").map(|own| operation(own, element)));
    let texts = |names: &'static [&'static str]| {
        element.stereotypes().flat_map(move |own| names.iter().filter_map(move |name| own.text(name)))
    };
    class.members.extend(texts(&["publicDeclarations", "protectedDeclarations", "privateDeclarations"]));
    class.surroundings.extend(texts(&[
        "headerPreface",
        "headerEnding",
        "implementationPreface",
        "implementationEnding",
    ]));
    // An empty class stands for one that is written elsewhere.
    if has_machine || !class.members.is_empty() || !class.bases.is_empty() || element.one("nestedClassifier").is_some()
    {
        design.classes.push(class);
    } else {
        design.files.extend(class.surroundings);
    }
}

/// With the names of the classes or the enumeration around it.
pub(super) fn scoped_name(element: Element) -> String {
    let is_scope = |own: &Element| !element.is_proxy() && matches!(own.kind(), "Class" | "DataType" | "Enumeration");
    let scopes = std::iter::successors(element.owner(), |own| own.owner()).take_while(is_scope);
    scopes.fold(element.name(), |name, scope| format!("{}::{name}", scope.name()))
}

fn enumeration(element: Element) -> Option<String> {
    let literal = |own: Element| {
        let value = own.one("specification").and_then(Element::value).or(own.property("value").map(String::from));
        value.map_or(own.name(), |value| format!("{} = {value}", own.name()))
    };
    let is_scoped = element.flag("isScoped") || element.flag("scoped");
    let (name, literals) = (element.name(), element.all("ownedLiteral").map(literal).join(", "));
    (element.kind() == "Enumeration")
        .then(|| format!("enum {}{name} {{ {literals} }};", if is_scoped { "class " } else { "" }))
}

fn alias(element: Element) -> Option<String> {
    Some(format!("typedef {} {};", element.property("implementationType")?, element.name()))
}

/// Declares `name` with the type of an attribute or a parameter.
pub(super) fn type_text(typed: Element, name: &str) -> String {
    let of_uml = |ty: Element| match &*ty.name() {
        "Integer" | "UnlimitedNatural" if ty.is_proxy() => "int".into(),
        "Boolean" if ty.is_proxy() => "bool".into(),
        "Real" if ty.is_proxy() => "double".into(),
        "String" if ty.is_proxy() => "char *".into(),
        _ => scoped_name(ty),
    };
    let native = ["nativeType", "type"].into_iter().find_map(|own| typed.property(own)).map(String::from);
    let ty = native.or_else(|| typed.one("type").map(of_uml)).unwrap_or("void *".into());
    let (ty, lengths) = ty.split_at(ty.find('[').unwrap_or(ty.len()));
    let is_pointer = typed.flag("pointsToType") || typed.flag("pointsToConstType") || typed.flag("isPointer");
    let is_reference = matches!(typed.attribute("direction"), Some("out" | "inout")) && !ty.contains(['*', '&']);
    let length = length(typed).map(|length| format!("[{}]", length.trim_start_matches(['*', '-']))).unwrap_or_default();
    format!(
        "{ty} {}{name}{length}{lengths}",
        if is_pointer {
            "*"
        } else if is_reference {
            "&"
        } else {
            ""
        }
    )
}

fn length(typed: Element) -> Option<String> {
    let written = typed.property("size").map(String::from).or_else(|| typed.one("upperValue")?.value());
    written.filter(|length| length != "1").map(|length| if length == "-1" { "*".into() } else { length })
}

/// The default value with its `=`, or nothing.
fn default(typed: Element) -> String {
    let Some((written, value)) = typed.one("defaultValue").and_then(|own| Some((own, own.value()?))) else {
        return String::new();
    };
    let is_text = typed.one("type").is_some_and(|ty| ty.name() == "String");
    let value = if is_text && written.kind() == "LiteralString" && !value.starts_with('"') {
        format!("{value:?}")
    } else {
        value
    };
    match length(typed).and_then(|length| length.parse().ok()) {
        Some(length @ ..=LONGEST_FILLED) if !value.starts_with(['{', '"']) => {
            format!(" = {{{}}}", vec![value; length].join(", "))
        }
        _ => format!(" = {value}"),
    }
}

fn attribute(attribute: Element) -> Rc<Snippet> {
    let kind = attribute.property("kind").or(attribute.property("attributeKind")).unwrap_or_default().to_lowercase();
    let is_constant = kind == "define" || kind.starts_with("constant");
    let is_static = attribute.flag("isStatic") || is_constant || kind == "global";
    let default = default(attribute);
    // The tool defines a static member itself, so it is zero unless it has a value.
    let default = if default.is_empty() && is_static { "{}".into() } else { default };
    let words = [("static ", is_static), ("const ", is_constant || attribute.flag("isReadOnly"))];
    let words = words.iter().filter(|(_, holds)| *holds).map(|(word, _)| word).format("");
    attribute.place().snippet(&format!("{words}{}{default};", type_text(attribute, &attribute.name())))
}

fn operation(operation: Element, class: Element) -> Rc<Snippet> {
    let (results, parameters): (Vec<_>, Vec<_>) =
        operation.all("ownedParameter").partition(|own| own.attribute("direction") == Some("return"));
    let result = match results.first().filter(|own| own.one("type").is_some() || own.stereotypes().next().is_some()) {
        _ if operation.name() == class.name() => String::new(),
        result => result.map_or("void ".into(), |own| type_text(*own, "")),
    };
    let is_virtual =
        ["polymorphic", "isPolymorphic", "virtual", "isAbstract"].into_iter().any(|own| operation.flag(own));
    let parameters = parameters.into_iter().map(|own| type_text(own, &own.name()) + &default(own)).join(", ");
    let initializers = operation.stereotypes().find_map(|own| own.text("constructorInitializer"));
    let initializers = initializers
        .map(|own| own.text.trim().trim_start_matches(':').replace('\n', " "))
        .filter(|own| !own.is_empty());
    let initializers = initializers.map(|own| format!(" : {own}")).unwrap_or_default();
    let head =
        format!("{}{result}{}({parameters}){initializers}", if is_virtual { "virtual " } else { "" }, operation.name());
    let specified = || {
        class.all("ownedBehavior").find(|own| own.one("specification").is_some_and(|own| own.id() == operation.id()))
    };
    match operation.one("method").or_else(specified).and_then(Element::body) {
        Some(body) => Snippet::new(format!("{head} {{{}\n}}", body.text), body.site.clone()),
        None => operation.place().snippet(&format!("{head};")),
    }
}
