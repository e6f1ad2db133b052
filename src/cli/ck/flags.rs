//! Rewrites CK's spellings into armbench's, before the command line is parsed.

use super::flags_file;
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

/// Flags whose value may be the next word. CK has no such form, but a user who mixes the
/// spellings does.
const WITH_VALUE: [&str; 16] = [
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

/// A command line in armbench's own spelling.
#[derive(Debug, Default)]
pub(crate) struct TranslatedLine {
    pub words: Vec<OsString>,
    /// What the user should know of the flags that were dropped or changed.
    pub notes: Vec<String>,
}

/// The commands that CK has too. Only these take its flags.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Verb {
    Compile,
    Run,
    Benchmark,
}

/// One long flag.
struct Flag<'a> {
    /// As it was typed, without the dashes before it.
    spelling: &'a str,
    /// The same with hyphens for underscores.
    name: String,
    value: Option<&'a str>,
}

/// A line that is being translated.
#[derive(Default)]
struct Translator {
    line: TranslatedLine,
    /// The spelling of a flag that asks for a system other than Linux.
    foreign_os_flag: Option<String>,
}

/// The words that are still to be read.
type Words = std::vec::IntoIter<OsString>;

/// `words` begins with the program's own name.
pub(crate) fn translate(words: Vec<OsString>) -> Result<TranslatedLine> {
    let mut words = words.into_iter();
    let mut translator = Translator::default();
    translator.line.words.extend(words.next());

    match translator.read_to_command(&mut words).as_deref() {
        // What follows is the user's own text; after `profile` also without a `--`.
        None | Some("--" | "profile") => {}
        Some(command) => translator.read_arguments(Verb::named(command), &mut words)?,
    }
    translator.line.words.extend(words);
    translator.finish()
}

impl Verb {
    fn named(word: &str) -> Option<Self> {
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
    fn new(spelling: &'a str, value: Option<&'a str>) -> Self {
        Self {
            spelling,
            name: with_hyphens(spelling),
            value,
        }
    }

    /// CK writes a switch as `--name=yes` or `--name=no`.
    fn is_on(&self) -> bool {
        !matches!(self.value, Some("no" | "false" | "0"))
    }

    fn is_in_cks_spelling(&self) -> bool {
        self.name != self.spelling
    }
}

impl Translator {
    /// Copies the global flags and the command's name. Returns that name, or `--` if it is first.
    fn read_to_command(&mut self, words: &mut Words) -> Option<String> {
        while let Some(word) = words.next() {
            let text = word.to_str().map(String::from);
            self.copy(word, words);
            if let Some(text) = text
                && (text == "--" || !text.starts_with('-'))
            {
                return Some(text);
            }
        }
        None
    }

    /// Reads up to and including a `--`. `verb` is `None` for a command that CK lacks.
    fn read_arguments(&mut self, verb: Option<Verb>, words: &mut Words) -> Result<()> {
        while let Some(word) = words.next() {
            if word == "--" {
                self.line.words.push(word);
                break;
            }
            let text = word.to_str().unwrap_or_default();
            match (verb, text.strip_prefix('@'), long_flag(text)) {
                (Some(verb), Some(file), _) => self.read_file(verb, file)?,
                (Some(verb), _, Some(flag)) => self.read_flag(verb, flag, words)?,
                _ => self.copy(word, words),
            }
        }
        Ok(())
    }

    /// Copies a word that is not CK's own, with hyphens for the underscores in a flag's name.
    fn copy(&mut self, word: OsString, words: &mut Words) {
        let Some(flag) = word.to_str().filter(|text| text.starts_with("--")) else {
            self.line.words.push(word);
            return;
        };
        let (name, value) = flag.split_at(flag.find('=').unwrap_or(flag.len()));
        self.line.words.push((with_hyphens(name) + value).into());
        // A folder may be called `run`, or begin with `@`.
        if flag == "--results-dir" {
            self.line.words.extend(words.next());
        }
    }

    fn read_file(&mut self, verb: Verb, file: &str) -> Result<()> {
        for flag in flags_file::read(file)? {
            self.translate_flag(verb, &Flag::new(&flag.name, Some(&flag.value)))?;
        }
        Ok(())
    }

    /// `text` is `name` or `name=value`.
    fn read_flag(&mut self, verb: Verb, text: &str, words: &mut Words) -> Result<()> {
        if let Some((spelling, value)) = text.split_once('=') {
            return self.translate_flag(verb, &Flag::new(spelling, Some(value)));
        }
        let takes_value = WITH_VALUE.contains(&with_hyphens(text).as_str());
        let next_word = if takes_value { words.next() } else { None };
        let value = next_word.as_ref().and_then(|word| word.to_str());
        self.translate_flag(verb, &Flag::new(text, value))
    }

