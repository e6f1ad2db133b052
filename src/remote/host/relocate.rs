//! Moves plans and builds to a target: chooses the files that go along, and rewrites the paths.

use super::Remote;
use super::payload::{JobPayload, Retention, has_parent_step};
use super::ticket::OutputCopies;
use crate::build::{self, Build};
use crate::plan::{Launch, Plan, Shim};
use crate::process::lock::WhenBusy;
use crate::project::manifest::{
    BUILD_DIR, LIBRARY_BUILD_DIR, PROGRAM_DIR, ROOTS, Rooted, Roots, SOURCE_DIR,
};
use crate::remote::protocol::JobWork;
use crate::support::elf::Abi;
use crate::support::error::{Error, Result};
use crate::support::files;
use crate::support::text::pattern;
use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

/// The characters at which a path may end inside a longer word, such as a shell's command.
const PATH_ENDS: &str = " ,:;'\"|&)\n";

impl JobPayload<'_> {
    /// Adds the sources of `builds`, and returns the work of making those on the target.
    pub(crate) fn pack_builds(
        &mut self,
        builds: Vec<Build>,
        roots: &Roots,
        when_busy: WhenBusy,
    ) -> Result<JobWork> {
        self.add_sources(&builds, roots)?;
        Ok(JobWork::Compile {
            roots: self.map_roots(roots),
            builds,
            when_busy,
        })
    }

    /// Adds the files that `plans` need, and returns the work of running those on the target.
    ///
    /// A build that is still in a plan is made on the target. So the caller must first finish the
    /// builds that this machine makes, and remove them from the plans.
    pub(crate) fn pack_plans(&mut self, mut plans: Vec<Plan>) -> Result<JobWork> {
        for plan in &mut plans {
            self.relocate(plan)?;
        }
        Ok(JobWork::Run(plans))
    }

    fn relocate(&mut self, plan: &mut Plan) -> Result<()> {
        check_architecture(plan, self.remote)?;

        self.add_sources(&plan.builds, &plan.roots)?;
        let roots_on_target = self.map_roots(&plan.roots);
        for root in ROOTS {
            self.add_files_of_root(root, plan)?;
        }
        for shim in &plan.launch.shims {
            self.add_files_of_root(&shim.root(), plan)?;
        }

        self.relocate_outside_inputs(plan)?;
        self.relocate_expected_outputs(plan)?;
        self.relocate_user_files(&mut plan.launch)?;
        self.relocate_own_files(plan)?;
        choose_opencl_driver(plan, self.remote);
        self.output_copies
            .push(take_output_copies(&mut plan.launch));

        // The folder that the user started in, and their stdin, do not exist there.
        plan.launch.start = None;
        plan.roots = roots_on_target;
        Ok(())
    }

    fn add_sources(&mut self, builds: &[Build], roots: &Roots) -> Result<()> {
        for build in builds {
            for source in &build.sources {
                let folder = source.path(roots);
                self.map_folder(&folder, Retention::BetweenJobs);
                self.add_part_of(&folder, "", &build::non_sources(build))?;
            }
            self.map_folder(&build.folder.path(roots), Retention::BetweenJobs);
        }
        Ok(())
    }

    /// Returns the roots as they are on the target.
    fn map_roots(&mut self, roots: &Roots) -> Roots {
        let mut mapped = Roots::new();
        for (name, folder) in roots {
            let folder = self.map_folder(Path::new(folder), Retention::ThisJob);
            mapped.insert(name.clone(), folder);
        }
        mapped
    }

    /// Adds the files that `plan` needs from the folder that `root` stands for.
    ///
    /// A program's own folder and its build go whole, if the plan refers to them. Of a library,
    /// only what the plan refers to goes, together with the shared libraries.
    fn add_files_of_root(&mut self, root: &str, plan: &Plan) -> Result<()> {
        let Some(folder) = plan.roots.get(root).map(Path::new) else {
            return Ok(());
        };
        let references = references_to(root, &plan.launch);
        let is_library_build =
            root != SOURCE_DIR && plan.roots.get(root) == plan.roots.get(LIBRARY_BUILD_DIR);
        let is_needed = is_library_build || !references.is_empty();
        if !is_needed || belongs_to_a_build_on_target(folder, plan) {
            return Ok(());
        }

        let is_left_out = match root {
            PROGRAM_DIR | SOURCE_DIR => build::is_never_source,
            _ => is_by_product,
        };
        if root == PROGRAM_DIR || (root == BUILD_DIR && !is_library_build) {
            self.add_part_of(folder, "", &is_left_out)?;
        }

        let mut parts: Vec<String> = references
            .iter()
            .filter_map(|reference| longest_existing_path(folder, reference))
            .collect();
        if is_library_build {
            parts.extend(shared_libraries_near(folder, &parts, &plan.launch));
            parts.retain(|part| !is_driver_stub(Path::new(part)));
        }
        for part in &parts {
            self.add_part_of(folder, part, &is_left_out)?;
        }
        Ok(())
    }

    fn relocate_outside_inputs(&mut self, plan: &mut Plan) -> Result<()> {
        for input in &mut plan.launch.inputs {
            // The target then need not read a model of gigabytes for each job.
            let is_sent = plan.builds.is_empty() || !starts_in_a_root(&input.source);
            if is_sent {
                input.sha256 = self.hashes.sha256(&input.source.path(&plan.roots)).ok();
            }
            self.relocate_if_outside(&mut input.source, &plan.roots)?;
        }
        Ok(())
    }

    fn relocate_expected_outputs(&mut self, plan: &mut Plan) -> Result<()> {
        let outputs = plan.launch.outputs.iter_mut();
        for expected in outputs.filter_map(|output| output.expected.as_mut()) {
            self.relocate_if_outside(expected, &plan.roots)?;
        }
        Ok(())
    }

    fn relocate_if_outside(&mut self, path: &mut Rooted, roots: &Roots) -> Result<()> {
        // `${ROOT}/../data` starts in a root, and yet does not travel with it.
        let travels_with_root = starts_in_a_root(path) && !has_parent_step(Path::new(&path.0));
        if !travels_with_root {
            *path = Rooted::literal(&self.add_outside_path(&path.path(roots))?);
        }
        Ok(())
    }

    /// Adds the files that the user's own arguments name, and rewrites those arguments.
    fn relocate_user_files(&mut self, launch: &mut Launch) -> Result<()> {
        let mut moves = Vec::new();
        for file in std::mem::take(&mut launch.user_files) {
            if file.exists() {
                let here = Rooted::literal(&file.to_string_lossy());
                let there = Rooted::literal(&self.add_outside_path(&file)?);
                moves.push((here.0, there.0));
            }
        }
        for word in launch.args.iter_mut().chain([&mut launch.executable]) {
            word.0 = replace_each_once(&word.0, &moves);
        }
        Ok(())
    }

    /// Adds what armbench itself will read: a profiler's forwarder, and an earlier run's verdicts.
    fn relocate_own_files(&mut self, plan: &mut Plan) -> Result<()> {
        if let Some(profiling) = &mut plan.profiling
            && let Some(forwarder) = &mut profiling.forwarder
        {
            *forwarder = self.add_outside_path(forwarder)?.into();
        }

        if let Some(earlier) = &mut plan.selection.earlier {
            let unconfirmed_crashes = earlier
                .verdicts
                .with_file_name(crate::execute::UNCONFIRMED_CRASHES_FILE);
            if unconfirmed_crashes.exists() {
                self.add_outside_path(&unconfirmed_crashes)?;
            }
            earlier.verdicts = self.add_outside_path(&earlier.verdicts)?.into();
        }
        Ok(())
    }
}

