//! Moves plans to a target: which files go with them, and where their paths lead there.

use super::Remote;
use super::hashes::Hashes;
use crate::build::Build;
use crate::plan::Plan;
use crate::project::manifest::{
    BUILD_DIR, LIBRARY_BUILD_DIR, PROGRAM_DIR, ROOTS, Rooted, Roots, SOURCE_DIR,
};
use crate::record::Run;
use crate::remote::protocol::{Content, Placement, Work};
use crate::support::elf::Abi;
use crate::support::error::{At, Error, Result};
use crate::support::limits::FILES_SENT;
use crate::support::text::pattern;
use crate::support::{files, text};
use indexmap::IndexMap;
use std::collections::HashMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

pub(crate) struct Parcel<'a> {
    remote: &'a Remote,
    pub(super) id: String,
    hashes: Hashes,
    /// By tree and path.
    pub(super) placements: IndexMap<(String, String), Content>,
    /// Where each hash's content is here.
    pub(super) sources: HashMap<String, PathBuf>,
    /// For each plan, the outputs that go to a file of the user's: their name, and that file.
    pub(super) copies: Vec<Vec<(String, PathBuf)>>,
    /// Each folder here that has a counterpart there: its tree, and its path in that.
    folders: IndexMap<PathBuf, (String, String)>,
}

/// ArmCL builds stubs with these names to link against. On a board they would hide the real driver.
fn is_stub(name: &str) -> bool {
    pattern!(r"^lib(OpenCL|EGL|GLESv2)\.so").is_match(name)
}

fn is_by_product(name: &str) -> bool {
    pattern!(r"\.(o|os|a|d)$|^CMakeFiles$").is_match(name) || is_stub(name)
}

fn climbs(path: &Path) -> bool {
    path.components().any(|part| part == Component::ParentDir)
}

impl<'a> Parcel<'a> {
    /// `profiles` are the user's board profiles.
    pub(crate) fn new(remote: &'a Remote, profiles: &[PathBuf]) -> Result<Self> {
        let (placements, sources, copies, folders) = Default::default();
        let id = format!("{}-{:04x}", Run::new("").id, fastrand::u16(..));
        let mut parcel = Self {
            remote,
            id,
            hashes: Hashes::open(&remote.home),
            placements,
            sources,
            copies,
            folders,
        };
        for (index, profile) in profiles.iter().enumerate() {
            let name = format!(
                "meta/boards/{}",
                profile.file_name().unwrap_or_default().display()
            );
            if !profiles[..index]
                .iter()
                .any(|earlier| earlier.file_name() == profile.file_name())
            {
                parcel.add_file(profile, &format!("jobs/{}", parcel.id), name)?;
            }
        }
        Ok(parcel)
    }

    fn add_file(&mut self, file: &Path, tree: &str, path: String) -> Result<()> {
        let is_executable = file.metadata().at("read", file)?.permissions().mode() & 0o111 != 0;
        // Such as libx.so to libx.so.1, which would be loaded twice as two copies.
        let beside = std::fs::read_link(file)
            .ok()
            .and_then(|target| target.to_str().map(str::to_owned))
            .filter(|target| !target.contains('/'));
        let content = match beside {
            Some(target) => {
                self.add_file(
                    &file.with_file_name(&target),
                    tree,
                    Path::new(&path)
                        .with_file_name(&target)
                        .to_string_lossy()
                        .into(),
                )?;
                Content::Link(target)
            }
            None => {
                let blob = self.hashes.of(file)? + if is_executable { "x" } else { "" };
                self.sources.insert(blob.clone(), file.into());
                Content::File(blob)
            }
        };
        self.placements.insert((tree.into(), path), content);
        if self.placements.len() > FILES_SENT {
            return Err(Error::usage(format!(
                "with {}, more than {FILES_SENT} files would be sent",
                file.display()
            ))
            .help("keep the program in a folder of its own"));
        }
        Ok(())
    }

