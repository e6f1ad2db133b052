//! The command line that makes a run again.

use super::setting_name::{COMMAND, INSTANCE, OPTION_PREFIX, REVISION, VARIABLE_PREFIX};
use super::{Run, Variant};
use crate::support::text;
use crate::support::units::Percent;
use crate::support::values::Variables;

/// The flags that may be given once for each `--command`.
const HOOK_FLAGS: [&str; 2] = ["--prepare=", "--cleanup="];

/// The flags of a run that `bisect` has too, and that decide what it measures.
const BISECT_FLAGS: [&str; 10] = [
    "--set",
    "--target",
    "--cpus",
    "--cpu-freq",
    "--gpu-freq",
    "--mem-freq",
    "--cooldown",
    "--warmup",
    "--profile",
    "--counters",
];

impl Run {
    /// The command line that repeats this run as it was, and gives the new run `name`. `None` for a
    /// run with no request, such as a parsed log.
    pub(crate) fn command_line(&self, name: Option<&str>) -> Option<String> {
        let request = self.request.as_ref()?;

        let mut flags = self.measuring_flags();
        if let Some(shard) = &request.shard {
            flags.push(format!("--shard={shard}"));
        }
        if let Some(file) = &request.known_failures {
            flags.push(format!("--known-failures={}", file.display()));
        }
        if let Some(name) = name {
            flags.push(format!("--name={name}"));
        }
        self.command_line_with(&self.mode, &request.env, flags)
    }

    /// The command line that has this run take turns with `other` again. `None` if it never did.
    pub(crate) fn command_line_against(&self, other: &Self) -> Option<String> {
        let turns = self.interleaving.as_ref();
        let turns = turns.filter(|turns| turns.runs.contains(&other.id))?;
        let mut env = self.request.as_ref()?.env.clone();
        let mut flags = self.measuring_flags();

        let [own, others] = [self, other].map(Self::repeatable_settings);
        let mut varied = own.clone();
        varied.retain(|name, value| others.get(name) != Some(value));
        // A run may be compared with its like, to see the noise.
        if varied.is_empty() {
            varied.extend(own.into_iter().take(1));
        }

        for (name, value) in &varied {
            let other_value = others.get(name)?;
            if [COMMAND, INSTANCE, REVISION].contains(&name.as_str()) {
                let own_place = flags
                    .iter()
                    .position(|flag| *flag == plain_flag(name, value));
                flags.insert(
                    own_place.map_or(0, |place| place + 1),
                    plain_flag(name, other_value),
                );
                continue;
            }
            let variable = name.strip_prefix(VARIABLE_PREFIX);
            env.retain(|given, _| Some(given.as_str()) != variable);
            flags.retain(|flag| *flag != plain_flag(name, value));
            // A name in lower case could be taken for another setting's.
            let name = variable
                .filter(|name| *name == name.to_uppercase())
                .unwrap_or(name);
            flags.extend([value, other_value].map(|value| format!("--vary={name}={value}")));
        }

        for flag in other.measuring_flags() {
            if HOOK_FLAGS.iter().any(|hook| flag.starts_with(hook)) && !flags.contains(&flag) {
                flags.push(flag);
            }
        }
        if let Some(threshold) = self.stopping.as_ref().and_then(|goal| goal.threshold) {
            flags.push(format!("--threshold={}", Percent(threshold)));
        }
        flags.push(format!("--seed={}", turns.seed));
        self.command_line_with(&self.mode, &env, flags)
    }

    /// The command line that searches two commits for a change in what this run measured. `None`
    /// unless that is a manifest's command with no further arguments, since `bisect` takes no other.
    pub(crate) fn bisect_line(
        &self,
        [good, bad]: [&str; 2],
        metric: Option<&str>,
    ) -> Option<String> {
        let request = self.request.as_ref()?;
        if self.command.is_none() || !request.args.is_empty() {
            return None;
        }
        let mut flags = self.measuring_flags();
        flags.retain(|flag| BISECT_FLAGS.contains(&flag_name(flag)));
        flags.extend(metric.map(|name| format!("--metric={name}")));
        flags.extend(["--good", good, "--bad", bad].map(String::from));
        self.command_line_with("bisect", &request.env, flags)
    }

    /// An `armbench VERB` command line with this run's command, instance and arguments, but with
    /// other variables and flags. `None` for a run with no request.
    pub(crate) fn command_line_with(
        &self,
        verb: &str,
        env: &Variables,
        flags: Vec<String>,
    ) -> Option<String> {
        let request = self.request.as_ref()?;

        let mut words = vec!["armbench".into(), verb.into()];
        if let Some(command) = &self.command {
            words.push(request.program.clone());
            words.push(format!("--cmd-key={command}"));
        }
        if let Some(instance) = &self.instance.known {
            words.push(format!("--instance={}", instance.name));
        }
        for (name, value) in env {
            words.push("--env".into());
            words.push(format!("{name}={value}"));
        }
        words.extend(flags);
        // The line of a `--command` has the arguments in it.
        if !request.args.is_empty() && self.setting(COMMAND).is_none() {
            words.push("--".into());
            words.extend_from_slice(&request.args);
        }
        Some(text::command_line(words))
    }

    /// The request's flags, after those of the settings that it has no place for.
    fn measuring_flags(&self) -> Vec<String> {
        let mut flags = Vec::new();
        for (name, value) in self.repeatable_settings() {
            if name == COMMAND || name == REVISION || name.starts_with(OPTION_PREFIX) {
                flags.push(plain_flag(&name, &value));
            }
        }
        flags.extend(self.request.iter().flat_map(|asked| asked.flags.clone()));
        flags
    }

    /// Its variant's settings, with the commit in place of a name that may have moved since.
    fn repeatable_settings(&self) -> Variables {
        let Variant {
            mut settings,
            revision,
            ..
        } = self.variant.clone().unwrap_or_default();
        if let Some(commit) = revision {
            settings.insert(REVISION.into(), commit);
        }
        if let Some(instance) = &self.instance.known {
            settings.insert(INSTANCE.into(), instance.name.clone());
        }
        settings
    }
}

/// A stored flag without its value.
pub(crate) fn flag_name(flag: &str) -> &str {
    flag.split('=').next().unwrap_or_default()
}

/// The flag that gives a setting one value.
fn plain_flag(name: &str, value: &str) -> String {
    match name.strip_prefix(OPTION_PREFIX) {
        Some(option) => format!("--set={option}={value}"),
        None => format!("--{name}={value}"),
    }
}
