//! From one of CK's shell lines to an argument list.

use crate::project::manifest::{ROOTS, template};
use crate::support::text::pattern;
use indexmap::IndexSet;
use regex::Captures;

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

#[derive(Debug, Default)]
pub(crate) struct Lines {
    /// The variables that the lines read.
    pub variables: IndexSet<String>,
    /// CK's substitutions that have no counterpart.
    pub unknown: IndexSet<String>,
    pub target_file: String,
}

impl Lines {
    /// A line that needs a shell keeps one; its folders then come from `CK_SRC_PATH` and `CK_BUILD_PATH`.
    pub(crate) fn argv(&mut self, line: &str) -> Vec<String> {
        let line = self.in_shell_terms(line);
        let variable = pattern!(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}");
        let names = variable
            .captures_iter(&line)
            .map(|found| found[1].to_owned());
        let (inherited, own): (Vec<String>, Vec<String>) =
            names.partition(|name| INHERITED.iter().chain(&ROOTS).any(|known| known == name));
        self.variables.extend(own);
        let rest = variable.replace_all(&line, "v");
        let needs_shell =
            !inherited.is_empty() || pattern!(r"[|&;<>()*?`$'\\~\n]|^\s*\w+=").is_match(&rest);
        let Some(words) = shlex::split(&line)
            .filter(|words| !needs_shell && words.first().is_some_and(|first| !first.is_empty()))
        else {
            return vec!["sh".into(), "-c".into(), template::escape(&line)];
        };
        let quoted: IndexSet<&str> = pattern!(r#""\$\{\w+\}"#)
            .find_iter(&line)
            .map(|found| &found.as_str()[1..])
            .collect();
        let word = |(index, word): (usize, String)| match word.strip_suffix('}') {
            // A shell splits a variable that stands alone and unquoted, and drops an empty one.
            Some(open)
                if index > 0
                    && pattern!(r"^\$\{\w+\}$").is_match(&word)
                    && !quoted.contains(word.as_str())
                    && !word.starts_with("${CK_SRC_PATH") =>
            {
                format!("{open}...}}")
            }
            _ => word
                .replace("${CK_SRC_PATH}", "${PROGRAM_DIR}")
                .replace("${CK_BUILD_PATH}", "${BUILD_DIR}"),
        };
        words.into_iter().enumerate().map(word).collect()
    }

    fn in_shell_terms(&mut self, line: &str) -> String {
        let line = pattern!(r"\$<<(\w+)>>\$|\$#env1#\$(\w+)\$#env2#\$")
            .replace_all(line.trim(), "$${$1$2}");
        let line =
            pattern!(r"\$#(.*?)#\$").replace_all(&line, |found: &Captures<'_>| match &found[1] {
                "BIN_FILE" => format!("${{CK_BUILD_PATH}}/{}", self.target_file),
                "src_path" | "src_path_local" => "${CK_SRC_PATH}/".into(),
                "up_dir" | "previous_dir" => "../".into(),
                "script_ext" => ".sh".into(),
                "dir_sep" => "/".into(),
                name if name.starts_with("dataset_")
                    && crate::project::manifest::is_variable_name(name) =>
                {
                    format!("${{{}}}", name.to_uppercase())
                }
                _ => {
                    self.unknown.insert(found[0].into());
                    "${CK_OTHER_ENTRY}/".into()
                }
            });
        // CK runs in the program's tmp/.
        pattern!(r#"(^|[\s="'])\.\./"#)
            .replace_all(&line, "$1$${CK_SRC_PATH}/")
            .into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_stays_only_where_it_is_needed() {
        let mut lines = Lines {
            target_file: "a".into(),
            ..Lines::default()
        };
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
        assert_eq!(
            lines.argv("A=1 ../run$#script_ext#$ | tee $x"),
            ["sh", "-c", "A=1 $${CK_SRC_PATH}/run.sh | tee $$x"]
        );
    }
}
