//! `run` and `benchmark`.

use super::args::{BenchmarkArgs, Gate, Labels, LaunchArgs, Limits, TargetArgs};
use super::site::Site;
use super::{
    Context, choose, ck_files, compare, earlier, farm, output, planning, profile, shards, summary,
};
use crate::cli::exit::Exit;
use crate::event::Event;
use crate::plan::{Benchmark, BuildSettings, Cooldown, Plan, RunSettings, Selection, Shard};
use crate::project::manifest::Program;
use crate::record::{ClockKind, Request};
use crate::support::error::{Error, Result};

pub(crate) fn run(context: &Context, args: LaunchArgs) -> Result<Exit> {
    args.selection.only_instance()?;
    let (shards, is_whole) = (
        args.suite.shards,
        args.suite.shard.is_none() && args.suite.resume.is_none(),
    );
    let asked = Asked::new(context, args, BuildSettings::default(), None)?;
    let targets = asked.target.targets(context)?;
    if shards.is_none() && (targets.len() < 2 || !is_whole) {
        context.progress.live.set(true);
        return asked.launch(context, Gate::default());
    }
    let sites = farm::open_sites(context, targets)?;
    let boards = sites
        .iter()
        .map(|site| site.remote().map_or(1, |remote| remote.survey.nodes))
        .sum();
    shards::run(context, &sites, shards.unwrap_or(boards), &|site, shard| {
        Ok(asked.plans(context, site, Some(shard))?.swap_remove(0))
    })
}

pub(crate) fn benchmark(context: &Context, args: BenchmarkArgs) -> Result<Exit> {
    let clocks = args.frequencies.request(args.require_pinned);
    if clocks.required && ClockKind::ALL.into_iter().all(|kind| clocks.keeps(kind)) {
        return Err(Error::usage(
            "--require-pinned contradicts keeping every clock",
        ));
    }
    match args.launch.selection.instance.len() {
        2 if args.launch.profiler.capture.is_some() => {
            return Err(
                Error::usage("a capture has no times, so there is nothing to compare")
                    .help("give one --instance"),
            );
        }
        3.. => {
            return Err(Error::usage("`benchmark` compares two instances")
                .help("`armbench sweep` takes any number"));
        }
        0 | 1
            if args.gate.fail_on_regression
                || args.gate.threshold.is_some()
                || args.seed.is_some() =>
        {
            return Err(Error::usage(
                "--fail-on-regression, --threshold and --seed need something to compare",
            )
            .help("give --instance twice, or use `armbench compare`"));
        }
        _ => {}
    }
    let repetitions = args.repetitions.tuned(args.precision, args.budget);
    let defaults = Benchmark::new(
        repetitions
            .ok_or_else(|| Error::usage("--precision and --budget need --repetitions auto"))?,
        clocks,
    );
    let cooldown = args.cooldown.map(|celsius| Cooldown {
        celsius,
        limit: args.cooldown_timeout,
    });
    let benchmark = Benchmark {
        retries: args.retries,
        cooldown,
        sleep: args.sleep.filter(|pause| !pause.0.is_zero()),
        seed: args.seed.unwrap_or(defaults.seed),
        ..defaults
    };
    context.progress.live.set(args.live);
    if args.launch.suite.shards.is_some() {
        return Err(Error::usage("a suite in shards has no time of its own")
            .help("use `armbench run --shards`"));
    }
    Asked::new(context, args.launch, args.build.settings(), Some(benchmark))?
        .launch(context, args.gate)
}

/// What to run, before it is known where.
struct Asked {
    program: Program,
    command: String,
    instances: Vec<String>,
    target: TargetArgs,
    build: BuildSettings,
    settings: RunSettings,
}

