//! `--rev`: the checkouts that stand in for the user's source.

use crate::experiment::lab::Lab;
use crate::plan::RevisionSource;
use crate::project::instance::{Checkout, Instance, InstanceKind, Leftovers, UsersRepository, git};
use crate::project::manifest::{PROGRAM_DIR, Program, Roots, SOURCE_DIR};
use crate::support::error::{Error, Result};
use crate::support::files;
use crate::support::text::pattern;
use indexmap::IndexSet;
use regex::Captures;
use std::fs;
use std::path::{Path, PathBuf};

/// What has revisions.
#[derive(Clone, Copy)]
pub(in crate::experiment) enum Versioned<'a> {
    Instance(&'a Instance),
    Program(&'a Program),
    /// The folder that a `--command` starts in.
    Folder(&'a Path),
}

/// One revision of a folder of the user's.
#[derive(Debug, Clone)]
pub(in crate::experiment) struct RevisionFolder {
    pub commit: String,
    pub folder: PathBuf,
    pub source: RevisionSource,
    /// The top of the user's repository, and that of the checkout.
    tops: [PathBuf; 2],
}

impl<'a> Versioned<'a> {
    /// The instance's source, else the program's own folder.
    pub(in crate::experiment) fn of(program: &'a Program, instance: Option<&'a Instance>) -> Self {
        instance.map_or(Self::Program(program), Self::Instance)
    }

    /// A folder for each of `revisions`. They stay as they are while the checkouts live that are
    /// added to `held`.
    pub(in crate::experiment) fn check_out(
        self,
        lab: &Lab<'_>,
        revisions: &[&str],
        held: &mut Vec<Checkout>,
    ) -> Result<Vec<RevisionFolder>> {
        let repository = self.repository()?;
        let commit_of = |revision: &&str| self.commit(&repository, revision);
        let commits: Vec<String> = revisions.iter().map(commit_of).collect::<Result<_>>()?;
        let distinct: IndexSet<&str> = commits.iter().map(String::as_str).collect();

        let pool = match self {
            Self::Instance(instance) => lab.home().checkouts_of(&instance.name),
            Self::Program(program) => lab.home().checkouts_of_folder("program", &program.folder),
            Self::Folder(_) => lab.home().checkouts_of_folder("commands", &repository.top),
        };
        // A build's stamp accounts for what it leaves in its source, and nothing does for a shell line.
        let leftovers = match self {
            Self::Folder(_) => Leftovers::Remove,
            _ => Leftovers::KeepForSameCommit,
        };
        let wanted = Vec::from_iter(distinct);
        let checkouts = Checkout::of_each(
            &repository.top,
            &wanted,
            &pool,
            leftovers,
            &mut lab.events(),
        )?;

        let mut folders = Vec::new();
        for commit in &commits {
            for checkout in checkouts.iter().filter(|one| one.commit == *commit) {
                folders.push(self.folder_in(&checkout.top, commit, &repository)?);
            }
        }
        held.extend(checkouts);
        Ok(folders)
    }

    /// The commit that `revision` names now.
    pub(in crate::experiment) fn commit(
        self,
        repository: &UsersRepository,
        revision: &str,
    ) -> Result<String> {
        match self {
            Self::Instance(instance) if instance.kind == InstanceKind::Git => {
                repository.commit_at_origin(revision)
            }
            _ => repository.commit(revision),
        }
    }

    pub(in crate::experiment) fn folder(&self) -> &Path {
        match self {
            Self::Instance(instance) => &instance.path,
            Self::Program(program) => &program.folder,
            Self::Folder(folder) => folder,
        }
    }

    pub(in crate::experiment) fn repository(self) -> Result<UsersRepository> {
        let subject = match self {
            Self::Instance(instance) if instance.is_prebuilt() => {
                let message = format!(
                    "`{}` is prebuilt, so no revision of it can be built",
                    instance.name
                );
                return Err(Error::usage(message)
                    .help("register its repository with `armbench instance add --source`"));
            }
            Self::Instance(instance) => format!("the source of `{}`", instance.name),
            Self::Program(program) => format!("the folder of {}", program.name),
            Self::Folder(_) => "the current folder".into(),
        };
        UsersRepository::around(self.folder(), &subject)
    }

    /// Its counterpart among the files of `commit`, which are at `top`.
    pub(in crate::experiment) fn folder_in(
        self,
        top: &Path,
        commit: &str,
        repository: &UsersRepository,
    ) -> Result<RevisionFolder> {
        let subfolder = &repository.subfolder;
        // Joining an empty path would leave a slash at the end.
        let folder: PathBuf = top.join(subfolder).components().collect();
        if !folder.is_dir() {
            let commit = git::abbreviate(commit);
            let message = format!("the commit {commit} has no {}", subfolder.display());
            return Err(Error::usage(message).help("choose a revision that has it"));
        }

        let root = match self {
            Self::Instance(_) => SOURCE_DIR,
            Self::Program(_) | Self::Folder(_) => PROGRAM_DIR,
        };
        let is_top = subfolder.as_os_str().is_empty();
        let source = RevisionSource {
            working_tree: Roots::from([(root.into(), files::utf8(self.folder())?.into())]),
            surrounding_commit: (!is_top).then(|| commit.into()),
        };
        Ok(RevisionFolder {
            commit: commit.into(),
            folder,
            source,
            tops: [repository.top.clone(), top.into()],
        })
    }
}

impl RevisionFolder {
    /// `text`, with each absolute path into the user's repository led to this revision's file of
    /// that name. Without that, every revision would time the working tree.
    pub(in crate::experiment) fn redirect_paths(&self, text: &str) -> String {
        if let Some(whole) = self.redirect(text) {
            return whole;
        }
        let path_in_text = pattern!(r#"(^|[\s'"=,:;&|<>(])(/[^\s'",:;&|<>()]*)"#);
        let replacement = |found: &Captures<'_>| match self.redirect(&found[2]) {
            Some(path) => format!("{}{path}", &found[1]),
            None => found[0].into(),
        };
        path_in_text.replace_all(text, replacement).into_owned()
    }

    /// `None` for a path elsewhere, and for data that the revision lacks. An executable that it lacks
    /// must be missed, since it was built from other sources.
    fn redirect(&self, path: &str) -> Option<String> {
        let [users_top, own_top] = &self.tops;
        let real = fs::canonicalize(path)
            .ok()
            .filter(|_| path.starts_with('/'))?;
        let own: PathBuf = own_top
            .join(real.strip_prefix(users_top).ok()?)
            .components()
            .collect();
        let is_executable = which::which(&real).is_ok();
        (own.exists() || is_executable).then(|| own.to_string_lossy().into_owned())
    }

    /// The program and the instance, with this revision's folder in the place of the user's.
    pub(in crate::experiment) fn sources(
        &self,
        lab: &Lab<'_>,
        program: &Program,
        command: &str,
        instance: Option<Instance>,
    ) -> (Program, Option<Instance>) {
        let Some(mut instance) = instance else {
            return (self.program(lab, program, command), None);
        };
        instance.path.clone_from(&self.folder);
        (program.clone(), Some(instance))
    }

    /// `program` as this revision has it. How it is built may be what changed, so the revision's own
    /// manifest counts. If that lacks `command`, today's is used on the revision's files.
    fn program(&self, lab: &Lab<'_>, program: &Program, command: &str) -> Program {
        let its_own = lab.workspace.program(self.folder.to_str());
        if let Ok(mut its_own) = its_own
            && its_own.commands.contains_key(command)
        {
            its_own.name.clone_from(&program.name);
            return its_own;
        }

        // It names no commit, so that a bisection says it once.
        lab.note(&format!(
            "a commit has no manifest with `{command}`, so the working tree's is used"
        ));
        let mut moved = program.clone();
        if moved.files == moved.folder {
            moved.files.clone_from(&self.folder);
        }
        moved.folder.clone_from(&self.folder);
        moved
    }
}
