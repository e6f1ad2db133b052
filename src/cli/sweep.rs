//! `sweep`: plans every point, runs those that are missing, and ranks them.

use super::args::SweepArgs;
use super::{Context, choose, output, planning, run};
use crate::error::{At, Error, Exit, Result};
use crate::event::Event;
use crate::execute;
use crate::manifest::{Program, Variables};
use crate::plan::{Benchmark, Plan, RunSettings};
use crate::process::lock::{self, Access};
use crate::process::signals;
use crate::record::{ClockKind, Point, Request, Status, Sweep};
use crate::sweep::{Ranking, SweepFile};
use crate::{text, view};
use indexmap::{IndexMap, IndexSet};
use std::collections::HashMap;

pub fn sweep(context: &Context, args: SweepArgs) -> Result<Exit> {
    let file = SweepFile::read(&args.file)?;
    let program = context.workspace.program(file.program.as_deref())?;
    let settings = RunSettings { waits: !args.no_wait, ..file.settings()? };
    let points = points(context, &file, &program)?;
    let path = std::fs::canonicalize(&args.file).at("find", &args.file)?;
    let mut sweep = Sweep::new(file.name.clone(), path, common(&program, &settings), file.metric(), points);
    let mut missing = Vec::from_iter(0..sweep.points.len());
    let _alone = (!args.dry_run).then(|| lock_sweep(context, &sweep)).transpose()?;
    if args.resume {
        missing = resume(context, &mut sweep)?;
    }
    let settings = RunSettings { tags: [settings.tags, args.tags.clone(), vec![sweep.tag()]].concat(), ..settings };
    let plans = plan_points(context, &args, &program, &settings, &mut sweep, &missing)?;
    if args.dry_run {
        let points: Vec<Point> = missing.iter().map(|index| sweep.points[*index].clone()).collect();
        context.answer(&serde_json::json!({ "points": points }), || {
            output::paragraphs([
                output::render(&view::sweep::points(&points)),
                format!("{} to run", text::count(plans.len(), "point")),
            ])
        })?;
        return Ok(if plans.len() < missing.len() { Exit::Usage } else { Exit::Passed });
    }
    context.store.save_sweep(&sweep)?;
    signals::catch()?;
    let stopped = Driver { context, sweep: &mut sweep, failed_builds: HashMap::new() }.run_all(plans).err();
    conclude(context, Ranking::of(sweep, &context.store), stopped, &args)
}

/// With their commands and instances settled, so that `--resume` needs no menu and follows no later choice.
fn points(context: &Context, file: &SweepFile, program: &Program) -> Result<Vec<Point>> {
    let domains = |kind: ClockKind| {
        let domains =
            context.board()?.domains.into_iter().filter(|domain| domain.kind == kind && !domain.is_continuous);
        Ok(domains.map(|domain| (domain.name, domain.steps)).collect())
    };
    let (mut points, mut commands, mut instances) = (file.points(&domains)?, HashMap::new(), HashMap::new());
    for point in &mut points {
        let (command, instance) = (point.get("command").cloned(), point.get("instance").cloned());
        if !commands.contains_key(&command) {
            let chosen = choose::command(program, command.as_deref()).map_err(|error| file.blame("command", error))?;
            commands.insert(command.clone(), chosen);
        }
        if !instances.contains_key(&instance) {
            let chosen = choose::instance(context, program, instance.as_deref())
                .map_err(|error| file.blame("instance", error))?;
            instances.insert(instance.clone(), chosen.map(|instance| instance.name));
        }
        point.shift_insert(0, "command".into(), commands[&command].clone());
        point.extend(instances[&instance].clone().map(|name| ("instance".into(), name)));
    }
    Ok(points.into_iter().map(|settings| Point { settings, ..Point::default() }).collect())
}

fn common(program: &Program, settings: &RunSettings) -> Variables {
    let benchmark = settings.benchmark.as_ref().map(|one| (one.repetitions, one.cooldown, one.sleep));
    let values = [
        ("program", serde_json::json!(program.name)),
        ("repetitions, cooldown or sleep", serde_json::json!(benchmark)),
        ("args", serde_json::json!(settings.request.args)),
        ("cpus", serde_json::json!(settings.cpus)),
        ("profile", serde_json::json!(settings.profiling.is_some())),
    ];
    values.into_iter().map(|(key, value)| (key.into(), value.to_string())).collect()
}

