//! Asks a target's shell what the target is.

mod private_folder;

use super::architecture::{self, Architecture};
use super::partition::Partition;
use super::shell::Shell;
use super::transport::Prompts;
use super::{Address, Target};
use crate::project::home::Home;
use crate::project::platform::{Capacity, System};
use crate::support::error::{Error, Result};
use crate::support::text::quote;

/// Prints lines of the form `@KEY VALUE`. `$d` is the agent's folder, if the user named one.
///
/// It is terse because an old adb takes only about 1,000 characters, and it uses the shell's
/// builtins where it can.
const SCRIPT: &str = r#"h=; [ -n "$HOME" ] && [ "$HOME" != / ] && [ -w "$HOME" ] && [ ! -k "$HOME" ] && h=$HOME/.cache/armbench-agent
[ -z "$ARMBENCH_HOME" ] || h=$ARMBENCH_HOME/agent; [ -n "$h" ] || echo @homeless 1
[ -n "$d" ] || d=$h; [ -n "$d" ] || { d=/tmp/armbench-agent; [ -d /data/local/tmp ] && d=/data/local/tmp/armbench; }
case $d in /*) ;; *) d=$PWD/$d;; esac; echo "@dir $d"; echo @machine $(uname -m)
for f in /lib*/ld-linux* /system/bin/linker*; do [ -e "$f" ] && echo "@loader $f"; done
for f in "$d"/agents/*; do [ -O "$f" ] && echo "@agent ${f##*/}"; done
read b < /proc/sys/kernel/random/boot_id; echo @boot $b
while read k v r; do case $k in MemAvailable:) echo @memory $v; break;; esac; done < /proc/meminfo
for f in /sys/devices/system/cpu/cpu[0-9]*; do echo @core 1; done"#;

/// Part of the name of both of Android's dynamic loaders.
const ANDROID_LOADER: &str = "linker";
const ANDROID_LOADER_64: &str = "linker64";

/// What the host has to know about a target before it sends anything.
#[derive(Debug)]
pub(crate) struct Survey {
    /// As Rust spells it: `aarch64`, `arm`, `x86_64`.
    pub arch: String,
    pub system: System,
    pub agent_folder: String,
    /// Whether the target has no home folder. The agent then keeps its state in `agent_folder`.
    pub is_homeless: bool,
    /// The names of the user's own agents that are there already.
    pub agents: Vec<String>,
    pub boot_id: String,
    pub capacity: Capacity,
    /// How many nodes a Slurm target has. 1 for any other target.
    pub nodes: usize,
}

impl Survey {
    pub(super) fn take(
        target: &Target,
        shell: &Shell,
        home: &Home,
        prompts: Prompts,
    ) -> Result<Self> {
        let script = script_for(target, home);
        let mut answer = shell.run(&script, prompts);

        // A device on the network answers only after `adb connect`.
        let is_adb = matches!(target.url, Address::Adb { .. });
        if answer.is_err() && is_adb && shell.reconnect() {
            answer = shell.run(&script, Prompts::Forbidden);
        }
        let Some(survey) = Self::read(&answer?) else {
            return Err(Error::board(format!(
                "{} did not say what it is; armbench needs Linux or Android",
                target.name
            )));
        };

        if let Address::Slurm { partition, node } = &target.url {
            let partition = Partition::query(partition, node.as_deref())?;
            return Ok(survey.with_nodes_of(partition));
        }
        if survey.is_homeless && target.dir.is_none() {
            return survey.with_private_folder(shell);
        }
        Ok(survey)
    }

    /// Puts a folder that is the user's alone in place of the one that the script fell back on.
    fn with_private_folder(self, shell: &Shell) -> Result<Self> {
        let script = private_folder::claiming_script(&self.agent_folder);
        let lines = shell.run(&script, Prompts::Forbidden)?;
        let answer = SurveyAnswer { lines: &lines };
        let Some(folder) = answer.first("dir") else {
            let error = Error::board(format!(
                "you have no home folder, and neither {0} nor {0}-UID can be made yours alone",
                self.agent_folder
            ));
            return Err(
                shell.blame(error.help("name a folder of your own with `target add --dir`"))
            );
        };
        Ok(Self {
            agent_folder: folder.into(),
            agents: answer.all("agent").map(Into::into).collect(),
            ..self
        })
    }

    /// Reads what [`SCRIPT`] printed. Other lines, such as a login's greeting, are passed over.
    pub(crate) fn read(lines: &[String]) -> Option<Self> {
        let answer = SurveyAnswer { lines };
        let machine = answer.machine()?;
        let system = answer.system(machine);
        let arch = answer
            .architecture(machine, system)
            .map_or(machine, |architecture| architecture.name);
        Some(Self {
            arch: arch.chars().filter(|c| is_plain(*c)).collect(),
            system,
            agent_folder: answer.first("dir")?.trim_end_matches('/').into(),
            is_homeless: answer.first("homeless").is_some(),
            agents: answer.all("agent").map(Into::into).collect(),
            boot_id: answer.first("boot").unwrap_or_default().into(),
            capacity: answer.capacity(),
            nodes: 1,
        })
    }

