//! From a program, an instance and flags to a plan.

use super::overrides::Overrides;
use super::{Benchmark, KnownFailures, Plan, Profiling, Selection};
use crate::board::CpuChoice;
use crate::build;
use crate::build::Build;
use crate::event::{Event, Events};
use crate::project::bundle;
use crate::project::instance::{Kind, Tree, git};
use crate::project::manifest::{
    BUILD_DIR, Command, LIBRARY_BUILD_DIR, PROGRAM_DIR, Program, Rooted, Roots, SOURCE_DIR,
};
use crate::project::platform::Platform;
use crate::project::workspace::Workspace;
use crate::record::{InstanceRecord, Provenance, Request};
use crate::support::error::{Error, Result};
use crate::support::files;
use crate::support::values::{Span, Variables};
use indexmap::IndexMap;
use std::path::Path;

#[derive(Debug, Clone, Default)]
pub(crate) struct BuildSettings {
    /// `None` for this machine.
    pub platform: Option<Platform>,
    pub jobs: Option<usize>,
    pub clean: bool,
    pub timeout: Option<Span>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct RunSettings {
    pub timeout: Option<Span>,
    pub idle_timeout: Option<Span>,
    pub name: Option<String>,
    pub tags: Vec<String>,
    pub cpus: Option<CpuChoice>,
    pub waits: bool,
    pub no_compile: bool,
    /// Executables of other plans, so that one build serves them all.
    pub also_built: Vec<Rooted>,
    pub request: Request,
    pub selection: Selection,
    pub benchmark: Option<Benchmark>,
    pub profiling: Option<Profiling>,
}

pub(crate) struct Planner<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) program: &'a Program,
    pub(super) tree: Option<&'a Tree<'a>>,
    pub(super) overrides: Overrides,
    pub(super) settings: BuildSettings,
    pub roots: Roots,
}

impl<'a> Planner<'a> {
    pub(crate) fn new(
        workspace: &'a Workspace,
        program: &'a Program,
        tree: Option<&'a Tree<'a>>,
        env: &Variables,
        settings: BuildSettings,
        events: Events<'_>,
    ) -> Result<Self> {
        let overrides = Overrides::sort(env, program, tree, events)?;
        let home = &workspace.home;
        let mut folders = vec![(PROGRAM_DIR, program.files.clone())];
        if let Some(tree) = tree {
            let built = tree.build_folder(home, program.word_size);
            folders.extend([
                (SOURCE_DIR, tree.instance.path.clone()),
                (LIBRARY_BUILD_DIR, built.clone()),
                (BUILD_DIR, built),
            ]);
        }
        if program.build.is_some() {
            let parent = tree.map_or_else(
                || home.data.clone(),
                |tree| home.instance_builds(&tree.instance.name),
            );
            let name = format!(
                "{}-{}",
                program.name,
                files::short_hash(program.folder.as_os_str().as_encoded_bytes())
            );
            let suffix = settings
                .platform
                .as_ref()
                .map(Platform::suffix)
                .unwrap_or_default();
            folders.push((
                BUILD_DIR,
                parent.join("program-builds").join(name + &suffix),
            ));
        }
        if program.files.starts_with(home.unpacked())
            && (program.build.is_some() || program.library.is_none() || !program.is_bundled)
        {
            bundle::unpack(home)?;
        }
        let roots = folders
            .into_iter()
            .map(|(name, path)| Ok((name.into(), files::utf8(&path)?.into())))
            .collect::<Result<_>>()?;
        Ok(Self {
            workspace,
            program,
            tree,
            overrides,
            settings,
            roots,
        })
    }

    /// The builds that the command, or the whole program, needs.
    pub(crate) fn compile(&self, command: Option<&str>, events: Events<'_>) -> Result<Vec<Build>> {
        let mut executables = Vec::new();
        let mut missing: IndexMap<String, Error> = IndexMap::new();
        for (name, one) in self
            .program
            .commands
            .iter()
            .filter(|(name, _)| command.is_none_or(|only| only == *name))
        {
            match self.executable(one, &self.variables(one)) {
                Ok(executable) => executables.push(executable),
                Err(error) => _ = missing.insert(name.clone(), error),
            }
        }
        if let Some((_, error)) = missing.first() {
            if executables.is_empty() {
                return Err(error.clone());
            }
            let names = missing
                .keys()
                .map(String::as_str)
                .collect::<Vec<_>>()
                .join(", ");
            events(Event::Warning(&format!(
                "not building for {names}: {error}"
            )));
        }
        Ok(self.builds(&executables, command))
    }