fn lock_sweep(context: &Context, sweep: &Sweep) -> Result<lock::Lock> {
    context.store.check_writable()?;
    let path = context
        .store
        .sweeps_folder()
        .join(format!(".{}.lock", crate::files::short_hash(sweep.file.as_os_str().as_encoded_bytes())));
    lock::acquire(&path, Access::Exclusive, "this sweep", false, &mut |_| {})
        .map_err(|error| Error { help: None, ..error })
}

/// Takes over the finished points of the file's latest sweep. Returns the indexes of the others.
fn resume(context: &Context, sweep: &mut Sweep) -> Result<Vec<usize>> {
    let mut earlier =
        context.store.sweeps().filter_map(|found| found.inspect_err(|error| output::warning(&error.message)).ok());
    let Some(earlier) = earlier.find(|earlier| earlier.file == sweep.file) else {
        context.progress.events()(Event::Note("this sweep has not run here before, so it starts from the beginning"));
        return Ok(Vec::from_iter(0..sweep.points.len()));
    };
    if let Some((key, _)) =
        sweep.common.iter().find(|(key, value)| earlier.common.get(*key).is_some_and(|then| then != *value))
    {
        return Err(Error::usage(format!("the file has another {key} than when sweep {} began", earlier.id))
            .help("undo that, or start anew without --resume"));
    }
    (sweep.id, sweep.started) = (earlier.id.clone(), earlier.started.clone());
    let key = |point: &Point| Vec::from_iter(point.settings.clone().sorted_unstable_by(|a, _, b, _| a.cmp(b)));
    let finished = Ranking::of(earlier, &context.store).points.into_iter().filter(|point| point.is_finished());
    let finished: HashMap<_, _> = finished.map(|ranked| (key(&ranked.point), ranked.point.run)).collect();
    sweep.points.iter_mut().for_each(|point| point.run = finished.get(&key(point)).cloned().flatten());
    Ok((0..sweep.points.len()).filter(|index| sweep.points[*index].run.is_none()).collect())
}

/// A build's folder and settings.
type BuildKey = (std::path::PathBuf, String);

fn build_keys(plan: &Plan) -> Vec<BuildKey> {
    plan.builds.iter().map(|build| (build.folder.path(&plan.roots), build.identity.clone())).collect()
}

/// A point that cannot be planned gets its error. Each build is made once, for all the executables that points need of it.
fn plan_points(
    context: &Context,
    args: &SweepArgs,
    program: &Program,
    common: &RunSettings,
    sweep: &mut Sweep,
    missing: &[usize],
) -> Result<Vec<(usize, Plan)>> {
    let plan = |point: &Point, also_built| {
        let with_clocks =
            |one: &Benchmark| Benchmark { clocks: SweepFile::clocks(&point.settings, &one.clocks), ..one.clone() };
        let request = Request { env: planning::variables(point.variables()), ..common.request.clone() };
        let settings = RunSettings {
            benchmark: common.benchmark.as_ref().map(with_clocks),
            request,
            also_built,
            ..common.clone()
        };
        let instance = point.settings.get("instance").map(String::as_str);
        planning::plan(context, program, &point.settings["command"], instance, args.build.settings(false), settings)
    };
    let (mut plans, mut first_error, mut executables) = (Vec::new(), None, HashMap::<_, Vec<_>>::new());
    for &index in missing {
        match plan(&sweep.points[index], Vec::new()) {
            Ok(plan) => {
                let known = executables.entry(build_keys(&plan)).or_default();
                known.extend((!known.contains(&plan.launch.executable)).then(|| plan.launch.executable.clone()));
                plans.push((index, plan));
            }
            Err(error) => {
                (sweep.points[index].error, first_error) = (Some(error.message.clone()), first_error.or(Some(error)))
            }
        }
    }
    if let Some(error) = first_error.filter(|_| plans.is_empty() && missing.len() == sweep.points.len()) {
        return Err(error);
    }
    let with_others = |(index, alone): (usize, Plan)| match &executables[&build_keys(&alone)] {
        all if all.len() > 1 && !alone.builds.is_empty() => Ok((index, plan(&sweep.points[index], all.clone())?)),
        _ => Ok((index, alone)),
    };
    plans.into_iter().map(with_others).collect()
}

struct Driver<'a> {
    context: &'a Context,
    sweep: &'a mut Sweep,
    failed_builds: HashMap<Vec<BuildKey>, Error>,
}

