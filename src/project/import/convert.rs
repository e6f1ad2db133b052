//! Maps the keys of `meta.json`. One that is neither used nor known to be harmless is reported.

use super::shell_line::Lines;
use super::{CkProgram, Imported};
use crate::project::manifest::{BUILD_DIR, ROOTS, is_variable_name, template};
use crate::support::error::{At, Error, Result};
use crate::support::files::stays_inside;
use crate::support::text::{self, pattern};
use indexmap::IndexMap;
use serde_json::Value;
use std::collections::HashMap;
use toml::Table;

/// Carried over, or about CK's own bookkeeping and output files.
const HANDLED: &str = "run_cmds run_vars compile_vars build_compiler_vars source_files target_file compiler_env extra_ld_vars compile_cmds \
    use_compile_script no_compile no_target_file data_name backup_data_uid main_language process_in_tmp program tags template template_type version \
    species skip_bin_ext print_files_after_run sort run_time run_cmd_main run_cmd_out1 run_cmd_out2 run_set_env2 run_input_files run_output_files \
    need_compute_device fine_grain_timer_file output_invariant_of_repeat force_copy_input_files_to_remote";

#[derive(Default)]
struct Converter {
    lines: Lines,
    /// Each thing that was left, with the commands that had it.
    left: IndexMap<String, Vec<String>>,
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

fn table<const N: usize>(pairs: [(&str, toml::Value); N]) -> Table {
    let is_empty = |value: &toml::Value| {
        value.as_array().is_some_and(Vec::is_empty) || value.as_table().is_some_and(Table::is_empty)
    };
    pairs
        .into_iter()
        .filter(|(_, value)| !is_empty(value))
        .map(|(key, value)| (key.into(), value))
        .collect()
}

pub(crate) fn convert(program: &CkProgram) -> Result<Imported> {
    let meta = Value::Object(program.meta.clone());
    let mut converter = Converter::default();
    converter.lines.target_file = meta["target_file"]
        .as_str()
        .filter(|name| text::is_plain_name(name))
        .unwrap_or("a")
        .into();
    converter.report(&meta, "");
    let mut env = converter.variables(&meta["compile_vars"], "");
    env.extend(converter.variables(&meta["run_vars"], ""));
    let build = converter.build(&meta);
    // A command's own value does not reach the build.
    let of_build = converter.lines.variables.len();
    let mut commands = Table::new();
    for (name, command) in entries(&meta["run_cmds"]) {
        match converter.command(name, command, build.is_some()) {
            Some((plain, _)) if commands.contains_key(&plain) => converter.leave(
                format!("a second command that would be named `{plain}`"),
                name,
            ),
            converted => commands.extend(converted),
        }
    }
    if commands.is_empty() {
        return Err(Error::usage(format!(
            "{} has no command with a `run_cmd_main`",
            program.file.display()
        ))
        .help("it must be the meta.json of a CK program"));
    }
    converter.declare_the_rest(&mut env, &commands, build.is_some(), of_build);
    if program.folder.is_none() {
        converter.leave(
            "the program's sources and scripts: copy them beside program.toml",
            "",
        );
    }
    if entries(&meta["compile_deps"]).any(|(name, _)| name == "scons")
        && meta["target_file"] == "arm_compute_validation"
    {
        converter.leave(
            "ArmCL's build and output: the bundled test-armcl-opencl has both, so prefer it",
            "",
        );
    }

    let mut manifest = table([
        (
            "description",
            format!("Imported from CK's {}", program.name).into(),
        ),
        ("env", env.into()),
    ]);
    manifest.extend(build.map(|build| ("build".into(), build.into())));
    manifest.insert("commands".into(), commands.into());
    let describe = |(what, commands): (String, Vec<String>)| {
        if commands.is_empty() {
            what
        } else {
            format!("{what} (in {})", commands.join(", "))
        }
    };
    let left: Vec<String> = converter.left.into_iter().map(describe).collect();
    let comments: String = left
        .iter()
        .map(|line| {
            format!(
                "# Not carried over: {}\n",
                line.replace(char::is_control, " ")
            )
        })
        .collect();
    Ok(Imported {
        manifest: comments + &toml::to_string(&manifest).at("convert", &program.file)?,
        left,
    })
}

impl Converter {
    fn leave(&mut self, what: impl Into<String>, command: &str) {
        self.left
            .entry(what.into())
            .or_default()
            .extend((!command.is_empty()).then(|| text::head(command, 200).into()));
    }

