//! From one of CK's shell lines to a manifest's argument list.

use crate::project::manifest::{ROOTS, is_variable_name, template};
use crate::support::text::pattern;
use indexmap::IndexSet;
use regex::{Captures, Regex};

/// The variable that holds the program's folder, for a line that still runs through `sh -c`.
pub(super) const CK_SRC_PATH: &str = "CK_SRC_PATH";

/// The variable that holds the build folder, for a line that still runs through `sh -c`.
pub(super) const CK_BUILD_PATH: &str = "CK_BUILD_PATH";

/// These come from the user's environment, so declaring them would erase them.
const INHERITED: [&str; 7] = [
    "PATH",
    "HOME",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "PYTHONPATH",
    "PWD",
    "USER",
];

/// Converts a program's shell lines, and remembers what the manifest must provide for them.
#[derive(Debug)]
pub(super) struct LineConverter {
    target_file: String,
    variables_read: IndexSet<String>,
    unknown_substitutions: IndexSet<String>,
}

impl LineConverter {
    pub(super) fn new(target_file: &str) -> Self {
        Self {
            target_file: target_file.into(),
            variables_read: IndexSet::new(),
            unknown_substitutions: IndexSet::new(),
        }
    }

    /// The name of the executable that the program's build makes.
    pub(super) fn target_file(&self) -> &str {
        &self.target_file
    }

    /// The variables that the lines so far read, and that a manifest may declare.
    pub(super) fn variables_read(&self) -> &IndexSet<String> {
        &self.variables_read
    }

    /// CK's `$#name#$` in the lines so far that have no counterpart.
    pub(super) fn unknown_substitutions(&self) -> &IndexSet<String> {
        &self.unknown_substitutions
    }

    /// Converts a line such as `$#BIN_FILE#$ -n $<<N>>$` to at least one word, each a manifest's
    /// template. A line that needs a shell becomes `sh -c LINE`.
    pub(super) fn argv(&mut self, ck_line: &str) -> Vec<String> {
        let line = self.rewrite_for_shell(ck_line);

        let mut needs_shell = has_shell_syntax(&line);
        for found in shell_variable().captures_iter(&line) {
            let name = &found[1];
            if INHERITED.contains(&name) || ROOTS.contains(&name) {
                needs_shell = true;
            } else {
                self.variables_read.insert(name.into());
            }
        }

        if !needs_shell && let Some(words) = split_into_templates(&line) {
            return words;
        }
        vec![
            "sh".into(),
            "-c".into(),
            template::escape(&quote_folders(&line)),
        ]
    }

