//! What `help` says.

use super::fault::Fault;

/// Each topic with its forms and what they do.
const TOPICS: [(&str, &str, &str); 31] = [
    (
        "run",
        "run KERNEL((GLOBAL), (LOCAL), (OFFSET), ARG, ...)",
        "enqueue it; LOCAL and OFFSET may be left out, and arguments stay bound",
    ),
    (
        "bind",
        "bind KERNEL INDEX OBJECT...",
        "set arguments, from INDEX on",
    ),
    (
        "time",
        "time KERNEL(...) [runs N] [as NAME]",
        "device time with its spread; memory is put back before each run",
    ),
    (
        "tune",
        "tune KERNEL(...) [TYPE TOLERANCE]",
        "search local sizes that give the same output",
    ),
    (
        "expect",
        "expect FOUND EXPECTED [TYPE [TOLERANCE]]",
        "fail unless the two agree",
    ),
    ("print", "print OBJECT [TYPE] [COUNT]", "show its values"),
    ("write", "write MEMORY DATA", "fill a buffer or an image"),
    (
        "hint",
        "hint KERNEL KEY DATA",
        "clSetKernelExecInfo, if the driver knows KEY",
    ),
    ("wait", "wait", "clFinish"),
    ("flush", "flush", "clFlush"),
    (
        "save",
        "save OBJECT FILE",
        "its bytes, an image as *.png, or a program's binary",
    ),
    ("release", "release NAME...", "forget objects"),
    ("list", "list", "show the objects"),
    ("script", "script FILE", "run a script"),
    ("load", "load LIBRARY", "use another OpenCL library"),
    (
        "select",
        "select [platform [N] | device [N]]",
        "show or choose the device",
    ),
    (
        "prefer",
        "prefer \"DEVICE\" [\"LIBRARY\"]",
        "choose these if they are here and the command line chose none",
    ),
    (
        "info",
        "info library | platforms | devices",
        "describe them",
    ),
    (
        "set",
        "set [verbose | caret | echo | block | local  on | off]",
        "with local, paths start at the script's folder",
    ),
    ("quit", "quit", "leave, or end this script"),
    (
        "expression",
        "NAME = EXPRESSION",
        "name one of the following",
    ),
    (
        "type",
        "char uchar short ushort int uint long ulong half float double (N, ...)",
        "packed values, which are one argument",
    ),
    (
        "file",
        "file(NAME [, START [, LENGTH]])",
        "bytes, or a PNG's pixels",
    ),
    ("program", "program(DATA [, \"OPTIONS\"])", "build a source"),
    (
        "binary",
        "binary(DATA [, \"OPTIONS\"])",
        "load a saved program",
    ),
    ("kernel", "kernel(PROGRAM, NAME)", ""),
    (
        "buffer",
        "buffer(SIZE), buffer(DATA [, START [, LENGTH]]), subbuffer(BUFFER, START, LENGTH)",
        "",
    ),
    (
        "image",
        "image(PNG), image(DATA or BUFFER, W, H, CL_RGBA, uchar [, ROW_PITCH])",
        "also image1d, image2d, image3d, image1darray and image2darray",
    ),
    ("clone", "clone(BUFFER, IMAGE or KERNEL)", ""),
    (
        "sampler",
        "sampler(pixels | normalized, none | edge | clamp | repeat | mirror, nearest | linear)",
        "",
    ),
    ("local", "local(BYTES), null", "arguments with no data"),
];

pub(crate) fn topics() -> [&'static str; 31] {
    TOPICS.map(|(topic, ..)| topic)
}

pub(crate) fn about(wanted: Option<&str>) -> String {
    let from_here = TOPICS
        .iter()
        .skip_while(|(topic, ..)| wanted.is_some_and(|wanted| wanted != *topic));
    let shown = from_here.take(if matches!(wanted, None | Some("expression")) {
        usize::MAX
    } else {
        1
    });
    shown
        .map(|(_, form, what)| format!("{form:42}  {what}").trim_end().to_owned())
        .collect::<Vec<_>>()
        .join("\n")
}

/// For a command or a constructor that got the wrong words.
pub(crate) fn usage(name: &str) -> Fault {
    let known = TOPICS
        .iter()
        .find(|(topic, ..)| *topic == name)
        .or(TOPICS.iter().find(|(topic, ..)| name.contains(topic)));
    format!(
        "write it as: {}",
        known.map_or_else(
            || format!("{name}(N, ...)"),
            |(_, form, _)| form.to_string()
        )
    )
    .into()
}
