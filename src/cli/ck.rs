//! Rewrites Collective Knowledge's spellings into armbench's, before the command line is parsed.

use crate::support::error::{At, Error, Result};
use crate::support::text;
use crate::support::units::frequency::Unit;
use serde_json::Value;
use std::ffi::OsString;

const VERBS: [&str; 3] = ["compile", "run", "benchmark"];
const RUNS: &[&str] = &["run", "benchmark"];

/// Flags of ours that CK knows too, with the verbs that take them here.
const SHARED: [(&str, &[&str]); 10] = [
    ("repetitions", &["benchmark"]),
    ("cpu-freq", &["benchmark"]),
    ("gpu-freq", &["benchmark"]),
    ("skip-freq", &["benchmark"]),
    ("sleep", &["benchmark"]),
    ("compile-timeout", &["compile", "benchmark"]),
    ("run-timeout", RUNS),
    ("affinity", RUNS),
    ("dvdt-prof", RUNS),
    ("clean", &["compile"]),
];

const WITHOUT_MEANING: [(&[&str], &str); 10] = [
    (
        &["record", "record-repo", "record-failed"],
        "every run is stored",
    ),
    (
        &["repeat", "skip-calibration"],
        "use --repetitions, or the program's own iterations",
    ),
    (&["no-state-check"], "pinned clocks are always watched"),
    (
        &[
            "skip-stat-analysis",
            "process-multi-keys",
            "skip-print-timers",
        ],
        "the summary is always the same",
    ),
    (
        &["dataset-uoa", "dataset-file"],
        "a command declares its own inputs",
    ),
    (&["speed", "flags"], "use --env EXTRA_CXX_FLAGS=..."),
    (&["no-clean"], "only `compile --clean` deletes a build"),
    (
        &["keep", "skip-clean-after"],
        "there is no generated script to keep",
    ),
    (&["skip-output-validation"], "there is no reference output"),
    (
        &["treat-return-code-as-exit-code"],
        "a failure always exits non-zero",
    ),
];

#[derive(Debug, Default)]
pub(crate) struct Line {
    pub words: Vec<OsString>,
    pub notes: Vec<String>,
    /// How the flag was spelled that asks for another system.
    foreign_os: Option<String>,
}

pub(crate) fn translate(words: Vec<OsString>) -> Result<Line> {
    let mut line = Line::default();
    let (mut words, mut verb, mut is_value) = (words.into_iter(), None, false);
    line.words.extend(words.next());
    while let Some(word) = words.next() {
        let Some(text) = word.to_str().filter(|_| !std::mem::take(&mut is_value)) else {
            line.words.push(word);
            continue;
        };
        // The command of `profile` is the user's own text, also without a `--` before it.
        if text == "--" || (verb.is_none() && text == "profile") {
            line.words.extend([word].into_iter().chain(words));
            break;
        }
        match verb {
            Some(verb) if VERBS.contains(&verb) && text.starts_with('@') => {
                read_flags(&text[1..])?
                    .iter()
                    .try_for_each(|(key, value)| line.flag(verb, key, Some(value)))?;
            }
            Some(verb)
                if VERBS.contains(&verb)
                    && let Some(flag) = long_flag(text) =>
            {
                let (key, value) = flag
                    .split_once('=')
                    .map_or((flag, None), |(key, value)| (key, Some(value)));
                // CK has no form with a space, but a user who mixes the spellings does.
                let next = if value.is_none() && needs_value(key) {
                    words.next()
                } else {
                    None
                };
                line.flag(
                    verb,
                    key,
                    value.or(next.as_ref().and_then(|next| next.to_str())),
                )?;
            }
            _ => {
                is_value = text == "--results-dir";
                if verb.is_none() && !text.starts_with('-') {
                    verb = Some(
                        VERBS
                            .into_iter()
                            .find(|verb| *verb == text)
                            .unwrap_or_default(),
                    );
                }
                let (key, rest) = text.split_at(if text.starts_with("--") {
                    text.find('=').unwrap_or(text.len())
                } else {
                    0
                });
                line.words.push((key.replace('_', "-") + rest).into());
            }
        }
    }
    // Running here instead would give another machine's numbers.
    if let Some(spelled) = line.foreign_os.take() {
        if !line
            .words
            .iter()
            .any(|word| word.to_string_lossy().starts_with("--target"))
        {
            return Err(Error::usage(format!(
                "--{spelled} asks for another machine, and none is named"
            ))
            .help("add --device_id=SERIAL, or --target"));
        }
        line.ignore(&spelled, "armbench asks the target what it is");
    }
    Ok(line)
}

