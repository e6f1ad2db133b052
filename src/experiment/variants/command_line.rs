//! `--command`: a line that is split into words, and run without a manifest or a shell.

use crate::experiment::lab::Lab;
use crate::experiment::site::Site;
use crate::plan::{self, Plan, RunSettings};
use crate::support::error::{Error, Result};
use crate::support::text;
use std::path::Path;

/// Plans `line`, to start in `folder`. `{NAME}` and `${NAME}` stand for the user's variables.
pub(super) fn plan(
    lab: &Lab<'_>,
    site: &Site,
    line: &str,
    folder: &Path,
    mut settings: RunSettings,
) -> Result<Plan> {
    let request = &mut settings.request;
    let fill =
        |word: &String| text::fill_placeholders(word, |_, name| request.env.get(name).cloned());
    request.args = words(line)?.iter().map(fill).collect();

    let warning = shell_warning(line);
    // Said at once, since it may explain why the line cannot start.
    if let Some(warning) = &warning {
        lab.warn(warning);
    }

    let (driver, reads_stdin) = (None, false);
    let mut plan = plan::bare(settings, driver, folder, reads_stdin)?;
    plan.warnings.extend(warning);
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