    /// Sends `below`, a file or folder in a folder that has been given a place. `skips` sees paths relative to that.
    fn add(&mut self, folder: &Path, below: &str, skips: &dyn Fn(&Path) -> bool) -> Result<()> {
        let (tree, start) = self.folders[folder].clone();
        let relative = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
        let top = if below.is_empty() {
            folder.into()
        } else {
            folder.join(below)
        };
        let entries = walkdir::WalkDir::new(&top)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        for entry in entries
            .filter_entry(|entry| entry.depth() == 0 || !skips(&relative(entry.path())))
            .flatten()
        {
            let path = Path::new(&start).join(relative(entry.path()));
            let path = path.to_str().ok_or_else(|| {
                Error::usage(format!(
                    "{} cannot be sent: its name is not UTF-8",
                    entry.path().display()
                ))
            })?;
            match entry.file_type() {
                kind if kind.is_file() => {
                    self.add_file(entry.path(), &tree, path.trim_end_matches('/').into())?;
                }
                kind if kind.is_dir() => {
                    _ = self.placements.insert(
                        (tree.clone(), path.trim_end_matches('/').into()),
                        Content::Folder,
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Gives `folder` a place, and returns its path there. What `lasts` is kept between jobs, for a build.
    fn locate(&mut self, folder: &Path, lasts: bool) -> String {
        let inside = self.folders.iter().find_map(|(outer, (tree, start))| {
            let below = folder
                .strip_prefix(outer)
                .ok()
                .filter(|below| !climbs(below))?;
            Some((
                tree.clone(),
                Path::new(start)
                    .join(below)
                    .to_string_lossy()
                    .trim_end_matches('/')
                    .to_owned(),
            ))
        });
        let name = folder
            .file_name()
            .and_then(|name| name.to_str())
            .unwrap_or("root");
        let key = files::short_hash(format!(
            "{:?} {}",
            rustix::system::uname().nodename(),
            folder.display()
        ));
        let own = if lasts {
            (format!("trees/{key}"), name.into())
        } else {
            (
                format!("jobs/{}", self.id),
                format!("{}/{name}", self.folders.len()),
            )
        };
        let place = inside
            .filter(|(tree, _)| tree.starts_with("trees/") == lasts)
            .unwrap_or(own);
        let (tree, path) = self.folders.entry(folder.into()).or_insert(place);
        format!("{}/{tree}/{path}", self.remote.survey.dir)
    }

    /// A file or folder of the user's, outside the plan's roots.
    fn carry(&mut self, path: &Path) -> Result<String> {
        let (folder, name) = path
            .parent()
            .zip(path.file_name().and_then(|name| name.to_str()))
            .ok_or_else(|| Error::usage(format!("{} cannot be sent", path.display())))?;
        let there = self.locate(folder, false);
        self.add(folder, name, &|_| false)
            .map(|()| format!("{there}/{name}"))
    }

    /// The roots there. The sources of `builds`, which the target makes itself, are sent.
    fn roots(&mut self, roots: &Roots, builds: &[Build]) -> Result<Roots> {
        for build in builds {
            for source in build.sources.iter().map(|source| source.path(roots)) {
                self.locate(&source, true);
                self.add(&source, "", &crate::build::non_sources(build))?;
            }
            self.locate(&build.folder.path(roots), true);
        }
        Ok(roots
            .iter()
            .map(|(name, folder)| (name.clone(), self.locate(Path::new(folder), false)))
            .collect())
    }

    pub(crate) fn compile(
        &mut self,
        builds: Vec<Build>,
        roots: &Roots,
        waits: bool,
    ) -> Result<Work> {
        Ok(Work::Compile {
            roots: self.roots(roots, &builds)?,
            builds,
            waits,
        })
    }

    /// The builds that this machine makes for the plans must be done, and out of them.
    pub(crate) fn run(&mut self, plans: Vec<Plan>) -> Result<Work> {
        plans
            .into_iter()
            .map(|plan| self.relocate(plan))
            .collect::<Result<_>>()
            .map(Work::Run)
    }

    fn relocate(&mut self, mut plan: Plan) -> Result<Plan> {
        let (survey, target) = (&self.remote.survey, &self.remote.target);
        let executable = plan.launch.executable.path(&plan.roots);
        let is_sent = plan.builds.is_empty()
            && (plan.launch.executable.0.starts_with("${")
                || plan.launch.user_files.contains(&executable));
        if let Some(abi) =
            Abi::of_file(&executable).filter(|abi| is_sent && !abi.runs_on(&survey.arch))
        {
            let error = Error::usage(format!(
                "{} is a {abi} program, and {} is {}",
                executable.display(),
                target.name,
                survey.arch
            ));
            return Err(error.help("build it for the target: give its manifest a [build] that uses ${CC}, or choose an instance that is built from source"));
        }
        let there = self.roots(&plan.roots, &plan.builds)?;
        self.add_what_it_names(&plan)?;
        let launch = &mut plan.launch;
        // `../data` starts in a root, and yet does not travel with it.
        let is_outside =
            |source: &Rooted| !source.0.starts_with("${") || climbs(Path::new(&source.0));
        for input in launch
            .inputs
            .iter_mut()
            .filter(|input| is_outside(&input.source))
        {
            input.source = Rooted::literal(&self.carry(&input.source.path(&plan.roots))?);
        }
        for file in std::mem::take(&mut launch.user_files)
            .iter()
            .filter(|file| file.exists())
        {
            let [here, moved] =
                [&*file.to_string_lossy(), &self.carry(file)?].map(|path| Rooted::literal(path).0);
            launch
                .args
                .iter_mut()
                .chain([&mut launch.executable])
                .for_each(|word| word.0 = word.0.replace(&here, &moved));
        }
        if let Some(opencl) = &mut launch.opencl {
            opencl.is_hosts_driver = plan.command.is_some() && target.opencl_library.is_none();
            let is_usable = !opencl.is_hosts_driver || survey.arch == std::env::consts::ARCH;
            opencl.driver = target
                .opencl_library
                .clone()
                .or(opencl.driver.take().filter(|_| is_usable));
        }
        launch.start = None;
        self.copies.push(
            launch
                .outputs
                .iter_mut()
                .filter_map(|output| Some((output.name.clone(), output.copy_to.take()?)))
                .collect(),
        );
        if let Some(forwarder) = plan
            .profiling
            .as_mut()
            .and_then(|profiling| profiling.forwarder.as_mut())
        {
            *forwarder = self.carry(forwarder)?.into();
        }
        if let Some(earlier) = &mut plan.selection.earlier {
            let deaths = earlier.verdicts.with_file_name(crate::execute::DEATHS);
            deaths.exists().then(|| self.carry(&deaths)).transpose()?;
            earlier.verdicts = self.carry(&earlier.verdicts)?.into();
        }
        Ok(Plan {
            roots: there,
            ..plan
        })
    }

    /// A program's own folder and build go whole. Of a library, only what is named goes, with its shared libraries.
    fn add_what_it_names(&mut self, plan: &Plan) -> Result<()> {
        let (launch, roots) = (&plan.launch, &plan.roots);
        let words = [&launch.executable]
            .into_iter()
            .chain(&launch.args)
            .chain(launch.env.values())
            .chain(launch.links.values());
        let words: Vec<&Rooted> = words
            .chain(launch.inputs.iter().map(|input| &input.source))
            .collect();
        let name_of = |path: &Path| {
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        for (root, folder) in ROOTS
            .into_iter()
            .filter_map(|root| Some((root, Path::new(roots.get(root)?))))
        {
            let named: Vec<String> = words.iter().flat_map(|word| word.after(root)).collect();
            let is_made_there = plan.builds.iter().any(|build| {
                build.folder.path(roots) == folder
                    || build
                        .sources
                        .iter()
                        .any(|source| source.path(roots) == folder)
            });
            let is_library = root != SOURCE_DIR && roots.get(root) == roots.get(LIBRARY_BUILD_DIR);
            if is_made_there || (named.is_empty() && !is_library) {
                continue;
            }
            let skips = |path: &Path| {
                if root == PROGRAM_DIR || root == SOURCE_DIR {
                    crate::build::is_never_source(path)
                } else {
                    is_by_product(&name_of(path))
                }
            };
            if root == PROGRAM_DIR || (root == BUILD_DIR && !is_library) {
                self.add(folder, "", &skips)?;
            }
            let mut paths: Vec<String> = named
                .iter()
                .filter_map(|rest| longest_path(folder, rest))
                .collect();
            if is_library {
                let beside = paths
                    .iter()
                    .filter_map(|path| Some(Path::new(path).parent()?.to_owned()))
                    .chain([PathBuf::new()])
                    .collect::<Vec<_>>();
                let listed = beside.iter().flat_map(|below| {
                    files::names_in(&folder.join(below), "")
                        .into_iter()
                        .map(move |name| below.join(name))
                });
                paths.extend(
                    listed
                        .filter(|path| pattern!(r"\.so(\.[0-9.]+)?$").is_match(&name_of(path)))
                        .map(|path| path.to_string_lossy().into_owned()),
                );
            }
            paths
                .iter()
                .filter(|path| !is_library || !is_stub(&name_of(Path::new(path))))
                .try_for_each(|path| self.add(folder, path, &skips))?;
        }
        Ok(())
    }

    pub(super) fn files(&self) -> Vec<Placement> {
        self.placements
            .iter()
            .map(|((tree, path), content)| Placement {
                tree: tree.clone(),
                path: path.clone(),
                content: content.clone(),
            })
            .collect()
    }
}

/// What follows a root in a word is a path and then perhaps more, as in `${BUILD_DIR}/a --b`.
fn longest_path(folder: &Path, rest: &str) -> Option<String> {
    let Some(rest) = rest.strip_prefix('/') else {
        return Some(String::new());
    };
    let ends = rest
        .match_indices(|c: char| " ,:;'\"|&)\n".contains(c))
        .map(|(at, _)| at)
        .chain([rest.len()]);
    let is_path = |path: &&str| {
        (path.is_empty() || crate::support::files::stays_inside(path)) && folder.join(path).exists()
    };
    ends.rev()
        .map(|end| text::head(rest, end))
        .find(is_path)
        .map(|path| path.trim_end_matches('/').into())
}
