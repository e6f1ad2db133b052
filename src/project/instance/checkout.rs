//! armbench's own checkouts of the commits of a user's repository.
//!
//! Each is a repository of its own that borrows the user's objects, so nothing is written in theirs,
//! as `git worktree` would. A pool keeps them for the next experiment. One that moves to another
//! commit keeps its builds, so only what differs is compiled.

use super::git::{self, git};
use crate::event::{Event, Events};
use crate::process::lock::Lock;
use crate::support::error::{At, Error, ErrorKind, Result};
use crate::support::files;
use std::fs;
use std::path::{Path, PathBuf};

/// The mode under which a tree lists a submodule.
const SUBMODULE_MODE: &str = "160000";
const SHA256_DIGITS: usize = 64;
/// The builds of a library that can only build in its tree.
const OWN_BUILDS: &str = "/build/armbench-*";

/// A work tree that nothing else changes while this lives.
#[derive(Debug)]
pub(crate) struct Checkout {
    pub top: PathBuf,
    pub commit: String,
    _lock: Lock,
}

/// What becomes of the files that earlier experiments have left among a checkout's sources.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Leftovers {
    Remove,
    KeepForSameCommit,
    /// As when the user moves their own tree to another commit.
    Keep,
}

impl Checkout {
    /// A checkout in `pool` for each of `commits`, which must differ.
    pub(crate) fn of_each(
        repository: &Path,
        commits: &[&str],
        pool: &Path,
        leftovers: Leftovers,
        events: Events<'_>,
    ) -> Result<Vec<Self>> {
        let mut free = free_slots(pool, commits.len())?;
        let mut take_holder_of = |commit: &&str| {
            let place = free.iter().position(|slot| slot.commit == *commit)?;
            Some(free.remove(place))
        };
        let holders: Vec<Option<Self>> = commits.iter().map(&mut take_holder_of).collect();

        let mut checkouts = Vec::new();
        for (commit, holder) in commits.iter().zip(holders) {
            let mut checkout = holder.unwrap_or_else(|| free.remove(0));
            if checkout.commit != *commit {
                let short = git::abbreviate(commit);
                let top = files::shown(&checkout.top);
                events(Event::Note(&format!("checking out {short} in {top}")));
            }
            checkout.move_to(repository, commit, leftovers)?;
            checkouts.push(checkout);
        }
        Ok(checkouts)
    }

    fn move_to(&mut self, repository: &Path, commit: &str, leftovers: Leftovers) -> Result<()> {
        let note = note_of_commit(&self.top);
        let mirror = Mirror {
            source: repository,
            top: &self.top,
            sweeps: match leftovers {
                Leftovers::Remove => true,
                Leftovers::KeepForSameCommit => self.commit != commit,
                Leftovers::Keep => false,
            },
        };
        // Until the move is whole, the slot holds no commit.
        let _ = fs::remove_file(&note);
        // The commit that it was at may have been pruned from the user's repository.
        if mirror.check_out(commit).is_err() {
            let _ = files::remove_tree(&self.top);
            mirror.check_out(commit)?;
        }
        self.commit = commit.into();
        files::write_atomically(&note, commit.as_bytes()).at("write", &note)
    }
}

/// Locks every slot that no other armbench uses, and makes new ones until there are `wanted`. Those
/// that were used longest ago come first, and new ones last.
fn free_slots(pool: &Path, wanted: usize) -> Result<Vec<Checkout>> {
    let mut slots = Vec::new();
    for number in 1.. {
        let top = pool.join(number.to_string());
        let lock_file = top.with_extension("lock");
        if slots.len() >= wanted && !lock_file.exists() {
            break;
        }
        match Lock::take_if_free(&lock_file, "a checkout") {
            Ok(lock) => slots.push(Checkout {
                commit: fs::read_to_string(note_of_commit(&top)).unwrap_or_default(),
                top,
                _lock: lock,
            }),
            Err(busy) if busy.kind == ErrorKind::Board => {}
            Err(error) => return Err(error),
        }
    }
    slots.sort_by_cached_key(|slot| {
        let note = note_of_commit(&slot.top).metadata();
        let last_use = note.and_then(|note| note.modified()).ok();
        (last_use.is_none(), last_use)
    });
    Ok(slots)
}

