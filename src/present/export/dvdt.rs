//! dvdt-prof's JSON: an array of the eleven OpenCL calls that it knew, with its keys.

use super::output::JsonArrayWriter;
use crate::record::{Call, Repetition, Run, RunFolder};
use crate::support::error::{Error, Result};
use serde_json::{Map, Value, json};
use std::io::Write;
use std::time::{Duration, SystemTime};

/// dvdt-prof gives offsets and work sizes in all three dimensions.
const DIMENSIONS: usize = 3;
/// Caps the start of a repetition in a damaged result, so that the time stays in range.
const LATEST_START_S: f64 = 1e9;

/// Writes the calls of `repetition`. Fails if there is no repetition, or it was not profiled.
pub(crate) fn write(
    run: &Run,
    repetition: Option<&Repetition>,
    folder: &RunFolder,
    out: &mut dyn Write,
) -> Result<()> {
    let Some(Repetition {
        profile: Some(activity),
        start_s,
        ..
    }) = repetition
    else {
        let error = Error::usage(format!("{} has no OpenCL profile", run.id));
        return Err(error.help("run it again with --dvdt-prof"));
    };
    let began = start_of_repetition(run, start_s.unwrap_or_default());
    let calls = activity.read_calls(folder)?;

    let mut array = JsonArrayWriter::open(out, "[")?;
    for call in calls {
        if let Some(item) = item(&call?, began) {
            array.push(&item)?;
        }
    }
    array.close("]")
}

fn start_of_repetition(run: &Run, start_s: f64) -> SystemTime {
    let run_began = humantime::parse_rfc3339(&run.started).unwrap_or(SystemTime::UNIX_EPOCH);
    let offset = Duration::try_from_secs_f64(start_s.min(LATEST_START_S)).unwrap_or_default();
    run_began + offset
}

/// The JSON object for `call`, or `None` if dvdt-prof did not know its function. `began` is when
/// the call's repetition began.
fn item(call: &Call, began: SystemTime) -> Option<Value> {
    let keys = keys_of(&call.call)?;
    let recorded = json!(call);
    let times = json!({ "start": timestamp(began, call.start), "end": timestamp(began, call.end) });

    let mut item = Map::new();
    item.insert("call".into(), recorded["call"].clone());
    item.insert("errcode".into(), recorded["errcode"].clone());
    item.insert("timestamp".into(), times);
    for key in keys.split(' ') {
        item.insert(key.into(), in_dvdt_form(key, &recorded[key]));
    }
    Some(item.into())
}

/// The keys that dvdt-prof wrote for a function, in its order, with spaces between.
fn keys_of(function: &str) -> Option<&'static str> {
    Some(match function {
        "clEnqueueNDRangeKernel" => "name queue kernel gwo gws lws event_wait_list event profiling",
        "clEnqueueReadBuffer" | "clEnqueueWriteBuffer" => {
            "queue buffer blocking offset size ptr event_wait_list event profiling"
        }
        "clBuildProgram" => "program device_list options pfn_notify user_data",
        "clCreateProgramWithSource" => "context count strings lengths source errcode_ret program",
        "clCreateProgramWithBinary" => {
            "context device_list lengths binaries binary_status errcode_ret program"
        }
        "clCreateKernel" => "program name errcode_ret kernel",
        "clCreateKernelsInProgram" => {
            "program num_kernels kernels num_kernels_ret_ptr num_kernels_ret"
        }
        "clSetKernelArg" => "kernel arg_index arg_size arg_value_ptr arg_value",
        "clCreateBuffer" => "context flags size host_ptr errcode_ret buffer",
        "clCreateCommandQueue" => "context device properties errcode_ret queue",
        _ => return None,
    })
}

/// The `recorded` value of `key`, as dvdt-prof wrote it.
///
/// Global and local work sizes (`gws`, `lws`) are padded with ones, and the offset (`gwo`) with
/// zeros. A local size that the driver chose is recorded as null, and becomes all zeros.
fn in_dvdt_form(key: &str, recorded: &Value) -> Value {
    match key {
        "gws" | "lws" if recorded.is_array() => padded(recorded, 1),
        "gwo" | "lws" => padded(recorded, 0),
        _ => recorded.clone(),
    }
}

fn padded(recorded: &Value, filler: u64) -> Value {
    (0..DIMENSIONS)
        .map(|dimension| recorded[dimension].as_u64().unwrap_or(filler))
        .collect()
}

/// The time `nanoseconds` after `began`: in UTC, but with no zone, as dvdt-prof wrote it.
fn timestamp(began: SystemTime, nanoseconds: u64) -> String {
    let time = began + Duration::from_nanos(nanoseconds);
    let with_zone = humantime::format_rfc3339_micros(time).to_string();
    with_zone.trim_end_matches('Z').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_have_three_dimensions() {
        assert_eq!(in_dvdt_form("gws", &json!([64])), json!([64, 1, 1]));
        assert_eq!(in_dvdt_form("gwo", &json!([8])), json!([8, 0, 0]));
        assert_eq!(in_dvdt_form("lws", &Value::Null), json!([0, 0, 0]));
    }
}
