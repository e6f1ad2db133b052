//! From a recipe to the commands of a build.

use super::Planner;
use crate::build;
use crate::build::Build;
use crate::project::instance::{Kind, Tree};
use crate::project::manifest::{
    BUILD_DIR, LIBRARY_BUILD_DIR, PROGRAM_DIR, Recipe, Rooted, SOURCE_DIR, template,
};
use crate::support::values::Variables;
use crate::support::{files, text};
use indexmap::{IndexMap, IndexSet};
use toml::Spanned;

/// What a recipe is applied to.
struct Subject<'a> {
    name: &'a str,
    recipe: &'a Recipe,
    sources: Vec<&'static str>,
    folder: &'static str,
    targets: IndexSet<String>,
    options: Variables,
    values: IndexMap<String, Rooted>,
}

impl Planner<'_> {
    pub(super) fn builds(&self, executables: &[Rooted], command: Option<&str>) -> Vec<Build> {
        let mut builds = Vec::new();
        if let Some(tree) = self
            .tree
            .filter(|tree| tree.instance.kind != Kind::Prebuilt)
        {
            let linked = self
                .program
                .build
                .iter()
                .flat_map(|recipe| recipe.library_files.clone());
            let targets: IndexSet<String> = executables
                .iter()
                .filter_map(|executable| self.library_target(executable))
                .chain(linked)
                .collect();
            if let Some(recipe) = tree.library.build.as_ref().filter(|_| !targets.is_empty()) {
                builds.push(self.library_build(tree, recipe, targets, command));
            }
        }
        if let Some(recipe) = &self.program.build {
            let declared = self
                .program
                .env
                .iter()
                .map(|(name, value)| (name.clone(), Rooted::value(value, &self.roots)));
            let given = self
                .overrides
                .variables
                .iter()
                .map(|(name, value)| (name.clone(), Rooted::literal(value)));
            let subject = Subject {
                name: &self.program.name,
                recipe,
                sources: [PROGRAM_DIR]
                    .into_iter()
                    .chain(self.tree.map(|_| SOURCE_DIR))
                    .collect(),
                folder: BUILD_DIR,
                targets: executables
                    .iter()
                    .filter_map(|executable| executable.under(BUILD_DIR))
                    .collect(),
                options: Variables::new(),
                values: declared.chain(given).collect(),
            };
            let mut own = self.build(subject, command);
            own.ignore.extend(
                self.tree
                    .iter()
                    .flat_map(|tree| &tree.library.build)
                    .flat_map(|recipe| &recipe.ignore)
                    .map(|glob| glob.get_ref().clone()),
            );
            own.identity.extend(
                builds
                    .iter()
                    .map(|library: &Build| library.identity.as_str()),
            );
            builds.push(own);
        }
        builds
    }

    fn library_build(
        &self,
        tree: &Tree<'_>,
        recipe: &Recipe,
        targets: IndexSet<String>,
        command: Option<&str>,
    ) -> Build {
        let mut values = IndexMap::from([(BUILD_DIR.to_owned(), Rooted::root(LIBRARY_BUILD_DIR))]);
        if let Some((_, name)) = self.roots[LIBRARY_BUILD_DIR]
            .rsplit_once('/')
            .filter(|_| tree.builds_in_tree())
        {
            values.insert("BUILD_DIR_OPTION".into(), Rooted::literal(name));
        }
        let options = tree
            .options(self.program.word_size)
            .into_iter()
            .chain(self.overrides.options.clone())
            .collect();
        let name = &tree.instance.name;
        let subject = Subject {
            name,
            recipe,
            sources: vec![SOURCE_DIR],
            folder: LIBRARY_BUILD_DIR,
            targets,
            options,
            values,
        };
        Build {
            is_library: true,
            version: tree.version.clone(),
            ..self.build(subject, command)
        }
    }

    fn build(&self, mut subject: Subject<'_>, command: Option<&str>) -> Build {
        let (recipe, folder) = (subject.recipe, Rooted::root(subject.folder));
        let (platform, mut env, mut needs) = (
            self.settings.platform.as_ref(),
            IndexMap::new(),
            recipe.needs.clone(),
        );
        for (name, default) in &recipe.environment {
            // This machine's environment describes its own compilers.
            let inherited = std::env::var(name).ok().filter(|_| {
                platform.is_none_or(|platform| !platform.is_cross() && platform.builder.is_none())
            });
            let given = self
                .overrides
                .variables
                .get(name)
                .cloned()
                .or(inherited)
                .filter(|value| !value.is_empty());
            let cross = platform
                .and_then(|platform| platform.compiler(name))
                .filter(|_| given.is_none());
            needs.extend(cross.clone());
            // With no default, the build chooses its compiler from its options.
            let cross = cross
                .map(|(compiler, _)| compiler)
                .filter(|_| !default.is_empty());
            let for_target = recipe
                .for_targets
                .get(name)
                .filter(|_| platform.is_some_and(|platform| platform.builder.is_none()));
            let value = Rooted::literal(
                given
                    .as_ref()
                    .or(for_target)
                    .or(cross.as_ref())
                    .unwrap_or(default),
            );
            env.extend((!value.0.is_empty()).then(|| (name.clone(), value.clone())));
            subject.values.insert(name.clone(), value);
        }
        let jobs = self
            .settings
            .jobs
            .or(self.overrides.jobs)
            .or(platform.and_then(|platform| platform.builder).map(|there| {
                build::jobs_for(there.cores, there.free_bytes, recipe.megabytes_per_job)
            }))
            .unwrap_or_else(|| build::jobs_for_this_machine(recipe.megabytes_per_job));
        subject
            .values
            .entry("BUILD_DIR_OPTION".into())
            .or_insert_with(|| folder.clone());
        let targets: Vec<String> = subject.targets.iter().cloned().collect();
        let all_commands = |jobs, targets| {
            recipe
                .commands
                .get_ref()
                .iter()
                .map(|words| subject.words(words, jobs, targets))
                .collect::<Vec<_>>()
        };
        let identity = files::short_hash(format!(
            "{:?}",
            (all_commands(1, &[]), &env, &subject.options)
        ));
        Build {
            name: subject.name.into(),
            is_library: false,
            may_start: true,
            clean: self.settings.clean,
            sources: subject
                .sources
                .iter()
                .map(|root| Rooted::root(root))
                .collect(),
            ignore: recipe
                .ignore
                .iter()
                .map(|glob| glob.get_ref().clone())
                .collect(),
            commands: all_commands(jobs, &targets),
            dry_run: subject.words(&recipe.dry_run, jobs, &targets),
            options: subject.options.clone(),
            version: None,
            timeout: self.settings.timeout,
            needs,
            step: recipe.step.clone(),
            compiler: recipe.compiler.clone(),
            how: self.compile_command(command),
            folder,
            targets,
            env,
            identity,
            jobs,
        }
    }

    /// What to type for this program.
    pub(super) fn program_reference(&self) -> String {
        let is_found_by_name = self
            .workspace
            .finds(&self.program.name, &self.program.folder);
        if is_found_by_name {
            self.program.name.clone()
        } else {
            self.program.folder.display().to_string()
        }
    }

    fn compile_command(&self, command: Option<&str>) -> String {
        let mut words = vec![
            "armbench".into(),
            "compile".into(),
            self.program_reference(),
        ];
        words.extend(command.map(|command| format!("--cmd-key={command}")));
        words.extend(
            self.tree
                .map(|tree| format!("--instance={}", tree.instance.name)),
        );
        if let Some(platform) = &self.settings.platform {
            words.extend(
                [format!("--target={}", platform.target)]
                    .into_iter()
                    .chain(platform.builder.map(|_| "--build-on-target".into())),
            );
        }
        let names_executable = |name: &String| {
            self.program
                .commands
                .values()
                .any(|one| template::names(one.executable.get_ref()).any(|used| used == name))
        };
        words.extend(
            self.overrides
                .variables
                .iter()
                .filter(|(name, _)| names_executable(name))
                .map(|(name, value)| format!("--env={name}={value}")),
        );
        words.extend(
            self.overrides
                .options
                .iter()
                .map(|(option, value)| format!("--env={}={value}", option.to_uppercase())),
        );
        text::command_line(words)
    }
}