fn note_of_commit(top: &Path) -> PathBuf {
    top.with_extension("commit")
}

/// A work tree at `top` for the commits of the repository `source`.
#[derive(Clone, Copy)]
struct Mirror<'a> {
    source: &'a Path,
    top: &'a Path,
    /// Whether to remove what builds have left among the sources.
    sweeps: bool,
}

impl Mirror<'_> {
    fn check_out(self, commit: &str) -> Result<()> {
        self.borrow_objects(commit)?;
        self.git(
            commit,
            &["checkout", "--quiet", "--force", "--detach", commit],
        )?;
        if self.sweeps {
            self.git(commit, &["clean", "-qffdx", "--exclude", OWN_BUILDS])?;
        }
        // git only warns of a file whose content a partial clone lacks.
        if let Some(file) = self.git(commit, &["ls-files", "--deleted"])?.lines().next() {
            return Err(self.failure(commit, &format!("the content of {file} is missing")));
        }
        self.check_out_submodules(commit)
    }

    fn borrow_objects(self, commit: &str) -> Result<()> {
        let own = self.top.join(".git");
        if !own.exists() {
            fs::create_dir_all(self.top).at("create", self.top)?;
            let mut init = vec!["init", "--quiet", "--template="];
            init.extend((commit.len() == SHA256_DIGITS).then_some("--object-format=sha256"));
            self.git(commit, &init)?;
        }
        // A git that was killed leaves this, and the slot's lock shows that none runs.
        let _ = fs::remove_file(own.join("index.lock"));

        let ask_source =
            |args: &[&str]| git(self.source, args).map_err(|cause| self.failure(commit, &cause));
        let theirs = self
            .source
            .join(ask_source(&["rev-parse", "--git-common-dir"])?);
        // A build may name its version with `git describe`.
        let tags = ask_source(&[
            "for-each-ref",
            "--format=%(objectname) %(refname)",
            "refs/tags",
        ])?;
        let packed_refs: String = tags.lines().flat_map(|tag| [tag, "\n"]).collect();

        let write = |name: &str, content: &[u8]| {
            let path = own.join(name);
            fs::write(&path, content).at("write", &path)
        };
        write(
            "objects/info/alternates",
            theirs.join("objects").as_os_str().as_encoded_bytes(),
        )?;
        write("packed-refs", packed_refs.as_bytes())?;
        let _ = fs::remove_file(own.join("shallow"));
        if let Ok(cut_off_commits) = fs::read(theirs.join("shallow")) {
            write("shallow", &cut_off_commits)?;
        }
        Ok(())
    }

    /// A submodule that the user has not fetched stays empty, as it is in their tree.
    fn check_out_submodules(self, commit: &str) -> Result<()> {
        if !self.top.join(".gitmodules").exists() {
            return Ok(());
        }
        for entry in self
            .git(commit, &["ls-files", "-z", "--stage"])?
            .split('\0')
        {
            if let Some((facts, path)) = entry.split_once('\t')
                && let [SUBMODULE_MODE, its_commit, _] = facts.split(' ').collect::<Vec<_>>()[..]
                && self.source.join(path).join(".git").exists()
            {
                let submodule = Mirror {
                    source: &self.source.join(path),
                    top: &self.top.join(path),
                    ..self
                };
                submodule.check_out(its_commit)?;
            }
        }
        Ok(())
    }

    /// Runs git in the checkout, without the user's hooks.
    fn git(self, commit: &str, args: &[&str]) -> Result<String> {
        let args = [&["-c", "core.hooksPath=/dev/null"], args].concat();
        git(self.top, &args).map_err(|cause| self.failure(commit, &cause))
    }

    fn failure(self, commit: &str, cause: &str) -> Error {
        let (commit, source) = (git::abbreviate(commit), self.source.display());
        let error =
            Error::usage(format!("cannot check out {commit} of {source}: {cause}")).quoting(cause);
        if error.is_disk_full {
            return error.help("free some space, or move armbench's data with ARMBENCH_HOME");
        }
        error.help("armbench downloads nothing: fetch that commit there, with its files")
    }
}
