//! Finds the run that a user means by a word on the command line.

use super::folder::RESULT_FILE;
use super::{RunFolder, Store};
use crate::support::error::{Error, Result};
use crate::support::text;
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

/// How many ids the error for an ambiguous prefix shows.
const IDS_SUGGESTED: usize = 5;

/// Looks up any number of runs, for the cost of reading the results folder once.
pub(crate) struct RunFinder<'a> {
    store: &'a Store,
    /// Oldest first.
    folders: Vec<RunFolder>,
    /// The index of each of those, by its name.
    by_id: HashMap<String, usize>,
    names: OnceCell<RunNames>,
}

/// The run that a word means.
pub(crate) struct FoundRun {
    pub folder: RunFolder,
    /// For a name: why a newer run, which may have that name too, cannot be read.
    pub doubt: Option<Error>,
}

/// What the runs' results say of their names.
#[derive(Default)]
struct RunNames {
    /// By name: the id and the folder of the newest run.
    newest: HashMap<String, (String, RunFolder)>,
    /// The folder's name of the newest run that cannot be read, and why.
    unreadable: Option<(String, Error)>,
}

impl<'a> RunFinder<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
        let folders = store.possible_runs();
        let names = folders.iter().map(|folder| folder.folder_name().to_owned());
        Self {
            store,
            by_id: names.zip(0..).collect(),
            folders,
            names: OnceCell::new(),
        }
    }

    /// `wanted` is tried, in this order, as `latest`, an id, a name, the path of a folder or of a
    /// `result.json`, and the start of an id.
    pub(crate) fn find(&self, wanted: &str) -> Result<FoundRun> {
        let certain = |folder| FoundRun {
            folder,
            doubt: None,
        };
        let exact_match = (self.find_by_id(wanted).map(certain))
            .or_else(|| self.find_by_name(wanted))
            .or_else(|| find_by_path(wanted).map(certain));
        match exact_match {
            Some(found) => Ok(found),
            None => self.find_by_prefix(wanted).map(certain),
        }
    }

    /// The runs of the newest experiment that was given this name, the baseline's first. `None` if
    /// there is none, or if `name` means a single run, as it does if a newer one has it.
    pub(crate) fn find_experiment(&self, name: &str) -> Option<Result<Vec<FoundRun>>> {
        if self.find_by_id(name).is_some() {
            return None;
        }
        let names = self.names();
        let (newest, newest_id) = names.of_variants(name).max_by_key(|(_, id)| *id)?;
        let means_single_run = match names.newest.get(name) {
            Some((id, _)) => id > newest_id,
            None => self.find(name).is_ok(),
        };
        if means_single_run {
            return None;
        }
        let newest = self.find_by_name(newest)?;
        let ids = newest.folder.load().ok()?.interleaving?.runs;

        let with_doubt = |id: &String| {
            Ok(FoundRun {
                doubt: newest.doubt.clone(),
                ..self.find(id)?
            })
        };
        Some(ids.iter().map(with_doubt).collect())
    }

    /// The run with this id, or the newest run for `latest`.
    fn find_by_id(&self, id: &str) -> Option<RunFolder> {
        let found = if id == "latest" {
            self.folders.iter().rfind(|folder| folder.may_have_result())
        } else {
            Some(&self.folders[*self.by_id.get(id)?]).filter(|folder| folder.may_have_result())
        };
        found.cloned()
    }

    /// The newest run with this name.
    fn find_by_name(&self, name: &str) -> Option<FoundRun> {
        let names = self.names();
        let (id, folder) = names.newest.get(name)?;
        let doubt = match &names.unreadable {
            Some((other, why)) if other > id => Some(may_be_newer(name, id, why)),
            _ => None,
        };
        Some(FoundRun {
            folder: folder.clone(),
            doubt,
        })
    }

    fn names(&self) -> &RunNames {
        self.names.get_or_init(|| RunNames::read(&self.folders))
    }

    fn find_by_prefix(&self, prefix: &str) -> Result<RunFolder> {
        let is_match = |folder: &&RunFolder| {
            !prefix.is_empty()
                && folder.folder_name().starts_with(prefix)
                && folder.may_have_result()
        };
        let matches: Vec<&RunFolder> = self.folders.iter().filter(is_match).collect();

        match matches[..] {
            [only] => Ok(only.clone()),
            [] if self.folders.iter().any(RunFolder::may_have_result) => {
                Err(self.no_such_run(prefix))
            }
            [] => Err(self.no_runs()),
            _ => Err(ambiguous(prefix, &matches)),
        }
    }

    fn no_such_run(&self, wanted: &str) -> Error {
        let folder = self.store.folder.display();
        let mut message = format!("there is no run `{wanted}` in {folder}");
        if let Some((_, why)) = &self.names().unreadable {
            message += &format!(", unless it is one that cannot be read: {why}");
        }
        Error::usage(message).help(self.help_for_unknown(wanted))
    }

    /// The variants of the experiment that `wanted` begins with, or else a name that is near it.
    fn help_for_unknown(&self, wanted: &str) -> String {
        let names = self.names();
        let of_variants = names.of_variants(wanted.split('@').next().unwrap_or_default());
        let mut quoted: Vec<String> = of_variants.map(|(name, _)| text::quote(name)).collect();
        quoted.sort();
        if !quoted.is_empty() {
            return format!("its variants are {}", quoted.join(" "));
        }

        let experiments = names
            .newest
            .keys()
            .filter_map(|name| name.split('@').next());
        match text::nearest(wanted, experiments.collect::<BTreeSet<_>>()) {
            Some(near) => format!("did you mean `{near}`? `armbench results list` shows them"),
            None => "`armbench results list` shows them".into(),
        }
    }

    fn no_runs(&self) -> Error {
        if let Err(error) = self.store.check_readable() {
            return error;
        }
        let folder = self.store.folder.display();
        Error::usage(format!("there are no runs in {folder}")).help(
            "make one with `armbench benchmark cpu-baseline`, or name the folder with --results-dir",
        )
    }
}

