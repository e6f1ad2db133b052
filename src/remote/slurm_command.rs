//! Runs one of Slurm's commands on this machine.

use super::complaint::Complaint;

/// Returns what `program` printed.
pub(super) fn run<S: AsRef<str>>(program: &str, args: &[S]) -> Result<String, Complaint> {
    let output = duct::cmd(program, args.iter().map(AsRef::as_ref))
        .stdin_null()
        .stdout_capture()
        .stderr_capture()
        .unchecked()
        .run()
        .map_err(|cause| Complaint::read(format!("cannot start {program}: {cause}")))?;

    if output.status.success() {
        Ok(trimmed(&output.stdout))
    } else {
        Err(Complaint::read(trimmed(&output.stderr)))
    }
}

fn trimmed(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim().to_owned()
}
