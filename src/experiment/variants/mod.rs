//! What an experiment runs, and the variants of it.

mod command_line;
mod own_builds;
mod revisions;
mod side;

pub(super) use own_builds::marks as folder_marks;
pub(super) use revisions::{RevisionFolder, Versioned};

use super::lab::Lab;
use super::planning::{self, Subject};
use super::setting::{Axis, Effect, Setting};
use super::site::Site;
use super::spec::RunSpec;
use super::targets::TargetChoice;
use super::{choose, earlier};
use crate::execute;
use crate::plan::{BuildSettings, FolderMarks, Plan, RunSettings, Shard};
use crate::project::instance::{Checkout, Instance};
use crate::project::manifest::Program;
use crate::support::error::{Error, Result};
use crate::support::text;
use side::Side;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// What to run, with every name looked up, before it is known where.
pub(super) struct Experiment {
    /// `None` for command lines.
    manifest: Option<ManifestCommand>,
    /// At least one. The first is the baseline.
    variants: Vec<ResolvedSide>,
    pub targets: TargetChoice,
    build: BuildSettings,
    /// What all variants share.
    pub settings: RunSettings,
    _checkouts: Vec<Checkout>,
}

/// One of a program's commands.
struct ManifestCommand {
    program: Program,
    key: String,
}

/// A side, with what its names stand for.
struct ResolvedSide {
    side: Side,
    instance: Option<Instance>,
    revision: Option<RevisionFolder>,
    builds_in: Option<PathBuf>,
}

/// A revision's files, and the folder of its builds if that is not among the usual ones.
#[derive(Clone)]
pub(super) struct PlacedRevision {
    pub revision: RevisionFolder,
    pub builds_in: Option<PathBuf>,
}

impl Experiment {
    pub(super) fn resolve(lab: &Lab<'_>, mut spec: RunSpec) -> Result<Self> {
        let earlier = earlier::inherit(lab, &mut spec)?;
        if choose::means_command_line(lab, &spec) {
            spec.take_args_as_command();
        }
        let sides = Side::all_of(&axes_of(&spec))?;
        let manifest = match sides[0].command_line() {
            Some(_) => None,
            None => Some(ManifestCommand::choose(lab, &spec)?),
        };
        let program = manifest.as_ref().map(|manifest| &manifest.program);
        let mut variants = with_instances(lab, sides, program)?;
        let checkouts = check_out_revisions(lab, &mut variants, program)?;

        let current_folder = &lab.workspace.current_folder;
        // A rerun's own flags are meant to win over the run's.
        if spec.settings.request.repeats.is_none() {
            planning::warn_of_repeats(lab, &spec.env);
        }
        let mut env = planning::variables(spec.env);
        let mut settings = spec.settings;
        settings.profiling = spec.profiler.resolve(&mut env, current_folder)?;
        settings.request.env = env;
        settings.request.args = spec.args;
        settings.request.known_failures = spec.known_failures.map(|path| current_folder.join(path));
        settings.selection.earlier = earlier;
        settings.selection.wants_total = lab.frontend.draws_bars();

        Ok(Self {
            manifest,
            variants,
            targets: spec.targets,
            build: spec.build,
            settings,
            _checkouts: checkouts,
        })
    }

    /// Runs `--setup` in each folder that command lines start in.
    pub(super) fn set_up(&self, lab: &Lab<'_>) -> Result<()> {
        let env = &self.settings.request.env;
        let Some(line) = self.settings.hooks.setup_line(env) else {
            return Ok(());
        };
        if self.manifest.is_some() {
            let error = Error::usage("--setup is for --command");
            return Err(error.help("a manifest's [build] makes a program"));
        }

        let board = lab.board()?;
        let mut done = HashSet::new();
        for variant in &self.variants {
            let folder = variant.starting_folder(lab);
            if done.insert(folder) {
                let (line, when_busy) = (variant.in_own_revision(&line), self.settings.when_busy);
                execute::set_up(&line, folder, env, &board, when_busy, &mut lab.events())?;
            }
        }
        Ok(())
    }

    /// The folder of the program, unless its revisions are measured.
    pub(super) fn program_folder(&self) -> Option<PathBuf> {
        let has_revision = self.variants.iter().any(|one| one.revision.is_some());
        let manifest = self.manifest.as_ref().filter(|_| !has_revision)?;
        Some(manifest.program.folder.clone())
    }

