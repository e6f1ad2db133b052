//! `compile`, `run` and `benchmark`.

use super::args::{BenchmarkArgs, BuildArgs, CompileArgs, Labels, LaunchArgs, Limits, Selection};
use super::{Context, choose, ck, earlier, export, output, profile, summary};
use crate::board::ClockRequest;
use crate::error::{Error, Exit, Result};
use crate::event::Event;
use crate::execute::{self, Outcome};
use crate::instance::{Instance, Instances, Tree};
use crate::manifest::{Library, Program, Variables};
use crate::plan::{Benchmark, Build, BuildSettings, Cooldown, Plan, Planner, RunSettings};
use crate::process::signals;
use crate::record::{ClockKind, Request};
use crate::text;

struct Chosen {
    program: Program,
    instance: Option<(Instance, Library)>,
    env: Variables,
}

impl Chosen {
    fn new(context: &Context, program: Program, selection: &Selection) -> Result<Self> {
        let instance = choose::instance(context, &program, selection.instance.as_deref())?;
        let instance = instance
            .map(|instance| context.workspace.library(&instance.library).map(|library| (instance, library)))
            .transpose()?;
        let env = selection.env.iter().map(|(name, value)| (name.clone(), ck::undouble(name, value))).collect();
        Ok(Self { program, instance, env })
    }

    fn tree(&self) -> Result<Option<Tree<'_>>> {
        self.instance.as_ref().map(|(instance, library)| Tree::open(instance, library)).transpose()
    }
}

/// Counting a build's steps takes time, and only a progress bar needs the count.
fn skip_unseen_counting(context: &Context, builds: &mut [Build]) {
    builds.iter_mut().filter(|_| !context.progress.draws_bars()).for_each(|build| build.dry_run.clear());
}

pub fn compile(context: &Context, args: CompileArgs) -> Result<Exit> {
    let (selection, events) = (&args.selection, &mut context.progress.events());
    let program = context.workspace.program(selection.program.as_deref())?;
    let command = selection.cmd_key.as_deref().map(|key| choose::named_command(&program, key)).transpose()?;
    let chosen = Chosen::new(context, program, selection)?;
    let tree = chosen.tree()?;
    let settings = BuildSettings { jobs: args.build.jobs, clean: args.clean, timeout: args.build.compile_timeout };
    let planner = Planner::new(&context.workspace, &chosen.program, tree.as_ref(), &chosen.env, settings, events)?;
    let mut builds = planner.compile(command.as_deref(), events)?;
    skip_unseen_counting(context, &mut builds);
    let instance = tree.as_ref().map(|tree| tree.instance);
    instance.map_or(Ok(()), |instance| Instances(&context.workspace.home).choose(instance))?;
    signals::catch()?;
    let built = execute::compile(&builds, &planner.roots, &|| context.board(), !selection.no_wait, events)?;

    let value = serde_json::json!({ "program": chosen.program.name, "instance": instance.map(|instance| &instance.name), "builds": built });
    context.answer(&value, || {
        let state = |one: &crate::build::Built| {
            let verb = if one.reason.is_some() { "built" } else { "up to date" };
            format!(
                "{} is {verb}: {} in {}\n",
                one.name,
                text::count(one.targets.len(), "executable"),
                output::path(&one.folder)
            )
        };
        match instance {
            _ if !built.is_empty() => built.iter().map(state).collect(),
            Some(instance) if instance.kind == crate::instance::Kind::Prebuilt => {
                format!("{} is prebuilt and is used as it is", instance.name)
            }
            _ => format!("{} has nothing to build", chosen.program.name),
        }
    })
}

pub fn run(context: &Context, args: LaunchArgs) -> Result<Exit> {
    context.progress.live.set(true);
    launch(context, args, BuildArgs::default(), None)
}

