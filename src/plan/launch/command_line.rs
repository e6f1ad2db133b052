//! A command line as the user typed it, to be started as their shell would.

use crate::project::manifest::Rooted;
use crate::support::error::{At, Result};
use crate::support::files;
use std::path::{self, Path, PathBuf};

pub(in crate::plan) struct CommandLine {
    /// A path is absolute. A plain name is left to be searched for on `PATH`.
    pub executable: Rooted,
    pub args: Vec<Rooted>,
    /// What must go along to a target: the executable, if it was typed as a relative path. An
    /// absolute path or a plain name is expected to exist on the target too.
    pub user_files: Vec<PathBuf>,
}

impl CommandLine {
    /// `words` were typed in `folder`.
    pub(in crate::plan) fn of(words: &[String], folder: &Path) -> Result<Self> {
        let mut words = words.iter().map(String::as_str);
        let typed = words.next().unwrap_or_default();
        let mut line = Self {
            executable: Rooted::literal(typed),
            args: words.map(Rooted::literal).collect(),
            user_files: Vec::new(),
        };

        if typed.contains('/') {
            let path = path::absolute(folder.join(typed)).at("resolve", typed)?;
            line.executable = Rooted::literal(files::utf8(&path)?);
            if Path::new(typed).is_relative() {
                line.user_files.push(path);
            }
        }
        Ok(line)
    }
}