impl Driver<'_> {
    /// Points that differ only in their instance take turns under one pin. An error ends the whole sweep.
    fn run_all(&mut self, plans: Vec<(usize, Plan)>) -> Result<()> {
        let mut groups: IndexMap<_, Vec<(usize, Plan)>> = IndexMap::new();
        plans
            .into_iter()
            .for_each(|planned| groups.entry(self.sweep.points[planned.0].group()).or_default().push(planned));
        let mut groups: Vec<_> = groups.into_values().collect();
        // An axis may be a build option. All points of one build run before it is replaced.
        let mut builds = IndexSet::new();
        groups.sort_by_cached_key(|group| {
            builds
                .insert_full(
                    group[0]
                        .1
                        .builds
                        .iter()
                        .map(|build| build.options.clone().into_iter().collect())
                        .collect::<Vec<Vec<_>>>(),
                )
                .0
        });
        let axes: Vec<String> = self.sweep.axes().into_iter().map(Into::into).collect();
        for mut group in groups {
            for (index, _) in &group {
                self.context.progress.say(&format!(
                    "Point {} of {}: {}",
                    index + 1,
                    self.sweep.points.len(),
                    view::sweep::label(&self.sweep.points[*index], &axes)
                ));
            }
            group.retain(|(index, plan)| self.build(plan).inspect_err(|error| self.fail(*index, error)).is_ok());
            let outcome = signals::check().and_then(|()| self.run(&group));
            self.context.store.save_sweep(self.sweep)?;
            outcome?;
        }
        Ok(())
    }

    fn build(&mut self, plan: &Plan) -> Result<()> {
        if let Some(error) = self.failed_builds.get(&build_keys(plan)) {
            return Err(Error::new(error.exit, error.message.lines().next().unwrap_or_default()));
        }
        let built = execute::compile(
            &plan.builds,
            &plan.roots,
            &|| self.context.board(),
            plan.waits,
            &mut self.context.progress.events(),
        );
        built.map(drop).inspect_err(|error| _ = self.failed_builds.insert(build_keys(plan), error.clone()))
    }

    fn fail(&mut self, index: usize, error: &Error) {
        if signals::pending().is_none() {
            output::problem(&error.message, error.help.as_deref());
            self.sweep.points[index].error = Some(error.message.clone());
        }
    }

    fn run(&mut self, group: &[(usize, Plan)]) -> Result<()> {
        let plans: Vec<Plan> = group.iter().map(|(_, plan)| plan.clone()).collect();
        match (run::execute(self.context, &plans), group) {
            (Ok(outcomes), _) => {
                for ((index, _), outcome) in group.iter().zip(&outcomes) {
                    self.sweep.points[*index].run = Some(outcome.stored.run.id.clone());
                    outcome.stored.run.diagnoses.iter().for_each(|one| output::problem(&one.cause, Some(&one.cure)));
                }
                if outcomes.iter().any(|outcome| outcome.stored.run.clocks.restored == Some(false)) {
                    return Err(Error::board("the sweep stopped, because the clocks could not be restored"));
                }
            }
            (Err(error), [(index, _)]) => self.fail(*index, &error),
            // One of them cannot start. Alone, each shows which.
            (Err(_), _) => group.chunks(1).try_for_each(|one| signals::check().and_then(|()| self.run(one)))?,
        }
        signals::check()
    }
}

fn conclude(context: &Context, ranking: Ranking, stopped: Option<Error>, args: &SweepArgs) -> Result<Exit> {
    context.answer(&ranking, || {
        let report = format!("For a report: armbench report {} -o report.html", ranking.id);
        output::paragraphs([
            output::render(&view::sweep::table(&ranking)),
            output::lead(view::sweep::lead(&ranking)),
            report,
        ])
    })?;
    ranking.warnings().iter().for_each(|warning| output::warning(warning));
    view::sweep::failures(&ranking).iter().for_each(|(point, why)| {
        output::problem(&format!("{point}: {}", why.lines().next().unwrap_or_default()), None)
    });
    if let Some(error) = stopped {
        output::problem(
            &error.message,
            Some(&format!(
                "go on with: {}",
                text::command_line(["armbench", "sweep", &args.file.to_string_lossy(), "--resume"])
            )),
        );
        return Ok(error.exit);
    }
    Ok(if ranking.points.iter().all(|point| point.status == Status::Passed) { Exit::Passed } else { Exit::Failed })
}
