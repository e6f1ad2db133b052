//! `doctor`: what this machine lacks, and how to fix it.

use super::args::TargetArgs;
use super::site::Site;
use super::{Context, output};
use crate::board::guardian::{Guardian, Rights, grant_instructions, journals};
use crate::board::{Board, machine};
use crate::cli::exit::Exit;
use crate::opencl::driver;
use crate::plan::OpenCl;
use crate::process::Watchdog;
use crate::process::lock::Access;
use crate::project::instance::{Instance, Instances, Kind, Tree};
use crate::project::manifest::Library;
use crate::record::ClockKind;
use crate::remote::host::Target;
use crate::support::error::{Error, Result};
use crate::support::text;
use crate::support::values::Variables;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
struct Check {
    name: String,
    /// `ok`; `missing`, for what only some commands need; or `broken`, for what is set up wrongly.
    status: String,
    detail: String,
    fix: Option<String>,
    #[serde(skip, default = "passed")]
    exit: Exit,
}

fn passed() -> Exit {
    Exit::Passed
}

fn ok(name: &str, detail: impl Into<String>) -> Check {
    Check {
        name: name.into(),
        status: "ok".into(),
        detail: detail.into(),
        fix: None,
        exit: Exit::Passed,
    }
}

fn missing(name: &str, detail: impl Into<String>, fix: impl Into<String>) -> Check {
    Check {
        status: "missing".into(),
        fix: Some(fix.into()),
        ..ok(name, detail)
    }
}

fn broken(name: &str, error: Error) -> Check {
    Check {
        name: name.into(),
        status: "broken".into(),
        detail: error.message,
        fix: error.help,
        exit: error.kind.into(),
    }
}

pub(crate) fn doctor(
    context: &Context,
    target: &TargetArgs,
    as_target: Option<String>,
) -> Result<Exit> {
    let checks = match (target.only_target(context)?, as_target) {
        (Some(target), _) => {
            of_target(context, target).unwrap_or_else(|error| vec![broken("target", error)])
        }
        (None, Some(driver)) => {
            let driver = context.workspace.library("armcl").ok().and_then(|library| {
                driver_check(
                    context,
                    "OpenCL",
                    &library,
                    Some(driver).filter(|path| !path.is_empty()).map(Into::into),
                )
            });
            machine_checks(context).into_iter().chain(driver).collect()
        }
        (None, None) => of_this_machine(context),
    };
    context.answer(&serde_json::json!({ "checks": checks }), || {
        let row = |check: &Check| {
            vec![
                check.status.clone(),
                check.name.clone(),
                check.detail.clone()
                    + &check
                        .fix
                        .as_ref()
                        .map(|fix| format!("\nfix: {fix}"))
                        .unwrap_or_default(),
            ]
        };
        output::table(&[], checks.iter().map(row))
    })?;
    Ok(checks
        .iter()
        .map(|check| check.exit)
        .find(|exit| *exit != Exit::Passed)
        .unwrap_or(Exit::Passed))
}

fn of_target(context: &Context, target: Target) -> Result<Vec<Check>> {
    #[derive(Deserialize)]
    struct Answer {
        checks: Vec<Check>,
    }
    let driver = format!(
        "--as-target={}",
        target.opencl_library.clone().unwrap_or_default().display()
    );
    let site = Site::open(context, Some(target))?;
    let mut checks = Vec::new();
    if let Site::There(remote) = &site {
        checks.push(ok(
            "target",
            format!(
                "{} answers, and has the agent {}",
                remote.target.url,
                remote.agents.join(" or ")
            ),
        ));
        let compilers = ["CC", "CXX"]
            .into_iter()
            .filter_map(|variable| remote.platform().compiler(variable));
        checks.extend(
            compilers.map(|(compiler, fix)| match which::which(&compiler) {
                Ok(path) => ok("cross compiler", path.display().to_string()),
                Err(_) => missing(
                    "cross compiler",
                    format!("{compiler} is not on PATH here"),
                    fix,
                ),
            }),
        );
    }
    let there = super::relay::ask::<Answer>(context, &site, &["doctor", &driver])?.checks;
    checks.extend(there.into_iter().map(|check| {
        Check {
            exit: if check.status == "broken" {
                Exit::BOARD
            } else {
                Exit::Passed
            },
            fix: check
                .fix
                .map(|fix| fix.replace("instance add", "target add")),
            ..check
        }
    }));
    Ok(checks)
}

