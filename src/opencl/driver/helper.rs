//! Uses a driver from a helper process, where a crash or a hang does no harm.

use super::library::CAN_LOAD;
use crate::event::Stream;
use crate::process::{self, ChildCommand, Watchdog};
use crate::record::OpenClDevice;
use crate::support::values::Variables;
use serde::de::DeserializeOwned;
use std::path::Path;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(30);
/// The helper is stopped once it has printed this much.
const MAX_OUTPUT_BYTES: usize = 1 << 20;

/// The device that a program with the environment `env` would get from the first of the libraries
/// `names`, or why there is none.
pub(crate) fn query_device(
    names: &[String],
    env: &Variables,
    watchdog: &Watchdog,
) -> Result<OpenClDevice, String> {
    let words = [&["opencl-device".into()], names].concat();
    let answer = ask_helper(&words, env, TIMEOUT, watchdog)?;
    answer.ok_or_else(|| "the OpenCL driver crashed or hung when asked for its device".into())
}

/// The answer of the helper `armbench WORDS`, which prints a `Result` as a line of JSON. `None` if
/// it gives none.
pub(crate) fn ask_helper<T: DeserializeOwned>(
    words: &[String],
    env: &Variables,
    timeout: Duration,
    watchdog: &Watchdog,
) -> Result<Option<T>, String> {
    if !CAN_LOAD {
        return Err(
            "this static build of armbench cannot load a driver to ask it; programs still can"
                .into(),
        );
    }
    let output = run_helper(words, env, timeout, watchdog)?;
    // A driver may print lines of its own.
    let answer: Option<Result<T, String>> = String::from_utf8_lossy(&output)
        .lines()
        .find_map(|line| serde_json::from_str(line).ok());
    answer.transpose()
}

/// Returns the helper's standard output.
fn run_helper(
    words: &[String],
    env: &Variables,
    timeout: Duration,
    watchdog: &Watchdog,
) -> Result<Vec<u8>, String> {
    let own_binary = process::own_binary().to_string_lossy().into();
    let mut argv: Vec<String> = vec![own_binary];
    argv.extend_from_slice(words);
    let child = ChildCommand {
        timeout: Some(timeout),
        ..ChildCommand::new(&argv, env, Path::new("/"))
    };

    let mut output = Vec::new();
    let keep_output_and_go_on = |stream: Stream, bytes: &[u8]| {
        if stream == Stream::Stdout {
            output.extend_from_slice(bytes);
        }
        output.len() < MAX_OUTPUT_BYTES
    };
    child
        .run(watchdog, keep_output_and_go_on)
        .map_err(|error| error.to_string())?;
    Ok(output)
}
