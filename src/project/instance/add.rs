//! Registering an instance.

use super::{Instance, Instances, Kind, SCHEMA, Tree, git};
use crate::event::{Event, Events};
use crate::project::home::Home;
use crate::project::manifest::Library;
use crate::support::error::{At, Error, Result};
use crate::support::files::Scratch;
use crate::support::text;
use crate::support::values::Variables;
use std::fs;
use std::path::{Path, PathBuf};

pub(crate) enum Origin {
    Source(PathBuf),
    Prebuilt(PathBuf),
    Git {
        url: String,
        git_ref: Option<String>,
    },
}

pub(crate) struct NewInstance {
    pub origin: Origin,
    pub name: Option<String>,
    pub options: Variables,
    pub opencl_library: Option<PathBuf>,
    pub replace: bool,
}

impl NewInstance {
    /// Adding the same thing twice gives the instance that is already there.
    pub(crate) fn add(
        self,
        home: &Home,
        library: &Library,
        events: Events<'_>,
    ) -> Result<Instance> {
        let (store, mut instance) = (Instances(home), self.describe(library)?);
        let _alone = store.registry().lock(events)?;
        let is_same = |other: &Instance| {
            let path = if other.kind == Kind::Git {
                instance.path.clone()
            } else {
                other.path.clone()
            };
            Instance {
                name: instance.name.clone(),
                path,
                ..other.clone()
            } == instance
        };
        let has_name = |other: &Instance| self.name.as_ref().is_none_or(|name| *name == other.name);
        if let Some(existing) = store
            .all()
            .0
            .into_iter()
            .find(|other| has_name(other) && is_same(other) && other.path.is_dir())
        {
            return Ok(existing);
        }
        let taken = store.registry().names();
        if let Some(name) = self
            .name
            .as_ref()
            .filter(|name| taken.contains(name) && !self.replace)
        {
            return Err(
                Error::usage(format!("there is already an instance `{name}`"))
                    .help("choose another --name, or add --replace"),
            );
        }

        let mut clone = None;
        if let Origin::Git { url, git_ref } = &self.origin {
            let earlier = self.name.as_ref().and_then(|name| store.get(name).ok());
            match earlier.filter(|earlier| {
                (&earlier.url, &earlier.git_ref) == (&instance.url, git_ref)
                    && earlier.path.is_dir()
            }) {
                Some(earlier) => instance.path = earlier.path,
                None => {
                    instance.path = clone
                        .insert(Scratch::within(&home.clone_of(""))?)
                        .path()
                        .join("clone");
                    events(Event::Note(&format!("cloning {url}")));
                    git::clone(url, git_ref.as_deref(), &instance.path)?;
                }
            }
        }
        let tree = Tree::open(&instance, library)?;
        instance
            .options
            .keys()
            .try_for_each(|key| tree.check_option(key))?;
        let is_free =
            |name: &str| !taken.iter().any(|other| other == name) && !home.clone_of(name).exists();
        instance.name = self
            .name
            .unwrap_or_else(|| default_name(library, tree.version.as_deref(), is_free));
        let Some(scratch) = clone else {
            return store
                .registry()
                .write(&instance.name, &instance)
                .map(|()| instance);
        };
        let draft = std::mem::replace(&mut instance.path, home.clone_of(&instance.name));
        // An earlier attempt may have been killed between its clone and its instance.
        if instance.path.exists() && store.can_spare(&instance.path) {
            let _ = fs::rename(&instance.path, scratch.path().join("earlier"));
        }
        fs::rename(&draft, &instance.path)
            .at("move the clone to", &instance.path)
            .map_err(|error| {
                error.help("an earlier clone is there: move it away, or choose another --name")
            })?;
        store
            .registry()
            .write(&instance.name, &instance)
            .inspect_err(|_| _ = fs::rename(&instance.path, &draft))?;
        Ok(instance)
    }

    fn describe(&self, library: &Library) -> Result<Instance> {
        if let Some(name) = self.name.as_ref().filter(|name| !text::is_plain_name(name)) {
            return Err(Error::usage(format!("`{name}` cannot name an instance"))
                .help(text::PLAIN_NAME_RULE));
        }
        if self.options.contains_key("build_dir") {
            return Err(
                Error::usage("armbench chooses `build_dir`, one for each instance")
                    .help("set ARMBENCH_HOME to move the builds"),
            );
        }
        let folder = |path: &Path| {
            fs::canonicalize(path)
                .and_then(|path| fs::read_dir(&path).map(|_| path))
                .at("open the folder", path)
        };
        let (kind, path, url, git_ref) = match &self.origin {
            Origin::Source(path) => (Kind::Source, folder(path)?, None, None),
            Origin::Prebuilt(path) => (Kind::Prebuilt, folder(path)?, None, None),
            Origin::Git { url, git_ref } => (
                Kind::Git,
                PathBuf::new(),
                Some(url.clone()),
                git_ref.clone(),
            ),
        };
        let opencl_library = self
            .opencl_library
            .as_deref()
            .map(driver_path)
            .transpose()?;
        let (name, library, options) = (String::new(), library.name.clone(), self.options.clone());
        Ok(Instance {
            schema: SCHEMA,
            name,
            library,
            kind,
            path,
            url,
            git_ref,
            opencl_library,
            options,
        })
    }
}

/// Links are kept as they are, so the instance follows a driver upgrade.
fn driver_path(path: &Path) -> Result<PathBuf> {
    if !path.is_file() {
        let error = Error::usage(format!(
            "the OpenCL library {} is not a file",
            path.display()
        ));
        return Err(
            error.help("name the driver itself, such as /usr/lib/aarch64-linux-gnu/libmali.so")
        );
    }
    std::path::absolute(path).at("resolve", path)
}

fn default_name(
    library: &Library,
    version: Option<&str>,
    is_free: impl Fn(&str) -> bool,
) -> String {
    let with_version =
        version.map(|version| format!("{}-{}", library.name, version.trim_start_matches('v')));
    let base = with_version
        .filter(|name| text::is_plain_name(name))
        .unwrap_or_else(|| library.name.clone());
    let numbered = (2..).map(|number| format!("{base}-{number}"));
    [base.clone()]
        .into_iter()
        .chain(numbered)
        .find(|name| is_free(name))
        .unwrap_or(base)
}