    /// Replaces all of CK's own notation with what a shell understands.
    fn rewrite_for_shell(&mut self, ck_line: &str) -> String {
        // `$<<NAME>>$` and `$#env1#$NAME$#env2#$` are both `${NAME}`.
        let ck_variable = pattern!(r"\$<<(\w+)>>\$|\$#env1#\$(\w+)\$#env2#\$");
        let line = ck_variable.replace_all(ck_line.trim(), "$${$1$2}");

        let substitution = pattern!(r"\$#(.*?)#\$");
        let line = substitution.replace_all(&line, |found: &Captures<'_>| self.substitute(found));

        // CK runs in the program's tmp/, so a path that starts with `../` is the program's.
        let parent_folder = pattern!(r#"(^|[\s="'])\.\./"#);
        parent_folder
            .replace_all(&line, "$1$${CK_SRC_PATH}/")
            .into()
    }

    /// What stands for CK's `$#name#$`. Group 1 of `found` is the name.
    fn substitute(&mut self, found: &Captures<'_>) -> String {
        match &found[1] {
            "BIN_FILE" => format!("${{CK_BUILD_PATH}}/{}", self.target_file),
            "src_path" | "src_path_local" => "${CK_SRC_PATH}/".into(),
            "up_dir" | "previous_dir" => "../".into(),
            "script_ext" => ".sh".into(),
            "dir_sep" => "/".into(),
            name if name.starts_with("dataset_") && is_variable_name(name) => {
                format!("${{{}}}", name.to_uppercase())
            }
            _ => {
                self.unknown_substitutions.insert(found[0].into());
                "${CK_OTHER_ENTRY}/".into()
            }
        }
    }
}

/// Keeps a shell from splitting CK's variables for folders at a space, whatever quotes they are in.
fn quote_folders(line: &str) -> String {
    let token = pattern!(r#"\$\{CK_(?:SRC|BUILD)_PATH\}|\\.|\$\(|['"`)]"#);
    // The quotes and substitutions that are open, each as the character that ends it.
    let mut open: Vec<&str> = Vec::new();
    let rewrite = |found: &Captures<'_>| {
        let text = &found[0];
        let innermost = open.last().copied();
        match (text, innermost) {
            _ if text.starts_with("${") => {
                return match innermost {
                    Some("'") => format!("'\"{text}\"'"),
                    Some("\"") => text.to_owned(),
                    _ => format!("\"{text}\""),
                };
            }
            // Between single quotes, a backslash escapes nothing.
            ("\\'", Some("'")) => drop(open.pop()),
            _ if innermost == Some(text) => drop(open.pop()),
            (_, Some("'")) | ("'", Some("\"")) => {}
            ("'", _) => open.push("'"),
            ("\"", _) => open.push("\""),
            ("`", _) => open.push("`"),
            ("$(", _) => open.push(")"),
            _ => {}
        }
        text.to_owned()
    };
    token.replace_all(line, rewrite).into()
}

/// `${NAME}`, with the name in group 1.
fn shell_variable() -> &'static Regex {
    pattern!(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
}

/// Whether the line has more than words, double quotes and `${NAME}`, or starts with `NAME=`.
fn has_shell_syntax(line: &str) -> bool {
    let without_variables = shell_variable().replace_all(line, "v");
    pattern!(r"[|&;<>()*?`$'\\~\n]|^\s*\w+=").is_match(&without_variables)
}

/// The words of a line that needs no shell. `None` if a quote is open, or it names no program.
fn split_into_templates(line: &str) -> Option<Vec<String>> {
    let words = shlex::split(line)?;
    let (program, args) = words.split_first()?;
    if program.is_empty() {
        return None;
    }

    let quoted = quoted_variables(line);
    let mut templates = vec![with_roots(program)];
    for arg in args {
        // A shell splits a variable that stands alone and unquoted, and drops an empty one.
        match lone_variable(arg) {
            Some(name) if !quoted.contains(name) && !name.starts_with(CK_SRC_PATH) => {
                templates.push(format!("${{{name}...}}"));
            }
            _ => templates.push(with_roots(arg)),
        }
    }
    Some(templates)
}

/// The names of the variables that follow a double quote.
fn quoted_variables(line: &str) -> IndexSet<&str> {
    pattern!(r#""\$\{(\w+)\}"#)
        .captures_iter(line)
        .filter_map(|found| Some(found.get(1)?.as_str()))
        .collect()
}

/// The name, if `word` is just `${NAME}`.
fn lone_variable(word: &str) -> Option<&str> {
    let found = pattern!(r"^\$\{(\w+)\}$").captures(word)?;
    Some(found.get(1)?.as_str())
}

/// Replaces CK's variables for folders with armbench's roots, for a word that no shell will read.
fn with_roots(word: &str) -> String {
    word.replace("${CK_SRC_PATH}", "${PROGRAM_DIR}")
        .replace("${CK_BUILD_PATH}", "${BUILD_DIR}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_simple_line_becomes_arguments() {
        let mut lines = LineConverter::new("a");
        assert_eq!(
            lines.argv(r#"$#BIN_FILE#$ -n $<<N>>$ "$<<Q>>$" --in=..$#dir_sep#$x"#),
            [
                "${BUILD_DIR}/a",
                "-n",
                "${N...}",
                "${Q}",
                "--in=${PROGRAM_DIR}/x"
            ]
        );
        assert!(lines.variables_read().contains("N"));
    }

    #[test]
    fn a_folder_with_a_space_stays_one_word_in_any_quotes() {
        let line = r#"printf '<%s>' @/a '@/b' "it's @/c" "$(printf %s @/d)" \"@/e"#;
        let script = quote_folders(&line.replace('@', "${CK_SRC_PATH}"));
        let printed = duct::cmd!("sh", "-c", script)
            .env(CK_SRC_PATH, "x  y")
            .read();
        assert_eq!(
            printed.unwrap(),
            "<x  y/a><x  y/b><it's x  y/c><x  y/d><\"x  y/e>"
        );
    }

    #[test]
    fn a_shell_stays_where_it_is_needed() {
        let mut lines = LineConverter::new("a");
        assert_eq!(
            lines.argv("A=1 ../run$#script_ext#$ | tee $x"),
            ["sh", "-c", "A=1 \"$${CK_SRC_PATH}\"/run.sh | tee $$x"]
        );
        assert_eq!(lines.argv("ls ${HOME}"), ["sh", "-c", "ls $${HOME}"]);
        assert!(!lines.variables_read().contains("HOME"));
    }
}
