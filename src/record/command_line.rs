//! The command line that makes a run again.

use super::Run;
use crate::support::text;
use crate::support::values::Variables;

impl Run {
    /// The command line that repeats this run as it was, and gives the new run `name`. `None` for a
    /// run with no request, such as a parsed log.
    pub(crate) fn command_line(&self, name: Option<&str>) -> Option<String> {
        let request = self.request.as_ref()?;

        let mut flags = request.flags.clone();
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
        if !request.args.is_empty() {
            words.push("--".into());
            words.extend_from_slice(&request.args);
        }
        Some(text::command_line(words))
    }
}