    fn report(&mut self, keys: &Value, command: &str) {
        let says_nothing = |value: &Value| {
            *value == "no"
                || *value == ""
                || value.as_array().is_some_and(Vec::is_empty)
                || value.as_object().is_some_and(|object| object.is_empty())
        };
        for (key, value) in entries(keys).filter(|(key, value)| {
            !HANDLED.split(' ').any(|handled| handled == *key) && !says_nothing(value)
        }) {
            let why = match key.as_str() {
                "compile_deps" | "run_deps" => format!(
                    "install {} yourself",
                    entries(value)
                        .map(|(name, _)| name.as_str())
                        .collect::<Vec<_>>()
                        .join(", ")
                ),
                "ignore_return_code" => "a failing exit code always fails the run".into(),
                "only_for_target_os_tags" | "run_cmd_main_remote" => {
                    "programs run on this machine".into()
                }
                _ if key.contains("process") => {
                    "CK's Python hooks are not run; a `metrics` table can read the output".into()
                }
                _ if key.contains("dataset") => {
                    "there are no data sets; name the file with --env".into()
                }
                _ if key.contains("correctness") || key == "program_output_uoa" => {
                    "output is not compared with a reference".into()
                }
                _ if key.starts_with("compiler_") || key.starts_with("linker_") => {
                    "give include paths and libraries in CFLAGS and LDFLAGS".into()
                }
                _ => "it has no counterpart".into(),
            };
            self.leave(format!("{key}: {why}"), command);
        }
    }

    fn variables(&mut self, values: &Value, command: &str) -> Table {
        let (usable, other): (Vec<_>, Vec<_>) = entries(values)
            .partition(|(name, _)| is_variable_name(name) && !ROOTS.contains(&name.as_str()));
        other.iter().for_each(|(name, _)| {
            self.leave(
                format!("the variable `{name}`: its name cannot be used"),
                command,
            );
        });
        for (name, _) in usable
            .iter()
            .filter(|(_, value)| pattern!(r"\$[<#{A-Za-z]").is_match(&text_of(value)))
        {
            self.leave(
                format!("the value of {name}: it names another variable, and is now plain text"),
                command,
            );
        }
        usable
            .into_iter()
            .map(|(name, value)| (name.clone(), text_of(value).into()))
            .collect()
    }

    fn build(&mut self, meta: &Value) -> Option<Table> {
        if meta["no_compile"] == "yes" {
            return None;
        }
        if let Some(line) = meta["compile_cmds"]["default"]["cmd"]
            .as_str()
            .filter(|_| meta["use_compile_script"] == "yes")
        {
            self.leave("the compile script's paths: it runs in the build folder, where ../ is not the program's; use $CK_SRC_PATH in it", "");
            let words = [
                "sh",
                "-c",
                r#"export CK_SRC_PATH="$PWD" CK_BUILD_PATH="$0"; cd "$0" && exec env "$@""#,
                "${BUILD_DIR}",
            ]
            .map(String::from);
            let exported = entries(&meta["compile_vars"])
                .filter(|(name, _)| is_variable_name(name) && !ROOTS.contains(&name.as_str()))
                .map(|(name, _)| format!("{name}=${{{name}}}"));
            let command: Vec<String> = words
                .into_iter()
                .chain(exported)
                .chain(self.lines.argv(line))
                .collect();
            return Some(table([("commands", vec![command].into())]));
        }
        let sources: Vec<String> = strings(&meta["source_files"])
            .flat_map(|file| self.lines.argv(file))
            .collect();
        let (compiler, default) = if meta["compiler_env"] == "CK_CXX" {
            ("CXX", "c++")
        } else {
            ("CC", "cc")
        };
        let define = |(name, value): (&String, &Value)| {
            template::escape(format!("-D{name}={}", text_of(value)).trim_end_matches('='))
        };
        let mut command = vec![
            format!("${{{compiler}}}"),
            "${CFLAGS...}".into(),
            "-o".into(),
            format!("${{BUILD_DIR}}/{}", self.lines.target_file),
        ];
        command.extend(
            entries(&meta["build_compiler_vars"])
                .map(define)
                .chain(sources.clone())
                .chain(["${LDFLAGS...}".into()]),
        );
        // CK's own variables here stand for the maths and C++ libraries.
        let libraries = pattern!(r"\$<<\w+>>\$")
            .replace_all(meta["extra_ld_vars"].as_str().unwrap_or_default(), "");
        let environment = table([
            (compiler, default.into()),
            ("CFLAGS", "-O2".into()),
            ("LDFLAGS", format!("-lm {}", libraries.trim()).trim().into()),
        ]);
        (!sources.is_empty()).then(|| {
            table([
                ("commands", vec![command].into()),
                ("environment", environment.into()),
            ])
        })
    }

