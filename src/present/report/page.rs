//! The page's frame, and the small parts that its sections share.

use crate::present::view::{Lead, Tone};
use crate::support::text::printable;
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// How many colours `page.css` has for series.
pub(super) const COLOURS: usize = 8;

/// A content security policy under which the page can load nothing.
const NO_NETWORK: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// The whole document. `subject` is a line of small print under the lead.
pub(super) fn page(subject: &str, lead: &Lead, warnings: &[String], body: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            (head(&lead.title))
            body {
                (banner(subject, lead))
                (warning_box(warnings))
                main { (body) }
                footer.note { "Made by armbench " (env!("CARGO_PKG_VERSION")) }
                script { (PreEscaped(include_str!("sort.js"))) }
            }
        }
    };
    page.into_string() + "\n"
}

fn head(title: &str) -> Markup {
    html! {
        head {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            meta http-equiv="Content-Security-Policy" content=(NO_NETWORK);
            title { (printable(title)) }
            // Without an icon of its own, a browser would ask the server for one.
            link rel="icon" href="data:,";
            style { (PreEscaped(include_str!("page.css"))) }
        }
    }
}

fn banner(subject: &str, lead: &Lead) -> Markup {
    html! {
        header class=(tone_class(lead.tone)) {
            h1 { (printable(&lead.title)) }
            @for detail in &lead.details {
                p { (printable(detail)) }
            }
            p.note { (printable(subject)) }
        }
    }
}

fn warning_box(warnings: &[String]) -> Markup {
    html! {
        @if !warnings.is_empty() {
            aside {
                strong { "Keep in mind" }
                ul {
                    @for warning in warnings {
                        li { (printable(warning)) }
                    }
                }
            }
        }
    }
}

/// `content` under a heading, or nothing if it is empty.
pub(super) fn section(title: &str, content: &Markup) -> Markup {
    html! {
        @if !content.0.is_empty() {
            section {
                h2 { (printable(title)) }
                (content)
            }
        }
    }
}

/// The name of each series beside its colour.
pub(super) fn legend<S: AsRef<str>>(labels: impl IntoIterator<Item = S>) -> Markup {
    html! {
        p.legend {
            @for (series, label) in labels.into_iter().enumerate() {
                span {
                    i class=(colour_class(series)) {}
                    (printable(label.as_ref()))
                }
            }
        }
    }
}

/// A block of command lines, or nothing if there are none.
pub(super) fn commands(lines: &[String]) -> Markup {
    html! {
        @if !lines.is_empty() {
            pre { (printable(&lines.join("\n"))) }
        }
    }
}

pub(super) fn tone_class(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "plain",
        Tone::Good => "good",
        Tone::Bad => "bad",
        Tone::Unsure => "unsure",
    }
}

/// The class that gives the series with this index its colour.
pub(super) fn colour_class(series: usize) -> String {
    format!("c{}", series % COLOURS)
}
