//! What a rerun will do, for the user to agree to.

use super::facts::moment;
use crate::experiment::rerun::{Fetch, Rerun};
use crate::project::manifest::{Program, Recipe};
use crate::support::values::Variables;
use crate::support::{files, text};
use toml::Spanned;

pub(crate) fn title(rerun: &Rerun) -> String {
    let run = &rerun.original.run;
    format!(
        "The run {} was made on {}, {}. To repeat it:",
        run.id,
        run.board_title(),
        moment(&run.started)
    )
}

/// Each step after its label. Nothing is cut short, since the end of a line may be what matters.
pub(crate) fn steps(rerun: &Rerun, words: &[String]) -> Vec<(&'static str, String)> {
    let origin = files::shown(&rerun.original.folder.origin_folder());
    let mut steps: Vec<_> = rerun
        .fetches
        .iter()
        .map(|fetch| ("Clone", clone_in_words(fetch, &origin)))
        .collect();
    if !rerun.kept_files.is_empty() {
        steps.push((
            "Copy",
            format!("{}, from {origin}", text::command_line(&rerun.kept_files)),
        ));
    }

    let of_library = rerun
        .library
        .as_ref()
        .and_then(|library| library.build.as_ref());
    let of_program = rerun
        .program
        .as_ref()
        .and_then(|program| program.build.as_ref());
    steps.extend(
        of_library
            .into_iter()
            .chain(of_program)
            .flat_map(build_steps),
    );
    steps.push(("Options", assignments(&rerun.options)));
    if let (Some(program), Some(key)) = (&rerun.program, &rerun.original.run.command) {
        steps.extend(command_steps(program, key));
    }
    steps.push(("As", format!("armbench {}", text::command_line(words))));
    steps.retain(|(_, text)| !text.is_empty());
    steps
}

fn clone_in_words(fetch: &Fetch, origin: &str) -> String {
    let mut words = format!("{} at {}", text::quote(&fetch.url), fetch.commit);
    if let Some(diff) = &fetch.diff {
        words += &format!(", with the edits in {origin}/{}", diff.path);
    }
    words
}

fn build_steps(recipe: &Recipe) -> Vec<(&'static str, String)> {
    let mut steps: Vec<_> = recipe
        .commands
        .get_ref()
        .iter()
        .map(|command| ("Build", line(command)))
        .collect();
    let options = recipe
        .options
        .iter()
        .map(|(name, value)| (name.clone(), value.get_ref().0.clone()));
    let mut settings: Variables = options.chain(recipe.environment.clone()).collect();
    settings.retain(|_, value| !value.is_empty());
    steps.extend([
        ("  with", assignments(&settings)),
        ("  after", line(&recipe.dry_run)),
    ]);
    steps
}

fn command_steps(program: &Program, key: &str) -> Vec<(&'static str, String)> {
    let Some(command) = program
        .command_named(key)
        .map(|name| &program.commands[name])
    else {
        return Vec::new();
    };
    let mut env = program.env.clone();
    env.extend(command.env.clone());
    env.retain(|_, value| !value.is_empty());
    vec![
        ("Prepare", line(&command.prepare)),
        (
            "Run",
            line([&command.executable].into_iter().chain(&command.args)),
        ),
        ("  with", assignments(&env)),
        ("Clean up", line(&command.cleanup)),
    ]
}

/// Only a word with a space is quoted, so that variables stay readable.
fn line<'a>(words: impl IntoIterator<Item = &'a Spanned<String>>) -> String {
    let shown = |word: &Spanned<String>| match word.get_ref() {
        word if word.contains(char::is_whitespace) => format!("{word:?}"),
        word => word.clone(),
    };
    words.into_iter().map(shown).collect::<Vec<_>>().join(" ")
}

fn assignments(variables: &Variables) -> String {
    let each = variables
        .iter()
        .map(|(name, value)| format!("{name}={}", text::quote(value)));
    each.collect::<Vec<_>>().join(" ")
}
