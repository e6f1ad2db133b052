//! From a program, an instance and flags to a plan.

mod build_settings;
mod instance_record;
mod roots;

pub(crate) use build_settings::{BuildSettings, FolderMarks, RevisionSource};

use super::overrides::Overrides;
use super::selection::TestSelection;
use super::{Benchmark, HookSettings, KnownFailures, Launch, Plan, Profiling};
use crate::board::CpuChoice;
use crate::build::{self, Build};
use crate::event::{Event, Events};
use crate::parse::Format;
use crate::process::lock::WhenBusy;
use crate::project::instance::InstanceTree;
use crate::project::manifest::{Adapter, Command, Program, Rooted, Roots};
use crate::project::platform::Platform;
use crate::project::workspace::Workspace;
use crate::record::{Request, Variant};
use crate::support::error::{Error, Result};
use crate::support::values::{Span, Variables};
use indexmap::IndexMap;
use instance_record::instance_record;

/// What the user's flags say about running.
#[derive(Debug, Clone, Default)]
pub(crate) struct RunSettings {
    /// In place of the command's own.
    pub timeout: Option<Span>,
    /// In place of the command's own.
    pub idle_timeout: Option<Span>,
    /// A name by which the stored run can be found.
    pub name: Option<String>,
    pub tags: Vec<String>,
    pub cpus: Option<CpuChoice>,
    /// What to do if the board is in use.
    pub when_busy: WhenBusy,
    /// Whether to use the last build even if it is stale.
    pub no_compile: bool,
    /// Executables of other plans, so that one build serves them all.
    pub also_built: Vec<Rooted>,
    pub request: Request,
    pub selection: TestSelection,
    /// `None` for a single start with the clocks left alone.
    pub benchmark: Option<Benchmark>,
    pub profiling: Option<Profiling>,
    pub hooks: HookSettings,
    /// Whether to read all the counters.
    pub counts_events: bool,
    pub variant: Option<Variant>,
}

impl RunSettings {
    /// Whether this run may start `build`. A library's build can take hours, so only `benchmark`
    /// and `compile` start one.
    fn may_start(&self, build: &Build) -> bool {
        // A rerun's instance is new, and nobody else could build it.
        let builds_libraries = self.benchmark.is_some() || self.request.repeats.is_some();
        !self.no_compile && (builds_libraries || !build.is_library)
    }
}

/// Makes plans for one program, on one instance, with one set of `--env` values.
pub(crate) struct Planner<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) program: &'a Program,
    /// `None` for a program that has no library.
    pub(super) tree: Option<&'a InstanceTree<'a>>,
    pub(super) overrides: Overrides,
    pub(super) settings: BuildSettings,
    pub roots: Roots,
}

impl<'a> Planner<'a> {
    /// `env` is what the user gave with `--env`.
    pub(crate) fn new(
        workspace: &'a Workspace,
        program: &'a Program,
        tree: Option<&'a InstanceTree<'a>>,
        env: &Variables,
        mut settings: BuildSettings,
        events: Events<'_>,
    ) -> Result<Self> {
        if let (None, Some(platform)) = (tree, &mut settings.platform) {
            platform.allow_spare_toolchain();
        }
        let mut overrides = Overrides::sort(env, program, tree, events)?;
        overrides.set_options(&settings.options, program, tree)?;
        roots::unpack_if_needed(program, &workspace.home)?;
        let roots = roots::resolve(program, tree, &settings, &workspace.home)?;
        Ok(Self {
            workspace,
            program,
            tree,
            overrides,
            settings,
            roots,
        })
    }

    /// The builds that the command called `only`, or else the whole program, needs.
    /// A command whose executable the instance cannot build is skipped, unless all are such.
    pub(crate) fn plan_builds(&self, only: Option<&str>, events: Events<'_>) -> Result<Vec<Build>> {
        let mut executables = Vec::new();
        let mut skipped_names = Vec::new();
        let mut first_error = None;
        for name in self.program.commands.keys() {
            let is_wanted = match only {
                Some(only) => only == name,
                None => !self.program.is_stand_in(name),
            };
            if !is_wanted {
                continue;
            }
            let command = self.command_for_instance(name)?;
            match self.executable(command, &self.variables(command)) {
                Ok(executable) => executables.push(executable),
                Err(error) => {
                    skipped_names.push(name.as_str());
                    first_error.get_or_insert(error);
                }
            }
        }

        if let Some(error) = first_error {
            if executables.is_empty() {
                return Err(error);
            }
            let warning = format!("not building for {}: {error}", skipped_names.join(", "));
            events(Event::Warning(&warning));
        }
        self.builds(&executables, only)
    }

