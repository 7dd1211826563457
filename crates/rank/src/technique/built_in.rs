//! The techniques that come with the program, each a file like any other.

use fewest_model::Source;

use super::Technique;

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../techniques/", $name, ".toml")))),*]
    };
}

const FILES: &[(&str, &str)] = files![
    "default",
    "total",
    "additional",
    "shortest-first",
    "failure-history",
    "failures-per-second",
    "random",
    "optimal",
    "fuzzy",
    "st-total",
    "st-addtl",
    "st-fep-total",
    "st-fep-addtl",
    "fn-total",
    "fn-addtl",
    "fn-fep-total",
    "fn-fep-addtl",
    "fn-fi-total",
    "fn-fi-addtl",
    "fn-fi-fep-total",
    "fn-fi-fep-addtl",
    "fn-diff-total",
    "fn-diff-addtl",
    "fn-diff-fep-total",
    "fn-diff-fep-addtl",
    "fn-bfi-nofb",
    "fn-bfi-fb",
    "fn-bfi-fep-nofb",
    "additional-cost",
    "st-cost",
    "fn-cost",
    "fn-fi-cost",
    "fn-diff-cost",
];

impl Technique {
    /// The names of the built-in techniques.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        FILES.iter().map(|(name, _)| *name)
    }

    /// The file of a built-in technique.
    pub fn built_in_file(name: &str) -> Option<&'static str> {
        FILES.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, file)| *file)
    }

    /// The built-in technique called `name`.
    pub fn built_in(name: &str) -> Option<Technique> {
        let source = Source::new(format!("{name}.toml"), Technique::built_in_file(name)?);
        Some(Technique::parse(&source).expect("the built-in techniques are tested"))
    }
}
