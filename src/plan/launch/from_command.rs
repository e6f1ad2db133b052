//! From a manifest's command to a launch.

use super::executable::from_program_folder;
use super::{CommandLine, ShellStart, backends, inputs};
use crate::event::Events;
use crate::parse::{BackendRequest, Format, Symptom};
use crate::plan::adapter::LaunchContext;
use crate::plan::{
    Hooks, InputFile, KernelTiming, Launch, OpenCl, OutputFile, Planner, RunSettings,
    files_named_by,
};
use crate::project::manifest::{
    BACKEND_ARGUMENT, Command, LIBRARY_BUILD_DIR, Output, Rooted, Roots, output_rule,
};
use crate::support::error::{Error, Result};
use crate::support::files::{self, stays_inside};
use crate::support::values::{Pattern, Variables};
use indexmap::IndexMap;
use std::slice;
use toml::Spanned;

impl Planner<'_> {
    /// Fills in the command's templates, and lets the library's adapter complete the launch.
    /// `options` are those of the library's build that will run.
    pub(in crate::plan) fn launch(
        &self,
        command: &Command,
        executable: Rooted,
        mut variables: IndexMap<String, Rooted>,
        options: &Variables,
        settings: &RunSettings,
        events: Events<'_>,
    ) -> Result<Launch> {
        let users_files = self.take_users_files(command, &mut variables)?;
        let backend = self.backend_request(command, &variables)?;
        let templates = CommandTemplates {
            command,
            backend: &backend,
            variables: &variables,
            roots: &self.roots,
        };
        let hooks = templates.hooks()?;
        let mut launch = Launch {
            inputs: templates.inputs(users_files, &self.settings.working_tree_roots())?,
            outputs: templates.outputs(&self.settings.working_tree_roots())?,
            parse_file: templates.file_to_parse(command.parse_file.as_ref())?,
            kernel_timing: templates.kernel_timing()?,
            only: templates.only()?,
            args: templates.args(&settings.request.args)?,
            executable,
            env: variables,
            library_path: self.launch_library_path(),
            opencl: self.launch_opencl(command, settings),
            word_size: self.program.word_size,
            timeout: settings.timeout.or(command.timeout),
            idle_timeout: settings.idle_timeout.or(command.idle_timeout),
            terminal: command.terminal,
            parser: command.parser,
            lists: command.lists,
            filter_variable: command.filter_variable.clone().map(Spanned::into_inner),
            expect: command.expect(),
            metrics: command
                .metrics
                .iter()
                .map(|rule| rule.get_ref().clone())
                .collect(),
            thresholds: command.thresholds(),
            symptoms: self.launch_symptoms()?,
            hooks,
            backend,
            ..Launch::default()
        };
        if command.takes_command_line {
            self.start_command_line(&mut launch, &settings.request.args)?;
        }
        self.adapt_launch(&mut launch, options, settings, events)?;
        Ok(launch)
    }

    fn launch_library_path(&self) -> Vec<Rooted> {
        let Some(tree) = self.tree.filter(|tree| !tree.instance.is_installed()) else {
            return Vec::new();
        };
        let top = Rooted::root(LIBRARY_BUILD_DIR);
        let below = tree
            .library
            .loader_folders
            .iter()
            .map(|name| top.join(name));
        [top.clone()].into_iter().chain(below).collect()
    }

    /// Only to a runtime, or to a command with `backends`, do the variables mean a request.
    fn backend_request(
        &self,
        command: &Command,
        variables: &IndexMap<String, Rooted>,
    ) -> Result<BackendRequest> {
        if command.backends.is_empty() && !command.parser.is_some_and(Format::is_of_runtime) {
            return Ok(BackendRequest::default());
        }
        let values = variables
            .iter()
            .map(|(name, value)| (name.clone(), value.text(&self.roots)));
        Ok(BackendRequest {
            library_version: self.tree.and_then(|tree| tree.version.clone()),
            ..BackendRequest::of(&values.collect())?
        })
    }

    /// Makes the user's `words` the command line. The manifest's arguments follow them.
    fn start_command_line(&self, launch: &mut Launch, words: &[String]) -> Result<()> {
        if words.is_empty() {
            let name = &self.program.name;
            let error = Error::usage(format!("{name} runs a command line of yours"));
            return Err(error.help("give it after `--`, as in `-- python3 model.py`"));
        }
        let folder = &self.workspace.current_folder;
        let line = CommandLine::of(words, folder)?;
        launch.args.truncate(launch.args.len() - words.len());
        launch.args.splice(0..0, line.args);
        launch.executable = line.executable;
        launch.user_files = line.user_files;
        launch.start = Some(ShellStart {
            folder: folder.clone(),
            reads_stdin: false,
        });
        if self.settings.platform.is_some() {
            launch.inputs.extend(files_named_by(launch, folder));
        }
        Ok(())
    }

    /// How the program finds OpenCL, or `None` if it does not use it. A program that is to be
    /// profiled is taken to use OpenCL, whatever its manifest says.
    fn launch_opencl(&self, command: &Command, settings: &RunSettings) -> Option<OpenCl> {
        if !command.opencl && settings.profiling.is_none() {
            return None;
        }
        let driver = self
            .tree
            .and_then(|tree| tree.instance.opencl_library.clone());
        Some(OpenCl::generic(driver))
    }

    /// The known error messages to look for in the output, the most particular first.
    fn launch_symptoms(&self) -> Result<Vec<Symptom>> {
        let mut symptoms = self.program.symptoms.clone();
        symptoms.extend(
            self.tree
                .iter()
                .flat_map(|tree| tree.library.symptoms.clone()),
        );
        symptoms.extend(Symptom::common()?);
        Ok(symptoms)
    }

    /// Lets the library's adapter complete the launch, if the program runs that library.
    fn adapt_launch(
        &self,
        launch: &mut Launch,
        options: &Variables,
        settings: &RunSettings,
        events: Events<'_>,
    ) -> Result<()> {
        let Some(tree) = self.tree else {
            return Ok(());
        };
        let Some(adapter) = tree.library.adapter else {
            return Ok(());
        };
        let target = self.library_target(&launch.executable);
        // A program that is only built from the tree's source does not run the library.
        let recipe = self.program.build.as_ref();
        if target.is_none() && recipe.is_some_and(|recipe| recipe.library_files.is_empty()) {
            return Ok(());
        }

        let context = LaunchContext {
            tree,
            target,
            options,
            is_profiled: settings.profiling.is_some(),
            user_variables: &self.overrides.variables,
            roots: &self.roots,
            user_folder: &self.workspace.current_folder,
        };
        adapter.adapt(launch, &context, events)
    }
}