    fn command(
        &mut self,
        name: &str,
        command: &Value,
        has_build: bool,
    ) -> Option<(String, toml::Value)> {
        let run_time = &command["run_time"];
        let line = run_time["run_cmd_main"]
            .as_str()
            .filter(|line| !line.trim().is_empty());
        let is_built = |word: &String| template::names(word).any(|name| name == BUILD_DIR);
        let argv = line
            .filter(|line| has_build || !line.contains("$#BIN_FILE#$"))
            .map(|line| self.lines.argv(line));
        let Some(mut argv) = argv.filter(|argv| has_build || !argv.iter().any(is_built)) else {
            self.leave(
                "a command with no command line, or no build for its executable",
                name,
            );
            return None;
        };
        self.report(command, name);
        self.report(run_time, name);
        let mut env = self.variables(&command["run_vars"], name);
        env.extend(self.variables(&run_time["run_set_env2"], name));
        let own_files = [
            &run_time["run_cmd_out1"],
            &run_time["run_cmd_out2"],
            &run_time["fine_grain_timer_file"],
        ];
        let is_plain = |file: &&str| stays_inside(file) && !file.contains('$');
        let outputs: Vec<&str> = strings(&run_time["run_output_files"])
            .filter(is_plain)
            .filter(|file| !own_files.iter().any(|own| *own == file))
            .collect();
        let inputs: Vec<&str> = strings(&run_time["run_input_files"])
            .filter(is_plain)
            .collect();
        if strings(&run_time["run_input_files"])
            .chain(strings(&run_time["run_output_files"]))
            .any(|file| !is_plain(&file))
        {
            self.leave("input or output files that lie elsewhere", name);
        }
        let mut converted = table([
            ("executable", argv.remove(0).into()),
            ("args", argv.into()),
            ("env", env.into()),
            ("inputs", inputs.into()),
            ("outputs", outputs.into()),
            ("timeout", "1h".into()),
        ]);
        converted.extend(
            (run_time["need_compute_device"] == "opencl").then(|| ("opencl".into(), true.into())),
        );
        if let Some(file) = run_time["fine_grain_timer_file"].as_str().filter(is_plain) {
            if entries(run_time)
                .any(|(key, value)| key.starts_with("post_process") && *value != "no")
            {
                self.leave(format!("{file}: a hook may be what writes it; if the program does, add parser = \"json\" and parse_file"), name);
            } else {
                converted.extend(table([
                    ("parser", "json".into()),
                    ("parse_file", file.into()),
                ]));
            }
        }
        let plain: String = name
            .chars()
            .map(|c| {
                if c.is_alphanumeric() || "-_.+".contains(c) {
                    c
                } else {
                    '-'
                }
            })
            .collect();
        let plain = text::head(&plain, 90).to_owned();
        Some((
            if text::is_plain_name(&plain) {
                plain
            } else {
                format!("run{plain}")
            },
            converted.into(),
        ))
    }

    /// Gives a place to each variable that CK's dependencies would have set. The build reads the first `of_build`.
    fn declare_the_rest(
        &mut self,
        env: &mut Table,
        commands: &Table,
        has_build: bool,
        of_build: usize,
    ) {
        env.insert("CK_SRC_PATH".into(), "${PROGRAM_DIR}".into());
        env.extend(has_build.then(|| ("CK_BUILD_PATH".into(), "${BUILD_DIR}".into())));
        let mut setters: HashMap<&String, usize> = HashMap::new();
        for own in commands
            .values()
            .filter_map(|command| command.get("env")?.as_table())
        {
            own.keys()
                .for_each(|name| *setters.entry(name).or_default() += 1);
        }
        let mut unset = Vec::new();
        for (index, name) in std::mem::take(&mut self.lines.variables)
            .into_iter()
            .enumerate()
        {
            let setters = setters
                .get(&name)
                .copied()
                .filter(|_| index >= of_build)
                .unwrap_or_default();
            if !env.contains_key(&name) && setters < commands.len() && name != "CK_BUILD_PATH" {
                let default = if name == "CK_ENV_COMPILER_PYTHON_FILE" {
                    "python3"
                } else {
                    ""
                };
                unset.extend((default.is_empty() && setters == 0).then(|| name.clone()));
                env.insert(name, default.into());
            }
        }
        if !unset.is_empty() {
            self.leave(
                format!(
                    "values for {}: set them under [env], or with --env",
                    unset.join(", ")
                ),
                "",
            );
        }
        for unknown in std::mem::take(&mut self.lines.unknown) {
            self.leave(format!("{unknown}: set CK_OTHER_ENTRY to that folder"), "");
        }
    }
}