    pub(crate) fn run(
        &self,
        name: &str,
        mut settings: RunSettings,
        events: Events<'_>,
    ) -> Result<Plan> {
        let command = &self.program.commands[name];
        let mut warnings = self.check_overrides(name, command)?;
        let variables = self.variables(command);
        let executable = self.executable(command, &variables)?;
        let mut builds = self.builds(
            &[std::slice::from_ref(&executable), &settings.also_built].concat(),
            Some(name),
        );
        for build in &mut builds {
            // A library's build can take hours, so only `benchmark` and `compile` start one.
            build.may_start =
                !settings.no_compile && (settings.benchmark.is_some() || !build.is_library);
            // A target that builds for itself knows what it built last.
            if !build.may_start
                && self
                    .settings
                    .platform
                    .as_ref()
                    .is_none_or(|platform| platform.builder.is_none())
            {
                warnings.extend(build::use_last(build, &self.roots)?);
            }
        }
        let options = match builds.iter().find(|build| build.is_library) {
            Some(build) => build.options.clone(),
            None => self
                .tree
                .map(|tree| tree.built_options.clone())
                .unwrap_or_default(),
        };
        let launch = self.launch(command, executable, variables, &options, &settings, events)?;
        let (selection, known) = (&settings.selection, &settings.request.known_failures);
        if launch.suite.is_none() && selection.is_narrowed() {
            let error = Error::usage(format!(
                "`{name}` cannot be sharded, resumed or run in part"
            ));
            return Err(
                error.help("that needs ArmCL's validation suite, with no --filter-id of your own")
            );
        }
        if known.is_some() && !launch.parser.is_some_and(|format| format.has_tests()) {
            return Err(Error::usage(format!(
                "`{name}` has no tests, so it has no known failures"
            )));
        }
        if settings.profiling.is_some()
            && launch.opencl.as_ref().is_some_and(|opencl| !opencl.is_used)
        {
            return Err(Error::usage(format!(
                "`{name}` runs nothing on OpenCL as it is set, so there is nothing to profile"
            ))
            .help("on Neon, the instrument SCHEDULER_TIMER_MS times the kernels"));
        }
        let is_built_here = builds.iter().any(|build| build.is_library);
        let known_failures = known.as_deref().map(KnownFailures::read).transpose()?;
        settings.request.program = self.program_reference();
        Ok(Plan {
            known_failures,
            program: self.program.name.clone(),
            command: Some(name.into()),
            roots: self.roots.clone(),
            builds,
            instance: self.tree.map(|tree| {
                instance_record(
                    tree,
                    options,
                    is_built_here,
                    &launch.executable.path(&self.roots),
                )
            }),
            warnings,
            ..Plan::new(launch, settings)
        })
    }

    /// Later wins: the program's `env`, the command's, `--env`.
    fn variables(&self, command: &Command) -> IndexMap<String, Rooted> {
        let declared = self
            .program
            .env
            .iter()
            .chain(&command.env)
            .map(|(name, value)| (name.clone(), Rooted::value(value, &self.roots)));
        let given = self
            .overrides
            .variables
            .iter()
            .chain(&command.fixed)
            .map(|(name, value)| (name.clone(), Rooted::literal(value)));
        declared.chain(given).collect()
    }

    fn check_overrides(&self, name: &str, command: &Command) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for (variable, value) in &self.overrides.variables {
            if command
                .fixed
                .get(variable)
                .is_some_and(|fixed| fixed != value)
            {
                return Err(
                    Error::usage(format!("{variable} is part of the name of `{name}`"))
                        .help("choose another command with --cmd-key"),
                );
            }
            let is_used = command.uses(variable) || command.env.contains_key(variable);
            if !is_used
                && self
                    .program
                    .commands
                    .values()
                    .any(|other| other.uses(variable))
            {
                warnings.push(format!(
                    "{variable} is not among the arguments of `{name}`; it is only exported"
                ));
            }
        }
        Ok(warnings)
    }
}

fn instance_record(
    tree: &Tree<'_>,
    options: Variables,
    is_built_here: bool,
    executable: &Path,
) -> InstanceRecord {
    let instance = tree.instance;
    // A build's own stamp replaces this for an instance that armbench builds.
    let (revision, dirty) = if instance.kind == Kind::Prebuilt || is_built_here {
        (tree.built_revision.clone(), None)
    } else {
        git::revision(&instance.path)
    };
    // Nothing else tells when a prebuilt folder's files were replaced.
    let libraries = files::names_in(&instance.path.join("build"), ".so")
        .into_iter()
        .map(|name| instance.path.join(format!("build/{name}.so")));
    let signatures = libraries
        .chain([executable.into()])
        .filter_map(|path| Some(files::signature(&path.metadata().ok()?)));
    let fingerprint = (instance.kind == Kind::Prebuilt)
        .then(|| files::short_hash(signatures.collect::<String>()));
    InstanceRecord {
        name: instance.name.clone(),
        library: instance.library.clone(),
        kind: instance.kind.word().into(),
        path: instance.path.clone(),
        opencl_library: instance.opencl_library.clone(),
        provenance: Provenance {
            version: tree.version.clone(),
            revision,
            dirty,
            options,
            fingerprint,
            ..Provenance::default()
        },
    }
}
