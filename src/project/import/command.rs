//! From one of CK's `run_cmds` to a manifest's `[commands.NAME]` table.

use super::omissions::{MetaPart, Omissions};
use super::shell_line::LineConverter;
use super::values::{entries, set, strings};
use super::{shapes, variables};
use crate::project::manifest::{BUILD_DIR, template};
use crate::support::files::stays_inside;
use crate::support::text;
use serde_json::Value;
use toml::Table;

/// CK states no time limit, so a command gets a generous one.
const TIMEOUT: &str = "1h";

/// A name is cut after this many bytes, so that it is still a plain name with `run` before it.
const NAME_BYTES: usize = 90;

/// The output files that CK makes or reads itself: stdout, stderr and the timers.
const CK_OUTPUT_KEYS: [&str; 3] = ["run_cmd_out1", "run_cmd_out2", "fine_grain_timer_file"];

/// Converts the commands of one program.
pub(super) struct CommandConverter<'a> {
    pub has_build: bool,
    pub lines: &'a mut LineConverter,
    pub omissions: &'a mut Omissions,
}

impl CommandConverter<'_> {
    /// Converts `run_cmds`, leaving out those that cannot run.
    pub(super) fn convert_all(mut self, run_cmds: &Value) -> Table {
        let mut commands = Table::new();
        for (ck_name, ck_command) in entries(run_cmds) {
            let part = MetaPart::Command(ck_name);
            let Some(command) = self.convert(ck_command, part) else {
                let omission = "a command with no command line, or no build for its executable";
                self.omissions.add(omission, part);
                continue;
            };

            let name = plain_name(ck_name);
            if commands.contains_key(&name) {
                let omission = format!("a second command that would be named `{name}`");
                self.omissions.add(omission, part);
            } else {
                commands.insert(name, command.into());
            }
        }
        commands
    }

    fn convert(&mut self, ck_command: &Value, part: MetaPart<'_>) -> Option<Table> {
        let run_time = &ck_command["run_time"];
        let words = self.argv(run_time)?;
        let (executable, args) = words.split_first()?;

        for keys in [ck_command, run_time] {
            self.omissions.add_unhandled_keys(keys, part);
            shapes::check(keys, part, self.omissions);
        }
        let mut env = variables::convert(&ck_command["run_vars"], part, self.omissions);
        let more_env = variables::convert(&run_time["run_set_env2"], part, self.omissions);
        env.extend(more_env);

        let mut command = Table::new();
        set(&mut command, "executable", executable.as_str());
        set(&mut command, "args", args.to_vec());
        set(&mut command, "env", env);
        self.set_files(&mut command, run_time, part);
        set(&mut command, "timeout", TIMEOUT);
        if run_time["need_compute_device"] == "opencl" {
            set(&mut command, "opencl", true);
        }
        self.set_parser(&mut command, run_time, part);
        Some(command)
    }

    /// The words of the command line in `run_time`. `None` if there is none, or it needs a build
    /// that the program does not have.
    fn argv(&mut self, run_time: &Value) -> Option<Vec<String>> {
        let line = run_time["run_cmd_main"].as_str()?;
        if line.trim().is_empty() || (!self.has_build && line.contains("$#BIN_FILE#$")) {
            return None;
        }

        let argv = self.lines.argv(line);
        if !self.has_build && argv.iter().any(|word| template::uses(word, BUILD_DIR)) {
            return None;
        }
        Some(argv)
    }

    fn set_files(&mut self, command: &mut Table, run_time: &Value, part: MetaPart<'_>) {
        let mut inputs: Vec<&str> = strings(&run_time["run_input_files"]).collect();
        let mut outputs: Vec<&str> = strings(&run_time["run_output_files"]).collect();
        if !inputs.iter().chain(&outputs).all(|file| is_local(file)) {
            let omission = "input or output files that lie elsewhere";
            self.omissions.add(omission, part);
        }

        let belongs_to_ck = |file: &str| CK_OUTPUT_KEYS.iter().any(|key| run_time[key] == file);
        inputs.retain(|file| is_local(file));
        outputs.retain(|file| is_local(file) && !belongs_to_ck(file));
        set(command, "inputs", inputs);
        set(command, "outputs", outputs);
    }

    /// Reads the metrics from CK's JSON file of timers, if the program itself writes that.
    fn set_parser(&mut self, command: &mut Table, run_time: &Value, part: MetaPart<'_>) {
        let timer_file = run_time["fine_grain_timer_file"].as_str();
        let Some(timer_file) = timer_file.filter(|file| !file.is_empty()) else {
            return;
        };

        if !is_local(timer_file) {
            let omission = format!("{timer_file}: the timers must be in the working folder");
            self.omissions.add(omission, part);
        } else if has_post_process_hook(run_time) {
            let omission = format!(
                "{timer_file}: a hook may be what writes it; \
                 if the program does, add parser = \"json\" and parse_file"
            );
            self.omissions.add(omission, part);
        } else {
            set(command, "parser", "json");
            set(command, "parse_file", timer_file);
        }
    }
}

/// Whether `file` is in the working folder, and its name needs no substitution.
fn is_local(file: &str) -> bool {
    stays_inside(file) && !file.contains('$')
}

fn has_post_process_hook(run_time: &Value) -> bool {
    entries(run_time).any(|(key, value)| key.starts_with("post_process") && *value != "no")
}

/// The nearest name to `ck_name` that a manifest's command may have.
fn plain_name(ck_name: &str) -> String {
    let is_allowed = |c: char| c.is_alphanumeric() || "-_.+".contains(c);
    let dashed = ck_name.replace(|c| !is_allowed(c), "-");

    let name = text::head(&dashed, NAME_BYTES);
    if text::is_plain_name(name) {
        name.into()
    } else {
        format!("run{name}")
    }
}

#[cfg(test)]
mod tests {
    use super::plain_name;

    #[test]
    fn any_name_becomes_a_plain_one() {
        assert_eq!(plain_name("gemm_4.x"), "gemm_4.x");
        assert_eq!(plain_name("a b/c"), "a-b-c");
        assert_eq!(plain_name(" first"), "run-first");
        assert_eq!(plain_name(""), "run");
    }
}
