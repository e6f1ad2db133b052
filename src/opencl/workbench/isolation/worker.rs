//! The process that has the workbench, and so the driver.

use super::protocol::{self, Answer, Message, Request};
use crate::opencl::workbench::{Flow, Notice, Workbench};
use crate::support::error::{At, Result};
use rustix::process::{Signal, set_parent_process_death_signal};
use std::fs::File;
use std::io::{self, BufReader};
use std::os::fd::AsFd;
use std::path::Path;

/// Answers the requests on stdin, which is a socket, until that closes.
pub(crate) fn serve() -> Result<()> {
    // A kernel that never ends must not outlive the command.
    let _ = set_parent_process_death_signal(Some(Signal::KILL));
    let socket = File::from(
        io::stdin()
            .as_fd()
            .try_clone_to_owned()
            .at("use", "stdin")?,
    );
    let mut requests = BufReader::new(&socket);
    let Some(Request::Open(options)) = protocol::receive(&mut requests) else {
        return Ok(());
    };

    let tell = |notice: Notice| {
        let _ = protocol::send(&socket, &Message::Notice(notice));
    };
    let mut workbench = Workbench::new(options, &tell);
    while let Some(request) = protocol::receive(&mut requests) {
        let answer = answer(&mut workbench, request);
        protocol::send(&socket, &Message::Done(answer)).at("write", "the answer")?;
    }
    Ok(())
}

fn answer(workbench: &mut Workbench<'_>, request: Request) -> Answer {
    let known_findings = workbench.findings.len();
    let mut completions = Vec::new();
    workbench.is_replaying = matches!(request, Request::Replay(_));
    let outcome = match request {
        Request::Line {
            text,
            source,
            number,
        } => workbench.run_line(&text, &source, number),
        Request::Replay(text) => workbench.run_line(&text, "", 0),
        Request::Script(path) => workbench.run_script(Path::new(&path)).map(|()| Flow::Next),
        Request::Completions | Request::Open(_) => {
            completions = workbench.completions();
            Ok(Flow::Next)
        }
    };

    // A kernel's failure or crash shows only once the device has got to it.
    let outcome = outcome.and_then(|flow| workbench.finish().map(|()| flow));
    Answer {
        is_device_lost: outcome.is_err() && workbench.finish().is_err(),
        outcome: outcome.map_err(Into::into),
        findings: workbench.findings[known_findings..].to_vec(),
        completions,
    }
}
