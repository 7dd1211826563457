//! The elements of XMI files, with their references and stereotypes. A reference leads only into the files at hand.

use std::rc::Rc;

use fewest_model::Source;
use itertools::Itertools;
use roxmltree::{Document, Node};
use rustc_hash::FxHashMap;

use crate::cpp::Snippet;
use crate::umlrt::design::{Change, MOST_NESTING, Place, Word};
use crate::umlrt::has_ending;

/// What Papyrus-RT's run-time library holds. A reference into it gives only the id.
const RUN_TIME_LIBRARY: [(&str, &str); 11] = [
    ("_MxQZgGXsEeS_4daqvwyFrg", "Timing"),
    ("_6kIb0IeXEeSVyrlWP4nYew", "Log"),
    ("_TWVjwGtVEeSCmtGQ-V4nzg", "Frame"),
    ("_IaEO8HDxEeSwWKwNKw1iAA", "timeout"),
    ("_Mjka8HDxEeSwWKwNKw1iAA", "*"),
    ("__4mOUOzdEeSRtqCWFwOf8g", "*"),
    ("_PQtAwOzeEeSRtqCWFwOf8g", "rtBound"),
    ("_R-s4EOzeEeSRtqCWFwOf8g", "rtUnbound"),
    ("_6qkTMGXmEeS_4daqvwyFrg", "UMLRTTimerId"),
    ("_IWYV4G6NEeSyDdTKostG4Q", "UMLRTTimespec"),
    ("_GfwZUICSEeSeANT-DfY5oA", "UMLRTCapsuleId"),
];

const REDEFINITIONS: [&str; 4] = ["redefinedState", "redefinedTransition", "redefinedPort", "redefinedVertex"];

