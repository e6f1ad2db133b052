//! From the recipes of a program and its library to the builds that a plan needs.

mod arguments;
mod cross_tools;
mod environment;
mod shims;

use super::Planner;
use crate::build::{self, Build};
use crate::project::instance::{InstanceKind, InstanceTree, prebuilt_libraries};
use crate::project::manifest::recipe_variable::{BUILD_DIR_OPTION, OPTIONS};
use crate::project::manifest::{
    BUILD_DIR, LIBRARY_BUILD_DIR, PROGRAM_DIR, Recipe, Rooted, SOURCE_DIR, template,
};
use crate::support::error::Result;
use crate::support::text;
use crate::support::values::Variables;
use arguments::RecipeValues;
use cross_tools::CrossTools;
use environment::BuildEnvironment;
use indexmap::{IndexMap, IndexSet};

/// What a recipe is applied to: an instance, or a program's own files.
struct BuildSubject<'a> {
    name: &'a str,
    /// The roots that it is built from. The commands run in the first.
    source_roots: Vec<&'static str>,
    /// The root that it is built into.
    folder_root: &'a str,
    /// The files to build, relative to that folder.
    targets: IndexSet<String>,
    options: Variables,
    /// What the recipe's templates may use, besides its own `environment`.
    variables: IndexMap<String, Rooted>,
}