/// Refuses to send an executable that the target cannot run.
fn check_architecture(plan: &Plan, remote: &Remote) -> Result<()> {
    let launch = &plan.launch;
    let executable = launch.executable.path(&plan.roots);
    let is_local = starts_in_a_root(&launch.executable) || launch.user_files.contains(&executable);
    let is_sent = is_local && plan.builds.is_empty();

    let arch = &remote.survey.arch;
    if is_sent
        && let Some(abi) = Abi::of_file(&executable)
        && !abi.runs_on(arch)
    {
        let executable = executable.display();
        let target = &remote.target.name;
        let message = format!("{executable} is a {abi} program, and {target} is {arch}");
        return Err(Error::usage(message).help(
            "build it for the target: give its manifest a [build] that uses ${CC}, \
             or choose an instance that is built from source",
        ));
    }
    Ok(())
}

fn starts_in_a_root(word: &Rooted) -> bool {
    word.0.starts_with("${")
}

/// What follows `${ROOT}`, for each time that the launch mentions it.
fn references_to(root: &str, launch: &Launch) -> Vec<String> {
    std::iter::once(&launch.executable)
        .chain(&launch.args)
        .chain(launch.hooks.words())
        .chain(launch.env.values())
        .chain(launch.links.values())
        .chain(launch.inputs.iter().map(|input| &input.source))
        .chain(launch.outputs.iter().flat_map(|output| &output.expected))
        .cloned()
        .chain(launch.shims.iter().map(Shim::library))
        .flat_map(|word| word.texts_after(root))
        .collect()
}

/// Whether `folder` is a source or the output folder of a build that the target makes. If so, it
/// has been added as a source already, or will be filled there.
fn belongs_to_a_build_on_target(folder: &Path, plan: &Plan) -> bool {
    plan.builds
        .iter()
        .flat_map(|build| build.sources.iter().chain([&build.folder]))
        .any(|used| used.path(&plan.roots) == folder)
}

