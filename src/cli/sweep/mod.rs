//! `sweep`: plans every point, runs those that are missing, and ranks them.

mod driver;

use super::args::{SweepArgs, TargetArgs};
use super::board_state::State;
use super::site::Site;
use super::{Context, choose, farm, output, relay};
use crate::analysis::ranking::Ranking;
use crate::cli::exit::Exit;
use crate::event::Event;
use crate::experiment::sweep::SweepFile;
use crate::plan::RunSettings;
use crate::present::view;
use crate::process::lock::{self, Access};
use crate::project::manifest::Program;
use crate::record::{ClockKind, Point, Status, Sweep};
use crate::remote::host::Ticket;
use crate::support::error::{At, Error, Result};
use crate::support::text;
use crate::support::values::Variables;
use driver::Driver;
use std::cell::LazyCell;
use std::collections::HashMap;

pub(crate) fn sweep(context: &Context, args: SweepArgs) -> Result<Exit> {
    let (file, path) = (
        SweepFile::read(&args.file)?,
        std::fs::canonicalize(&args.file).at("find", &args.file)?,
    );
    let program = context.workspace.program(file.program.as_deref())?;
    let settings = RunSettings {
        waits: !args.no_wait,
        ..file.settings()?
    };
    let mut sweep = Sweep::new(
        file.name.clone(),
        path,
        common(&program, &settings),
        file.metric(),
        Vec::new(),
    );
    let _alone = (!args.dry_run)
        .then(|| lock_sweep(context, &sweep))
        .transpose()?;
    let earlier = if args.resume {
        latest(context, &sweep)?
    } else {
        None
    };
    let lists = [
        args.target.target.clone(),
        earlier
            .as_ref()
            .map(|earlier| earlier.targets.clone())
            .unwrap_or_default(),
        file.targets(),
    ];
    sweep.targets = lists
        .into_iter()
        .find(|targets| !targets.is_empty())
        .unwrap_or_default();
    // Taken first, so that they are not reported as forgotten.
    let jobs = earlier
        .iter()
        .flat_map(|earlier| &earlier.points)
        .filter_map(|point| point.job.as_deref());
    let tickets: Vec<Ticket> = jobs
        .filter_map(|job| Ticket::take(&context.workspace.home, job))
        .collect();
    let sites = farm::open_sites(
        context,
        TargetArgs {
            target: sweep.targets.clone(),
            ..args.target.clone()
        }
        .targets(context)?,
    )?;
    sweep.points = points(context, &file, &program, &sites[0])?;
    earlier
        .into_iter()
        .for_each(|earlier| resume(context, &mut sweep, earlier));

    let missing: Vec<usize> = (0..sweep.points.len())
        .filter(|index| sweep.points[*index].run.is_none())
        .collect();
    let common = RunSettings {
        tags: [settings.tags, args.tags.clone(), vec![sweep.tag()]].concat(),
        ..settings
    };
    let (is_whole, plans, failed_builds) = (
        missing.len() == sweep.points.len(),
        HashMap::new(),
        HashMap::new(),
    );
    let mut driver = Driver {
        context,
        program: &program,
        common,
        build: args.build.settings(),
        sweep,
        missing,
        plans,
        failed_builds,
    };
    let errors: Vec<Option<Error>> = driver
        .plans_for(&sites[0])
        .values()
        .map(|plan| plan.as_ref().err().cloned())
        .collect();
    if let Some(Some(first)) = errors
        .first()
        .filter(|_| is_whole && errors.iter().all(Option::is_some))
    {
        return Err(first.clone());
    }
    if args.dry_run {
        return list(context, &driver, errors);
    }
    context.store.save_sweep(&driver.sweep)?;
    let (mut groups, mut unfetched) = (driver.groups(&sites[0]), Vec::new());
    for ticket in tickets {
        let is_its = |index: &usize| driver.sweep.points[*index].job.as_ref() == Some(&ticket.job);
        let place = groups
            .iter()
            .position(|group| group.len() == ticket.copies.len() && group.iter().all(is_its));
        unfetched.extend(place.map(|place| (groups.remove(place), ticket)));
    }
    let stopped = farm::spread(context, &sites, &mut driver, groups, unfetched).err();
    conclude(
        context,
        Ranking::of(driver.sweep, &context.store),
        stopped,
        &args,
    )
}

