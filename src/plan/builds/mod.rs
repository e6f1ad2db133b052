//! From the recipes of a program and its library to the builds that a plan needs.

mod arguments;
mod environment;

use super::Planner;
use crate::build::{self, Build};
use crate::project::instance::InstanceTree;
use crate::project::manifest::recipe_variable::BUILD_DIR_OPTION;
use crate::project::manifest::{
    BUILD_DIR, LIBRARY_BUILD_DIR, PROGRAM_DIR, Recipe, Rooted, SOURCE_DIR, template,
};
use crate::support::text;
use crate::support::values::Variables;
use arguments::RecipeValues;
use environment::BuildEnvironment;
use indexmap::{IndexMap, IndexSet};

/// What a recipe is applied to: an instance, or a program's own files.
struct BuildSubject<'a> {
    name: &'a str,
    /// The roots that it is built from. The commands run in the first.
    source_roots: Vec<&'static str>,
    /// The root that it is built into.
    folder_root: &'static str,
    /// The files to build, relative to that folder.
    targets: IndexSet<String>,
    options: Variables,
    /// What the recipe's templates may use, besides its own `environment`.
    variables: IndexMap<String, Rooted>,
}

impl Planner<'_> {
    /// The builds that `executables` need, in the order to run them: the library's, then the
    /// program's own. `command` is the command that they are for, unless it is the whole program.
    pub(super) fn builds(&self, executables: &[Rooted], command: Option<&str>) -> Vec<Build> {
        let library = self.library_build(executables, command);
        let program = self.program_build(executables, command, library.as_ref());
        library.into_iter().chain(program).collect()
    }

    /// The build of the instance. `None` if there is no library that armbench builds, or nothing of
    /// it is needed.
    fn library_build(&self, executables: &[Rooted], command: Option<&str>) -> Option<Build> {
        let tree = self.tree?;
        let recipe = tree.library.build.as_ref()?;
        let targets = self.library_targets(executables);
        if tree.instance.is_prebuilt() || targets.is_empty() {
            return None;
        }

        let mut options = tree.options(self.program.word_size);
        options.extend(self.overrides.options.clone());
        let subject = BuildSubject {
            name: &tree.instance.name,
            source_roots: vec![SOURCE_DIR],
            folder_root: LIBRARY_BUILD_DIR,
            targets,
            options,
            variables: self.library_variables(tree),
        };

        let mut build = self.apply_recipe(recipe, subject, command);
        build.is_library = true;
        build.version.clone_from(&tree.version);
        Some(build)
    }

    /// The library's files that are run, and those that the program's own build links to.
    fn library_targets(&self, executables: &[Rooted]) -> IndexSet<String> {
        let mut targets: IndexSet<String> = executables
            .iter()
            .filter_map(|executable| self.library_target(executable))
            .collect();
        if let Some(recipe) = &self.program.build {
            targets.extend(recipe.library_files.iter().cloned());
        }
        targets
    }

    fn library_variables(&self, tree: &InstanceTree<'_>) -> IndexMap<String, Rooted> {
        // To a library's recipe, `${BUILD_DIR}` is its own, even if the program has one too.
        let mut variables = IndexMap::from([(BUILD_DIR.into(), Rooted::root(LIBRARY_BUILD_DIR))]);
        if tree.builds_in_tree()
            && let Some((_, folder_name)) = self.roots[LIBRARY_BUILD_DIR].rsplit_once('/')
        {
            variables.insert(BUILD_DIR_OPTION.into(), Rooted::literal(folder_name));
        }
        variables
    }

    /// The build of the program's own files. `None` if the program has no recipe of its own.
    fn program_build(
        &self,
        executables: &[Rooted],
        command: Option<&str>,
        library_build: Option<&Build>,
    ) -> Option<Build> {
        let recipe = self.program.build.as_ref()?;
        let source_roots = match self.tree {
            Some(_) => vec![PROGRAM_DIR, SOURCE_DIR],
            None => vec![PROGRAM_DIR],
        };
        let targets = executables
            .iter()
            .filter_map(|executable| executable.relative_to(BUILD_DIR))
            .collect();
        let subject = BuildSubject {
            name: &self.program.name,
            source_roots,
            folder_root: BUILD_DIR,
            targets,
            options: Variables::new(),
            variables: self.program_variables(),
        };
        let mut build = self.apply_recipe(recipe, subject, command);

        // The library's tree is one of its sources, so what the library ignores, it ignores too.
        if let Some(library_recipe) = self.tree.and_then(|tree| tree.library.build.as_ref()) {
            build.ignore.extend(library_recipe.ignore_globs());
        }
        // A library that is built differently makes the program stale.
        if let Some(library_build) = library_build {
            build.identity += &library_build.identity;
        }
        Some(build)
    }

    /// The program's `env`, with `--env` over it. A command's own `env` does not reach the build.
    fn program_variables(&self) -> IndexMap<String, Rooted> {
        let mut variables = IndexMap::new();
        for (name, value) in &self.program.env {
            variables.insert(name.clone(), Rooted::from_env_value(value, &self.roots));
        }
        for (name, value) in &self.overrides.variables {
            variables.insert(name.clone(), Rooted::literal(value));
        }
        variables
    }

    fn apply_recipe(
        &self,
        recipe: &Recipe,
        subject: BuildSubject<'_>,
        command: Option<&str>,
    ) -> Build {
        let platform = self.settings.platform.as_ref();
        let environment = BuildEnvironment::resolve(recipe, &self.overrides.variables, platform);
        let env = environment.exported();

        let mut variables = subject.variables;
        variables.extend(environment.values);
        let targets: Vec<String> = subject.targets.into_iter().collect();
        let values = RecipeValues {
            recipe,
            folder_root: subject.folder_root,
            variables: &variables,
            options: &subject.options,
            targets: &targets,
            jobs: self.jobs(recipe),
        };

        Build {
            name: subject.name.into(),
            is_library: false,
            may_start: true,
            clean: self.settings.clean,
            sources: subject.source_roots.into_iter().map(Rooted::root).collect(),
            ignore: recipe.ignore_globs().collect(),
            folder: Rooted::root(subject.folder_root),
            commands: values.commands(),
            dry_run: values.dry_run(),
            identity: build::identity(&values.commands_for_identity(), &env, &subject.options),
            jobs: values.jobs,
            targets,
            env,
            options: subject.options,
            version: None,
            timeout: self.settings.timeout,
            needs: environment.needs,
            step: recipe.step.clone(),
            compiler: recipe.compiler.clone(),
            compile_command: self.compile_command(command),
        }
    }

    /// `-j`, else `--env J`, else as many as the machine that builds can take.
    fn jobs(&self, recipe: &Recipe) -> usize {
        if let Some(jobs) = self.settings.jobs.or(self.overrides.jobs) {
            return jobs;
        }
        let platform = self.settings.platform.as_ref();
        let megabytes_per_job = recipe.megabytes_per_job;
        match platform.and_then(|platform| platform.builder) {
            Some(target) => build::jobs_for(target.cores, target.free_bytes, megabytes_per_job),
            None => build::jobs_for_this_machine(megabytes_per_job),
        }
    }

    /// The `armbench compile` command line that makes the same builds.
    fn compile_command(&self, command: Option<&str>) -> String {
        let program = self.workspace.program_argument(self.program);
        let mut words = vec!["armbench".into(), "compile".into(), program];

        if let Some(command) = command {
            words.push(format!("--cmd-key={command}"));
        }
        if let Some(tree) = self.tree {
            words.push(format!("--instance={}", tree.instance.name));
        }
        if let Some(platform) = &self.settings.platform {
            words.push(format!("--target={}", platform.target));
            if platform.builds_on_target() {
                words.push("--build-on-target".into());
            }
        }
        for (name, value) in &self.overrides.variables {
            if self.chooses_an_executable(name) {
                words.push(format!("--env={name}={value}"));
            }
        }
        for (option, value) in &self.overrides.options {
            words.push(format!("--env={}={value}", option.to_uppercase()));
        }
        text::command_line(words)
    }

    fn chooses_an_executable(&self, variable: &str) -> bool {
        let mut commands = self.program.commands.values();
        commands.any(|command| template::uses(command.executable.get_ref(), variable))
    }
}