/// CK takes one dash as well as two.
fn long_flag(text: &str) -> Option<&str> {
    let is_short = |rest: &str| {
        rest.len() < 3 || rest.starts_with('j') || !rest.starts_with(char::is_alphabetic)
    };
    text.strip_prefix("--")
        .or_else(|| text.strip_prefix('-').filter(|rest| !is_short(rest)))
}

fn needs_value(key: &str) -> bool {
    let valued = [
        "repetitions",
        "cpu-freq",
        "gpu-freq",
        "sleep",
        "compile-timeout",
        "run-timeout",
        "affinity",
        "record-uoa",
        "record-repo",
        "tags",
        "out",
        "target",
        "device-id",
        "name",
        "tag",
        "env",
    ];
    valued.contains(&key.replace('_', "-").as_str())
}

fn read_flags(file: &str) -> Result<Vec<(String, String)>> {
    let text = crate::support::limits::JSON_FILE.read(file.as_ref())?;
    let object: serde_json::Map<String, Value> =
        serde_json::from_str(&text).at("read flags from", file)?;
    let mut flags = Vec::new();
    let mut open: Vec<(String, Value)> = object.into_iter().rev().collect();
    while let Some((key, value)) = open.pop() {
        match value {
            // Each inner key repeats it.
            _ if key.len() > crate::support::limits::FLAG_NAME_BYTES => {
                return Err(Error::usage(format!(
                    "{file}: `{}...` is too long for a flag",
                    text::head(&key, 40)
                )));
            }
            Value::Object(inner) => open.extend(
                inner
                    .into_iter()
                    .rev()
                    .map(|(name, value)| (format!("{key}.{name}"), value)),
            ),
            Value::String(text) => flags.push((key, text)),
            Value::Number(_) | Value::Bool(_) => flags.push((key, value.to_string())),
            _ => {
                return Err(Error::usage(format!(
                    "{file}: `{key}` must be a string, a number or an object"
                )));
            }
        }
    }
    Ok(flags)
}

impl Line {
    fn push(&mut self, key: &str, value: Option<&str>) {
        self.words.push(
            value
                .map_or_else(|| format!("--{key}"), |value| format!("--{key}={value}"))
                .into(),
        );
    }

    fn ignore(&mut self, spelled: &str, why: &str) {
        self.notes
            .push(format!("--{spelled} has no meaning here: {why}"));
    }

    fn flag(&mut self, verb: &str, spelled: &str, value: Option<&str>) -> Result<()> {
        if let Some(name) = spelled.strip_prefix("env.") {
            // Inner double quotes were how a value got through CK's shell script.
            let value = value.unwrap_or("yes");
            let value = value
                .strip_prefix('"')
                .and_then(|rest| rest.strip_suffix('"'))
                .filter(|_| name == "FILTER")
                .unwrap_or(value);
            self.push("env", Some(&format!("{name}={value}")));
            return Ok(());
        }
        let key = spelled.replace('_', "-");
        let is_on = !matches!(value, Some("no" | "false" | "0"));
        let is_elsewhere = SHARED
            .iter()
            .any(|(shared, verbs)| *shared == key && !verbs.contains(&verb));
        match key.as_str() {
            // Ignoring this one would give fewer samples than were asked for.
            "repetitions" if verb == "run" => {
                return Err(Error::usage("`run` starts the program once")
                    .help("`armbench benchmark` takes --repetitions"));
            }
            "cpu-freq" | "gpu-freq" if verb == "run" && value != Some("keep") => {
                return Err(Error::usage("`run` leaves the clocks alone")
                    .help(format!("`armbench benchmark` takes --{key}")));
            }
            _ if is_elsewhere => self.ignore(spelled, &format!("`{verb}` does not use it")),
            "cpu-freq" | "gpu-freq" => self.frequency(&key, spelled, value),
            "skip-freq" => ["cpu-freq", "gpu-freq"]
                .iter()
                .filter(|_| is_on)
                .for_each(|flag| self.push(flag, Some("keep"))),
            "clean" | "no-compile" | "quiet" | "dvdt-prof" if is_on => self.push(&key, None),
            "console" if is_on && verb == "benchmark" => self.push("live", None),
            "clean" | "no-compile" | "quiet" | "dvdt-prof" | "console" => {}
            "run-timeout" => self.push("timeout", value),
            "affinity" => self.push("cpus", value),
            "record-uoa" | "tags" if verb == "compile" => {
                self.ignore(spelled, "`compile` stores no run");
            }
            "record-uoa" => self.push("name", value),
            "tags" => value
                .unwrap_or_default()
                .split(',')
                .filter(|tag| !tag.is_empty())
                .for_each(|tag| self.push("tag", Some(tag.trim()))),
            "out" if value == Some("json") => self.push("json", None),
            "out" => self.ignore(spelled, "output is text, or JSON with --out=json"),
            "compute-platform-id" | "compute-device-id" => {
                self.push(
                    "env",
                    Some(&format!(
                        "CK_{}={}",
                        key.replace('-', "_").to_uppercase(),
                        value.unwrap_or("0")
                    )),
                );
            }
            "device-id" => self.push(
                "target",
                Some(&format!("adb://{}", value.unwrap_or_default())),
            ),
            "target-os" if value.is_some_and(|os| os.starts_with("linux")) => {
                self.ignore(spelled, "armbench asks the machine what it is");
            }
            "target-os" => self.foreign_os = Some(spelled.into()),
            _ if key.starts_with("deps.") || key.starts_with("dep-add-tags.") => {
                self.ignore(spelled, "choose the library with --instance");
            }
            _ => match WITHOUT_MEANING
                .iter()
                .find(|(flags, _)| flags.contains(&key.as_str()))
            {
                Some((_, why)) => self.ignore(spelled, why),
                None => return self.pass_on(&key, spelled, value),
            },
        }
        Ok(())
    }