impl Subject<'_> {
    /// A word that is exactly one of the list variables becomes one argument per item.
    fn words(&self, words: &[Spanned<String>], jobs: usize, targets: &[String]) -> Vec<Rooted> {
        let spelling = self
            .recipe
            .option
            .as_ref()
            .map_or("${KEY}=${VALUE}", |option| option.get_ref());
        let list = |name: &str| -> Option<Vec<Rooted>> {
            let spell = |(key, value): (&String, &String)| {
                Rooted::fill(spelling, |part| {
                    Some(Rooted::literal(if part == "KEY" { key } else { value }))
                })
            };
            match name {
                "OPTIONS" => Some(self.options.iter().filter_map(spell).collect()),
                "TARGETS" => Some(
                    targets
                        .iter()
                        .map(|target| Rooted::root(self.folder).join(target))
                        .collect(),
                ),
                "TARGET_NAMES" => Some(
                    targets
                        .iter()
                        .map(|target| Rooted::literal(target))
                        .collect(),
                ),
                _ => None,
            }
        };
        let value_of = |name: &str| match list(name) {
            Some(items) => Some(Rooted(
                items
                    .into_iter()
                    .map(|item| item.0)
                    .collect::<Vec<_>>()
                    .join(" "),
            )),
            None if name == "JOBS" => Some(Rooted(jobs.to_string())),
            None => self.values.get(name).cloned(),
        };
        let expand = |word: &str| {
            let whole = word
                .strip_prefix("${")
                .and_then(|rest| rest.strip_suffix('}'))
                .and_then(list);
            whole.unwrap_or_else(|| Rooted::fill_argument(word, value_of))
        };
        words
            .iter()
            .flat_map(|word| expand(word.get_ref()))
            .collect()
    }
}