impl Planner<'_> {
    /// The builds that `executables` need, in the order to run them: the library's, then the
    /// program's own. `command` is the command that they are for, unless it is the whole program.
    pub(super) fn builds(
        &self,
        executables: &[Rooted],
        command: Option<&str>,
    ) -> Result<Vec<Build>> {
        let library = self.library_build(executables, command)?;
        let program = self.program_build(executables, command, library.as_ref())?;
        Ok(library.into_iter().chain(program).collect())
    }

    /// The build of the instance. `None` if there is no library that armbench builds, or nothing of
    /// it is needed.
    fn library_build(
        &self,
        executables: &[Rooted],
        command: Option<&str>,
    ) -> Result<Option<Build>> {
        let Some((tree, recipe)) = self.tree.zip(self.library_recipe()) else {
            return Ok(None);
        };
        let targets = self.library_targets(executables);
        if tree.instance.is_prebuilt() || targets.is_empty() {
            return Ok(None);
        }

        let subject = BuildSubject {
            name: &tree.instance.name,
            source_roots: vec![SOURCE_DIR],
            folder_root: LIBRARY_BUILD_DIR,
            targets,
            options: self.options_to_build_with(tree),
            variables: self.library_variables(tree),
        };

        let mut build = self.apply_recipe(recipe, subject, command)?;
        if self.sets_own_toolchain(tree) {
            build.compilers.clear();
        }
        build.is_library = true;
        build.version.clone_from(&tree.version);
        Ok(Some(build))
    }

    /// Whether the user's build options choose the compiler, and not the target's settings.
    fn sets_own_toolchain(&self, tree: &InstanceTree<'_>) -> bool {
        let library = tree.library;
        let mut options = library
            .toolchain_option
            .iter()
            .chain(&library.compiler_option);
        options.any(|option| {
            tree.instance.options.contains_key(option)
                || self.overrides.options.contains_key(option)
        })
    }

    pub(super) fn options_to_build_with(&self, tree: &InstanceTree<'_>) -> Variables {
        let mut options = tree.options(self.program.word_size);
        options.extend(self.overrides.options.clone());
        if let Some(adapter) = tree.library.adapter
            && !tree.instance.is_prebuilt()
        {
            adapter.fit_options_to_version(tree, &mut options);
        }
        options
    }

    fn library_recipe(&self) -> Option<&Recipe> {
        self.tree?.library.build.as_ref()
    }

    /// The library's files that are run, and those that the program's own build links to.
    fn library_targets(&self, executables: &[Rooted]) -> IndexSet<String> {
        let mut targets: IndexSet<String> = executables
            .iter()
            .filter_map(|executable| self.library_target(executable))
            .collect();
        targets.extend(self.program.library_files.iter().cloned());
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
    ) -> Result<Option<Build>> {
        let Some(recipe) = &self.program.build else {
            return Ok(None);
        };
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
            options: self.overrides.program_options.clone(),
            variables: self.program_variables(),
        };
        let mut build = self.apply_recipe(recipe, subject, command)?;
        build.links = self.linked_files(recipe);

        // The library's tree is one of its sources, so what the library ignores, it ignores too.
        if let Some(library_recipe) = self.library_recipe() {
            build.ignore.extend(library_recipe.ignore_globs());
        }
        // A library that is built differently makes the program stale.
        if let Some(library_build) = library_build {
            build.identity += &library_build.identity;
        }
        Ok(Some(build))
    }

    /// The library's files that a program's recipe links to. A recipe need not list those of a
    /// prebuilt instance, since nothing has to make them.
    fn linked_files(&self, recipe: &Recipe) -> Vec<Rooted> {
        let folder = Rooted::root(LIBRARY_BUILD_DIR);
        let listed = recipe.library_files.iter();
        let mut files: Vec<Rooted> = listed.map(|name| folder.join(name)).collect();

        if let Some(tree) = self.tree
            && tree.instance.kind == InstanceKind::Prebuilt
            && recipe.uses(LIBRARY_BUILD_DIR)
        {
            let libraries = prebuilt_libraries(&tree.instance.path, &folder.path(&self.roots));
            let paths = libraries.iter().filter_map(|path| path.to_str());
            files.extend(paths.map(Rooted::literal));
        }
        files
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
    ) -> Result<Build> {
        let platform = self.settings.platform.as_ref();
        let environment = BuildEnvironment::resolve(recipe, &self.overrides.variables, platform);
        let mut env = environment.exported();
        let mut compilers = environment.compilers;

        let mut variables = subject.variables;
        variables.extend(environment.values);
        let mut options = self.recipe_options(recipe, &variables);
        options.extend(subject.options);
        let targets: Vec<String> = subject.targets.into_iter().collect();
        let values = RecipeValues {
            recipe,
            folder_root: subject.folder_root,
            variables: &variables,
            options: &options,
            targets: &targets,
            jobs: self.jobs(recipe),
        };

        let mut commands = values.commands()?;
        let mut commands_for_identity = values.commands_for_identity()?;
        if cross_tools::has_own_toolchain(&commands) {
            compilers.clear();
        } else if let Some(platform) = platform.filter(|platform| platform.is_cross()) {
            let home = &self.workspace.home;
            let tools = CrossTools { platform, home };
            tools.add_variables(&commands, &mut env);
            tools.add_arguments(&mut commands)?;
            tools.add_arguments(&mut commands_for_identity)?;
        }

        let mut identity = build::identity(&commands_for_identity, &env, &options);
        if let Some(revision) = &self.settings.revision {
            identity.extend(revision.surrounding_commit.clone());
        }

        Ok(Build {
            name: subject.name.into(),
            is_library: false,
            is_shim: false,
            may_start: true,
            clean: self.settings.clean,
            sources: subject.source_roots.into_iter().map(Rooted::root).collect(),
            ignore: recipe.ignore_globs().collect(),
            folder: Rooted::root(subject.folder_root),
            commands,
            compilers,
            dry_run: values.dry_run()?,
            identity,
            jobs: values.jobs,
            targets,
            env,
            options,
            is_given_options: recipe.uses(OPTIONS),
            notices: recipe.notices,
            links: Vec::new(),
            version: None,
            timeout: self.settings.timeout,
            needs: environment.needs,
            step: recipe.step.clone(),
            compiler: recipe.compiler.clone(),
            hints: recipe.hints.clone(),
            compile_command: self.compile_command(command),
        })
    }

    /// The recipe's own options. One with an empty `${NAME?}` is left out.
    fn recipe_options(&self, recipe: &Recipe, variables: &IndexMap<String, Rooted>) -> Variables {
        let mut options = Variables::new();
        for (key, value) in &recipe.options {
            if let Some(value) =
                Rooted::fill(&value.get_ref().0, |name| variables.get(name).cloned())
            {
                options.insert(key.clone(), value.text(&self.roots));
            }
        }
        options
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
        if self.settings.is_for_variant() {
            return "the same command without --no-compile".into();
        }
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