impl RunNames {
    /// The name and the id of each run that is named as a variant of `experiment`.
    fn of_variants(&self, experiment: &str) -> impl Iterator<Item = (&String, &String)> {
        let prefix = format!("{experiment}@");
        let all = self.newest.iter().map(|(name, (id, _))| (name, id));
        all.filter(move |(name, _)| name.starts_with(&prefix))
    }

    /// `folders` are oldest first.
    fn read(folders: &[RunFolder]) -> Self {
        let mut names = Self::default();
        for folder in folders {
            match folder.entry() {
                Ok(entry) => names.add(entry.name, entry.id, folder),
                Err(why) if folder.may_have_result() => {
                    names.unreadable = Some((folder.folder_name().into(), why));
                }
                Err(_) => {}
            }
        }
        names
    }

    /// Ids tell which run is the newer. Dates do not, since a clock may go back.
    fn add(&mut self, name: Option<String>, id: String, folder: &RunFolder) {
        if let Some(name) = name
            && self.newest.get(&name).is_none_or(|(known, _)| *known <= id)
        {
            self.newest.insert(name, (id, folder.clone()));
        }
    }
}

/// A run's folder or its `result.json`, which may be anywhere.
fn find_by_path(wanted: &str) -> Option<RunFolder> {
    if wanted.is_empty() {
        return None;
    }

    let mut path = Path::new(wanted);
    if path.ends_with(RESULT_FILE) {
        path = path.parent()?;
    }
    let folder = RunFolder::new(path.into());
    folder.may_have_result().then_some(folder)
}

fn may_be_newer(name: &str, id: &str, why: &Error) -> Error {
    let message = format!("a newer run than {id} may be named `{name}` too: {why}");
    Error::usage(message).help("make that run readable or remove it, or give the id that you mean")
}

fn ambiguous(prefix: &str, matches: &[&RunFolder]) -> Error {
    let runs = text::count(matches.len(), "run");
    let newest = matches.iter().rev().take(IDS_SUGGESTED);
    let ids: Vec<&str> = newest.map(|folder| folder.folder_name()).collect();
    let ids = ids.join(", ");

    Error::usage(format!("`{prefix}` is ambiguous: it begins {runs}"))
        .help(format!("give more of the id; the newest are {ids}"))
}
