//! dvdt-prof's JSON: an array of the eleven calls that it knew, with its keys.

use super::JsonLines;
use crate::record::{Repetition, Run, RunFolder};
use crate::support::error::{Error, Result};
use serde_json::{Map, Value, json};
use std::io::Write;
use std::time::Duration;

const TRANSFER: &str = "queue buffer blocking offset size ptr event_wait_list event profiling";
const CALLS: [(&str, &str); 11] = [
    (
        "clEnqueueNDRangeKernel",
        "name queue kernel gwo gws lws event_wait_list event profiling",
    ),
    ("clEnqueueReadBuffer", TRANSFER),
    ("clEnqueueWriteBuffer", TRANSFER),
    (
        "clBuildProgram",
        "program device_list options pfn_notify user_data",
    ),
    (
        "clCreateProgramWithSource",
        "context count strings lengths source errcode_ret program",
    ),
    (
        "clCreateProgramWithBinary",
        "context device_list lengths binaries binary_status errcode_ret program",
    ),
    ("clCreateKernel", "program name errcode_ret kernel"),
    (
        "clCreateKernelsInProgram",
        "program num_kernels kernels num_kernels_ret_ptr num_kernels_ret",
    ),
    (
        "clSetKernelArg",
        "kernel arg_index arg_size arg_value_ptr arg_value",
    ),
    (
        "clCreateBuffer",
        "context flags size host_ptr errcode_ret buffer",
    ),
    (
        "clCreateCommandQueue",
        "context device properties errcode_ret queue",
    ),
];

pub(crate) fn write(
    run: &Run,
    repetition: Option<&Repetition>,
    folder: &RunFolder,
    out: &mut dyn Write,
) -> Result<()> {
    let (repetition, activity) = repetition
        .and_then(|one| Some((one, one.profile.as_ref()?)))
        .ok_or_else(|| {
            Error::usage(format!("{} has no OpenCL profile", run.id))
                .help("run it again with --dvdt-prof")
        })?;
    let started = humantime::parse_rfc3339(&run.started).unwrap_or(std::time::UNIX_EPOCH);
    let offset = Duration::try_from_secs_f64(repetition.start_s.unwrap_or_default().min(1e9))
        .unwrap_or_default();
    let timestamp = |nanoseconds: u64| {
        let time = started + offset + Duration::from_nanos(nanoseconds);
        humantime::format_rfc3339_micros(time)
            .to_string()
            .trim_end_matches('Z')
            .to_owned()
    };
    let calls = activity.read_calls(folder)?;
    let mut array = JsonLines::open(out, "[")?;
    for call in calls {
        let call = call?;
        let Some((_, keys)) = CALLS.iter().find(|(name, _)| *name == call.call) else {
            continue;
        };
        let (all, mut item) = (json!(call), Map::new());
        item.extend(["call", "errcode"].map(|key| (key.into(), all[key].clone())));
        item.insert(
            "timestamp".into(),
            json!({ "start": timestamp(call.start), "end": timestamp(call.end) }),
        );
        for key in keys.split(' ') {
            let three = |missing: u64| -> Value {
                (0..3)
                    .map(|at| all[key][at].as_u64().unwrap_or(missing))
                    .collect()
            };
            let value = match key {
                "gws" | "lws" if all[key].is_array() => three(1),
                "gwo" | "lws" => three(0),
                _ => all[key].clone(),
            };
            item.insert(key.into(), value);
        }
        array.push(&item.into())?;
    }
    array.close("]")
}