/// `errors` are those of planning each missing point.
fn list(context: &Context, driver: &Driver<'_>, errors: Vec<Option<Error>>) -> Result<Exit> {
    let point = |(index, error): (&usize, Option<Error>)| Point {
        error: error.map(|error| error.message),
        ..driver.sweep.points[*index].clone()
    };
    let points: Vec<Point> = driver.missing.iter().zip(errors).map(point).collect();
    let runnable = points.iter().filter(|point| point.error.is_none()).count();
    context.answer(&serde_json::json!({ "points": points }), || {
        output::paragraphs([
            output::render(&view::sweep::points(&points)),
            format!("{} to run", text::count(runnable, "point")),
        ])
    })?;
    Ok(if runnable < points.len() {
        Exit::USAGE
    } else {
        Exit::Passed
    })
}

/// With their commands and instances settled, so that `--resume` needs no menu and follows no later choice.
fn points(
    context: &Context,
    file: &SweepFile,
    program: &Program,
    site: &Site,
) -> Result<Vec<Point>> {
    let clocks = LazyCell::new(|| match site {
        Site::Here => context.board().map(|board| State::of(&board).domains),
        Site::There(_) => {
            relay::ask::<State>(context, site, &["clocks", "show"]).map(|state| state.domains)
        }
    });
    let domains = |kind: ClockKind| {
        let clocks = clocks
            .as_ref()
            .map_err(Error::clone)?
            .iter()
            .filter(|clock| clock.kind == kind && !clock.continuous);
        Ok(clocks
            .map(|clock| (clock.name.clone(), clock.steps_hz.clone()))
            .collect())
    };
    let (mut points, mut commands, mut instances) =
        (file.points(&domains)?, HashMap::new(), HashMap::new());
    for point in &mut points {
        let (command, instance) = (
            point.get("command").cloned(),
            point.get("instance").cloned(),
        );
        if !commands.contains_key(&command) {
            let chosen = choose::command(program, command.as_deref())
                .map_err(|error| file.blame("command", error))?;
            commands.insert(command.clone(), chosen);
        }
        if !instances.contains_key(&instance) {
            let chosen = choose::instance(context, program, instance.as_deref())
                .map_err(|error| file.blame("instance", error))?;
            instances.insert(instance.clone(), chosen.map(|instance| instance.name));
        }
        point.shift_insert(0, "command".into(), commands[&command].clone());
        point.extend(
            instances[&instance]
                .clone()
                .map(|name| ("instance".into(), name)),
        );
    }
    Ok(points
        .into_iter()
        .map(|settings| Point {
            settings,
            ..Point::default()
        })
        .collect())
}

fn common(program: &Program, settings: &RunSettings) -> Variables {
    let benchmark = settings
        .benchmark
        .as_ref()
        .map(|one| (one.repetitions, one.cooldown, one.sleep));
    let values = [
        ("program", serde_json::json!(program.name)),
        (
            "repetitions, cooldown or sleep",
            serde_json::json!(benchmark),
        ),
        ("args", serde_json::json!(settings.request.args)),
        ("cpus", serde_json::json!(settings.cpus)),
        ("profile", serde_json::json!(settings.profiling.is_some())),
    ];
    values
        .into_iter()
        .map(|(key, value)| (key.into(), value.to_string()))
        .collect()
}

fn lock_sweep(context: &Context, sweep: &Sweep) -> Result<lock::Lock> {
    context.store.check_writable()?;
    let path = context.store.sweeps_folder().join(format!(
        ".{}.lock",
        crate::support::files::short_hash(sweep.file.as_os_str().as_encoded_bytes())
    ));
    lock::acquire(&path, Access::Exclusive, "this sweep", false, &mut |_| {}).map_err(|error| {
        Error {
            help: None,
            ..error
        }
    })
}

