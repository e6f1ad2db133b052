//! A copy of the kernel's files that armbench reads, for a bug report. `ARMBENCH_SYSFS` takes it.

mod archive;
mod privacy;

pub(super) use archive::unpack;

use super::guardian::KernelCounters;
use super::sysfs::{self, SNAPSHOT_MARK, Sysfs, path_in_stand_in};
use super::{Board, BoardState, Domain, Sensors, cpus, machine};
use privacy::Censor;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

/// The files, by their paths in a stand-in for `/sys`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    nodes: BTreeMap<String, Node>,
}

/// What is at one path.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Node {
    Folder,
    /// One that could not be read is empty.
    File {
        text: String,
        is_writable: bool,
    },
    /// To this path in the stand-in.
    Link(String),
}

impl Snapshot {
    pub(crate) fn of(board: &Board) -> Self {
        let mut snapshot = Self::default();
        for path in sysfs::paths_used_by(|| read_everything(board)) {
            snapshot.add(&board.sysfs, &path);
        }

        let machine = machine::describe(&board.sysfs);
        let version = env!("CARGO_PKG_VERSION");
        let origin = format!(
            "armbench {version} on {}, Linux {}",
            machine.arch, machine.kernel
        );
        let stuck = sysfs::stuck_files().into_iter();
        let stuck = stuck.filter_map(|file| name_of(&board.sysfs, &file));
        let notes: Vec<String> = stuck
            .map(|name| format!("\n{name} did not answer"))
            .collect();
        let origin = Node::File {
            text: origin + &notes.concat(),
            is_writable: true,
        };
        snapshot.nodes.insert(SNAPSHOT_MARK.into(), origin);
        snapshot.censored(Censor::new(&board.sysfs, &machine.hostname))
    }

    pub(crate) fn file_count(&self) -> usize {
        let nodes = self.nodes.values();
        nodes
            .filter(|node| matches!(node, Node::File { .. }))
            .count()
    }

    /// Adds what is at `path`, and each link on the way there. It stops where the way ends, or
    /// leaves a stand-in.
    fn add(&mut self, sysfs: &Sysfs, path: &Path) -> Option<()> {
        let root = sysfs.stand_in().unwrap_or(Path::new("/"));
        let mut real = root.to_path_buf();
        for part in path.strip_prefix(root).ok()?.components() {
            if part == Component::ParentDir {
                real.pop();
                continue;
            }
            real.push(part);
            if real.symlink_metadata().ok()?.is_symlink() {
                let target = real.canonicalize().ok()?;
                let link = Node::Link(name_of(sysfs, &target)?);
                self.nodes.insert(name_of(sysfs, &real)?, link);
                if target.is_dir() {
                    self.nodes.insert(name_of(sysfs, &target)?, Node::Folder);
                }
                real = target;
            }
        }

        self.nodes
            .insert(name_of(sysfs, &real)?, Node::at(&real, path)?);
        Some(())
    }

    fn censored(self, mut censor: Censor) -> Self {
        let mut nodes = BTreeMap::new();
        for (name, mut node) in self.nodes {
            match &mut node {
                Node::Folder => {}
                Node::File { text, .. } => *text = censor.text_of(&name, text),
                Node::Link(target) => *target = censor.path(target),
            }
            nodes.insert(censor.path(&name), node);
        }
        Self { nodes }
    }
}

impl Node {
    /// What is at `real`. It is read by the name `used`, under which it may be known to be stuck.
    fn at(real: &Path, used: &Path) -> Option<Self> {
        let metadata = real.metadata().ok()?;
        if metadata.is_dir() {
            return Some(Self::Folder);
        }
        Some(Self::File {
            text: sysfs::read(used).unwrap_or_default(),
            is_writable: !metadata.permissions().readonly(),
        })
    }
}

/// Where a stand-in keeps what this board has at `real`.
fn name_of(sysfs: &Sysfs, real: &Path) -> Option<String> {
    let name = match sysfs.stand_in() {
        Some(root) => real.strip_prefix(root).ok()?.to_str()?,
        None => path_in_stand_in(real.to_str()?),
    };
    (!name.is_empty()).then(|| name.into())
}

/// Reads all that any command reads, so that the trace of it is complete.
fn read_everything(board: &Board) {
    machine::board_model(&board.sysfs);
    BoardState::of(board);
    Sensors::of(board).observe_own_work(|| ());
    for domain in board.current_domains() {
        domain.estimate_rule(&board.sysfs, &board.profiles);
        for file in files_of_a_pin(&board.sysfs, &domain) {
            sysfs::read(file);
        }
    }
}

/// What is read only to choose CPUs, and to watch a pin.
fn files_of_a_pin(sysfs: &Sysfs, domain: &Domain) -> Vec<PathBuf> {
    let mut files = KernelCounters::files(domain);
    let gauges = domain.rule.current.iter();
    files.extend(gauges.map(|source| domain.folder.join(&source.file)));
    files.extend(domain.control_files());
    files.extend(domain.cap_file());
    files.extend(domain.sleep_file("runtime_status"));
    for &cpu in &domain.cpus {
        files.extend(["online", "cpu_capacity"].map(|name| cpus::cpu_file(sysfs, cpu, name)));
    }
    files
}