pub fn benchmark(context: &Context, args: BenchmarkArgs) -> Result<Exit> {
    let asked = args.frequencies;
    let clocks = ClockRequest {
        cpu: asked.cpu_freq,
        gpu: asked.gpu_freq,
        memory: asked.mem_freq,
        required: args.require_pinned,
    };
    if clocks.required && [ClockKind::Cpu, ClockKind::Gpu, ClockKind::Memory].into_iter().all(|kind| clocks.keeps(kind))
    {
        return Err(Error::usage("--require-pinned contradicts keeping every clock"));
    }
    let cooldown = args.cooldown.map(|celsius| Cooldown { celsius, limit: args.cooldown_timeout });
    context.progress.live.set(args.live);
    launch(
        context,
        args.launch,
        args.build,
        Some(Benchmark { repetitions: args.repetitions, retries: args.retries, clocks, cooldown, sleep: args.sleep }),
    )
}

fn launch(context: &Context, mut args: LaunchArgs, build: BuildArgs, benchmark: Option<Benchmark>) -> Result<Exit> {
    let earlier = earlier::apply(context, &mut args, benchmark.is_some())?;
    let (selection, events) = (&args.selection, &mut context.progress.events());
    let program = context.workspace.program(selection.program.as_deref())?;
    let command = choose::command(&program, selection.cmd_key.as_deref())?;
    let mut chosen = Chosen::new(context, program, selection)?;
    let profiling = profile::profiling(context, args.profiler, args.profile, &mut chosen.env)?;
    let tree = chosen.tree()?;
    let settings = BuildSettings { jobs: build.jobs, clean: false, timeout: build.compile_timeout };
    let planner = Planner::new(&context.workspace, &chosen.program, tree.as_ref(), &chosen.env, settings, events)?;
    let (resumed, shard) = (args.suite.resume.is_some(), args.suite.shard);
    let earlier_id = |wanted: bool| earlier.as_ref().filter(|_| wanted).map(|earlier| earlier.id.clone());
    let request = Request {
        program: String::new(),
        env: chosen.env.clone(),
        args: args.extra_args,
        shard: shard.map(|shard| format!("{}/{}", shard.part, shard.of)),
        known_failures: args.suite.known_failures.map(|path| context.workspace.current_folder.join(path)),
        resumes: earlier_id(resumed),
        reruns: earlier_id(!resumed),
    };
    let settings = RunSettings {
        request,
        selection: crate::plan::Selection { shard, earlier, wants_total: context.progress.draws_bars() },
        no_compile: args.no_compile,
        benchmark,
        profiling,
        ..self::settings(args.limits, args.labels, selection.no_wait)
    };
    let mut plan = planner.run(&command, settings, events)?;
    skip_unseen_counting(context, &mut plan.builds);
    let outcome = execute(context, &plan)?;

    let with_dvdt = plan.profiling.is_some_and(|profiling| profiling.details);
    if context.workspace.current_folder.starts_with(&chosen.program.folder) {
        let _ = export::copy_as_ck_does(&outcome, &chosen.program.folder, with_dvdt)
            .inspect_err(|error| output::warning(&error.message));
    } else if with_dvdt {
        events(Event::Note(
            "outside the program's folder, `armbench results export --to dvdt-prof` gives tmp-dvdt-prof.json",
        ));
    }
    summary::report(context, &outcome.run, Some(&outcome.folder), plan.benchmark.is_none())?;
    Ok(outcome.exit)
}

pub fn settings(limits: Limits, labels: Labels, no_wait: bool) -> RunSettings {
    let (Limits { timeout, idle_timeout, cpus }, Labels { name, tags }) = (limits, labels);
    RunSettings { timeout, idle_timeout, cpus, name, tags, waits: !no_wait, ..RunSettings::default() }
}

pub fn execute(context: &Context, plan: &Plan) -> Result<Outcome> {
    let events = &mut context.progress.events();
    if rustix::process::geteuid().is_root() && std::env::var_os("SUDO_UID").is_some_and(|uid| uid != "0") {
        events(Event::Note(
            "under sudo the program runs as root and root owns the results; armbench asks for root itself, for the clocks alone",
        ));
    }
    let board = context.board()?;
    signals::catch()?;
    let outcome = execute::run(plan, &board, &context.store, choose::is_interactive(), events);
    if !context.progress.finish() {
        // The reader is stuck and a signal has come: anything more that is printed would be stuck too.
        signal_hook::low_level::exit(signals::check().map_or_else(|error| error.exit, |()| Exit::Failed).code().into());
    }
    outcome
}
