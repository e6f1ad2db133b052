//! `parse`, on every recorded log.

use crate::desk;
use crate::support::fixture;
use crate::transcript::Transcript;

fn check_logs(folder: &str) {
    let sandbox = desk::empty();
    desk::copy_in(&sandbox, &fixture(folder), folder);
    for log in desk::files_in(&sandbox.path(folder)) {
        let log = log.to_str().unwrap();
        let mut transcript = Transcript::new(&sandbox);
        transcript.run_as_text_and_json(&format!("parse {folder}/{log}"));
        transcript.check_live(&format!("parse-{}", log.replace('.', "-")));
    }
}

#[test]
fn logs_of_armcl() {
    check_logs("armcl");
}

#[test]
fn logs_of_other_suites() {
    check_logs("suites");
}