    /// A plan for each variant.
    pub(super) fn plans(&self, lab: &Lab<'_>, site: &Site) -> Result<Vec<Plan>> {
        let shard = self.settings.selection.shard;
        self.variants
            .iter()
            .map(|variant| self.plan(lab, site, variant, &self.settings_for(shard)))
            .collect()
    }

    /// The plan for one shard of the baseline's tests.
    pub(super) fn shard_plan(&self, lab: &Lab<'_>, site: &Site, shard: Shard) -> Result<Plan> {
        self.plan(
            lab,
            site,
            &self.variants[0],
            &self.settings_for(Some(shard)),
        )
    }

    /// What the baseline's revisions are of.
    pub(super) fn versioned<'a>(&'a self, lab: &Lab<'a>) -> Versioned<'a> {
        match &self.manifest {
            Some(manifest) => Versioned::of(&manifest.program, self.variants[0].instance.as_ref()),
            None => Versioned::Folder(&lab.workspace.current_folder),
        }
    }

    /// The program, and the name of its command. `None` for command lines.
    pub(super) fn command(&self) -> Option<(&Program, &str)> {
        let manifest = self.manifest.as_ref()?;
        Some((&manifest.program, &manifest.key))
    }

    /// The baseline's.
    pub(super) fn instance_name(&self) -> Option<&str> {
        Some(&self.variants[0].instance.as_ref()?.name)
    }

    /// The baseline's plan at a revision, with `settings` in place of the experiment's.
    pub(super) fn plan_at(
        &self,
        lab: &Lab<'_>,
        site: &Site,
        placed: PlacedRevision,
        settings: &RunSettings,
    ) -> Result<Plan> {
        let baseline = &self.variants[0];
        let variant = ResolvedSide {
            side: baseline.side.at_commit(&placed.revision.commit),
            instance: baseline.instance.clone(),
            revision: Some(placed.revision),
            builds_in: placed.builds_in,
        };
        self.plan(lab, site, &variant, settings)
    }

    fn settings_for(&self, shard: Option<Shard>) -> RunSettings {
        let mut settings = self.settings.clone();
        settings.selection.shard = shard;
        settings.request.shard = shard.map(|shard| format!("{}/{}", shard.part, shard.parts));
        settings
    }

    fn plan(
        &self,
        lab: &Lab<'_>,
        site: &Site,
        variant: &ResolvedSide,
        settings: &RunSettings,
    ) -> Result<Plan> {
        let mut settings = settings.clone();
        let mut build = self.build.clone();
        variant.side.apply(&mut settings, &mut build);
        build.parent_folder = build.parent_folder.or(variant.builds_in.clone());
        if let (Some(record), Some(revision)) = (&mut settings.variant, &variant.revision) {
            record.revision = Some(revision.commit.clone());
            build.revision = Some(revision.source.clone());
        }

        let mut plan = if let Some(manifest) = &self.manifest {
            self.plan_command(lab, site, manifest, variant, build, settings)?
        } else {
            let line = variant.side.command_line().unwrap_or_default();
            let folder = variant.starting_folder(lab);
            let in_revision = |text: &str| variant.in_own_revision(text);
            command_line::plan(lab, site, line, folder, in_revision, settings)?
        };
        plan.check_chosen_metric()?;
        if self.variants.len() > 1 {
            plan.time_kernels_apart();
        }
        Ok(plan)
    }

    fn plan_command(
        &self,
        lab: &Lab<'_>,
        site: &Site,
        manifest: &ManifestCommand,
        variant: &ResolvedSide,
        mut build: BuildSettings,
        settings: RunSettings,
    ) -> Result<Plan> {
        let (program, instance) = variant.sources(lab, manifest);
        let subject = Subject {
            program: &program,
            command: &manifest.key,
            instance: instance.as_ref(),
        };
        build.platform = site.platform();
        build.marks = self.folder_marks(lab, subject, variant, &build, &settings)?;

        let mut plan = subject.plan(lab, build, settings)?;
        // A checkout's folder would be no way to name the program again.
        plan.request.program = lab.workspace.program_argument(&manifest.program);
        Ok(plan)
    }

