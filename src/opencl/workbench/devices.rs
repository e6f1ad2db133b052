//! The library and the device in use: `select`, `prefer` and `info`.

use super::fault::{Located, Outcome};
use super::syntax::Expression;
use super::values::Value;
use super::{Workbench, help};
use crate::opencl::driver::{Device, Library, Session};
use crate::parse::Finding;
use crate::support::error::Result;
use std::rc::Rc;

impl Workbench<'_> {
    fn library(&mut self) -> Result<&'static Library> {
        let library = self.library.map_or_else(
            || Library::named_or_usual(self.choice.library.as_deref()),
            Ok,
        )?;
        Ok(self.library.insert(library))
    }

    fn device(&mut self) -> Result<Device> {
        self.library()?
            .device(self.choice.platform, self.choice.device)
    }

    /// Opened when first needed, so that plain data needs no driver.
    pub(super) fn session(&mut self) -> Result<Rc<Session>> {
        if let Some(session) = &self.session {
            return Ok(session.clone());
        }
        let session = Rc::new(Session::open(self.device()?)?);
        self.findings
            .push(Finding::Device(session.device.describe()));
        Ok(self.session.insert(session).clone())
    }

    /// OpenCL's objects belong to the old device and go with it.
    pub(super) fn switch(
        &mut self,
        library: Option<&'static Library>,
        platform: Option<usize>,
        device: Option<usize>,
    ) {
        self.objects
            .retain(|_, value| matches!(value, Value::Data(_) | Value::Local(_) | Value::Null));
        (
            self.session,
            self.library,
            self.choice.platform,
            self.choice.device,
        ) = (None, library.or(self.library), platform, device);
    }

    pub(super) fn select(&mut self, words: &[Expression]) -> Outcome<()> {
        let (platform, device) = match (
            words.first().map(Expression::word).transpose()?,
            words.get(1..).unwrap_or_default(),
        ) {
            (None | Some("platform" | "device"), []) => {
                let device = self.device()?;
                self.say(&format!(
                    "{} on {}",
                    device.text(Device::NAME),
                    device.describe().platform
                ));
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

    pub(super) fn prefer(&mut self, name: &str, library: Option<&str>) -> Outcome<()> {
        if self.session.is_some() || self.choice.is_made() {
            return Ok(());
        }
        self.library = library
            .and_then(|path| Library::load(&[path]).ok())
            .or(self.library);
        let platforms = self.library()?.platforms().into_iter().enumerate();
        let found = platforms
            .filter_map(|(index, platform)| {
                Some((
                    index,
                    platform
                        .devices()
                        .iter()
                        .position(|device| device.text(Device::NAME) == name)?,
                ))
            })
            .next();
        (self.choice.platform, self.choice.device) = found.unzip();
        if found.is_none() {
            let other = self.device()?.text(Device::NAME);
            self.say(&format!("note: {name} is not here, so this runs on {other}; if outputs differ a little, add --tolerance float:1e-4"));
        }
        Ok(())
    }

    pub(super) fn info(&mut self, topic: &str) -> Outcome<()> {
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
                        [0x0902, 0x0903, 0x0901, 0x0900, 0x0904]
                            .map(|key| one.text(key))
                            .join("\n   ")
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
