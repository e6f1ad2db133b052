//! Checks the manual without running it: its contents, its links, and that a test runs each block.

use crate::support::{checkout, entries_below};
use std::fs;
use std::path::Path;

/// The names of the manual's pages in the checkout.
fn pages() -> Vec<String> {
    let mut pages = Vec::from(["README.md", "CONTRIBUTING.md", "SECURITY.md"].map(String::from));
    let below_docs = entries_below(&checkout("docs")).into_iter();
    pages.extend(
        below_docs
            .filter(|name| Path::new(name).extension() == Some("md".as_ref()))
            .map(|name| format!("docs/{name}")),
    );
    pages
}

pub(super) fn read_checkout(name: &str) -> String {
    fs::read_to_string(checkout(name)).unwrap()
}

#[test]
fn every_block_of_commands_has_a_test() {
    for page in pages() {
        for block in read_checkout(&page).split("\n```sh").skip(1) {
            let (kind, commands) = block.split_once('\n').unwrap();

            assert!(
                is_accounted_for(&page, kind.trim(), commands),
                "nothing runs the `sh{kind}` block of {page}"
            );
        }
    }
}

/// Whether something runs a block of this kind, or the block says that nothing does.
fn is_accounted_for(page: &str, kind: &str, commands: &str) -> bool {
    let holds = |file: &str, text: &str| read_checkout(file).contains(text);
    match kind {
        "" => {
            let calls = [
                format!(r#"follow("quick", "{page}")"#),
                format!(r#"follow_as_job("{page}")"#),
            ];
            calls.iter().any(|call| holds("tests/cli/manual.rs", call))
        }
        "readme" => holds("README.md", commands.split_once("```").unwrap().0),
        "armcl" => holds(
            "tests/real_armcl/walkthrough.rs",
            &format!(r#"follow("armcl", "{page}")"#),
        ),
        "runtimes" => holds(
            "tests/real_runtimes.rs",
            &format!(r#"follow("runtimes", "{page}")"#),
        ),
        "install" => holds("scripts/install-test.sh", &format!("install {page}")),
        "ci" => {
            let script = commands.split_whitespace().next().unwrap();
            let callers = [".ci/run", "scripts/test.sh", "scripts/remote-test.sh"];
            callers.iter().any(|caller| holds(caller, script))
        }
        "untried" => true,
        _ => false,
    }
}

#[test]
fn every_link_leads_somewhere() {
    for page in pages() {
        for rest in read_checkout(&page).split("](").skip(1) {
            let (link, _) = rest.split_once(')').unwrap();

            assert!(
                leads_somewhere(&checkout(&page), link),
                "{page} has the broken link {link}"
            );
        }
    }
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() {
        page.to_owned()
    } else {
        page.with_file_name(file)
    };
    if anchor.is_empty() {
        return target.exists();
    }

    let text = fs::read_to_string(target).unwrap_or_default();
    let mut headings = text.lines().filter(|line| line.starts_with('#'));
    headings.any(|heading| anchor_of(heading) == anchor)
}

/// The anchor that GitHub gives a heading.
fn anchor_of(heading: &str) -> String {
    let title = heading.trim_start_matches('#').trim().to_lowercase();
    let mut anchor = title.replace(' ', "-");
    anchor.retain(|character| character.is_alphanumeric() || character == '-');
    anchor
}

#[test]
fn the_workflows_have_only_commands_that_are_run() {
    for page in ["docs/how-to/gate.md", "docs/how-to/nightly.md"].map(read_checkout) {
        let (tested, workflows) = page.split_once("```yaml").unwrap();
        let lines = workflows
            .lines()
            .map(|line| line.trim_start_matches([' ', '-']));
        let commands: Vec<&str> = lines.filter(|line| line.starts_with("armbench ")).collect();

        assert!(commands.len() > 5);
        for command in commands {
            assert!(tested.contains(command), "nothing runs `{command}`");
        }
    }
}

#[test]
fn every_page_is_in_the_book() {
    let contents = read_checkout("docs/SUMMARY.md");

    for page in pages().iter().filter_map(|page| page.strip_prefix("docs/")) {
        assert!(
            page == "SUMMARY.md" || contents.contains(&format!("]({page})")),
            "{page}"
        );
    }
}