/// A command's templates, and the values to fill them with.
/// A template is left out when an optional variable in it is empty.
struct CommandTemplates<'a> {
    command: &'a Command,
    backend: &'a BackendRequest,
    variables: &'a IndexMap<String, Rooted>,
    roots: &'a Roots,
}

impl CommandTemplates<'_> {
    /// The manifest's arguments, then the user's.
    fn args(&self, user_args: &[String]) -> Result<Vec<Rooted>> {
        let mut args = Vec::new();
        for template in &self.command.args {
            let is_backend =
                template.get_ref() == BACKEND_ARGUMENT && !self.command.backends.is_empty();
            args.extend(self.words(if is_backend {
                backends::arguments(self.command, self.backend)?
            } else {
                slice::from_ref(template)
            })?);
        }
        args.extend(user_args.iter().map(|arg| Rooted::literal(arg)));
        Ok(args)
    }

    fn kernel_timing(&self) -> Result<Option<KernelTiming>> {
        let timing_args = self.words(&self.command.kernel_args)?;
        if timing_args.is_empty() {
            return Ok(None);
        }
        Ok(Some(KernelTiming {
            plain_arg: None,
            timing_args,
            checks: None,
            parse_file: self.file_to_parse(self.command.kernel_file.as_ref())?,
        }))
    }

    fn hooks(&self) -> Result<Hooks> {
        Ok(Hooks {
            warmup: self.command.warmup.map_or(0, usize::from),
            prepare: self.command_line(&self.command.prepare)?,
            cleanup: self.command_line(&self.command.cleanup)?,
        })
    }

    fn command_line(&self, templates: &[Spanned<String>]) -> Result<Vec<Rooted>> {
        let mut words = self.words(templates)?;
        if let Some(executable) = words.first_mut() {
            *executable = from_program_folder(executable, self.roots);
        }
        Ok(words)
    }

    fn words(&self, templates: &[Spanned<String>]) -> Result<Vec<Rooted>> {
        let mut words = Vec::new();
        for template in templates {
            let value_of = |name: &str| self.value_of(name);
            words.extend(Rooted::fill_argument(template.get_ref(), value_of)?);
        }
        Ok(words)
    }

    /// The user's `files`, and then the manifest's.
    fn inputs(&self, mut files: Vec<InputFile>, working_tree: &Roots) -> Result<Vec<InputFile>> {
        for template in &self.command.inputs {
            if let Some(input) = self.fill(template) {
                files.extend(inputs::files_of(&input, self.roots, working_tree)?);
            }
        }
        Ok(files)
    }

    fn outputs(&self, working_tree: &Roots) -> Result<Vec<OutputFile>> {
        let mut outputs = Vec::new();
        for output in &self.command.outputs {
            if let Some(name) = self.text(&output.file) {
                outputs.push(self.output(&name, output, working_tree)?);
            }
        }
        Ok(outputs)
    }

    fn output(&self, name: &str, output: &Output, working_tree: &Roots) -> Result<OutputFile> {
        if !stays_inside(name) {
            return Err(Error::usage(format!(
                "the output `{name}` is not inside the working folder"
            )));
        }
        let mut planned = OutputFile::kept(name.into());
        let Some(keys) = &output.check else {
            return Ok(planned);
        };

        let filled = |key: &Option<Spanned<String>>| self.text(key.as_ref()?);
        let (value_type, tolerance) = (filled(&keys.value_type), filled(&keys.tolerance));
        let rule = output_rule(
            &files::plain_path(name),
            value_type.as_deref(),
            tolerance.as_deref(),
        );
        planned.rule = Some(rule.map_err(|cause| Error::usage(format!("for {name}, {cause}")))?);
        if let Some(expected) = keys.expected.as_ref().and_then(|key| self.fill(key)) {
            planned.expected = Some(inputs::expected_file(&expected, self.roots, working_tree)?);
        }
        Ok(planned)
    }

    fn file_to_parse(&self, template: Option<&Spanned<String>>) -> Result<Option<String>> {
        match template.and_then(|template| self.text(template)) {
            Some(name) if !stays_inside(&name) => Err(Error::usage(format!(
                "the file to parse, `{name}`, is not inside the working folder"
            ))),
            name => Ok(name),
        }
    }

    fn only(&self) -> Result<Option<Pattern>> {
        let template = self.command.only.as_ref();
        let Some(filter) = template.and_then(|template| self.text(template)) else {
            return Ok(None);
        };
        match filter.parse() {
            Ok(pattern) => Ok(Some(pattern)),
            Err(cause) => Err(Error::usage(format!("the filter `{filter}` is a {cause}"))),
        }
    }

    fn text(&self, template: &Spanned<String>) -> Option<String> {
        Some(self.fill(template)?.text(self.roots))
    }

    fn fill(&self, template: &Spanned<String>) -> Option<Rooted> {
        Rooted::fill(template.get_ref(), |name| self.value_of(name))
    }

    fn value_of(&self, variable: &str) -> Option<Rooted> {
        self.variables.get(variable).cloned()
    }
}