fn machine_checks(context: &Context) -> Vec<Check> {
    context.board().map_or_else(
        |error| vec![broken("board", error)],
        |board| board_checks(&board),
    )
}

fn of_this_machine(context: &Context) -> Vec<Check> {
    let workspace = &context.workspace;
    let mut checks = machine_checks(context);
    let tools = [
        ("cc", "cpu-baseline", "build-essential"),
        ("g++", "building ArmCL", "g++"),
        ("scons", "building ArmCL", "scons"),
        ("git", "instance add --git", "git"),
    ];
    checks.extend(
        tools.map(|(tool, purpose, package)| match which::which(tool) {
            Ok(path) => ok(tool, path.display().to_string()),
            Err(_) => missing(
                tool,
                format!("needed for {purpose}"),
                format!("sudo apt install {package}"),
            ),
        }),
    );

    let (instances, errors) = Instances(&workspace.home).all();
    checks.extend(errors.into_iter().map(|error| broken("instance", error)));
    for instance in &instances {
        match workspace.library(&instance.library) {
            Ok(library) => checks.extend(instance_checks(context, instance, &library)),
            Err(error) => checks.push(broken(&instance.name, error)),
        }
    }
    if instances.is_empty() {
        checks.push(missing(
            "instances",
            "there are none, so no ArmCL command can run",
            "armbench instance add armcl --source DIR",
        ));
        checks.extend(
            workspace
                .library("armcl")
                .ok()
                .and_then(|library| driver_check(context, "OpenCL", &library, None)),
        );
    }
    let programs: Vec<_> = workspace
        .program_names()
        .iter()
        .map(|name| workspace.program(Some(name)))
        .collect();
    checks.push(ok(
        "programs",
        format!("{} that load", programs.iter().flatten().count()),
    ));
    checks.extend(
        programs
            .into_iter()
            .filter_map(|program| Some(broken("program", program.err()?))),
    );
    checks.push(results_check(context));
    checks
}

fn board_checks(board: &Board) -> Vec<Check> {
    let about = machine::describe(&board.sysfs);
    let name = about.board.or(about.cpu).unwrap_or(about.hostname);
    let mut checks = vec![ok(
        "machine",
        format!(
            "{name}, {}, {}, {:.1} GiB, Linux {}",
            about.arch,
            text::count(about.cores, "core"),
            about.memory_bytes as f64 / (1u64 << 30) as f64,
            about.kernel
        ),
    )];
    let pinnable = || {
        board
            .domains
            .iter()
            .filter(|domain| domain.obstacle.is_none())
    };
    for (kind, fix) in [
        (
            ClockKind::Cpu,
            "virtual machines have none; on a board, load its cpufreq driver",
        ),
        (
            ClockKind::Gpu,
            "if the board has one, describe its files in a board profile",
        ),
    ] {
        let (label, names) = (
            format!("{} clocks", kind.word()),
            pinnable()
                .filter(|domain| domain.kind == kind)
                .map(|domain| domain.name.as_str())
                .collect::<Vec<_>>(),
        );
        checks.push(if names.is_empty() {
            missing(
                &label,
                "none can be pinned, so benchmarks run unpinned",
                fix,
            )
        } else {
            ok(&label, names.join(", "))
        });
    }
    let grant = grant_instructions().join("\n     ");
    checks.push(
        match Rights::needed(
            board,
            pinnable().filter(|domain| domain.kind != ClockKind::Memory),
        ) {
            Rights::Own => ok(
                "clock rights",
                format!("you need no more. To let a user pin without a password:\n     {grant}"),
            ),
            Rights::Raised => match Guardian::start(board, Rights::Raised, false) {
                Ok(_) => ok(
                    "clock rights",
                    "the guardian starts as root without a password",
                ),
                Err(cause) => missing(
                    "clock rights",
                    format!("{cause}; on a terminal, sudo asks for a password"),
                    grant,
                ),
            },
        },
    );
    let is_idle = board.lock(Access::Shared, false, &mut |_| {}).is_ok();
    for (_, journal) in journals(board) {
        match journal {
            Some(journal) if journal.active.is_empty() => checks.push(ok(
                "clock journal",
                "`clocks pin` holds the clocks; `clocks restore` releases them",
            )),
            _ if is_idle => checks.push(broken(
                "clock journal",
                Error::board("a killed run may have left clocks pinned")
                    .help("armbench clocks restore"),
            )),
            _ => checks.push(ok("clock journal", "a benchmark is running")),
        }
    }
    checks
}

