//! What a target is, asked of its shell or of Slurm.

use super::shell::Shell;
use super::{Address, Target};
use crate::project::home::Home;
use crate::project::platform::{Capacity, System};
use crate::remote::agent::slurm;
use crate::support::error::{Error, Result};
use crate::support::text::{pattern, quote};

/// Short, since an old adb takes about 1,000 characters. It uses the shell's builtins where it can.
const SCRIPT: &str = r#"h=; [ -n "$HOME" ] && [ "$HOME" != / ] && [ -w "$HOME" ] && h=$HOME/.cache/armbench-agent
[ -z "$ARMBENCH_HOME" ] || h=$ARMBENCH_HOME/agent; [ -n "$h" ] || echo @homeless 1
[ -n "$d" ] || d=$h; [ -n "$d" ] || { d=/tmp/armbench-agent; [ -d /data/local/tmp ] && d=/data/local/tmp/armbench; }
case $d in /*) ;; *) d=$PWD/$d;; esac; echo "@dir $d"; echo @machine $(uname -m)
for f in /lib*/ld-linux* /system/bin/linker*; do [ -e "$f" ] && echo "@loader $f"; done
for f in "$d"/agents/*; do [ -e "$f" ] && echo "@agent ${f##*/}"; done
read b < /proc/sys/kernel/random/boot_id; echo @boot $b
while read k v r; do case $k in MemAvailable:) echo @memory $v; break;; esac; done < /proc/meminfo
for f in /sys/devices/system/cpu/cpu[0-9]*; do echo @core 1; done"#;

/// Each architecture's glibc loader, and its names in `uname -m`. A 64-bit kernel may have a 32-bit system.
const ARCHES: [(&str, &str, &[&str]); 4] = [
    ("aarch64", "ld-linux-aarch64", &["aarch64", "arm64"]),
    ("x86_64", "ld-linux-x86-64", &["x86_64"]),
    ("arm", "ld-linux-armhf", &["arm", "aarch64"]),
    ("x86", "ld-linux.so", &["i686", "i386", "x86_64"]),
];

#[derive(Debug)]
pub(crate) struct Survey {
    pub arch: String,
    pub system: System,
    /// The agent's folder.
    pub dir: String,
    /// Without a home folder, the agent keeps its state in its own.
    pub is_homeless: bool,
    /// The files in its `agents/`.
    pub agents: Vec<String>,
    pub boot: String,
    pub capacity: Capacity,
    pub nodes: usize,
}

impl Survey {
    pub(crate) fn take(target: &Target, shell: &Shell, home: &Home, may_ask: bool) -> Result<Self> {
        let is_slurm = matches!(target.url, Address::Slurm { .. });
        let dir = target
            .dir
            .clone()
            .or(is_slurm.then(|| home.data.join("slurm").to_string_lossy().into()));
        let script = format!(
            "d={}; {}",
            quote(&dir.unwrap_or_default()),
            SCRIPT.replace('\n', "; ")
        );
        let is_adb = matches!(target.url, Address::Adb { .. });
        let lines = shell.run(&script, may_ask).or_else(|error| {
            if is_adb && shell.reconnect() {
                shell.run(&script, false)
            } else {
                Err(error)
            }
        })?;
        let survey = Self::read(&lines).ok_or_else(|| {
            Error::board(format!(
                "{} did not say what it is; armbench needs Linux or Android",
                target.name
            ))
        })?;
        match &target.url {
            Address::Slurm { partition, node } => survey.of_partition(partition, node.as_deref()),
            _ => Ok(survey),
        }
    }

