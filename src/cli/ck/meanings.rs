//! What each of CK's flags means to armbench.

use crate::support::error::{Error, Result};
use crate::support::text;
use crate::support::units::frequency::Unit;
use std::ffi::OsString;

/// Flags that CK takes and armbench has no use for, each with the reason that the user is given.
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

/// A command line in armbench's own spelling.
#[derive(Debug, Default)]
pub(crate) struct TranslatedLine {
    pub words: Vec<OsString>,
    /// What the user should know of the flags that were dropped or changed.
    pub notes: Vec<String>,
}

/// The commands that CK has too. Only these take its flags.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum CkVerb {
    Compile,
    Run,
    Benchmark,
}

/// One long flag.
pub(super) struct Flag<'a> {
    /// As it was typed, without the dashes before it.
    spelling: &'a str,
    /// The same with hyphens for underscores.
    name: String,
    value: Option<&'a str>,
}

/// A line that is being translated.
#[derive(Default)]
pub(super) struct Translator {
    pub line: TranslatedLine,
    /// The spelling of a flag that asks for a system other than Linux.
    foreign_os_flag: Option<String>,
}

impl CkVerb {
    pub(super) fn named(word: &str) -> Option<Self> {
        [Self::Compile, Self::Run, Self::Benchmark]
            .into_iter()
            .find(|verb| verb.word() == word)
    }

    fn word(self) -> &'static str {
        match self {
            Self::Compile => "compile",
            Self::Run => "run",
            Self::Benchmark => "benchmark",
        }
    }

    /// Whether CK takes this flag here, while armbench takes it only with another verb.
    fn ignores(self, flag: &str) -> bool {
        match flag {
            "repetitions" | "cpu-freq" | "gpu-freq" | "skip-freq" | "sleep" => {
                self != Self::Benchmark
            }
            "compile-timeout" => self == Self::Run,
            "run-timeout" | "affinity" | "dvdt-prof" => self == Self::Compile,
            "clean" => self != Self::Compile,
            _ => false,
        }
    }
}

impl<'a> Flag<'a> {
    pub(super) fn new(spelling: &'a str, value: Option<&'a str>) -> Self {
        Self {
            spelling,
            name: with_hyphens(spelling),
            value,
        }
    }

    /// Whether a switch is on. CK writes one as `--name=yes` or `--name=no`.
    fn is_on(&self) -> bool {
        !matches!(self.value, Some("no" | "false" | "0"))
    }

    /// Whether the name was typed with underscores, as in `--cpu_freq`.
    fn is_in_cks_spelling(&self) -> bool {
        self.name != self.spelling
    }
}

impl Translator {
    pub(super) fn translate_flag(&mut self, verb: CkVerb, flag: &Flag<'_>) -> Result<()> {
        if let Some(variable) = flag.spelling.strip_prefix("env.") {
            self.set_variable(variable, flag.value.unwrap_or("yes"));
            return Ok(());
        }
        check_is_no_misspelt_variable(flag)?;
        if verb == CkVerb::Run {
            check_suits_run(flag)?;
        }
        match reason_to_ignore(verb, flag) {
            Some(reason) => self.ignore(flag.spelling, &reason),
            None => self.respell(verb, flag),
        }
        Ok(())
    }

    /// Adds armbench's equivalent of `flag` to the line. A flag that is not CK's keeps its name,
    /// for clap to take or refuse.
    fn respell(&mut self, verb: CkVerb, flag: &Flag<'_>) {
        let value = flag.value;
        match flag.name.as_str() {
            "clean" | "no-compile" | "quiet" | "dvdt-prof" | "console" | "skip-freq" => {
                if flag.is_on() {
                    self.turn_on(verb, &flag.name);
                }
            }
            "cpu-freq" | "gpu-freq" => self.set_frequency(flag),
            "run-timeout" => self.push("timeout", value),
            "affinity" => self.push("cpus", value),
            "record-uoa" => self.push("name", value),
            "tags" => self.add_tags(value.unwrap_or_default()),
            "out" => self.push("json", None),
            "compute-platform-id" => {
                self.set_variable("CK_COMPUTE_PLATFORM_ID", value.unwrap_or("0"));
            }
            "compute-device-id" => self.set_variable("CK_COMPUTE_DEVICE_ID", value.unwrap_or("0")),
            "device-id" => {
                let address = format!("adb://{}", value.unwrap_or_default());
                self.push("target", Some(&address));
            }
            "target-os" => self.foreign_os_flag = Some(flag.spelling.into()),
            name => self.push(name, value),
        }
    }