/// The path in `folder` that `reference` begins with. An empty path stands for all of `folder`.
///
/// A reference is a path and then perhaps more: `/a --b` in `${BUILD_DIR}/a --b`.
fn longest_existing_path(folder: &Path, reference: &str) -> Option<String> {
    let Some(text) = reference.strip_prefix('/') else {
        return Some(String::new());
    };
    let shorter = text
        .rmatch_indices(|c| PATH_ENDS.contains(c))
        .map(|(end, _)| &text[..end]);

    for path in std::iter::once(text).chain(shorter) {
        let is_inside = path.is_empty() || files::stays_inside(path);
        if is_inside && folder.join(path).exists() {
            return Some(path.trim_end_matches('/').into());
        }
    }
    None
}

/// The shared libraries beside each of `parts`, at the top of `folder`, and on the launch's path.
fn shared_libraries_near(folder: &Path, parts: &[String], launch: &Launch) -> Vec<String> {
    let searched = launch.library_path.iter();
    let searched: Vec<String> = searched
        .filter_map(|path| path.relative_to(LIBRARY_BUILD_DIR))
        .collect();
    let parents = parts.iter().filter_map(|part| Path::new(part).parent());
    let mut libraries = Vec::new();
    for parent in parents
        .chain([Path::new("")])
        .chain(searched.iter().map(Path::new))
    {
        for name in files::names_in(&folder.join(parent), "") {
            if pattern!(r"\.so(\.[0-9.]+)?$").is_match(&name) {
                libraries.push(parent.join(name).to_string_lossy().into_owned());
            }
        }
    }
    libraries
}

/// What a build leaves behind that no program needs in order to run.
fn is_by_product(path: &Path) -> bool {
    pattern!(r"\.(o|os|a|d)$|^CMakeFiles$").is_match(&file_name(path)) || is_driver_stub(path)
}

/// ArmCL builds stubs with these names to link against. On a board they would hide the real driver.
fn is_driver_stub(path: &Path) -> bool {
    pattern!(r"^lib(OpenCL|EGL|GLESv2)\.so").is_match(&file_name(path))
}

fn file_name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// Sets which OpenCL driver the plan uses on the target.
///
/// The driver in the target's settings wins. Otherwise, the plan of a manifest's command holds a
/// driver that was chosen for this machine. That is marked as the host's, so that the agent uses it
/// only if the target has it too, and is dropped if the target has another architecture.
fn choose_opencl_driver(plan: &mut Plan, remote: &Remote) {
    let Some(opencl) = &mut plan.launch.opencl else {
        return;
    };
    let targets_driver: Option<PathBuf> = remote.target.opencl_library.clone();
    opencl.is_hosts_driver = plan.command.is_some() && targets_driver.is_none();

    if targets_driver.is_some() {
        opencl.driver = targets_driver;
    } else if opencl.is_hosts_driver && remote.survey.arch != std::env::consts::ARCH {
        opencl.driver = None;
    }
}

/// Takes out of `launch` the user's requests for copies of outputs. Their destinations are on the
/// host, so the host makes the copies once it has fetched the run.
fn take_output_copies(launch: &mut Launch) -> OutputCopies {
    let mut copies = OutputCopies::new();
    for output in &mut launch.outputs {
        if let Some(destination) = output.copy_to.take() {
            copies.push((output.name.clone(), destination));
        }
    }
    copies
}

/// Replaces each old text with its new one, and never within a new one. Of two that start at the
/// same place, the longer wins.
fn replace_each_once(mut word: &str, moves: &[(String, String)]) -> String {
    let mut replaced = String::new();
    loop {
        let found = moves
            .iter()
            .filter_map(|(old, new)| Some((word.find(old)?, old, new)));
        let first = found.min_by_key(|(start, old, _)| (*start, Reverse(old.len())));
        let Some((start, old, new)) = first else {
            return replaced + word;
        };
        replaced += &word[..start];
        replaced += new;
        word = &word[start + old.len()..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_names_the_longest_path_that_exists() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a", "a b"] {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        let path_in = |reference| longest_existing_path(folder.path(), reference);

        assert_eq!(path_in("/a --flag").as_deref(), Some("a"));
        assert_eq!(path_in("/a b;c").as_deref(), Some("a b"));
        assert_eq!(path_in(":/usr/lib").as_deref(), Some(""));
        assert_eq!(path_in("/missing"), None);
        assert_eq!(path_in("/.."), None);
    }

    #[test]
    fn objects_and_driver_stubs_stay_behind() {
        for path in ["src/a.o", "CMakeFiles", "stubs/libOpenCL.so.1"] {
            assert!(is_by_product(Path::new(path)), "{path}");
        }
        assert!(!is_by_product(Path::new("libarm_compute.so")));
    }
}