/// The file's latest sweep, if it is one that can go on.
fn latest(context: &Context, sweep: &Sweep) -> Result<Option<Sweep>> {
    let mut earlier = context.store.sweeps().filter_map(|found| {
        found
            .inspect_err(|error| output::warning(&error.message))
            .ok()
    });
    let Some(earlier) = earlier.find(|earlier| earlier.file == sweep.file) else {
        context.progress.events()(Event::Note(
            "this sweep has not run here before, so it starts from the beginning",
        ));
        return Ok(None);
    };
    match sweep
        .common
        .iter()
        .find(|(key, value)| earlier.common.get(*key).is_some_and(|then| then != *value))
    {
        Some((key, _)) => Err(Error::usage(format!(
            "the file has another {key} than when sweep {} began",
            earlier.id
        ))
        .help("undo that, or start anew without --resume")),
        None => Ok(Some(earlier)),
    }
}

/// Takes over the finished points, and the jobs that are still to be fetched.
fn resume(context: &Context, sweep: &mut Sweep, earlier: Sweep) {
    let is_one_board = earlier.targets == sweep.targets && sweep.targets.len() <= 1;
    (sweep.id, sweep.started) = (earlier.id.clone(), earlier.started.clone());
    let key = |point: &Point| {
        Vec::from_iter(
            point
                .settings
                .clone()
                .sorted_unstable_by(|a, _, b, _| a.cmp(b)),
        )
    };
    let earlier: HashMap<_, _> = Ranking::of(earlier, &context.store)
        .points
        .into_iter()
        .map(|ranked| (key(&ranked.point), ranked))
        .collect();
    for group in sweep.points.chunk_by_mut(|a, b| a.group() == b.group()) {
        let then: Vec<_> = group.iter().map(|point| earlier.get(&key(point))).collect();
        let finished = || then.iter().flatten().filter(|ranked| ranked.is_finished());
        let is_on_slurm = finished()
            .filter_map(|ranked| ranked.stored.as_ref()?.run.target.as_ref())
            .any(|target| target.node.is_some());
        // The sides of a comparison must come from one board, so in a farm they are run again together.
        let keeps = finished().count() == then.len() || (is_one_board && !is_on_slurm);
        for (point, ranked) in group
            .iter_mut()
            .zip(&then)
            .filter_map(|(point, ranked)| Some((point, (*ranked)?)))
        {
            (point.run, point.job) = (
                ranked
                    .point
                    .run
                    .clone()
                    .filter(|_| keeps && ranked.is_finished()),
                ranked.point.job.clone(),
            );
        }
    }
}

fn conclude(
    context: &Context,
    ranking: Ranking,
    stopped: Option<Error>,
    args: &SweepArgs,
) -> Result<Exit> {
    context.answer(&ranking, || {
        let report = format!(
            "For a report: armbench report {} -o report.html",
            ranking.id
        );
        output::paragraphs([
            output::render(&view::sweep::table(&ranking)),
            output::lead(view::sweep::lead(&ranking)),
            report,
        ])
    })?;
    ranking
        .warnings()
        .iter()
        .for_each(|warning| output::warning(warning));
    view::sweep::failures(&ranking)
        .iter()
        .for_each(|(point, why)| {
            output::problem(
                &format!("{point}: {}", why.lines().next().unwrap_or_default()),
                None,
            );
        });
    if let Some(error) = stopped {
        output::problem(
            &error.message,
            Some(&format!(
                "go on with: {}",
                text::command_line([
                    "armbench",
                    "sweep",
                    &args.file.to_string_lossy(),
                    "--resume"
                ])
            )),
        );
        return Ok(error.kind.into());
    }
    let choices = ranking
        .points
        .iter()
        .map(|point| &point.choices)
        .find(|choices| !choices.is_empty());
    if let Some((metric, choices)) = ranking
        .sweep
        .metric
        .as_ref()
        .zip(choices)
        .filter(|_| ranking.best.is_none())
    {
        let hint = text::suggest(metric, choices.iter().map(String::as_str));
        output::problem(
            &format!("no point has the metric `{metric}`"),
            Some(&format!(
                "{hint}; --resume then ranks them without running them again"
            )),
        );
        return Ok(Exit::FAILED);
    }
    Ok(
        if ranking
            .points
            .iter()
            .all(|point| point.status == Status::Passed)
        {
            Exit::Passed
        } else {
            Exit::FAILED
        },
    )
}
