//! `--command`: a line that is split into words, and run without a manifest or a shell.

use crate::experiment::lab::Lab;
use crate::experiment::site::Site;
use crate::plan::{self, Plan, RunSettings};
use crate::project::manifest::Rooted;
use crate::support::error::{Error, Result};
use crate::support::text;
use crate::support::values::Variables;
use std::path::Path;

/// Executables that hand `$NAME` to a shell.
const SHELLS: [&str; 5] = ["sh", "bash", "dash", "zsh", "env"];

/// Plans `line`, to start in `folder`. `{NAME}` and `${NAME}` stand for the user's variables.
/// `in_revision` makes the paths in a text lead to the variant's revision.
pub(super) fn plan(
    lab: &Lab<'_>,
    site: &Site,
    line: &str,
    folder: &Path,
    in_revision: impl Fn(&str) -> String,
    mut settings: RunSettings,
) -> Result<Plan> {
    let given = &settings.request.env;
    let words = words(line)?;
    let warning = shell_warning(line).or_else(|| placeholder_warning(&words, given));
    // Said at once, since it may explain why the line cannot start.
    if let Some(warning) = &warning {
        lab.warn(warning);
    }
    let fill = |word: &String| text::fill_placeholders(word, |_, name| given.get(name).cloned());
    settings.request.args = words.iter().map(|word| in_revision(&fill(word))).collect();

    let (driver, reads_stdin) = (None, false);
    let mut plan = plan::bare(settings, driver, folder, reads_stdin)?;
    plan.warnings.extend(warning);
    let hooks = &mut plan.launch.hooks;
    for word in hooks.prepare.iter_mut().chain(&mut hooks.cleanup) {
        *word = Rooted::literal(&in_revision(&word.text(&plan.roots)));
    }
    if site.remote().is_some() {
        plan.launch.inputs = plan::files_named_by(&plan.launch, folder);
    }
    Ok(plan)
}

fn words(line: &str) -> Result<Vec<String>> {
    let Some(words) = text::split_words(line) else {
        let error = Error::usage(format!("--command `{line}` leaves a quote or a `\\` open"));
        return Err(error.help(r"close the quote, or write \' for one that is text"));
    };
    match words.first() {
        Some(first) if text::pattern!("^[A-Za-z_][A-Za-z0-9_]*=").is_match(first) => {
            let error = Error::usage(format!(
                "no shell reads --command, so `{first}` sets nothing"
            ));
            Err(error.help("use --env or --vary, or begin the line with `env`"))
        }
        Some(first) if !first.is_empty() => Ok(words),
        _ => Err(Error::usage("a --command is empty").help("give an executable and its arguments")),
    }
}

fn shell_warning(line: &str) -> Option<String> {
    let operator = text::shell_operator_in(line)?;
    Some(format!(
        "no shell reads `{line}`, so `{operator}` is only text in its arguments; for a shell, write sh -c '...'"
    ))
}

/// A warning if a word seems meant for a variable, and stays as it is.
fn placeholder_warning(words: &[String], given: &Variables) -> Option<String> {
    let executable = words.first()?.rsplit('/').next()?;
    let example = given
        .keys()
        .next()
        .filter(|_| !SHELLS.contains(&executable))?;

    let placeholder = text::pattern!(r"\{([A-Z][A-Z0-9_]*)\}|\$(\w+)");
    let mut all = words
        .iter()
        .flat_map(|word| placeholder.captures_iter(word));
    let unfilled = all.find(|found| match found.get(1) {
        Some(in_braces) => !given.contains_key(in_braces.as_str()),
        None => given.contains_key(&found[2]),
    })?;
    Some(format!(
        "`{}` stays as it is in --command; a variable of --vary or --env is written as {{{example}}}",
        &unfilled[0]
    ))
}
