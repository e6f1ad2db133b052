//! What each statement does.

use super::numbers::{Scalar, Tolerance};
use super::syntax::{Dispatch, Expression, Form, Statement, abbreviated};
use super::timing::{Trial, Tuning};
use super::values::Value;
use super::{Flow, Located, Outcome, Workbench, help, pictures};
use crate::opencl::{Device, Library, Range};
use crate::parse::Finding;
use crate::record::{Better, TestStatus};
use crate::view::{number, percent};
use crate::{stats, text};

const MOST_ITEMS: u128 = 1 << 40;
const VALUES_SHOWN: usize = 64;

fn tuple(sizes: &[usize]) -> String {
    if sizes.is_empty() {
        "the driver's".into()
    } else {
        format!("({})", sizes.iter().map(usize::to_string).collect::<Vec<_>>().join(", "))
    }
}

fn spread(times: &[f64]) -> String {
    let (median, min, max) =
        [stats::median, stats::min, stats::max].map(|statistic| number(statistic(times).unwrap_or_default())).into();
    let deviation =
        stats::Spread::of(times).map(|spread| format!(", deviation {}", percent(spread.deviation))).unwrap_or_default();
    format!("median {median} ms (from {min} to {max}{deviation}, {})", text::count(times.len(), "run"))
}

/// The dimensions are those up to the last global size that is not 0.
fn range(dispatch: &Dispatch) -> Outcome<Range> {
    let mut sizes = [Vec::new(), Vec::new(), Vec::new()];
    for (numbers, words) in sizes.iter_mut().zip(&dispatch.sizes) {
        *numbers = words.iter().map(Expression::size).collect::<Outcome<Vec<usize>>>()?;
        words.get(3).map_or(Ok(()), |fourth| Err(fourth.fault("a range has at most three sizes")))?;
    }
    let [mut global, mut local, mut offset] = sizes;
    let (count, first) = (global.iter().rposition(|size| *size > 0).map_or(0, |last| last + 1), &dispatch.sizes[0][0]);
    global.truncate(count);
    if !(1..=MOST_ITEMS)
        .contains(&global.iter().fold(u128::from(count > 0), |all, size| all.saturating_mul(*size as u128)))
    {
        return Err(first.fault("a range needs from 1 to 2^40 work-items"));
    }
    local.resize(if local.iter().all(|size| *size == 0) { 0 } else { count }, 1);
    offset.resize(if offset.is_empty() { 0 } else { count }, 0);
    if local.contains(&0) {
        return Err(dispatch.sizes[1][0].fault("a local size cannot have a side of 0"));
    }
    Ok(Range { global, local, offset })
}

