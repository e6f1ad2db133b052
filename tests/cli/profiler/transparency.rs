//! A program behaves under the profiler as it does without.

use super::{
    Dispatches, PROFILE_ON_MOCK, calls_of, on_mock, on_pocl, profile_unnoticed, stdout_of,
};
use crate::support::{Json, assert_contains};

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn the_profiler_never_waits_for_a_gated_dispatch() {
    let sandbox = on_pocl();

    let gated = profile_unnoticed(&sandbox, "profile", "gated 9000");
    let called_back = profile_unnoticed(&sandbox, "profile", "callback 1000");
    let overtaken = sandbox.json("profile ./client overtaken 0");

    assert_eq!(Dispatches::of(&gated), Dispatches::all_timed(18_001));
    assert_eq!(Dispatches::of(&called_back), Dispatches::all_timed(1_001));
    assert_eq!(Dispatches::of(&overtaken), Dispatches::one_untimed(2));
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_refused_dispatch_keeps_its_error_and_its_event_and_is_not_recorded() {
    let sandbox = on_pocl();

    let run = profile_unnoticed(&sandbox, "profile", "bad-size");

    // CL_INVALID_WORK_GROUP_SIZE, and what the client had put in its event beforehand.
    assert_eq!(stdout_of(&sandbox, &run).lines().next(), Some("-54 0x1234"));
    assert_eq!(
        calls_of(&sandbox, &run, "clEnqueueNDRangeKernel")
            .items()
            .len(),
        10
    );
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn the_program_cannot_tell_that_its_queues_are_profiled() {
    let run = profile_unnoticed(&on_pocl(), "profile", "queues");

    assert_eq!(Dispatches::of(&run), Dispatches::all_timed(15));
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn null_arguments_reach_the_driver() {
    let sandbox = on_mock();
    let profile = format!("{PROFILE_ON_MOCK} --dvdt-prof --lws add:4");

    let run = profile_unnoticed(&sandbox, &profile, "nulls");

    assert_contains(
        &stdout_of(&sandbox, &run),
        "region: -102\nextension: (nil)\nname: -103",
    );
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn a_function_that_the_driver_lacks_gives_cl_invalid_operation() {
    on_mock()
        .ok(&format!("{PROFILE_ON_MOCK} ./client lacking"))
        .says("pipe: -59");
}