    /// Puts what Slurm says of its nodes in place of what the script found. For Slurm the script
    /// ran on this machine, which shares the agent's folder with the nodes but does not do the
    /// work.
    fn with_nodes_of(self, partition: Partition) -> Self {
        Self {
            arch: partition.arch,
            system: System::Glibc,
            is_homeless: false,
            capacity: partition.capacity,
            nodes: partition.nodes,
            ..self
        }
    }
}

fn script_for(target: &Target, home: &Home) -> String {
    let agent_folder = match (&target.dir, &target.url) {
        (Some(named), _) => named.clone(),
        (None, Address::Slurm { .. }) => home.data.join("slurm").to_string_lossy().into_owned(),
        // The script chooses one.
        (None, _) => String::new(),
    };
    format!("d={}; {}", quote(&agent_folder), SCRIPT.replace('\n', "; "))
}

/// Whether `c` may stay in an architecture's name, which goes into names of folders and compilers.
fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The lines that a target printed for [`SCRIPT`].
struct SurveyAnswer<'a> {
    lines: &'a [String],
}

impl SurveyAnswer<'_> {
    /// What `uname -m` said. Android before version 6 has no `uname`, so its loaders have to tell.
    fn machine(&self) -> Option<&str> {
        match self.first("machine") {
            Some(machine) => Some(machine),
            None if self.has_loader(ANDROID_LOADER_64) => Some("aarch64"),
            None if self.has_loader(ANDROID_LOADER) => Some("arm"),
            None => None,
        }
    }

    fn system(&self, machine: &str) -> System {
        if self.has_loader(ANDROID_LOADER) {
            System::Android
        } else if self.glibc_architecture(machine).is_some() {
            System::Glibc
        } else {
            System::Other
        }
    }

    /// The architecture of the system's programs, which may be narrower than its kernel's.
    fn architecture(&self, machine: &str, system: System) -> Option<&'static Architecture> {
        let runnable = architecture::runnable_on(machine);
        let native = runnable.first().copied();
        match system {
            System::Glibc => self.glibc_architecture(machine),
            System::Android if !self.has_loader(ANDROID_LOADER_64) => {
                let with_32_bits = runnable.get(1).copied();
                with_32_bits.or(native)
            }
            System::Android | System::Other => native,
        }
    }

    fn glibc_architecture(&self, machine: &str) -> Option<&'static Architecture> {
        architecture::runnable_on(machine)
            .into_iter()
            .find(|architecture| self.has_loader(architecture.glibc_loader))
    }

    fn capacity(&self) -> Capacity {
        let free_kib: u64 = self
            .first("memory")
            .and_then(|number| number.parse().ok())
            .unwrap_or_default();
        Capacity {
            cores: self.all("core").count().max(1),
            free_bytes: free_kib.saturating_mul(1024),
        }
    }

    fn has_loader(&self, name: &str) -> bool {
        self.all("loader").any(|path| path.contains(name))
    }

    fn first(&self, key: &'static str) -> Option<&str> {
        self.all(key).next()
    }

    /// The value of each `@key VALUE` line.
    fn all(&self, key: &'static str) -> impl Iterator<Item = &str> {
        self.lines
            .iter()
            .filter_map(move |line| line.strip_prefix('@')?.strip_prefix(key)?.strip_prefix(' '))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GLIBC_ARM: &str = "/lib/ld-linux-armhf.so.3";
    const GLIBC_AARCH64: &str = "/lib/ld-linux-aarch64.so.1";
    const GLIBC_X86_64: &str = "/lib64/ld-linux-x86-64.so.2";
    const BIONIC_32: &str = "/system/bin/linker";
    const BIONIC_64: &str = "/system/bin/linker64";

    #[track_caller]
    fn assert_reads_as(machine: &str, loaders: &[&str], arch: &str, system: System) {
        let mut lines = vec!["Welcome!".to_owned(), "@dir /a b".to_owned()];
        lines.push(format!("@machine {machine}").trim().to_owned());
        lines.extend(loaders.iter().map(|path| format!("@loader {path}")));

        let survey = Survey::read(&lines).unwrap();
        assert_eq!(survey.arch, arch);
        assert_eq!(survey.system, system);
        assert_eq!(survey.agent_folder, "/a b");
    }

    #[test]
    fn the_loaders_decide_and_not_only_the_kernel() {
        let glibc = System::Glibc;
        assert_reads_as("aarch64", &[GLIBC_ARM, GLIBC_AARCH64], "aarch64", glibc);
        assert_reads_as("aarch64", &[GLIBC_ARM], "arm", glibc);
        assert_reads_as("x86_64", &[GLIBC_AARCH64, GLIBC_X86_64], "x86_64", glibc);
        assert_reads_as("armv7l", &[], "arm", System::Other);
    }

    #[test]
    fn android_is_known_by_its_loaders_even_without_uname() {
        let android = System::Android;
        assert_reads_as("aarch64", &[BIONIC_32, BIONIC_64], "aarch64", android);
        assert_reads_as("aarch64", &[BIONIC_32], "arm", android);
        assert_reads_as("armv8l", &[BIONIC_32], "arm", android);
        assert_reads_as("", &[BIONIC_32], "arm", android);
    }

    #[test]
    fn the_script_is_short_enough_for_an_old_adb() {
        assert!(SCRIPT.len() < 850);
    }
}