    pub(crate) fn read(lines: &[String]) -> Option<Self> {
        let all = |key: &'static str| {
            lines.iter().filter_map(move |line| {
                line.strip_prefix('@')?.strip_prefix(key)?.strip_prefix(' ')
            })
        };
        let has = |loader: &str| all("loader").any(|path| path.contains(loader));
        // Android before version 6 has no uname.
        let machine = all("machine")
            .next()
            .or(has("linker64").then_some("aarch64"))
            .or(has("linker").then_some("arm"))?;
        let family = || {
            ARCHES
                .iter()
                .filter(|(.., names)| names.iter().any(|name| machine.starts_with(name)))
        };
        let with_glibc = family().find(|(_, loader, _)| has(loader));
        let (arch, system) = match with_glibc {
            _ if has("linker") => (
                family()
                    .nth(usize::from(!has("linker64")))
                    .or(family().next()),
                System::Android,
            ),
            Some(_) => (with_glibc, System::Glibc),
            None => (family().next(), System::Other),
        };
        let free_bytes = all("memory")
            .next()
            .and_then(|kilobytes| kilobytes.parse::<u64>().ok())
            .unwrap_or_default()
            .saturating_mul(1024);
        Some(Self {
            arch: arch
                .map_or(machine, |(arch, ..)| arch)
                .chars()
                .filter(|c| c.is_ascii_alphanumeric() || *c == '_')
                .collect(),
            system,
            dir: all("dir").next()?.trim_end_matches('/').into(),
            is_homeless: all("homeless").next().is_some(),
            agents: all("agent").map(Into::into).collect(),
            boot: all("boot").next().unwrap_or_default().into(),
            capacity: Capacity {
                cores: all("core").count().max(1),
                free_bytes,
            },
            nodes: 1,
        })
    }

    /// The folder is this machine's; the rest is the nodes'.
    fn of_partition(self, partition: &str, node: Option<&str>) -> Result<Self> {
        let fail = |why: String| {
            Error::board(format!(
                "cannot use the Slurm partition `{partition}`: {why}"
            ))
            .help("`sinfo` lists the partitions and their nodes")
        };
        let listed = slurm::ask(&[
            "sinfo",
            "--noheader",
            "--Node",
            "--format=%N",
            &format!("--partition={partition}"),
        ])
        .map_err(fail)?;
        let nodes: Vec<&str> = listed
            .lines()
            .filter(|name| node.is_none_or(|wanted| wanted == *name))
            .collect();
        if nodes.is_empty() {
            return Err(fail(node.map_or_else(
                || "it has no nodes, or does not exist".into(),
                |node| format!("it has no node {node}"),
            )));
        }
        let about = slurm::ask(&["scontrol", "--oneliner", "show", "node", &nodes.join(",")])
            .map_err(fail)?;
        let values = |key: &'static str| {
            pattern!(r"\b(\w+)=(\S+)")
                .captures_iter(&about)
                .filter(move |pair| &pair[1] == key)
                .map(|pair| pair[2].to_owned())
        };
        let arch = |machine: String| {
            ARCHES
                .iter()
                .find(|(.., names)| names.iter().any(|name| machine.starts_with(name)))
                .map_or(machine.clone(), |(arch, ..)| arch.to_string())
        };
        let arches: indexmap::IndexSet<String> = values("Arch").map(arch).collect();
        if arches.len() > 1 {
            return Err(fail(format!(
                "its nodes have several architectures ({})",
                Vec::from_iter(arches).join(", ")
            )));
        }
        let least = |key| {
            values(key)
                .filter_map(|number| number.parse::<u64>().ok())
                .min()
                .unwrap_or(1)
        };
        let capacity = Capacity {
            cores: least("CPUTot").max(1) as usize,
            free_bytes: least("RealMemory").saturating_mul(1 << 20),
        };
        let arch = arches
            .first()
            .ok_or_else(|| fail("none of its nodes has been up yet".into()))?
            .clone();
        Ok(Self {
            arch,
            system: System::Glibc,
            is_homeless: false,
            capacity,
            nodes: nodes.len(),
            ..self
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_system_decides_and_not_only_the_kernel() {
        let cases = [
            (
                "aarch64",
                "/lib/ld-linux-armhf.so.3 /lib/ld-linux-aarch64.so.1",
                "aarch64",
                System::Glibc,
            ),
            ("aarch64", "/lib/ld-linux-armhf.so.3", "arm", System::Glibc),
            ("armv7l", "", "arm", System::Other),
            (
                "aarch64",
                "/system/bin/linker /system/bin/linker64",
                "aarch64",
                System::Android,
            ),
            ("armv8l", "/system/bin/linker", "arm", System::Android),
            ("", "/system/bin/linker", "arm", System::Android),
            (
                "x86_64",
                "/lib/ld-linux-aarch64.so.1 /lib64/ld-linux-x86-64.so.2",
                "x86_64",
                System::Glibc,
            ),
        ];
        for (machine, loaders, arch, system) in cases {
            let lines = [
                "Welcome!".into(),
                "@dir /a b".into(),
                format!("@machine {machine}").trim().into(),
            ]
            .into_iter();
            let survey = Survey::read(
                &lines
                    .chain(loaders.split(' ').map(|path| format!("@loader {path}")))
                    .collect::<Vec<_>>(),
            )
            .unwrap();
            assert_eq!(
                (survey.arch.as_str(), survey.system, survey.dir.as_str()),
                (arch, system, "/a b")
            );
        }
        assert!(SCRIPT.len() < 850);
    }
}
