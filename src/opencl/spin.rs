//! A fixed piece of arithmetic for the GPU, whose time shows whether the GPU follows its clock.

use super::driver::{self, Argument, Device, DeviceSession, NdRange, OpenClLibrary, ProgramCode};
use crate::process::Watchdog;
use crate::record::OpenClDevice;
use crate::support::error::{Error, Result};
use crate::support::values::Variables;
use serde::{Deserialize, Serialize};
use std::rc::Rc;
use std::time::Duration;

/// It touches memory once, so that only the GPU's own clock matters.
const SOURCE: &str = "
kernel void spin(global uint *out, uint rounds) {
    uint state = get_global_id(0);
    for (uint done = 0; done < rounds; done++)
        state = (state ^ (state >> 7)) * 2654435761u + 1u;
    out[get_global_id(0)] = state;
}";
const WORK_ITEMS: u32 = 1 << 16;
const FEWEST_ROUNDS: u32 = 16;
const MOST_ROUNDS: u32 = 1 << 20;
/// A dispatch this long dwarfs its start, and at a tenth of the clock is still far from a driver's
/// time limit.
const WANTED_SECONDS: f64 = 0.01;
const TRIES: usize = 5;
const TIME_LIMIT: Duration = Duration::from_secs(15);

/// How long a device took.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Spin {
    pub device: OpenClDevice,
    /// The size of the work.
    pub rounds: u32,
    /// The best of a few tries, by the device's clock.
    pub seconds: f64,
}

/// Has a helper process do [`measure`], since a driver may crash or hang.
pub(crate) fn measure_in_helper(
    library: Option<&str>,
    rounds: Option<u32>,
    watchdog: &Watchdog,
) -> std::result::Result<Spin, String> {
    let mut words = vec!["opencl-spin".to_owned()];
    words.extend(library.map(|library| format!("--library={library}")));
    words.extend(rounds.map(|rounds| format!("--rounds={rounds}")));
    let answer = driver::ask_helper(&words, &Variables::new(), TIME_LIMIT, watchdog)?;
    answer.ok_or_else(|| "the OpenCL driver crashed or hung".into())
}

/// Times the work on the first GPU, or else on the first device. Without `rounds`, it chooses them.
pub(crate) fn measure(library: Option<&str>, rounds: Option<u32>) -> Result<Spin> {
    let device = first_gpu(OpenClLibrary::named_or_usual(library)?)?;
    let session = DeviceSession::open(device)?;
    let program = session.build_program(ProgramCode::Source(SOURCE.as_bytes()), "")?;
    let kernel = session.create_kernel(&program, "spin")?;
    let zeros = vec![0; WORK_ITEMS as usize * size_of::<u32>()];
    let out = Rc::new(session.create_buffer_with(&zeros)?);
    let range = NdRange {
        global: vec![WORK_ITEMS as usize],
        local: Vec::new(),
        offset: Vec::new(),
    };

    let best_seconds = |rounds: u32| -> Result<f64> {
        let count = Argument::Bytes(rounds.to_ne_bytes().into());
        session.bind_all(&kernel, [Argument::from(&out), count])?;
        let mut best = f64::INFINITY;
        for _ in 0..TRIES {
            let times = session.time(&kernel, &range)?;
            best = best.min(times.end - times.start);
        }
        Ok(best)
    };

    let is_size_free = rounds.is_none();
    let mut rounds = rounds.unwrap_or(FEWEST_ROUNDS);
    let mut seconds = best_seconds(rounds)?;
    while is_size_free && seconds < WANTED_SECONDS && rounds < MOST_ROUNDS {
        rounds *= 2;
        seconds = best_seconds(rounds)?;
    }

    if !session
        .read(&out)?
        .ends_with(&expected(WORK_ITEMS - 1, rounds).to_ne_bytes())
    {
        return Err(Error::failed("the kernel's output is wrong"));
    }
    if seconds <= 0.0 {
        return Err(Error::failed("the driver timed a kernel at zero"));
    }
    Ok(Spin {
        device: device.describe(),
        rounds,
        seconds,
    })
}

fn first_gpu(library: &'static OpenClLibrary) -> Result<Device> {
    let platforms = library.platforms().into_iter();
    let devices: Vec<Device> = platforms
        .flat_map(driver::OpenClPlatform::devices)
        .collect();
    match devices
        .into_iter()
        .find(|device| device.describe().is_gpu())
    {
        Some(gpu) => Ok(gpu),
        None => library.device(None, None),
    }
}

/// What the kernel writes for the work-item `id`.
fn expected(id: u32, rounds: u32) -> u32 {
    let step = |state: u32, _| {
        (state ^ (state >> 7))
            .wrapping_mul(2_654_435_761)
            .wrapping_add(1)
    };
    (0..rounds).fold(id, step)
}
