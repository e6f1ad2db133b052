//! `instance add`, `list`, `show`, `use` and `remove`.

use super::args::{AddArgs, InstanceAction};
use super::{Context, output};
use crate::build;
use crate::cli::exit::Exit;
use crate::process::lock::Access;
use crate::project::instance::{Instance, Instances, Kind, NewInstance, Origin, Tree};
use crate::support::error::{Error, Result};
use crate::support::text;
use crate::support::values::Variables;
use serde::Serialize;
use serde_json::json;
use std::path::PathBuf;

/// An instance as it stands now.
#[derive(Serialize)]
struct Description {
    name: String,
    #[serde(flatten)]
    stored: serde_json::Value,
    chosen: bool,
    version: Option<String>,
    build_options: Variables,
    build_dir: Option<PathBuf>,
    built: Vec<String>,
    compiler: Option<String>,
    problem: Option<String>,
}

pub(crate) fn dispatch(context: &Context, action: Option<InstanceAction>) -> Result<Exit> {
    let store = Instances(&context.workspace.home);
    match action.unwrap_or(InstanceAction::List) {
        InstanceAction::Add(args) => add(context, args),
        InstanceAction::List => list(context),
        InstanceAction::Show { name } => {
            let in_use = || {
                store
                    .all()
                    .0
                    .into_iter()
                    .find(|instance| is_chosen(&store, instance))
            };
            let unclear = || {
                Error::usage("no instance is chosen")
                    .help("name one; `armbench instance list` shows them")
            };
            show(
                context,
                &name.map_or_else(|| in_use().ok_or_else(unclear), |name| store.get(&name))?,
            )
        }
        InstanceAction::Use { name } => {
            let instance = store.get(&name)?;
            store.choose(&instance)?;
            context.answer(&describe(context, &instance), || {
                format!("Commands that need {} now use {name}", instance.library)
            })
        }
        InstanceAction::Remove { name } => remove(context, &name),
    }
}

fn is_chosen(store: &Instances<'_>, instance: &Instance) -> bool {
    let is_only = || {
        store
            .all()
            .0
            .iter()
            .filter(|other| other.library == instance.library)
            .count()
            == 1
    };
    store.chosen(&instance.library).as_ref() == Some(&instance.name) || is_only()
}

fn describe(context: &Context, instance: &Instance) -> Description {
    let home = &context.workspace.home;
    let library = context.workspace.library(&instance.library);
    let tree = library
        .as_ref()
        .map_err(Clone::clone)
        .and_then(|library| Tree::open(instance, library));
    let build_dir = tree.as_ref().ok().map(|tree| tree.build_folder(home, None));
    let (provenance, built) = build_dir
        .as_deref()
        .and_then(build::last)
        .unwrap_or_default();
    Description {
        name: instance.name.clone(),
        stored: serde_json::to_value(instance).unwrap_or_else(|_| json!({})),
        chosen: is_chosen(&Instances(home), instance),
        version: tree.as_ref().ok().and_then(|tree| tree.version.clone()),
        build_options: tree
            .as_ref()
            .map(|tree| tree.options(None))
            .unwrap_or_default(),
        compiler: provenance.compiler,
        problem: tree.err().map(|error| error.message),
        build_dir,
        built,
    }
}

fn spell(options: &Variables) -> String {
    text::command_line(options.iter().map(|(key, value)| format!("{key}={value}")))
}

fn add(context: &Context, args: AddArgs) -> Result<Exit> {
    let library = context.workspace.library(&args.library)?;
    let origin = match (args.source, args.prebuilt, args.git) {
        (Some(path), ..) => Origin::Source(path),
        (_, Some(path), _) => Origin::Prebuilt(path),
        (.., url) => Origin::Git {
            url: url.unwrap_or_default(),
            git_ref: args.git_ref,
        },
    };
    let new = NewInstance {
        origin,
        name: args.name,
        options: args.set.into_iter().collect(),
        opencl_library: args.opencl_library,
        replace: args.replace,
    };
    let instance = new.add(
        &context.workspace.home,
        &library,
        &mut context.progress.events(),
    )?;
    super::doctor::driver_problem(context, &instance, &library)
        .inspect(|problem| output::warning(problem));
    let described = describe(context, &instance);
    context.answer(&described, || {
        let (name, version) = (
            &instance.name,
            described.version.as_deref().unwrap_or("of unknown version"),
        );
        let flag = if described.chosen {
            String::new()
        } else {
            format!(" --instance {name}")
        };
        let uses_it = |wanted: Option<&str>| {
            context
                .workspace
                .program(wanted)
                .is_ok_and(|program| program.library.as_ref() == Some(&library.name))
        };
        let program = context
            .workspace
            .program_names()
            .into_iter()
            .find(|name| uses_it(Some(name)))
            .filter(|_| !uses_it(None));
        let program = program.map(|name| format!(" {name}")).unwrap_or_default();
        let first = if instance.kind == Kind::Prebuilt {
            ""
        } else {
            "    # builds it first"
        };
        format!(
            "Instance {name}: {} {version} in {}\nNext: armbench benchmark{program}{flag}{first}",
            library.name,
            instance.path.display()
        )
    })
}