impl Workbench<'_> {
    pub(super) fn perform(&mut self, statement: Statement) -> Outcome<Flow> {
        match statement {
            Statement::Define(name, _) if self.objects.contains_key(name.word()?) => {
                return Err(name.fault(format!("there is an object `{0}` already; `release {0}` first", name.word()?)));
            }
            Statement::Define(name, value) => {
                let value = self.evaluate(&value)?;
                self.objects.insert(name.word()?.into(), value);
            }
            Statement::Dispatch(verb, dispatch, words) => self.dispatch(verb, &dispatch, &words)?,
            Statement::Save(object, file) => self.save(&object, &file)?,
            Statement::Script(file) => self.script(&self.path_to_read(&file)).map_err(super::Fault::whole)?,
            Statement::Command("quit", words) if words.is_empty() => return Ok(Flow::Quit),
            Statement::Command(command, words) => self.command(command, &words)?,
        }
        Ok(Flow::Next)
    }

    fn command(&mut self, command: &str, words: &[Expression]) -> Outcome<()> {
        match (command, words) {
            ("bind", [kernel, index, arguments @ ..]) if !arguments.is_empty() => {
                self.kernel(kernel).and_then(|kernel| self.bind(&kernel, index.size()?, arguments))?
            }
            ("wait", []) => self.session()?.finish()?,
            ("flush", []) => self.session()?.flush()?,
            ("write", [memory, data]) => {
                self.session()?.write(&*self.memory(memory)?, &self.data(data)?.bytes).at(data)?
            }
            ("hint", [kernel, key, value]) => {
                if let Err(error) =
                    self.session()?.hint(&*self.kernel(kernel)?, key.size()? as u32, &self.data(value)?.bytes)
                {
                    self.say(&format!("note: going on without a hint: {error}"));
                }
            }
            ("expect", [found, expected, tolerance @ ..]) if tolerance.len() <= 2 => {
                self.expect(found, expected, tolerance)?
            }
            ("print", [object, more @ ..]) if more.len() <= 2 => self.print(object, more)?,
            ("release", [_, ..]) => words.iter().try_for_each(|name| {
                self.objects.remove(name.word()?).map(drop).ok_or_else(|| name.fault("there is no such object"))
            })?,
            ("list", []) => {
                let width = self.objects.keys().map(String::len).max().unwrap_or(0).clamp(10, 60);
                let rows = self.objects.iter().map(|(name, value)| format!("\n{name:width$}  {}", value.describe()));
                self.say(&format!("{:width$}  Type{}", "Identifier", rows.collect::<String>()));
            }
            ("load", [library]) => self.switch(Some(Library::load(&[library.word()?]).at(library)?), None, None),
            ("select", _) => self.select(words)?,
            ("prefer", [device, library @ ..]) if library.len() <= 1 => {
                self.prefer(device.word()?, library.first().map(Expression::word).transpose()?)?
            }
            ("info", [topic]) => {
                self.info(abbreviated(topic.word()?, &["library", "platforms", "devices"]).at(topic)?)?
            }
            ("set", []) => self.say(
                &self
                    .options
                    .iter()
                    .map(|(name, is_on)| format!("{name}: {}", if *is_on { "yes" } else { "no" }))
                    .collect::<Vec<_>>()
                    .join("\n"),
            ),
            ("set", [option, value]) => {
                let name = abbreviated(option.word()?, &["verbose", "caret", "echo", "block", "local", "silent"])
                    .at(option)?;
                let is_on = match value.word()?.to_lowercase().as_str() {
                    "1" | "y" | "t" | "yes" | "true" | "on" => true,
                    "0" | "n" | "f" | "no" | "false" | "off" => false,
                    _ => return Err(value.fault("expected on or off")),
                };
                self.options.extend([if name == "silent" { ("verbose", !is_on) } else { (name, is_on) }]);
            }
            ("help", []) => self.say(&help::about(None)),
            ("help", [.., topic]) => {
                self.say(&help::about(Some(abbreviated(topic.word()?, &help::topics()).at(topic)?)))
            }
            _ => return Err(help::usage(command)),
        }
        Ok(())
    }

    fn dispatch(&mut self, verb: &str, dispatch: &Dispatch, words: &[Expression]) -> Outcome<()> {
        let (kernel, range, session) = (self.kernel(&dispatch.kernel)?, range(dispatch)?, self.session()?);
        self.bind(&kernel, 0, &dispatch.arguments)?;
        match (verb, words) {
            ("run", []) if self.choice.times_runs => {
                self.record_time(&kernel.name, Trial::new(&session, &kernel)?.time(&range, None).at(&dispatch.kernel)?)
            }
            ("run", []) => session.run(&kernel, &range).at(&dispatch.kernel)?,
            ("time", _) => {
                let (mut runs, mut name) = (None, kernel.name.as_str());
                for pair in words.chunks(2) {
                    match (pair[0].word()?, pair.get(1)) {
                        ("runs", Some(count)) if (1..=2_000).contains(&count.size()?) => runs = Some(count.size()?),
                        ("as", Some(word)) => name = word.word()?,
                        _ => {
                            return Err(
                                pair[0].fault("expected `runs` with a number from 1 to 2000, or `as` with a name")
                            );
                        }
                    }
                }
                self.record_time(name, Trial::new(&session, &kernel)?.time(&range, runs).at(&dispatch.kernel)?);
            }
            ("tune", [] | [_] | [_, _]) => {
                let tuning =
                    Trial::new(&session, &kernel)?.tune(&range, self.tolerance(words, None)?).at(&dispatch.kernel)?;
                self.show_tuning(&kernel.name, &range.local, tuning);
            }
            _ => return Err(help::usage(verb)),
        }
        Ok(())
    }

    fn record_time(&mut self, name: &str, samples: Vec<f64>) {
        self.say(&format!("{name}: {}", spread(&samples)));
        self.findings.push(Finding::Figure {
            test: None,
            name: name.into(),
            unit: "ms".into(),
            better: Better::Lower,
            samples,
        });
    }

    fn show_tuning(&mut self, name: &str, given: &[usize], tuning: Tuning) {
        let Tuning { ranked, tried, refused, wrong, untried } = tuning;
        let median = |times: &[f64]| stats::median(times).unwrap_or_default();
        let (Some((best, times)), Some((_, before))) =
            (ranked.first(), ranked.iter().find(|(local, _)| local == given))
        else {
            return;
        };
        let counts = [(tried, "tried"), (refused, "refused by the driver"), (untried, "left for lack of time")];
        let counts: Vec<String> =
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
        self.say(&format!(
            "{name}: the best local size is {}, {:.2} times as fast as {}; {}",
            tuple(best),
            median(before) / median(times),
            tuple(given),
            counts.join(", ")
        ));
        ranked.iter().for_each(|(local, times)| self.say(&format!("  {:16} {}", tuple(local), spread(times))));
        if let Some(first) = wrong.first() {
            self.say(&format!(
                "  left out, because they give another output: {}, such as {}",
                text::count(wrong.len(), "size"),
                tuple(first)
            ));
        }
        self.findings.push(Finding::Figure {
            test: None,
            name: format!("{name} tuned"),
            unit: "ms".into(),
            better: Better::Lower,
            samples: times.clone(),
        });
    }

    fn tolerance(&self, words: &[Expression], scalar: Option<Scalar>) -> Outcome<Tolerance> {
        let Some(last) = words.last() else {
            return Ok(scalar
                .map(|scalar| Tolerance { scalar, limit: 0.0 })
                .or(self.choice.tolerance)
                .unwrap_or(Tolerance::EXACT));
        };
        words.iter().map(Expression::word).collect::<Outcome<Vec<_>>>()?.join(":").parse().at(last)
    }

    fn expect(&mut self, found: &Expression, expected: &Expression, tolerance: &[Expression]) -> Outcome<()> {
        let (ours, theirs) = (self.data(found)?, self.data(expected)?);
        let difference =
            self.tolerance(tolerance, theirs.scalar.or(ours.scalar))?.difference(&ours.bytes, &theirs.bytes);
        let name = if let Form::Word(name) = &found.form { name } else { "this" };
        if let Some(difference) = difference {
            return Err(found.fault(format!("{name} is not as expected: {difference}")));
        }
        self.findings.push(Finding::Check {
            test: format!("{}: expect {name}", self.place()),
            status: TestStatus::Passed,
            message: String::new(),
        });
        Ok(())
    }

    fn print(&mut self, object: &Expression, words: &[Expression]) -> Outcome<()> {
        let data = self.data(object)?;
        let (mut scalar, mut most) = (data.scalar.unwrap_or(super::numbers::UCHAR), VALUES_SHOWN);
        for word in words {
            if let Form::Number(_) = word.form {
                most = word.size()?
            } else {
                scalar = word.word()?.parse().at(word)?
            }
        }
        let values = data.bytes.chunks_exact(scalar.size);
        let more = if values.len() > most { format!(" and {} more", values.len() - most) } else { String::new() };
        self.say(&format!(
            "{}({}){more}",
            scalar.name,
            values.take(most).map(|bytes| scalar.show(bytes)).collect::<Vec<_>>().join(", ")
        ));
        Ok(())
    }

    fn save(&mut self, object: &Expression, file: &str) -> Outcome<()> {
        let bytes = match self.evaluate(object)? {
            Value::Program(program) => self.session()?.binary(&program)?,
            Value::Memory(memory) => {
                match (memory.image.filter(|_| file.to_lowercase().ends_with(".png")), self.session()?.read(&memory)?) {
                    (Some(image), pixels) => pictures::encode(image, pixels).at(object)?,
                    (None, bytes) => bytes,
                }
            }
            Value::Data(data) => data.bytes.to_vec(),
            other => return Err(object.fault(format!("a {} cannot be saved", other.describe()))),
        };
        let path = self.own_folder().join(file);
        Ok(crate::files::write_with(&path, |out| crate::error::At::at(out.write_all(&bytes), "write", &path))?)
    }

    fn select(&mut self, words: &[Expression]) -> Outcome<()> {
        let (platform, device) =
            match (words.first().map(Expression::word).transpose()?, words.get(1..).unwrap_or_default()) {
                (None | Some("platform" | "device"), []) => {
                    let device = self.device()?;
                    self.say(&format!("{} on {}", device.text(Device::NAME), device.describe().platform));
                    return Ok(());
                }
                (Some("platform"), [index]) => (Some(index.size()?), None),
                (Some("device"), [index]) => (self.choice.platform, Some(index.size()?)),
                _ => return Err(help::usage("select")),
            };
        self.library()?.device(platform, device).at(&words[1])?;
        self.switch(None, platform, device);
        Ok(())
    }

    fn prefer(&mut self, name: &str, library: Option<&str>) -> Outcome<()> {
        if self.session.is_some() || self.choice.is_made() {
            return Ok(());
        }
        self.library = library.and_then(|path| Library::load(&[path]).ok()).or(self.library);
        let platforms = self.library()?.platforms().into_iter().enumerate();
        let found = platforms
            .filter_map(|(index, platform)| {
                Some((index, platform.devices().iter().position(|device| device.text(Device::NAME) == name)?))
            })
            .next();
        (self.choice.platform, self.choice.device) = found.unzip();
        if found.is_none() {
            let other = self.device()?.text(Device::NAME);
            self.say(&format!("note: {name} is not here, so this runs on {other}; if outputs differ a little, add --tolerance float:1e-4"));
        }
        Ok(())
    }

    fn info(&mut self, topic: &str) -> Outcome<()> {
        let library = self.library()?;
        let lines: Vec<String> = match topic {
            "library" => vec![library.name.clone()],
            "platforms" => library
                .platforms()
                .iter()
                .enumerate()
                .map(|(index, one)| {
                    format!(
                        "{index}: {}",
                        [0x0902, 0x0903, 0x0901, 0x0900, 0x0904].map(|key| one.text(key)).join("\n   ")
                    )
                })
                .collect(),
            _ => self
                .device()?
                .platform
                .devices()
                .iter()
                .map(|one| one.describe())
                .enumerate()
                .map(|(index, one)| format!("{index}: {}\n   {}", one.device, one.version))
                .collect(),
        };
        self.say(&lines.join("\n"));
        Ok(())
    }
}
