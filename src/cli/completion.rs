//! Completions for shells: clap's for commands and flags, and ours for the names that users gave.

use super::args::Cli;
use crate::project::instance::Instances;
use crate::project::workspace::Workspace;
use crate::record::Store;
use crate::remote::host::Targets;
use crate::support::error::Result;
use crate::support::text;
use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;
use indexmap::IndexSet;

/// A results folder can hold more runs than a shell's list is good for.
const RUNS_OFFERED: usize = 50;

const FUNCTION_START: &str = "_armbench() {\n";

const BASH_NAMES: &str = r#"    mapfile -t COMPREPLY < <(armbench complete-names -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2> /dev/null)
    [[ ${#COMPREPLY[@]} -eq 0 ]] || return 0
"#;

const ZSH_NAMES: &str = r#"    local -a names=(${(f)"$(armbench complete-names -- "${(@)words[2,CURRENT]}" 2> /dev/null)"})
    (( $#names )) && compadd -a names && return
"#;

const FISH_NAMES: &str = r#"
function __fish_armbench_names
    set -l word (commandline -ct)
    armbench complete-names -- (commandline -opc)[2..] (string split -m 1 = -- "$word") 2> /dev/null
end
complete -c armbench -n '__fish_armbench_names | string length -q' -f -a '(__fish_armbench_names)'
complete -c armbench -n '__fish_armbench_names | string length -q' -l cmd-key -l instance -l program -l target -x -a '(__fish_armbench_names)'
"#;

/// What a word on the command line names.
enum Named {
    Program,
    Command,
    Instance,
    Target,
    Run,
}

/// A command line as far as it is typed.
struct Line<'a> {
    command: &'a Command,
    /// The name of the command that this one is below, such as `instance` for `use`.
    parent: &'a str,
    positionals: Vec<&'a str>,
    /// The flag whose value comes next.
    open_flag: Option<&'a Arg>,
}

pub(super) fn script(shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "armbench", &mut script);
    let script = String::from_utf8_lossy(&script);
    let starting_with =
        |code: &str| script.replacen(FUNCTION_START, &format!("{FUNCTION_START}{code}"), 1);
    let script = match shell {
        Shell::Bash => starting_with(BASH_NAMES),
        Shell::Zsh => starting_with(ZSH_NAMES),
        Shell::Fish => format!("{script}{FISH_NAMES}"),
        _ => script.to_string(),
    };
    script.into_bytes()
}

/// The names that complete the last of `words`, which follow `armbench`.
pub(super) fn names(words: &[String]) -> Result<Vec<String>> {
    let Some((typed, earlier)) = words.split_last() else {
        return Ok(Vec::new());
    };
    // bash makes a word of the `=` in `--flag=value`.
    let typed = typed.trim_start_matches('=');
    let mut root = Cli::command();
    root.build();
    let line = Line::read(&root, earlier.iter().filter(|word| *word != "="));
    let Some(kind) = line.as_ref().and_then(Line::next_word) else {
        return Ok(Vec::new());
    };

    let program = line
        .as_ref()
        .and_then(|line| line.positionals.first().copied());
    let mut names = known_names(&kind, program)?;
    // Any other name would have to be quoted, in each shell's own way.
    names.retain(|name| name.starts_with(typed) && text::is_plain_name(name));
    Ok(names)
}

fn known_names(kind: &Named, program: Option<&str>) -> Result<Vec<String>> {
    let workspace = Workspace::find()?;
    Ok(match kind {
        Named::Program => workspace.program_names().into_iter().collect(),
        Named::Command => workspace
            .program(program)?
            .commands
            .keys()
            .cloned()
            .collect(),
        Named::Instance => {
            let instances = Instances::of(&workspace.home).readable();
            instances
                .into_iter()
                .map(|instance| instance.name)
                .collect()
        }
        Named::Target => Targets::of(&workspace.home).names(),
        Named::Run => {
            let mut names = IndexSet::from(["latest".to_owned()]);
            let newest = Store::new(workspace.results_folder())
                .entries()
                .rev()
                .take(RUNS_OFFERED);
            for (entry, _) in newest.flatten() {
                names.extend(entry.name);
                names.insert(entry.id);
            }
            Vec::from_iter(names)
        }
    })
}

impl<'a> Line<'a> {
    /// `None` after `--`, where the words are the program's.
    fn read(root: &'a Command, words: impl Iterator<Item = &'a String>) -> Option<Self> {
        let mut line = Self {
            command: root,
            parent: "",
            positionals: Vec::new(),
            open_flag: None,
        };
        for word in words {
            if line.open_flag.take().is_some() {
                continue;
            }
            if word == "--" {
                return None;
            } else if word.starts_with('-') {
                line.open_flag = line
                    .flag(word)
                    .filter(|flag| flag.get_action().takes_values());
            } else if let Some(below) = line.command.find_subcommand(word) {
                line.parent = line.command.get_name();
                line.command = below;
            } else {
                line.positionals.push(word);
            }
        }
        Some(line)
    }

    fn flag(&self, word: &str) -> Option<&'a Arg> {
        self.command.get_arguments().find(|flag| {
            let long = flag.get_long().map(|long| format!("--{long}"));
            let short = flag.get_short().map(|short| format!("-{short}"));
            [long, short]
                .iter()
                .flatten()
                .any(|spelling| spelling == word)
        })
    }

    fn next_word(&self) -> Option<Named> {
        let positionals: Vec<&Arg> = self.command.get_positionals().collect();
        let repeated = positionals.last().filter(|last| last.get_id() == "runs");
        let positional = positionals
            .get(self.positionals.len())
            .or(repeated)
            .copied();
        let argument = self.open_flag.or(positional)?;

        let is_new_name = self.command.get_name() == "add";
        match (argument.get_id().as_str(), self.parent) {
            ("program", _) => Some(Named::Program),
            ("cmd_key", _) => Some(Named::Command),
            ("run" | "runs" | "a" | "b", _) => Some(Named::Run),
            ("name", _) if is_new_name => None,
            ("instance", _) | ("name", "instance") => Some(Named::Instance),
            ("target", _) | ("name", "target") => Some(Named::Target),
            _ => None,
        }
    }
}
