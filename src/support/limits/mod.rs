//! How large, how deep and how many, as docs/reference/limits.md states them.

mod reading;

pub(crate) use reading::{SizeLimit, lines, show_bytes};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
const GIB: usize = 1 << 30;

// Files.

pub(crate) const TOML_FILE: SizeLimit = SizeLimit::new(MIB, "a TOML file");
pub(crate) const JSON_FILE: SizeLimit = SizeLimit::new(MIB, "a JSON file of settings");
pub(crate) const KNOWN_FAILURES: SizeLimit = SizeLimit::new(16 * MIB, "a list of known failures");
pub(crate) const TUNER_FILE: SizeLimit = SizeLimit::new(64 * MIB, "a tuner file");
pub(crate) const DISPATCH_NOTES: SizeLimit = SizeLimit::new(64 * MIB, "the notes on dispatches");
pub(crate) const RESULT: SizeLimit = SizeLimit::new(GIB, "a result");
/// A board's snapshot, unpacked. That of a server with 192 cores has about 4 MiB.
pub(crate) const SNAPSHOT_BYTES: usize = 64 * MIB;
/// A line of a script, or of a stored file of JSON lines.
pub(crate) const LINE: SizeLimit = SizeLimit::new(4 * MIB, "a line");

// What users declare.

/// A key in a file of flags, with the keys around it.
pub(crate) const FLAG_NAME_BYTES: usize = 200;
/// Manifests that extend one another.
pub(crate) const EXTENDS_DEPTH: usize = 16;
/// The variables in one table.
pub(crate) const VARIABLES: usize = 1_000;
/// A program's commands, or a sweep's points.
pub(crate) const COMBINATIONS: usize = 10_000;
/// All of those together, as [`weight`] counts them.
pub(crate) const COMBINATIONS_BYTES: usize = 64 * MIB;
/// The values that go into one command's templates. Linux by default passes no more to a program.
pub(crate) const EXPANSION_BYTES: usize = 2 * MIB;
/// The entries in a sweep's `exclude`.
pub(crate) const EXCLUSIONS: usize = 1_000;
/// The variants of one benchmark, each of which keeps files open.
pub(crate) const VARIANTS: usize = 64;
pub(crate) const REGEX_TEXT_BYTES: usize = 16 * KIB;
/// A compiled regex counts as the first of these sizes that holds it.
pub(crate) const REGEX_BYTES: [usize; 3] = [256 * KIB, 2 * MIB, 10 * MIB];
pub(crate) const REGEX_BYTES_IN_A_FILE: usize = 128 * MIB;
/// The known failures that have a `*`, as [`weight`] counts them.
pub(crate) const WILDCARD_BYTES: usize = MIB;

// What a result keeps of its origin.

/// The edits of a work tree.
pub(crate) const KEPT_DIFF_BYTES: usize = 2 * MIB;
/// The files of a program that no remote has, in all.
pub(crate) const KEPT_PROGRAM_BYTES: u64 = 128 * KIB as u64;
pub(crate) const KEPT_PROGRAM_FILES: usize = 50;
/// All that `rerun` reads of a run's `origin/`.
pub(crate) const ORIGIN_BYTES: u64 = 32 * MIB as u64;
pub(crate) const ORIGIN_FILES: usize = 500;

// What is kept of a program's output.

pub(crate) const LOG_LINE_BYTES: usize = 256 * KIB;
/// A name or a message.
pub(crate) const TEXT_BYTES: usize = 4_000;
/// The failed tests that a result lists.
pub(crate) const FAILURES: usize = 1_000;
/// The measurements of one repetition.
pub(crate) const MEASUREMENTS: usize = 20_000;
pub(crate) const MEASUREMENTS_BYTES: usize = 64 * MIB;
/// The samples of one metric that comes a line at a time.
pub(crate) const SAMPLES: usize = 100_000;
pub(crate) const CLPEAK_SECTIONS: usize = 2_000;
pub(crate) const JSON_BYTES: usize = 16 * MIB;
pub(crate) const JSON_VALUES: usize = 1_000_000;
pub(crate) const ARMCL_JSON_BYTES: usize = 256 * MIB;
pub(crate) const ARMCL_JSON_DEPTH: usize = 32;
pub(crate) const PROFILER_RECORD_BYTES: usize = 64 * MIB;

// What armbench's processes send each other.

/// A line from a target.
pub(crate) const MESSAGE_BYTES: u64 = 16 * MIB as u64;
/// The files of one job.
pub(crate) const FILES_SENT: usize = 100_000;
pub(crate) const GUARDIAN_REQUEST_BYTES: u64 = MIB as u64;

// The OpenCL workbench.

/// A script with all that it includes.
pub(crate) const SCRIPT: SizeLimit = SizeLimit::new(256 * MIB, "a script");
/// Scripts that include one another.
pub(crate) const SCRIPT_DEPTH: usize = 32;
pub(crate) const SCRIPTS: usize = 10_000;
pub(crate) const EXPRESSION_DEPTH: usize = 64;
/// Objects, checks and timings together.
pub(crate) const OBJECTS: usize = 1_000_000;
pub(crate) const DATA_FILE_BYTES: u64 = 2 * GIB as u64;
/// The pixels of one picture.
pub(crate) const PICTURE_BYTES: usize = GIB;
/// The combinations of `--define`.
pub(crate) const TUNED_BUILDS: usize = 512;
/// The work-items of one dispatch.
pub(crate) const WORK_ITEMS: u128 = 1 << 40;

/// About the memory that `texts` take, in bytes.
pub(crate) fn weight<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> usize {
    const OVERHEAD_OF_A_STRING: usize = 64;
    texts
        .into_iter()
        .map(|text| text.as_ref().len() + OVERHEAD_OF_A_STRING)
        .sum()
}