    fn turn_on(&mut self, verb: CkVerb, switch: &str) {
        match switch {
            "skip-freq" => {
                self.push("cpu-freq", Some("keep"));
                self.push("gpu-freq", Some("keep"));
            }
            "console" if verb == CkVerb::Benchmark => self.push("live", None),
            // `run` shows the output anyway, and `compile` runs nothing.
            "console" => {}
            _ => self.push(switch, None),
        }
    }

    fn set_variable(&mut self, name: &str, value: &str) {
        // Inner double quotes were how a filter got through CK's shell script.
        let unquoted = value
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));
        let value = match unquoted {
            Some(filter) if name == "FILTER" => filter,
            _ => value,
        };
        self.push("env", Some(&format!("{name}={value}")));
    }

    fn set_frequency(&mut self, flag: &Flag<'_>) {
        let bare_number = flag.value.and_then(|value| value.parse::<u64>().ok());
        if flag.value == Some("ondemand") {
            self.line.notes.push(format!(
                "--{}=ondemand leaves that clock to its governor, as `keep` does",
                flag.spelling
            ));
            self.push(&flag.name, Some("keep"));
        } else if let Some(number) = bare_number
            && flag.is_in_cks_spelling()
        {
            // CK takes the number in whatever unit the board's file has, so the unit is guessed.
            let hz = number.saturating_mul(Unit::of(number) as u64);
            self.push(&flag.name, Some(&format!("{hz}Hz")));
        } else {
            self.push(&flag.name, flag.value);
        }
    }

    fn add_tags(&mut self, list: &str) {
        for tag in list.split(',').filter(|tag| !tag.is_empty()) {
            self.push("tag", Some(tag.trim()));
        }
    }

    fn push(&mut self, name: &str, value: Option<&str>) {
        let word = match value {
            Some(value) => format!("--{name}={value}"),
            None => format!("--{name}"),
        };
        self.line.words.push(word.into());
    }

    fn ignore(&mut self, spelling: &str, reason: &str) {
        let note = format!("--{spelling} has no meaning here: {reason}");
        self.line.notes.push(note);
    }

    /// The translated line. It is refused if it asks for another system and names no target:
    /// running here instead would give another machine's numbers.
    pub(super) fn finish(mut self) -> Result<TranslatedLine> {
        if let Some(spelling) = self.foreign_os_flag.take() {
            let is_target = |word: &OsString| word.to_string_lossy().starts_with("--target");
            if !self.line.words.iter().any(is_target) {
                let cause = format!("--{spelling} asks for another machine, and none is named");
                return Err(Error::usage(cause).help("add --device_id=SERIAL, or --target"));
            }
            self.ignore(&spelling, "armbench asks the target what it is");
        }
        Ok(self.line)
    }
}

pub(super) fn with_hyphens(spelling: &str) -> String {
    spelling.replace('_', "-")
}

fn check_is_no_misspelt_variable(flag: &Flag<'_>) -> Result<()> {
    match flag.spelling.split_once('.') {
        Some((prefix, name)) if text::nearest(prefix, ["env"]).is_some() => {
            let error = Error::usage(format!("unknown flag --{prefix}.{name}"));
            Err(error.help(format!("did you mean --env.{name}?")))
        }
        _ => Ok(()),
    }
}

/// Refuses the flags that only `benchmark` can honour. If `run` ignored them, it would give fewer
/// samples, or other clocks, than were asked for.
fn check_suits_run(flag: &Flag<'_>) -> Result<()> {
    let cause = match flag.name.as_str() {
        "repetitions" => "`run` starts the program once",
        "cpu-freq" | "gpu-freq" if flag.value != Some("keep") => "`run` leaves the clocks alone",
        _ => return Ok(()),
    };
    Err(Error::usage(cause).help(format!("`armbench benchmark` takes --{}", flag.name)))
}

/// Why `flag` is dropped, as the user is told. `None` for a flag that means something here.
fn reason_to_ignore(verb: CkVerb, flag: &Flag<'_>) -> Option<String> {
    let name = flag.name.as_str();
    if verb.ignores(name) {
        return Some(format!("`{}` does not use it", verb.word()));
    }
    let reason = match name {
        "record-uoa" | "tags" if verb == CkVerb::Compile => "`compile` stores no run",
        "out" if flag.value != Some("json") => "output is text, or JSON with --out=json",
        "target-os" if flag.value.is_some_and(|os| os.starts_with("linux")) => {
            "armbench asks the machine what it is"
        }
        _ if name.starts_with("deps.") || name.starts_with("dep-add-tags.") => {
            "choose the library with --instance"
        }
        _ => {
            let mut groups = WITHOUT_MEANING.iter();
            let (_, reason) = groups.find(|(flags, _)| flags.contains(&name))?;
            reason
        }
    };
    Some(reason.into())
}
