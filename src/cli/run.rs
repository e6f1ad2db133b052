//! `run` and `benchmark`.

use super::args::{BenchmarkArgs, Gate, Labels, LaunchArgs, Limits};
use super::{Context, choose, compare, earlier, export, output, planning, profile, summary};
use crate::board::ClockRequest;
use crate::error::{Error, Exit, Result};
use crate::event::Event;
use crate::execute::{self, Outcome};
use crate::manifest::Program;
use crate::plan::{Benchmark, BuildSettings, Cooldown, Plan, RunSettings, Selection};
use crate::process::signals;
use crate::record::{ClockKind, Request};

pub fn run(context: &Context, args: LaunchArgs) -> Result<Exit> {
    context.progress.live.set(true);
    args.selection.only_instance()?;
    let (program, plans) = plans(context, args, BuildSettings::default(), None)?;
    launch(context, &program, &plans, Gate::default())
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
    match args.launch.selection.instance.len() {
        3.. => return Err(Error::usage("`benchmark` compares two instances").help("`armbench sweep` takes any number")),
        0 | 1 if args.gate.fail_on_regression || args.gate.threshold.is_some() || args.seed.is_some() => {
            return Err(Error::usage("--fail-on-regression, --threshold and --seed need something to compare")
                .help("give --instance twice, or use `armbench compare`"));
        }
        _ => {}
    }
    let repetitions = args.repetitions.tuned(args.precision, args.budget);
    let defaults = Benchmark::new(
        repetitions.ok_or_else(|| Error::usage("--precision and --budget need --repetitions auto"))?,
        clocks,
    );
    let cooldown = args.cooldown.map(|celsius| Cooldown { celsius, limit: args.cooldown_timeout });
    let benchmark = Benchmark {
        retries: args.retries,
        cooldown,
        sleep: args.sleep,
        seed: args.seed.unwrap_or(defaults.seed),
        ..defaults
    };
    context.progress.live.set(args.live);
    let (program, plans) = plans(context, args.launch, args.build.settings(false), Some(benchmark))?;
    launch(context, &program, &plans, args.gate)
}

/// One for each instance.
fn plans(
    context: &Context,
    mut args: LaunchArgs,
    build: BuildSettings,
    benchmark: Option<Benchmark>,
) -> Result<(Program, Vec<Plan>)> {
    let earlier = earlier::apply(context, &mut args, benchmark.is_some())?;
    let selection = args.selection;
    let program = context.workspace.program(selection.program.as_deref())?;
    let command = choose::command(&program, selection.cmd_key.as_deref())?;
    let mut env = planning::variables(selection.env);
    let profiling = profile::profiling(context, args.profiler, args.profile, &mut env)?;
    let (resumed, shard) = (args.suite.resume.is_some(), args.suite.shard);
    let earlier_id = |wanted: bool| earlier.as_ref().filter(|_| wanted).map(|earlier| earlier.id.clone());
    let request = Request {
        env,
        args: args.extra_args,
        shard: shard.map(|shard| format!("{}/{}", shard.part, shard.of)),
        known_failures: args.suite.known_failures.map(|path| context.workspace.current_folder.join(path)),
        resumes: earlier_id(resumed),
        reruns: earlier_id(!resumed),
        ..Request::default()
    };
    let settings = RunSettings {
        request,
        selection: Selection { shard, earlier, wants_total: context.progress.draws_bars() },
        no_compile: args.no_compile,
        benchmark,
        profiling,
        ..self::settings(args.limits, args.labels, selection.no_wait)
    };
    let plan = |instance: Option<&String>| {
        let suffix = instance
            .filter(|_| selection.instance.len() > 1)
            .map(|instance| format!("@{instance}"))
            .unwrap_or_default();
        let settings = RunSettings { name: settings.name.clone().map(|name| name + &suffix), ..settings.clone() };
        planning::plan(context, &program, &command, instance.map(String::as_str), build, settings)
    };
    let plans =
        (0..selection.instance.len().max(1)).map(|index| plan(selection.instance.get(index))).collect::<Result<_>>()?;
    Ok((program, plans))
}

pub fn settings(limits: Limits, labels: Labels, no_wait: bool) -> RunSettings {
    let (Limits { timeout, idle_timeout, cpus }, Labels { name, tags }) = (limits, labels);
    RunSettings { timeout, idle_timeout, cpus, name, tags, waits: !no_wait, ..RunSettings::default() }
}

fn launch(context: &Context, program: &Program, plans: &[Plan], gate: Gate) -> Result<Exit> {
    let (outcomes, plan) = (execute(context, plans)?, &plans[0]);
    let (last, with_dvdt) =
        (&outcomes[outcomes.len() - 1].stored, plan.profiling.as_ref().is_some_and(|profiling| profiling.details));
    if context.workspace.current_folder.starts_with(&program.folder) {
        let _ = export::copy_as_ck_does(last, &program.folder, with_dvdt)
            .inspect_err(|error| output::warning(&error.message));
    } else if with_dvdt {
        context.progress.events()(Event::Note(
            "outside the program's folder, `armbench results export --to dvdt-prof` gives tmp-dvdt-prof.json",
        ));
    }
    if let [a, b] = &outcomes[..] {
        return compare::interleaved(context, a, b, gate);
    }
    summary::report(context, &last.run, Some(&last.folder), plan.benchmark.is_none()).map(|()| outcomes[0].exit)
}

/// There is an outcome for each plan.
pub fn execute(context: &Context, plans: &[Plan]) -> Result<Vec<Outcome>> {
    let events = &mut context.progress.events();
    if rustix::process::geteuid().is_root() && std::env::var_os("SUDO_UID").is_some_and(|uid| uid != "0") {
        events(Event::Note(
            "under sudo the program runs as root and root owns the results; armbench asks for root itself, for the clocks alone",
        ));
    }
    let board = context.board()?;
    signals::catch()?;
    let outcomes = execute::run(plans, &board, &context.store, choose::is_interactive(), events);
    if !context.progress.finish() {
        // The reader is stuck and a signal has come: anything more that is printed would be stuck too.
        signal_hook::low_level::exit(signals::check().map_or_else(|error| error.exit, |()| Exit::Failed).code().into());
    }
    outcomes
}
