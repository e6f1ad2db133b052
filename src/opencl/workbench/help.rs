//! What `help` says, and the same for a statement that was written wrongly.

use super::error::LineError;

/// One line of the help.
struct HelpTopic {
    name: &'static str,
    /// How it is written.
    form: &'static str,
    purpose: &'static str,
}

/// The topic that heads the constructors. Its help is theirs too.
const EXPRESSION: &str = "expression";

/// The commands, then [`EXPRESSION`], and then the constructors.
const TOPICS: &[HelpTopic] = &[
    HelpTopic {
        name: "run",
        form: "run KERNEL((GLOBAL), (LOCAL), (OFFSET), ARG, ...)",
        purpose: "enqueue it; LOCAL and OFFSET may be left out, and arguments stay bound",
    },
    HelpTopic {
        name: "bind",
        form: "bind KERNEL INDEX OBJECT...",
        purpose: "set arguments, from INDEX on",
    },
    HelpTopic {
        name: "time",
        form: "time KERNEL(...) [runs N] [as NAME]",
        purpose: "device time with its spread; memory is put back before each run",
    },
    HelpTopic {
        name: "tune",
        form: "tune KERNEL(...) [TYPE TOLERANCE]",
        purpose: "search local sizes, and the options of --define, that give the same output",
    },
    HelpTopic {
        name: "original",
        form: "original KERNEL(...) [if edited]",
        purpose: "check the next dispatch against this one, on its own data and on seeded data",
    },
    HelpTopic {
        name: "expect",
        form: "expect FOUND EXPECTED [TYPE [TOLERANCE]]",
        purpose: "fail unless the two agree",
    },
    HelpTopic {
        name: "print",
        form: "print OBJECT [TYPE] [COUNT]",
        purpose: "show its values",
    },
    HelpTopic {
        name: "write",
        form: "write MEMORY DATA",
        purpose: "fill a buffer or an image",
    },
    HelpTopic {
        name: "hint",
        form: "hint KERNEL KEY DATA",
        purpose: "clSetKernelExecInfo, if the driver knows KEY",
    },
    HelpTopic {
        name: "wait",
        form: "wait",
        purpose: "clFinish",
    },
    HelpTopic {
        name: "flush",
        form: "flush",
        purpose: "clFlush",
    },
    HelpTopic {
        name: "save",
        form: "save OBJECT FILE",
        purpose: "its bytes, an image as *.png, or a program's binary",
    },
    HelpTopic {
        name: "release",
        form: "release NAME...",
        purpose: "forget objects",
    },
    HelpTopic {
        name: "list",
        form: "list",
        purpose: "show the objects",
    },
    HelpTopic {
        name: "script",
        form: "script FILE",
        purpose: "run a script",
    },
    HelpTopic {
        name: "load",
        form: "load LIBRARY",
        purpose: "use another OpenCL library",
    },
    HelpTopic {
        name: "select",
        form: "select [platform [N] | device [N]]",
        purpose: "show or choose the device",
    },
    HelpTopic {
        name: "prefer",
        form: "prefer \"DEVICE\" [\"LIBRARY\"]",
        purpose: "choose these if they are here and the command line chose none",
    },
    HelpTopic {
        name: "info",
        form: "info library | platforms | devices",
        purpose: "describe them",
    },
    HelpTopic {
        name: "set",
        form: "set [verbose | caret | echo | block | local  on | off]",
        purpose: "with local, paths start at the script's folder",
    },
    HelpTopic {
        name: "quit",
        form: "quit",
        purpose: "leave, or end this script",
    },
    HelpTopic {
        name: EXPRESSION,
        form: "NAME = EXPRESSION",
        purpose: "name one of the following",
    },
    HelpTopic {
        name: "type",
        form: "char uchar short ushort int uint long ulong half float double (N, ...)",
        purpose: "packed values, which are one argument",
    },
    HelpTopic {
        name: "file",
        form: "file(NAME [, START [, LENGTH]])",
        purpose: "bytes, or a PNG's pixels",
    },
    HelpTopic {
        name: "program",
        form: "program(DATA [, \"OPTIONS\"])",
        purpose: "build a source",
    },
    HelpTopic {
        name: "binary",
        form: "binary(DATA [, \"OPTIONS\"])",
        purpose: "load a saved program",
    },
    HelpTopic {
        name: "kernel",
        form: "kernel(PROGRAM, NAME)",
        purpose: "",
    },
    HelpTopic {
        name: "buffer",
        form: "buffer(SIZE), buffer(DATA [, START [, LENGTH]]), subbuffer(BUFFER, START, LENGTH)",
        purpose: "",
    },
    HelpTopic {
        name: "image",
        form: "image(PNG), image(DATA or BUFFER, W, H, CL_RGBA, uchar [, ROW_PITCH])",
        purpose: "also image1d, image2d, image3d, image1darray and image2darray",
    },
    HelpTopic {
        name: "clone",
        form: "clone(BUFFER, IMAGE or KERNEL)",
        purpose: "",
    },
    HelpTopic {
        name: "sampler",
        form: "sampler(pixels | normalized, none | edge | clamp | repeat | mirror, nearest | linear)",
        purpose: "",
    },
    HelpTopic {
        name: "local",
        form: "local(BYTES), null",
        purpose: "arguments with no data",
    },
];

pub(super) fn topic_names() -> Vec<&'static str> {
    TOPICS.iter().map(|topic| topic.name).collect()
}

pub(super) fn overview() -> String {
    table(TOPICS.iter())
}

/// The help for one topic. That for [`EXPRESSION`] has all the constructors too.
pub(super) fn about(name: &str) -> String {
    let from_there_on = TOPICS.iter().skip_while(|topic| topic.name != name);
    if name == EXPRESSION {
        table(from_there_on)
    } else {
        table(from_there_on.take(1))
    }
}

fn table<'a>(topics: impl Iterator<Item = &'a HelpTopic>) -> String {
    let mut lines = Vec::new();
    for HelpTopic { form, purpose, .. } in topics {
        lines.push(format!("{form:42}  {purpose}").trim_end().to_owned());
    }
    lines.join("\n")
}

/// The error for a command or a constructor that got the wrong operands.
pub(super) fn usage(name: &str) -> LineError {
    // Some are described under a part of their name: `image2d` under `image`, for one.
    let own = TOPICS.iter().find(|topic| topic.name == name);
    let topic = own.or_else(|| TOPICS.iter().find(|topic| name.contains(topic.name)));

    // Those that are left are the scalar types.
    let form = topic.map_or_else(|| format!("{name}(N, ...)"), |topic| topic.form.into());
    format!("write it as: {form}").into()
}
