//! The lines with which shells and launchers tell that a program has died.
//!
//! A saved log has no exit status, and `adb shell` or a pipe may lose it, so such a line can be all
//! that shows a crash after the last result.

use crate::support::text::{self, pattern};

/// How much of a line is searched, and quoted. The signal comes before the command line.
const LINE_BYTES: usize = 300;

/// What the C libraries of Linux, Android and macOS, and the shells with tables of their own, call
/// the signals that end a program.
macro_rules! signal_name {
    () => {
        "(?:Segmentation (?:fault|violation)|Memory fault|Bus error|Aborted|Abort(?: trap)?\
         |IOT (?:instruction|trap)|Killed|Terminated|Hangup|Alarm clock|Stack fault\
         |Illegal (?:hardware )?instruction|(?:Floating[ -]point|Arithmetic) exception\
         |Trace/(?:breakpoint|BPT) trap|Trace trap|Trap|(?:Bad|Invalid) system call\
         |(?:CPU|CPU time|File size) limit exceeded)"
    };
}

/// Remembers the first line that tells of the program's death.
#[derive(Debug, Default)]
pub(super) struct DeathWatch {
    certain: Option<String>,
    /// Seen in the middle of a suite, whose tests may start and kill programs of their own.
    suspected: Option<String>,
}

impl DeathWatch {
    /// Takes a line that does not belong to the format.
    pub(super) fn read_line(&mut self, line: &str, is_amid_tests: bool) {
        let noted = if is_amid_tests {
            &mut self.suspected
        } else {
            &mut self.certain
        };
        if noted.is_none() {
            *noted = death_in(line).map(String::from);
        }
    }

    /// The harness has printed another line, so it has outlived whatever died among its tests.
    pub(super) fn note_sign_of_life(&mut self) {
        self.suspected = None;
    }

    pub(super) fn finish(self) -> Option<String> {
        self.certain.or(self.suspected)
    }
}

/// Whether `text` lacks all the words of which each notice below has one.
pub(super) fn rules_out(text: &str) -> bool {
    let cue = pattern!(concat!(
        signal_name!(),
        r"|\(core dumped|zsh:| signal|timeout: |srun: |slurmstepd|: \*\*\* ",
    ));
    !cue.is_match(text) && !may_name_job(text)
}

/// A job's notice starts with its number in brackets, and may spell the signal in lower case.
fn may_name_job(text: &str) -> bool {
    let bytes = text.as_bytes();
    let is_before_digit = |bracket: usize| bytes.get(bracket + 1).is_some_and(u8::is_ascii_digit);
    memchr::memchr_iter(b'[', bytes).any(is_before_digit)
}

/// The start of `line`, if it tells of a death.
pub(super) fn death_in(line: &str) -> Option<&str> {
    let line = text::head(line.trim_ascii(), LINE_BYTES);
    let tells_of_death = is_from_shell(line)
        || is_from_launcher(line)
        || follows_a_prefix(line)
        || ends_other_text(line);
    tells_of_death.then_some(line)
}

fn is_from_shell(line: &str) -> bool {
    let notice = pattern!(concat!(
        "^(?:",
        // dash, busybox, mksh and bash at a prompt. A recent bash adds the command.
        signal_name!(),
        r"(?:: [0-9]+)?(?:$| *\(core ?dump| {3,}[A-Za-z./~$])",
        // A later member of a pipeline.
        "|[0-9]+ ",
        signal_name!(),
        r" *(?:\(core dumped\) *)?\|",
        // zsh, and a job of any shell: `[1]+  Killed ./a`.
        r"|(?:zsh:|\[[0-9]+\][-+ ]*(?:[0-9]+)?) *(?i-u:",
        signal_name!(),
        ")(?: |$)",
        r"|fish: (?:Job|Process) .* terminated by signal",
        ")",
    ));
    notice.is_match(line)
}