fn list(context: &Context) -> Result<Exit> {
    let (instances, errors) = Instances(&context.workspace.home).all();
    errors
        .iter()
        .for_each(|error| output::warning(&error.message));
    let described: Vec<Description> = instances
        .iter()
        .map(|instance| describe(context, instance))
        .collect();
    let row = |(instance, now): (&Instance, &Description)| {
        let name = format!("{}{}", instance.name, if now.chosen { " *" } else { "" });
        let version = if now.problem.is_some() {
            "broken".into()
        } else {
            now.version.clone().unwrap_or_default()
        };
        vec![
            name,
            instance.library.clone(),
            version,
            instance.kind.word().into(),
            instance.path.display().to_string(),
            spell(&instance.options),
        ]
    };
    context.answer(&described, || match instances.is_empty() {
        true => "There are no instances. Add one: armbench instance add armcl --source DIR".into(),
        false => output::table(
            &[
                "Instance", "Library", "Version", "Kind", "Folder", "Options",
            ],
            instances.iter().zip(&described).map(row),
        ),
    })
}

fn show(context: &Context, instance: &Instance) -> Result<Exit> {
    let now = describe(context, instance);
    let about = context
        .workspace
        .library(&instance.library)
        .ok()
        .map(|library| library.description)
        .filter(|text| !text.is_empty());
    let about = about.map(|text| format!(" ({text})")).unwrap_or_default();
    let rows = [
        (
            "Instance",
            Some(format!(
                "{}{}",
                instance.name,
                if now.chosen { " (in use)" } else { "" }
            )),
        ),
        (
            "Library",
            Some(format!(
                "{} {}{about}",
                instance.library,
                now.version.as_deref().unwrap_or_default()
            )),
        ),
        (
            "Folder",
            Some(format!(
                "{} ({})",
                instance.path.display(),
                instance.kind.word()
            )),
        ),
        (
            "Cloned from",
            instance
                .url
                .as_ref()
                .map(|url| format!("{url} {}", instance.git_ref.as_deref().unwrap_or_default())),
        ),
        (
            "OpenCL",
            instance
                .opencl_library
                .as_ref()
                .map(|path| path.display().to_string()),
        ),
        ("Options", Some(spell(&now.build_options))),
        (
            "Build",
            now.build_dir
                .as_ref()
                .map(|path| path.display().to_string()),
        ),
        ("Compiler", now.compiler.clone()),
        ("Built", Some(now.built.join("\n"))),
        ("Problem", now.problem.clone()),
    ];
    let rows = rows.into_iter().filter_map(|(label, value)| {
        Some(vec![label.into(), value.filter(|value| !value.is_empty())?])
    });
    context.answer(&now, || output::table(&[], rows))
}

fn remove(context: &Context, name: &str) -> Result<Exit> {
    let (home, events) = (&context.workspace.home, &mut context.progress.events());
    let (store, mut folders) = (Instances(home), Vec::new());
    // An instance whose file is damaged can be removed too.
    if let Ok(instance) = store.get(name)
        && let Ok(library) = context.workspace.library(&instance.library)
        && let Ok(tree) = Tree::open(&instance, &library)
    {
        folders = tree.own_builds(home);
    }
    let _locks = folders
        .iter()
        .map(|folder| build::lock_folder(folder, name, Access::Exclusive, true, events))
        .collect::<Result<Vec<_>>>()?;
    if let Some(clone) = store.remove(name, folders)? {
        output::warning(&format!(
            "the clone {} stays: it has changes of yours, or another instance uses it",
            clone.display()
        ));
    }
    context.answer(&json!({ "removed": name }), || {
        format!("Removed {name} and its builds")
    })
}
