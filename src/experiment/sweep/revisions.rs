//! The checkouts of a sweep's `revs`.

use super::file::SweepFile;
use super::programs::Programs;
use crate::experiment::choose;
use crate::experiment::lab::Lab;
use crate::experiment::variants::{RevisionFolder, Versioned};
use crate::project::instance::Checkout;
use crate::project::manifest::Program;
use crate::record::{INSTANCE_AXIS, Point, REVISION_AXIS, Variant};
use crate::support::error::Result;
use indexmap::{IndexMap, IndexSet};
use std::path::PathBuf;

/// What has revisions: an instance by its name, or else a program by its folder.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Owner {
    Instance(String),
    Program(PathBuf),
}

/// Each revision of each source that the points use. They stay checked out while this lives.
#[derive(Default)]
pub(super) struct Revisions {
    folders: IndexMap<(Owner, String), RevisionFolder>,
    _checkouts: Vec<Checkout>,
}

impl Revisions {
    pub(super) fn check_out(
        lab: &Lab<'_>,
        file: &SweepFile,
        programs: &Programs,
        points: &[Point],
    ) -> Result<Self> {
        let mut wanted: IndexMap<Owner, (&Point, IndexSet<&str>)> = IndexMap::new();
        for point in points {
            if let Some(name) = revision_of(point) {
                let owner = owner(programs.at(&point.settings), point);
                wanted
                    .entry(owner)
                    .or_insert((point, IndexSet::new()))
                    .1
                    .insert(name);
            }
        }

        let mut folders = IndexMap::new();
        let mut checkouts = Vec::new();
        for (owner, (point, names)) in wanted {
            let program = programs.at(&point.settings);
            let instance = choose::instance(
                lab,
                program,
                point.settings.get(INSTANCE_AXIS).map(String::as_str),
            )?;
            let names = Vec::from_iter(names);
            let made =
                Versioned::of(program, instance.as_ref()).check_out(lab, &names, &mut checkouts);
            let made = made.map_err(|error| file.locate(REVISION_AXIS, error))?;
            folders.extend(
                names
                    .into_iter()
                    .map(|name| (owner.clone(), name.into()))
                    .zip(made),
            );
        }
        Ok(Self {
            folders,
            _checkouts: checkouts,
        })
    }

    /// `None` for the user's files as they are.
    pub(super) fn at(&self, program: &Program, point: &Point) -> Option<&RevisionFolder> {
        self.folders
            .get(&(owner(program, point), revision_of(point)?.into()))
    }

    /// The commit that each revision names, under a name for messages. A resumed sweep must keep them.
    pub(super) fn commits(&self) -> impl Iterator<Item = (String, String)> {
        self.folders.iter().map(|((owner, name), folder)| {
            let owner = match owner {
                Owner::Instance(name) => name.clone(),
                Owner::Program(folder) => folder.display().to_string(),
            };
            (
                format!("commit for `{name}` of {owner}"),
                folder.commit.clone(),
            )
        })
    }
}

fn owner(program: &Program, point: &Point) -> Owner {
    match point.settings.get(INSTANCE_AXIS) {
        Some(name) => Owner::Instance(name.clone()),
        None => Owner::Program(program.folder.clone()),
    }
}

fn revision_of(point: &Point) -> Option<&str> {
    let name = point.settings.get(REVISION_AXIS)?;
    (name != Variant::WORKING_TREE).then_some(name)
}