impl Asked {
    fn new(
        context: &Context,
        mut args: LaunchArgs,
        build: BuildSettings,
        benchmark: Option<Benchmark>,
    ) -> Result<Self> {
        let earlier = earlier::apply(context, &mut args, benchmark.is_some())?;
        let selection = args.selection;
        let program = context.workspace.program(selection.program.as_deref())?;
        let command = choose::command(&program, selection.cmd_key.as_deref())?;
        let mut env = planning::variables(selection.env);
        let profiling = profile::profiling(context, args.profiler, args.profile, &mut env)?;
        let resumed = args.suite.resume.is_some();
        let earlier_id = |wanted: bool| {
            earlier
                .as_ref()
                .filter(|_| wanted)
                .map(|earlier| earlier.id.clone())
        };
        let request = Request {
            env,
            args: args.extra_args,
            known_failures: args
                .suite
                .known_failures
                .map(|path| context.workspace.current_folder.join(path)),
            resumes: earlier_id(resumed),
            reruns: earlier_id(!resumed),
            ..Request::default()
        };
        let settings = RunSettings {
            request,
            selection: Selection {
                shard: args.suite.shard,
                earlier,
                wants_total: context.progress.draws_bars(),
            },
            no_compile: args.no_compile,
            benchmark,
            profiling,
            ..settings(args.limits, args.labels, selection.no_wait)
        };
        Ok(Self {
            program,
            command,
            instances: selection.instance,
            target: selection.target,
            build,
            settings,
        })
    }

    /// One for each instance.
    fn plans(&self, context: &Context, site: &Site, shard: Option<Shard>) -> Result<Vec<Plan>> {
        let count = if self.settings.benchmark.is_some() {
            self.instances.len().max(1)
        } else {
            1
        };
        let plan = |instance: Option<&String>| {
            let (mut settings, build) = (
                self.settings.clone(),
                BuildSettings {
                    platform: site.platform(),
                    ..self.build.clone()
                },
            );
            settings
                .name
                .iter_mut()
                .zip(instance.filter(|_| count > 1))
                .for_each(|(name, instance)| *name += &format!("@{instance}"));
            settings.selection.shard = shard.or(settings.selection.shard);
            settings.request.shard = settings
                .selection
                .shard
                .map(|shard| format!("{}/{}", shard.part, shard.of));
            planning::plan(
                context,
                &self.program,
                &self.command,
                instance.map(String::as_str),
                build,
                settings,
            )
        };
        (0..count)
            .map(|index| plan(self.instances.get(index)))
            .collect()
    }

    fn launch(&self, context: &Context, gate: Gate) -> Result<Exit> {
        let site = Site::open(context, self.target.only_target(context)?)?;
        let outcomes = site.execute(context, &self.plans(context, &site, None)?)?;
        let (last, with_dvdt) = (
            &outcomes[outcomes.len() - 1].stored,
            self.settings
                .profiling
                .as_ref()
                .is_some_and(|profiling| profiling.details),
        );
        if context
            .workspace
            .current_folder
            .starts_with(&self.program.folder)
        {
            let _ = ck_files::write(last, &self.program.folder, with_dvdt)
                .inspect_err(|error| output::warning(&error.message));
        } else if with_dvdt {
            context.progress.events()(Event::Note(
                "outside the program's folder, `armbench results export --to dvdt-prof` gives tmp-dvdt-prof.json",
            ));
        }
        if let [a, b] = &outcomes[..] {
            return compare::interleaved(context, a, b, gate);
        }
        summary::report(
            context,
            &last.run,
            Some(&last.folder),
            self.settings.benchmark.is_none(),
        )
        .map(|()| outcomes[0].failure.into())
    }
}

pub(crate) fn settings(limits: Limits, labels: Labels, no_wait: bool) -> RunSettings {
    let (
        Limits {
            timeout,
            idle_timeout,
            cpus,
        },
        Labels { name, tags },
    ) = (limits, labels);
    RunSettings {
        timeout,
        idle_timeout,
        cpus,
        name,
        tags,
        waits: !no_wait,
        ..RunSettings::default()
    }
}
