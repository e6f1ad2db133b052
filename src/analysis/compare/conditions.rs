//! What else differs between two runs, or makes one of them doubtful.

use crate::record::{ClockState, Provenance, Run, Status};
use crate::support::text;
use crate::support::units::frequency;
use crate::support::values::Variables;

fn provenances(run: &Run) -> impl Iterator<Item = &Provenance> {
    run.instance
        .known
        .iter()
        .map(|instance| &instance.provenance)
        .chain(&run.build)
}

fn joined(items: impl Iterator<Item = String>) -> Option<String> {
    Some(Vec::from_iter(items.collect::<indexmap::IndexSet<_>>()).join(", "))
        .filter(|text| !text.is_empty())
}

/// `None` where a run does not say, as a parsed log does not.
fn facts(run: &Run) -> [(&'static str, Option<String>); 11] {
    let machine = run.machine.known.as_ref();
    let device = machine.and_then(|machine| machine.opencl.as_ref());
    let pins = run
        .clocks
        .domains
        .iter()
        .filter_map(|domain| Some(format!("{} {}", domain.name, frequency::show(domain.hz?))));
    let sizes = run
        .profile
        .iter()
        .flat_map(|profile| &profile.local_sizes)
        .map(ToString::to_string);
    let or = |text: Option<String>, otherwise: &str| text.or(machine.map(|_| otherwise.into()));
    [
        (
            "the commands",
            run.program.as_ref().map(|program| {
                format!("{program} {}", run.command.as_deref().unwrap_or_default())
                    .trim_end()
                    .into()
            }),
        ),
        (
            "the boards",
            machine.map(|one| {
                format!(
                    "{} ({})",
                    run.target
                        .as_ref()
                        .and_then(|target| target.node.as_ref())
                        .unwrap_or(&one.hostname),
                    one.board.as_ref().or(one.cpu.as_ref()).unwrap_or(&one.arch)
                )
            }),
        ),
        (
            "the targets",
            or(
                run.target.as_ref().map(|target| target.url.clone()),
                "this machine",
            ),
        ),
        (
            "the Linux kernels",
            machine.map(|machine| machine.kernel.clone()),
        ),
        ("the clocks", or(joined(pins), "unpinned")),
        (
            "the CPUs",
            or(
                machine.and_then(|machine| Some(text::ranges(machine.affinity.as_ref()?))),
                "any",
            ),
        ),
        (
            "the OpenCL devices",
            device.map(|device| device.device.clone()),
        ),
        (
            "the OpenCL drivers",
            device.map(|device| device.driver.clone()),
        ),
        (
            "the compilers",
            joined(provenances(run).filter_map(|build| build.compiler.clone())),
        ),
        (
            "the ways of measuring",
            run.primary_metrics()
                .next()
                .map(|metric| format!("\"{}\"", metric.note.as_deref().unwrap_or("plain"))),
        ),
        ("the local sizes", or(joined(sizes), "the program's own")),
    ]
}

fn changes(a: &Variables, b: &Variables) -> Option<String> {
    let show = |value: Option<&String>| {
        value.map_or_else(
            || "unset".into(),
            |value| text::quote(text::head(value, 80)),
        )
    };
    let differing = a
        .keys()
        .chain(b.keys())
        .filter(|name| a.get(*name) != b.get(*name));
    joined(
        differing.map(|name| format!("{name} from {} to {}", show(a.get(name)), show(b.get(name)))),
    )
}

pub(crate) fn differences(a: &Run, b: &Run, labels: [&str; 2]) -> Vec<String> {
    let mut warnings =
        Vec::from_iter((a.id == b.id).then(|| "this compares a run with itself".to_owned()));
    for ((what, of_a), (_, of_b)) in facts(a).into_iter().zip(facts(b)) {
        warnings.extend(
            of_a.zip(of_b)
                .filter(|(a, b)| a != b)
                .map(|(a, b)| format!("{what} differ: {a}, then {b}")),
        );
    }
    if let Some((asked_a, asked_b)) = a.request.as_ref().zip(b.request.as_ref()) {
        let options = |run: &Run| {
            provenances(run)
                .flat_map(|build| build.options.clone())
                .collect::<Variables>()
        };
        warnings.extend(
            changes(&options(a), &options(b))
                .map(|list| format!("the build options differ: {list}")),
        );
        // Other variables may differ only in the instance's folders.
        let given = |run: &Run| {
            let names = asked_a.env.keys().chain(asked_b.env.keys());
            names
                .filter_map(|name| Some((name.clone(), run.env.get(name)?.clone())))
                .collect::<Variables>()
        };
        warnings.extend(
            changes(&given(a), &given(b)).map(|list| format!("the variables differ: {list}")),
        );
        warnings.extend((asked_a.args != asked_b.args).then(|| {
            format!(
                "the arguments differ: `{}`, then `{}`",
                text::command_line(&asked_a.args),
                text::command_line(&asked_b.args)
            )
        }));
        warnings.extend(may_have_drifted(a, b).then(|| {
            "the runs were neither pinned nor interleaved, so a change of the machine's own speed would look like one of the program's".into()
        }));
    }
    if a.counts.ran() != b.counts.ran() {
        warnings.push(format!(
            "{} ran {}, and {} ran {}",
            labels[0],
            text::count(a.counts.ran(), "test"),
            labels[1],
            b.counts.ran()
        ));
    }
    for (run, label) in [a, b].into_iter().zip(labels) {
        warnings.extend(
            (run.status != Status::Passed)
                .then(|| format!("{label} did not pass: its status is {}", run.status.word())),
        );
        warnings.extend(
            run.anomalies()
                .into_iter()
                .map(|anomaly| format!("in {label}, {anomaly}")),
        );
    }
    warnings
}

pub(crate) fn may_have_drifted(a: &Run, b: &Run) -> bool {
    let is_loose = |run: &&Run| {
        run.request.is_some()
            && run.clocks.state == ClockState::Unpinned
            && run.repetitions.len() > 1
    };
    [a, b].iter().all(is_loose)
        && !a
            .interleaving
            .as_ref()
            .is_some_and(|interleaving| interleaving.runs.contains(&b.id))
}
