//! The commands that show and set up programs, instances, targets and clocks.

use crate::desk;
use crate::runs::laboratory;
use crate::transcript::Transcript;

#[test]
fn programs() {
    let sandbox = laboratory();
    let mut transcript = Transcript::new(&sandbox);
    transcript.run_as_text_and_json("list");
    transcript.run_as_text_and_json("list gemm");
    transcript.run("list armcl-graph");
    transcript.run("list test-armcl-opencl");
    transcript.run("find gemm");
    transcript.run("new my-kernel");
    transcript.show_file("programs/my-kernel/program.toml");
    transcript.check("programs");
}

#[test]
fn instances() {
    let sandbox = laboratory();
    sandbox.write("tree/SConstruct", "");
    sandbox.write("tree/SConscript", "VERSION = 'v24.11'");
    let mut transcript = Transcript::new(&sandbox);
    // The defaults of `arch` and `neon` depend on the machine.
    transcript.run("instance add armcl --source tree --name debug --set arch=armv8a --set neon=1 --set debug=1");
    transcript.run("instance use new");
    transcript.run_as_text_and_json("instance list");
    transcript.run_as_text_and_json("instance show");
    transcript.run_as_text_and_json("instance show debug");
    transcript.run("instance remove debug");
    transcript.check("instances");
}

#[test]
fn targets() {
    let sandbox = desk::empty();
    let mut transcript = Transcript::new(&sandbox);
    transcript.run("target list");
    transcript.run("target add rock ssh://me@rock.invalid:2222 --dir /data --unattended 2h");
    transcript.run("target add phone adb://serial --toolchain ndk-");
    transcript.run("target add farm slurm://arm --build-on-target");
    transcript.run_as_text_and_json("target list");
    transcript.run("target remove phone");
    transcript.check("targets");
}

#[test]
fn clocks() {
    let sandbox = desk::with_board();
    let mut transcript = Transcript::new(&sandbox);
    transcript.run_as_text_and_json("clocks show");
    transcript.run("clocks pin --cpu-freq 1.2GHz --gpu-freq min");
    transcript.run_as_text_and_json("clocks show");
    transcript.run("clocks restore");
    transcript.run_as_text_and_json("clocks restore");
    transcript.check("clocks");
}