    fn frequency(&mut self, key: &str, spelled: &str, value: Option<&str>) {
        match value.map(|value| (value, value.parse::<u64>())) {
            Some(("ondemand", _)) => {
                self.notes.push(format!(
                    "--{spelled}=ondemand leaves that clock to its governor, as `keep` does"
                ));
                self.push(key, Some("keep"));
            }
            // CK takes the number in whatever unit the board's file has.
            Some((_, Ok(number))) if key != spelled => self.push(
                key,
                Some(&format!(
                    "{}Hz",
                    number.saturating_mul(Unit::of(number) as u64)
                )),
            ),
            _ => self.push(key, value),
        }
    }

    fn pass_on(&mut self, key: &str, spelled: &str, value: Option<&str>) -> Result<()> {
        if let Some((prefix, name)) = spelled
            .split_once('.')
            .filter(|(prefix, _)| text::nearest(prefix, ["env"]).is_some())
        {
            return Err(Error::usage(format!("unknown flag --{prefix}.{name}"))
                .help(format!("did you mean --env.{name}?")));
        }
        self.push(key, value);
        Ok(())
    }
}

/// CK's users double each backslash in a filter, because a shell script of CK's ate one.
pub(crate) fn undouble(name: &str, value: &str) -> String {
    if name == "FILTER" {
        value.replace(r"\\", r"\")
    } else {
        value.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translated(line: &str) -> (String, usize) {
        let words = shlex::split(&format!("armbench {line}"))
            .unwrap()
            .into_iter()
            .map(Into::into)
            .collect();
        let line = translate(words).unwrap();
        (
            line.words[1..]
                .iter()
                .map(|word| word.to_str().unwrap())
                .collect::<Vec<_>>()
                .join(" "),
            line.notes.len(),
        )
    }

    #[test]
    fn spellings() {
        let cases = [
            (
                "run -cmd_key=run_validation --env.A_B=c_d --env.X -- --a_b @f",
                "run --cmd-key=run_validation --env=A_B=c_d --env=X=yes -- --a_b @f",
                0,
            ),
            (
                "benchmark --record --record_uoa=n --tags=a,b --skip_freq",
                "benchmark --name=n --tag=a --tag=b --cpu-freq=keep --gpu-freq=keep",
                1,
            ),
            (
                "benchmark --cpu_freq=1800000 --gpu_freq=ondemand --no_compile=yes",
                "benchmark --cpu-freq=1800000000Hz --gpu-freq=keep --no-compile",
                1,
            ),
            (
                "benchmark --cpu-freq 1800000 --name @home -j4",
                "benchmark --cpu-freq=1800000 --name=@home -j4",
                0,
            ),
            (
                "--results-dir run run --affinity=0-1 --run_timeout=5 --out=json",
                "--results-dir run run --cpus=0-1 --timeout=5 --json",
                0,
            ),
            (
                r#"run '--env.FILTER="a|b"' --deps.lib=1 --clean"#,
                "run --env=FILTER=a|b",
                2,
            ),
            ("clocks pin --cpu_freq=a_b", "clocks pin --cpu-freq=a_b", 0),
        ];
        for (given, expected, notes) in cases {
            assert_eq!(translated(given), (expected.to_owned(), notes), "{given}");
        }
    }
}