fn instance_checks(context: &Context, instance: &Instance, library: &Library) -> Vec<Check> {
    let tree = match Tree::open(instance, library) {
        Ok(tree) => tree,
        Err(error) => return vec![broken(&instance.name, error)],
    };
    let about = format!(
        "{} {} in {}",
        library.name,
        tree.version.as_deref().unwrap_or("of unknown version"),
        instance.path.display()
    );
    let is_built = instance.kind == Kind::Prebuilt
        || crate::build::last(&tree.build_folder(&context.workspace.home, None)).is_some();
    let state = if is_built {
        ok(&instance.name, about)
    } else {
        missing(
            &instance.name,
            format!("{about} is not built"),
            format!("armbench compile --instance {}", instance.name),
        )
    };
    let wants_opencl = tree
        .options(None)
        .get("opencl")
        .is_none_or(|value| value != "0");
    let driver = wants_opencl
        .then(|| {
            driver_check(
                context,
                &format!("{} OpenCL", instance.name),
                library,
                instance.opencl_library.clone(),
            )
        })
        .flatten();
    [state].into_iter().chain(driver).collect()
}

/// What is wrong with the driver that an instance names.
pub(crate) fn driver_problem(
    context: &Context,
    instance: &Instance,
    library: &Library,
) -> Option<String> {
    let driver = instance.opencl_library.as_ref()?;
    let check = driver_check(context, "", library, instance.opencl_library.clone())
        .filter(|check| check.fix.is_some())?;
    Some(format!(
        "{} will not do as the OpenCL library: {}",
        driver.display(),
        check.detail
    ))
}

fn driver_check(
    context: &Context,
    name: &str,
    library: &Library,
    driver: Option<std::path::PathBuf>,
) -> Option<Check> {
    const NAME_ONE: &str = "name the driver with `armbench instance add ... --opencl-library PATH`";
    let wanted = OpenCl {
        names: library.adapter?.opencl_names(),
        driver,
        is_hosts_driver: false,
        is_used: true,
        takes_first_device: true,
    };
    let probed = driver::library_path(Some(&wanted), Vec::new(), &context.workspace.home).and_then(
        |folders| {
            let env = Variables::from([(
                driver::LIBRARY_PATH.into(),
                driver::prepend(&folders, driver::LIBRARY_PATH, None),
            )]);
            Ok(driver::probe(&wanted.names, &env, &Watchdog::start()?))
        },
    );
    Some(match probed {
        Err(error) => broken(name, error),
        Ok(Err(problem)) => missing(
            name,
            problem,
            format!(
                "install the GPU's driver (and ocl-icd-opencl-dev, for libOpenCL.so), or {NAME_ONE}"
            ),
        ),
        Ok(Ok(device)) if !device.non_uniform_work_groups => missing(
            name,
            format!(
                "{} lacks non-uniform work-groups, which ArmCL needs",
                device.platform
            ),
            NAME_ONE,
        ),
        Ok(Ok(device)) => ok(
            name,
            format!(
                "{}, {}, driver {}",
                device.device, device.version, device.driver
            ),
        ),
    })
}

/// Tries the nearest folder that exists, so that `doctor` makes none.
fn results_check(context: &Context) -> Check {
    let folder = std::path::absolute(&context.store.folder).unwrap_or_default();
    match folder
        .ancestors()
        .find(|folder| folder.exists())
        .map(tempfile::tempfile_in)
    {
        Some(Err(cause)) => broken(
            "results",
            Error::usage(format!("cannot write in {}: {cause}", folder.display()))
                .help("name another folder with --results-dir"),
        ),
        _ => ok("results", folder.display().to_string()),
    }
}