    fn translate_flag(&mut self, verb: Verb, flag: &Flag<'_>) -> Result<()> {
        if let Some(variable) = flag.spelling.strip_prefix("env.") {
            self.set_variable(variable, flag.value.unwrap_or("yes"));
            return Ok(());
        }
        check_is_no_misspelt_variable(flag)?;
        if verb == Verb::Run {
            check_suits_run(flag)?;
        }
        match reason_to_ignore(verb, flag) {
            Some(reason) => self.ignore(flag.spelling, &reason),
            None => self.respell(verb, flag),
        }
        Ok(())
    }

    /// A flag that is not CK's passes unchanged, for clap to take or refuse.
    fn respell(&mut self, verb: Verb, flag: &Flag<'_>) {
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

    fn turn_on(&mut self, verb: Verb, switch: &str) {
        match switch {
            "skip-freq" => {
                self.push("cpu-freq", Some("keep"));
                self.push("gpu-freq", Some("keep"));
            }
            "console" if verb == Verb::Benchmark => self.push("live", None),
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
            // CK takes the number in whatever unit the board's file has.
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

    /// A line that asks for another system must name a target: running here instead would give
    /// another machine's numbers.
    fn finish(mut self) -> Result<TranslatedLine> {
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

fn with_hyphens(spelling: &str) -> String {
    spelling.replace('_', "-")
}

/// A long flag without its dashes. CK takes one dash as well as two, but `-q`, `-j4` and `-100`
/// are no long flags.
fn long_flag(word: &str) -> Option<&str> {
    if let Some(flag) = word.strip_prefix("--") {
        return Some(flag);
    }
    let flag = word.strip_prefix('-')?;
    let is_long =
        flag.len() >= 3 && flag.starts_with(char::is_alphabetic) && !flag.starts_with('j');
    is_long.then_some(flag)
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

/// Ignoring these would give fewer samples, or other clocks, than were asked for.
fn check_suits_run(flag: &Flag<'_>) -> Result<()> {
    let cause = match flag.name.as_str() {
        "repetitions" => "`run` starts the program once",
        "cpu-freq" | "gpu-freq" if flag.value != Some("keep") => "`run` leaves the clocks alone",
        _ => return Ok(()),
    };
    Err(Error::usage(cause).help(format!("`armbench benchmark` takes --{}", flag.name)))
}

/// `None` for a flag that means something here.
fn reason_to_ignore(verb: Verb, flag: &Flag<'_>) -> Option<String> {
    let name = flag.name.as_str();
    if verb.ignores(name) {
        return Some(format!("`{}` does not use it", verb.word()));
    }
    let reason = match name {
        "record-uoa" | "tags" if verb == Verb::Compile => "`compile` stores no run",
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

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_translates(typed: &str, expected: &str, note_count: usize) {
        let words = shlex::split(&format!("armbench {typed}")).unwrap();
        let line = translate(words.into_iter().map(Into::into).collect()).unwrap();

        let words: Vec<_> = line.words[1..]
            .iter()
            .map(|word| word.to_str().unwrap())
            .collect();
        assert_eq!(words.join(" "), expected);
        assert_eq!(line.notes.len(), note_count, "{:?}", line.notes);
    }

    #[test]
    fn flags_are_respelt_but_values_and_the_programs_arguments_are_not() {
        assert_translates(
            "run -cmd_key=run_validation --env.A_B=c_d --env.X -- --a_b @f",
            "run --cmd-key=run_validation --env=A_B=c_d --env=X=yes -- --a_b @f",
            0,
        );
        assert_translates("clocks pin --cpu_freq=a_b", "clocks pin --cpu-freq=a_b", 0);
        assert_translates("profile tool --a_b", "profile tool --a_b", 0);
    }

    #[test]
    fn records_become_names_and_tags() {
        assert_translates(
            "benchmark --record --record_uoa=n --tags=a,b --skip_freq",
            "benchmark --name=n --tag=a --tag=b --cpu-freq=keep --gpu-freq=keep",
            1,
        );
    }

    #[test]
    fn a_bare_frequency_gets_a_unit_only_in_cks_spelling() {
        assert_translates(
            "benchmark --cpu_freq=1800000 --gpu_freq=ondemand --no_compile=yes",
            "benchmark --cpu-freq=1800000000Hz --gpu-freq=keep --no-compile",
            1,
        );
        assert_translates(
            "benchmark --cpu-freq 1800000 --name @home -j4",
            "benchmark --cpu-freq=1800000 --name=@home -j4",
            0,
        );
    }

    #[test]
    fn a_results_folder_may_have_the_name_of_a_command() {
        assert_translates(
            "--results-dir run run --affinity=0-1 --run_timeout=5 --out=json",
            "--results-dir run run --cpus=0-1 --timeout=5 --json",
            0,
        );
    }

    #[test]
    fn a_filter_loses_its_quotes_and_useless_flags_get_a_note() {
        assert_translates(
            r#"run '--env.FILTER="a|b"' --deps.lib=1 --clean"#,
            "run --env=FILTER=a|b",
            2,
        );
    }
}
