//! The document around the sections. Text passes through maud, which escapes it; scripts only ever set text.

use maud::{Markup, PreEscaped, html};
use serde::Serialize;

use crate::wording::{number, printable};
use crate::{Page, Section};

/// What every page starts with.
pub(crate) const MARK: &str = "<!DOCTYPE html><!-- fewest report -->";

/// The content security policy of a page: it loads nothing, and no script can turn text into markup.
pub const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; \
                          media-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'";

const STYLE: &str = include_str!("../assets/page.css");

const SCRIPTS: [&str; 4] = [
    include_str!("../assets/page.js"),
    include_str!("../assets/curves.js"),
    include_str!("../assets/tests.js"),
    include_str!("../assets/pairs.js"),
];

/// One line of an [`index`].
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// The text of its link.
    pub name: String,
    /// Where it leads: a path on the same server.
    pub link: String,
    /// Short facts that follow the name.
    pub details: Vec<String>,
}

/// A list of links to reports, in their look.
pub fn index(title: &str, entries: &[Entry]) -> String {
    let body = html! {
        header { p.origin { b { "fewest" } } h1 { (title) } }
        main {
            @if entries.is_empty() { p.note { "There are none yet." } }
            ul.index {
                @for entry in entries {
                    li { a href=(entry.link) { (entry.name) } @for detail in &entry.details { span { (detail) } } }
                }
            }
        }
    };
    shell(title, &body)
}

pub(crate) fn document(page: &Page) -> String {
    let verdict = if page.is_well { "good" } else { "bad" };
    let slider_follows = page.sections.iter().position(|section| section.slider().is_some());
    let body = html! {
        header {
            p.origin {
                b { "fewest " (page.command) } " " span { (printable(&page.subject)) }
                button #theme.scripted type="button" { "Light or dark" }
            }
            h1 .(verdict) {
                span.verdict role="img" aria-label=(if page.is_well { "All is well:" } else { "Findings:" }) {
                    (if page.is_well { "✓" } else { "!" })
                }
                span { (page.headline) }
            }
            (shares(page))
            @for warning in &page.warnings { p.warning { b { "Warning: " } (printable(warning)) } }
            @if page.sections.len() > 1 {
                nav aria-label="Sections" {
                    @for (at, section) in page.sections.iter().enumerate() {
                        a href={ "#section-" (at + 1) } { (section.drawing().title()) }
                    }
                }
            }
        }
        main {
            @for (at, section) in page.sections.iter().enumerate() {
                section id={ "section-" (at + 1) } {
                    h2 { (section.drawing().title()) }
                    (section.drawing().html())
                }
                @if slider_follows == Some(at) { (slider(section)) }
            }
        }
        script { "'use strict';{" @for script in SCRIPTS { (PreEscaped(script)) } "}" }
    };
    shell(&format!("{} · {}", page.headline, page.subject), &body)
}

fn shell(title: &str, body: &Markup) -> String {
    let document = html! {
        (PreEscaped(MARK))
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (printable(title)) }
                style { (PreEscaped(STYLE)) }
            }
            body { (body) }
        }
    };
    document.into_string() + "\n"
}

fn shares(page: &Page) -> Markup {
    html! {
        @if !page.shares.is_empty() {
            .bar aria-hidden="true" {
                @for share in &page.shares { i .(share.tone.class()) style={ "flex-grow:" (share.count) } {} }
            }
            ul.legend {
                @for share in &page.shares {
                    li { i.swatch .(share.tone.class()) {} b { (number(share.count)) } " " (share.name) }
                }
            }
        }
    }
}

/// It stays in sight over the sections that follow, as they all answer to it.
fn slider(section: &Section) -> Markup {
    let tests = section.slider().unwrap_or_default();
    html! {
        #stop.scripted {
            label { "Stop after " input type="number" min="0" max=(tests) value=(tests) autocomplete="off"; " tests" }
            input type="range" min="0" max=(tests) value=(tests) autocomplete="off" aria-label="Stop after N tests";
            output {}
        }
    }
}

/// Data for a script. Without a `<`, nothing in it can end its element or open a comment.
pub(crate) fn data(value: &impl Serialize) -> Markup {
    let json = serde_json::to_string(value).expect("all keys are text").replace('<', "\\u003c");
    html! { script type="application/json" { (PreEscaped(json)) } }
}

/// Content that may be wider than the page, and that the keyboard can scroll then.
pub(crate) fn scrolling(label: &str, content: Markup) -> Markup {
    html! { .scroll tabindex="0" role="group" aria-label=(label) { (content) } }
}