    fn folder_marks(
        &self,
        lab: &Lab<'_>,
        subject: Subject<'_>,
        variant: &ResolvedSide,
        build: &BuildSettings,
        settings: &RunSettings,
    ) -> Result<FolderMarks> {
        let is_usual = variant.revision.is_none() && !variant.side.may_change_builds();
        if is_usual || build.parent_folder.is_some() {
            return Ok(FolderMarks::default());
        }
        // Without the revision, whose commit must not choose the folder.
        let own_build = BuildSettings {
            revision: None,
            ..build.clone()
        };
        let usual_build = BuildSettings {
            options: self.build.options.clone(),
            ..own_build.clone()
        };
        let builds = subject.builds(lab, &settings.request.env, own_build)?;
        // The program may need a variable that only the variants give.
        let usual = subject.builds(lab, &self.settings.request.env, usual_build);
        let revision = variant.revision.as_ref();
        Ok(own_builds::marks(
            &builds,
            &usual.unwrap_or_default(),
            revision,
        ))
    }
}

impl ManifestCommand {
    fn choose(lab: &Lab<'_>, spec: &RunSpec) -> Result<Self> {
        let program = choose::program(lab, spec)?;
        let key = choose::command(lab, &program, spec.command.as_deref())?;
        Ok(Self { program, key })
    }
}

impl ResolvedSide {
    /// Where its command line starts.
    fn starting_folder<'a>(&'a self, lab: &Lab<'a>) -> &'a Path {
        let revision = self.revision.as_ref();
        revision.map_or(&lab.workspace.current_folder, |its| &its.folder)
    }

    fn in_own_revision(&self, text: &str) -> String {
        let revision = self.revision.as_ref();
        revision.map_or_else(|| text.into(), |revision| revision.redirect_paths(text))
    }

    /// The program and the instance, with the revision's folder in the place of the user's.
    fn sources(&self, lab: &Lab<'_>, manifest: &ManifestCommand) -> (Program, Option<Instance>) {
        let ManifestCommand { program, key } = manifest;
        match &self.revision {
            Some(revision) => revision.sources(lab, program, key, self.instance.clone()),
            None => (program.clone(), self.instance.clone()),
        }
    }
}

/// The command lines, the instances and then the other axes. Only a benchmark compares instances.
fn axes_of(spec: &RunSpec) -> Vec<Axis> {
    let command = |setting: &Setting| {
        let line = format!("{} {}", setting.value, text::command_line(&spec.args));
        let has_args = !spec.args.is_empty();
        Setting::new(
            setting.effect.clone(),
            if has_args { &line } else { &setting.value },
        )
    };
    let instance = |name: &String| Setting::new(Effect::Instance, name);
    let mut instances: Axis = spec.instances.iter().map(instance).collect();
    if spec.settings.benchmark.is_none() {
        instances.truncate(1);
    }

    let mut axes = vec![spec.command_lines.iter().map(command).collect(), instances];
    axes.extend_from_slice(&spec.axes);
    axes.retain(|axis| !axis.is_empty());
    axes
}

/// Looks up each side's instance. The user is asked for one at most once.
fn with_instances(
    lab: &Lab<'_>,
    sides: Vec<Side>,
    program: Option<&Program>,
) -> Result<Vec<ResolvedSide>> {
    let mut by_name: HashMap<Option<String>, Option<Instance>> = HashMap::new();
    let mut variants = Vec::new();
    for side in sides {
        let name = side.instance().map(String::from);
        if let Some(program) = program.filter(|_| !by_name.contains_key(&name)) {
            by_name.insert(
                name.clone(),
                choose::instance(lab, program, side.instance())?,
            );
        }
        variants.push(ResolvedSide {
            instance: by_name.get(&name).cloned().flatten(),
            revision: None,
            builds_in: None,
            side,
        });
    }
    Ok(variants)
}

/// Gives each variant that has a revision its folder. Returns the checkouts, which must be kept.
fn check_out_revisions(
    lab: &Lab<'_>,
    variants: &mut [ResolvedSide],
    program: Option<&Program>,
) -> Result<Vec<Checkout>> {
    let mut checkouts = Vec::new();
    for group in variants.chunk_by_mut(|a, b| a.instance == b.instance) {
        let sides = group.iter().map(|variant| &variant.side);
        let revisions: Vec<&str> = sides.filter_map(Side::revision).collect();
        if revisions.is_empty() {
            continue;
        }
        let versioned = match program {
            Some(program) => Versioned::of(program, group[0].instance.as_ref()),
            None => Versioned::Folder(&lab.workspace.current_folder),
        };
        let folders = versioned.check_out(lab, &revisions, &mut checkouts)?;

        let with_revision = group.iter_mut().filter(|one| one.side.revision().is_some());
        for (variant, folder) in with_revision.zip(folders) {
            variant.revision = Some(folder);
        }
    }
    Ok(checkouts)
}