fn is_from_launcher(line: &str) -> bool {
    let notice = pattern!(concat!(
        "^(?:",
        "timeout: (?:the monitored command dumped core|sending signal)",
        // GNU time.
        "|Command terminated by signal [0-9]",
        "|qemu: uncaught target signal [0-9]",
        r"|Fatal signal [0-9]+ \(SIG",
        "|srun: error: .*tasks? [-,0-9]+: (?:Out Of Memory|",
        signal_name!(),
        ")",
        r"|slurmstepd[^ ]*: error: .*(?:CANCELLED AT|oom[-_]kill)",
        r"|g?make(?:\[[0-9]+\])?: \*\*\* \[.*\] (?:Error 13[2-9]|",
        signal_name!(),
        ")",
        ")",
    ));
    notice.is_match(line)
}

/// The notices that start with any text, and then a colon. Their regex reads far into each line, so
/// it is spared those without one.
fn follows_a_prefix(line: &str) -> bool {
    let notice = pattern!(concat!(
        // bash and ksh in a script: `run.sh: line 7: 2841 Killed ./a`.
        r"^[^:]+(?:: line [0-9]+|\[[0-9]+\]): +[0-9]+:? ",
        signal_name!(),
        // Android's C library, as logcat shows it.
        r"|^.*libc *(?:\( *[0-9]+\))?: Fatal signal [0-9]+ \(SIG",
    ));
    memchr::memchr(b':', line.as_bytes()).is_some() && notice.is_match(line)
}

/// A program that dies may leave its last line open, and the shell's words then continue that line.
fn ends_other_text(line: &str) -> bool {
    let is_glued_on = |name: &str| {
        let before = line.strip_suffix(name);
        before.is_some_and(|text| !text.ends_with(' '))
    };
    line.ends_with("(core dumped)")
        || ["Segmentation fault", "Bus error", "Illegal instruction"]
            .into_iter()
            .any(is_glued_on)
}

#[cfg(test)]
mod tests {
    use super::{death_in, rules_out};

    #[test]
    fn each_spelling_of_a_death_is_known() {
        for line in [
            "Segmentation fault",
            "Segmentation fault: 11",
            "Aborted (core dumped)",
            "Illegal instruction ",
            "Trap ",
            "Memory fault(coredump)",
            "Killed                     ./bench 3",
            "run.sh: line 1: 12185 Floating point exception./bench",
            "bash: line 12:   731 Bus error               (core dumped) ./bench",
            "run.sh: line 3: 731: Memory fault",
            "     732 Killed                  | tee log",
            "[1]+  Terminated              ./bench",
            "[1] + Segmentation fault   ./bench",
            "[1]    731 illegal hardware instruction  ./bench",
            "zsh: abort      ./bench",
            "fish: Job 1, './bench' terminated by signal SIGSEGV (Address boundary error)",
            "timeout: the monitored command dumped core",
            "Command terminated by signal 9",
            "qemu: uncaught target signal 4 (Illegal instruction) - core dumped",
            "srun: error: node7: tasks 0-3: Killed",
            "slurmstepd: error: *** STEP 5.0 ON node7 CANCELLED AT 2026-01-02T03:04:05 ***",
            "make[1]: *** [Makefile:9: check] Segmentation fault",
            "F libc    : Fatal signal 6 (SIGABRT), code -1 in tid 731",
            "make: *** [Makefile:9: check] Error 139",
            "srun: error: node7: task 0: Out Of Memory",
            "{\"t\": 1}Segmentation fault",
        ] {
            assert_eq!(death_in(line), Some(line.trim()));
            assert!(!rules_out(line), "{line}");
        }
    }

    #[test]
    fn the_same_words_in_other_lines_are_no_death() {
        for line in [
            "Killed 3 idle workers",
            "Aborted      : 0",
            "3 Killed",
            "Trapezoid",
            "checking that we survive a Segmentation fault",
            "[1]+  Done                    ./bench",
            "run.sh: line 3: bench: command not found",
            "srun: error: node7: task 0: Exited with exit code 1",
            "make: *** [Makefile:9: check] Error 1",
        ] {
            assert_eq!(death_in(line), None, "{line}");
        }
    }
}