type Located<'d, 's> = (&'s Source, Node<'d, 's>);

/// Files that refer to one another.
#[derive(Default)]
pub(super) struct Files<'d, 's> {
    roots: Vec<Located<'d, 's>>,
    by_id: FxHashMap<&'d str, Located<'d, 's>>,
    /// By the id of the element that they are applied to.
    stereotypes: FxHashMap<&'d str, Vec<Located<'d, 's>>>,
}

#[derive(Clone, Copy)]
pub(super) struct Element<'f, 's> {
    files: &'f Files<'f, 's>,
    source: &'s Source,
    node: Node<'f, 's>,
    /// The id in an attribute of `node`, if this only stands for an element that no file has.
    dangling: Option<&'f str>,
}

fn in_namespace<'d>(node: Node<'d, '_>, name: &str) -> Option<&'d str> {
    node.attributes().find(|own| own.name() == name && own.namespace().is_some()).map(|own| own.value())
}

fn plain_attribute<'d>(node: Node<'d, '_>, name: &str) -> Option<&'d str> {
    node.attributes().find(|own| own.name() == name && own.namespace().is_none()).map(|own| own.value())
}

/// The file's name and the id in `folder/file#id?path?`.
fn split_reference(href: &str) -> (&str, &str) {
    let (file, rest) = href.split_once('#').unwrap_or(("", href));
    (file.rsplit('/').next().unwrap_or(file), rest.split('?').next().unwrap_or(rest))
}

pub(in crate::umlrt) fn unescaped(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

impl<'d, 's> Files<'d, 's> {
    pub fn groups(documents: &'d [(&'s Source, Document<'s>)]) -> Vec<Files<'d, 's>> {
        let file_name = |source: &'s Source| source.name().rsplit(['/', '\\']).next().unwrap_or_default();
        let by_name = documents.iter().enumerate().map(|(at, (source, _))| (file_name(source), at)).into_group_map();
        let mut groups = (0..documents.len()).collect_vec();
        for (at, (_, document)) in documents.iter().enumerate() {
            let named =
                document.descendants().filter_map(|node| node.attribute("href")).map(|href| split_reference(href).0);
            for &other in named.unique().filter_map(|name| by_name.get(&*unescaped(name))).flatten() {
                let (own, joined) = (groups[at], groups[other]);
                groups.iter_mut().filter(|group| **group == joined).for_each(|group| *group = own);
            }
        }
        let mut files = indexmap::IndexMap::<usize, Files>::new();
        documents
            .iter()
            .zip(groups)
            .for_each(|((source, document), group)| files.entry(group).or_default().add(source, document));
        files.into_values().collect()
    }

    fn add(&mut self, source: &'s Source, document: &'d Document<'s>) {
        self.roots.push((source, document.root_element()));
        self.by_id.extend(document.descendants().filter_map(|node| Some((in_namespace(node, "id")?, (source, node)))));
        for node in document.root_element().children() {
            let base = node.attributes().find(|own| own.name().starts_with("base_")).map(|own| own.value());
            base.into_iter().for_each(|base| self.stereotypes.entry(base).or_default().push((source, node)));
        }
    }

    pub fn sources(&self) -> Vec<&'s Source> {
        self.roots.iter().map(|(source, _)| *source).collect()
    }

    /// The members of packages, the classes within classes, and what fragments hold.
    pub fn classifiers(&self) -> impl Iterator<Item = Element<'_, 's>> {
        let all = self
            .roots
            .iter()
            .flat_map(move |&(source, root)| root.descendants().map(move |node| self.element((source, node))));
        all.filter(|own| {
            let is_top = own.node.parent_element().is_none_or(|parent| parent.tag_name().name() == "XMI");
            (is_top || matches!(own.node.tag_name().name(), "packagedElement" | "nestedClassifier"))
                && own.node.is_element()
                && !own.is_proxy()
        })
    }

    fn element(&self, (source, node): Located<'d, 's>) -> Element<'_, 's> {
        Element { files: self, source, node, dangling: None }
    }
}

impl<'f, 's> Element<'f, 's> {
    pub fn is_papyrus(self) -> bool {
        !has_ending(self.source.name(), &["emx", "efx"])
            && !self.node.document().root_element().namespaces().any(|own| own.uri().contains("/schemas/UMLRealTime"))
    }

    /// Whether it stands for an element outside these files.
    pub fn is_proxy(self) -> bool {
        self.dangling.is_some() || self.node.has_attribute("href")
    }

    pub fn id(self) -> &'f str {
        let referred = self.node.attribute("href").map(|href| split_reference(href).1);
        self.dangling.or(referred).or(in_namespace(self.node, "id")).unwrap_or_default()
    }

    /// Its UML type, or its tag if that implies the type.
    pub fn kind(self) -> &'f str {
        let kind = in_namespace(self.node, "type").unwrap_or(self.node.tag_name().name());
        kind.rsplit(':').next().filter(|_| self.dangling.is_none()).unwrap_or_default()
    }

    pub fn attribute(self, name: &str) -> Option<&'f str> {
        plain_attribute(self.node, name).filter(|_| self.dangling.is_none())
    }

    /// What a feature holds or refers to, be that written as children or as ids.
    pub fn all(self, feature: &'f str) -> impl Iterator<Item = Element<'f, 's>> {
        let resolved = move |own: Element<'f, 's>| {
            let found = self.files.by_id.get(own.id()).filter(|_| own.is_proxy());
            found.map_or(own, |&found| self.files.element(found))
        };
        let children =
            self.node.children().filter(move |child| self.dangling.is_none() && child.tag_name().name() == feature);
        let ids = self.attribute(feature).into_iter().flat_map(str::split_whitespace);
        let referred = ids.map(move |id| Element { dangling: Some(id.trim_start_matches('#')), ..self });
        children.map(move |node| Element { node, ..self }).chain(referred).map(resolved)
    }

    pub fn one(self, feature: &'f str) -> Option<Element<'f, 's>> {
        self.all(feature).next()
    }

    pub fn owner(self) -> Option<Element<'f, 's>> {
        self.node.parent_element().map(|node| Element { node, ..self })
    }

    pub fn bases(self) -> impl Iterator<Item = Element<'f, 's>> {
        self.all("generalization").filter_map(|own| own.one("general"))
    }

    pub fn stereotypes(self) -> impl Iterator<Item = Element<'f, 's>> {
        self.files.stereotypes.get(self.id()).into_iter().flatten().map(|&own| self.files.element(own))
    }

    /// A value that a stereotype gives it.
    pub fn property(self, name: &str) -> Option<&'f str> {
        self.stereotypes().find_map(|stereotype| stereotype.attribute(name)).filter(|value| !value.trim().is_empty())
    }

    pub fn flag(self, name: &str) -> bool {
        self.attribute(name).or(self.property(name)).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub fn is_capsule(self) -> bool {
        self.stereotypes().any(|own| own.kind() == "Capsule") || self.flag("isActive")
    }

    pub fn is_protocol(self) -> bool {
        self.stereotypes().any(|own| own.kind() == "Protocol") || self.one("interfaceRealization").is_some()
    }

    pub fn state_machine(self) -> Option<Element<'f, 's>> {
        self.all("classifierBehavior").chain(self.all("ownedBehavior")).find(|own| own.kind() == "StateMachine")
    }

    /// It and what it redefines in turn.
    fn definitions(self) -> impl Iterator<Item = Element<'f, 's>> {
        let redefined = |own: &Element<'f, 's>| REDEFINITIONS.into_iter().find_map(|feature| own.one(feature));
        std::iter::successors(Some(self), redefined).take(MOST_NESTING)
    }

    /// The id of what it redefines in the end, or its own.
    pub fn key(self) -> String {
        self.definitions().last().unwrap_or(self).id().into()
    }

    pub fn change(self) -> Change {
        let excludes = |own: Element| {
            own.kind().contains("Excluded") || own.kind() == "RTRedefinedElement" && own.one("rootFragment").is_none()
        };
        let mut keywords = self.all("eAnnotations").flat_map(|annotation| annotation.all("details"));
        match self.definitions().count() {
            1 => Change::Add,
            _ if self.stereotypes().any(excludes) || keywords.any(|own| own.attribute("key") == Some("excluded")) => {
                Change::Exclude
            }
            _ => Change::Redefine,
        }
    }

    /// A reference into a library is named by the end of its path, or by its id.
    pub fn name(self) -> String {
        if !self.is_proxy() {
            return self.definitions().filter_map(|own| own.attribute("name")).last().unwrap_or_default().trim().into();
        }
        let path = self.attribute("href").and_then(|href| href.split('?').nth(1));
        let known = || RUN_TIME_LIBRARY.iter().find(|(id, _)| *id == self.id()).map(|(_, name)| *name);
        unescaped(path.and_then(|path| path.rsplit('/').next()).or_else(known).unwrap_or(self.id()))
    }

    /// The start tag.
    pub fn place(self) -> Place<'s> {
        let start = self.node.range().start;
        Place { source: self.source, span: start..start + 1 + self.node.tag_name().name().len() }
    }

    pub fn word(self) -> Word<'s> {
        Word { text: self.name(), at: self.place() }
    }

    /// The text of a feature, be that an attribute, a child, or a child with a `body`.
    pub fn text(self, feature: &'f str) -> Option<Rc<Snippet>> {
        if let Some(text) = self.attribute(feature) {
            return Some(self.place().snippet(text));
        }
        let child = self.one(feature)?;
        child.body().or_else(|| Some(child.place().snippet(child.node.text()?)))
    }

    /// The C++ among the bodies of a behaviour or an expression.
    pub fn body(self) -> Option<Rc<Snippet>> {
        if self.attribute("body").is_some() {
            return self.text("body");
        }
        let is_cpp = |language: Element| {
            language.node.text().is_some_and(|name| name.contains("++") || name.eq_ignore_ascii_case("cpp"))
        };
        let body = self.all("body").nth(self.all("language").position(is_cpp).unwrap_or(0))?;
        Some(body.place().snippet(body.node.text().unwrap_or_default()))
    }

    /// A value specification as C++. XMI leaves out what is zero or false.
    pub fn value(self) -> Option<String> {
        let written = self.attribute("value");
        Some(match self.kind() {
            "LiteralInteger" | "LiteralUnlimitedNatural" | "LiteralReal" => written.unwrap_or("0").into(),
            "LiteralBoolean" => written.unwrap_or("false").into(),
            "LiteralNull" => "nullptr".into(),
            "InstanceValue" => self.one("instance").map(|own| super::classes::scoped_name(own))?,
            "Expression" => self.attribute("symbol")?.into(),
            _ => written
                .map(String::from)
                .or_else(|| Some(self.body()?.text.clone()))
                .filter(|text| !text.trim().is_empty())?,
        })
    }
}