    /// The plan for the command called `name`, which must be one of the program's.
    pub(crate) fn plan_run(
        &self,
        name: &str,
        mut settings: RunSettings,
        events: Events<'_>,
    ) -> Result<Plan> {
        let command = self.command_for_instance(name)?;
        self.check_fixed_variables(name, command)?;
        let mut warnings = self.unused_variable_warnings(name, command);

        let variables = self.variables(command);
        let executable = self.executable(command, &variables)?;
        let mut builds = self.builds_for_run(name, &executable, &settings)?;
        let staleness = self.adopt_last_builds(&mut builds)?;
        let is_left_to_target =
            self.builds_on_target() && builds.iter().any(|build| !build.may_start);
        let origin = self.origin(&builds, !staleness.is_empty() || is_left_to_target);
        warnings.extend(staleness);

        let library_build = builds.iter().find(|build| build.is_library);
        let options = self.library_options(library_build);
        let launch = self.launch(command, executable, variables, &options, &settings, events)?;
        check_settings_suit_launch(name, &settings, &launch)?;
        let mut roots = self.roots.clone();
        let shim_builds = self.shim_builds(&launch.shims, &mut roots)?;

        let known_failures = match &settings.request.known_failures {
            Some(path) => Some(KnownFailures::read(path)?),
            None => None,
        };
        let instance = self
            .tree
            .map(|tree| instance_record(tree, library_build, options));
        builds.extend(shim_builds);
        settings.request.program = self.workspace.program_argument(self.program);

        Ok(Plan {
            program: self.program.name.clone(),
            command: Some(name.into()),
            roots,
            builds,
            instance,
            own_files: self
                .tree
                .map(|tree| tree.library.own_files.clone())
                .unwrap_or_default(),
            known_failures,
            origin,
            warnings,
            ..Plan::new(launch, settings)
        })
    }

    /// `--env` may not contradict the `for_each` values that made the command.
    fn check_fixed_variables(&self, name: &str, command: &Command) -> Result<()> {
        for (variable, value) in &self.overrides.variables {
            if let Some(fixed) = command.fixed.get(variable)
                && fixed != value
            {
                let error = Error::usage(format!("{variable} is part of the name of `{name}`"));
                return Err(error.help("choose another command with --cmd-key"));
            }
        }
        Ok(())
    }

    /// Warns of each `--env` that another command uses, but this one does not.
    fn unused_variable_warnings(&self, name: &str, command: &Command) -> Vec<String> {
        let mut warnings = Vec::new();
        for variable in self.overrides.variables.keys() {
            let is_used = command.uses(variable) || command.env.contains_key(variable);
            let mut all_commands = self.program.commands.values();
            if !is_used && all_commands.any(|other| other.uses(variable)) {
                warnings.push(format!(
                    "{variable} is not among the arguments of `{name}`; it is only exported"
                ));
            }
        }
        warnings
    }

    /// The command's variables. Of these sources, a later one wins: the program's `env`, the
    /// command's, `--env`, and the `for_each` values.
    pub(super) fn variables(&self, command: &Command) -> IndexMap<String, Rooted> {
        let mut variables = IndexMap::new();
        for (name, value) in self.program.env.iter().chain(&command.env) {
            variables.insert(name.clone(), Rooted::from_env_value(value, &self.roots));
        }
        for (name, value) in self.overrides.variables.iter().chain(&command.fixed) {
            variables.insert(name.clone(), Rooted::literal(value));
        }
        variables
    }

    fn builds_for_run(
        &self,
        name: &str,
        executable: &Rooted,
        settings: &RunSettings,
    ) -> Result<Vec<Build>> {
        let mut executables = vec![executable.clone()];
        executables.extend_from_slice(&settings.also_built);

        let mut builds = self.builds(&executables, Some(name))?;
        for build in &mut builds {
            build.may_start = settings.may_start(build);
        }
        Ok(builds)
    }

    /// Makes each build that may not start stand for what was built last.
    /// Returns a warning for each of those that is stale.
    fn adopt_last_builds(&self, builds: &mut [Build]) -> Result<Vec<String>> {
        // A target that builds for itself knows what it built last, and does this there.
        if self.builds_on_target() {
            return Ok(Vec::new());
        }

        let mut warnings = Vec::new();
        for build in builds.iter_mut().filter(|build| !build.may_start) {
            if let Some(warning) = build::adopt_last_build(build, &self.roots)? {
                warnings.push(warning);
            }
        }
        Ok(warnings)
    }

    fn builds_on_target(&self) -> bool {
        let platform = self.settings.platform.as_ref();
        platform.is_some_and(Platform::builds_on_target)
    }

    /// The options of the library that will run, as far as they are known.
    fn library_options(&self, library_build: Option<&Build>) -> Variables {
        match (library_build, self.tree) {
            (Some(build), _) => build.options.clone(),
            (None, Some(tree)) => tree.built_options.clone(),
            (None, None) => Variables::new(),
        }
    }
}

/// Fails for a flag that the command called `name` cannot honour.
fn check_settings_suit_launch(name: &str, settings: &RunSettings, launch: &Launch) -> Result<()> {
    if settings.selection.is_narrowed() && launch.suite.is_none() {
        let message = format!("`{name}` cannot be sharded, resumed or run in part");
        let library = Adapter::DEFAULT.display_name();
        let help =
            format!("that needs {library}'s validation suite, with no --filter-id of your own");
        return Err(Error::usage(message).help(help));
    }

    let has_tests = launch.parser.is_some_and(Format::has_tests);
    if settings.request.known_failures.is_some() && !has_tests {
        let message = format!("`{name}` has no tests, so it has no known failures");
        return Err(Error::usage(message));
    }

    let leaves_opencl_idle = launch.opencl.as_ref().is_some_and(|opencl| !opencl.is_used);
    if settings.profiling.is_some() && leaves_opencl_idle {
        let message =
            format!("`{name}` runs nothing on OpenCL as it is set, so there is nothing to profile");
        let help = "on Neon, the instrument SCHEDULER_TIMER_MS times the kernels";
        return Err(Error::usage(message).help(help));
    }
    Ok(())
}
