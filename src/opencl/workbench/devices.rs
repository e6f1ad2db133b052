//! The library and the device in use: `load`, `select`, `prefer` and `info`.

use super::error::{LineResult, PointAt};
use super::syntax::Expression;
use super::{Workbench, help};
use crate::opencl::driver::api;
use crate::opencl::driver::api::{
    CL_PLATFORM_EXTENSIONS, CL_PLATFORM_NAME, CL_PLATFORM_PROFILE, CL_PLATFORM_VENDOR,
    CL_PLATFORM_VERSION,
};
use crate::opencl::driver::{Device, DeviceSession, OpenClLibrary};
use crate::parse::WorkbenchFinding;
use crate::support::error::Result;
use std::rc::Rc;

/// What `info platforms` shows of each.
const PLATFORM_DETAILS: [u32; 5] = [
    CL_PLATFORM_NAME,
    CL_PLATFORM_VENDOR,
    CL_PLATFORM_VERSION,
    CL_PLATFORM_PROFILE,
    CL_PLATFORM_EXTENSIONS,
];

/// A device, by its number on its platform. What is `None` is left to the library's default.
#[derive(Clone, Copy, Default)]
struct DeviceNumber {
    platform: Option<usize>,
    device: Option<usize>,
}

/// What `info` can describe.
#[derive(Clone, Copy)]
enum InfoTopic {
    Library,
    Platforms,
    Devices,
}

const INFO_TOPICS: [(&str, InfoTopic); 3] = [
    ("library", InfoTopic::Library),
    ("platforms", InfoTopic::Platforms),
    ("devices", InfoTopic::Devices),
];

impl Workbench<'_> {
    /// The open device. It is opened when first needed, so that work on plain data needs no driver.
    pub(super) fn session(&mut self) -> Result<Rc<DeviceSession>> {
        if let Some(session) = &self.session {
            return Ok(Rc::clone(session));
        }
        let session = Rc::new(DeviceSession::open(self.device()?)?);
        self.findings
            .push(WorkbenchFinding::Device(session.device.describe()));
        if let Some(warning) = session.clock_warning() {
            self.say(&format!("warning: {warning}"));
            let message = warning.into();
            self.findings.push(WorkbenchFinding::Warning { message });
        }
        self.session = Some(Rc::clone(&session));
        Ok(session)
    }

    fn device(&mut self) -> Result<Device> {
        self.library()?
            .device(self.options.platform, self.options.device)
    }

    fn library(&mut self) -> Result<&'static OpenClLibrary> {
        if let Some(library) = self.library {
            return Ok(library);
        }
        let library = OpenClLibrary::named_or_usual(self.options.library.as_deref())?;
        self.library = Some(library);
        Ok(library)
    }

    /// `load LIBRARY`
    pub(super) fn load(&mut self, path: &Expression) -> LineResult<()> {
        self.library = Some(OpenClLibrary::load(&[path.word()?]).point_at(path)?);
        self.switch_to(DeviceNumber::default());
        Ok(())
    }

    /// `select [platform [N] | device [N]]`
    pub(super) fn select(&mut self, operands: &[Expression]) -> LineResult<()> {
        let Some((subject, rest)) = operands.split_first() else {
            return self.show_selection();
        };
        let number = match (subject.word()?, rest) {
            ("platform" | "device", []) => return self.show_selection(),
            ("platform", [index]) => DeviceNumber {
                platform: Some(index.size()?),
                device: None,
            },
            ("device", [index]) => DeviceNumber {
                platform: self.options.platform,
                device: Some(index.size()?),
            },
            _ => return Err(help::usage("select")),
        };

        // The old device is given up only if the new one exists.
        let device = self.library()?.device(number.platform, number.device);
        device.point_at(&rest[0])?;
        self.switch_to(number);
        Ok(())
    }

    fn show_selection(&mut self) -> LineResult<()> {
        let device = self.device()?;
        let name = device.text(api::CL_DEVICE_NAME);
        self.say(&format!("{name} on {}", device.describe().platform));
        Ok(())
    }

    /// Makes `number` the device to open next. Objects that belong to the old device are dropped.
    fn switch_to(&mut self, number: DeviceNumber) {
        self.objects
            .retain(|_, object| !object.belongs_to_a_device());
        self.original = None;
        self.session = None;
        self.options.platform = number.platform;
        self.options.device = number.device;
    }

    /// `prefer "DEVICE" ["LIBRARY"]`, which gives way to any choice that has been made.
    pub(super) fn prefer(&mut self, name: &str, library: Option<&str>) -> LineResult<()> {
        if self.has_chosen_a_device() {
            return Ok(());
        }
        if let Some(path) = library
            && let Ok(library) = OpenClLibrary::load(&[path])
        {
            self.library = Some(library);
        }

        if let Some(number) = find_device(self.library()?, name) {
            self.options.platform = number.platform;
            self.options.device = number.device;
        } else {
            let other = self.device()?.text(api::CL_DEVICE_NAME);
            self.say(&format!(
                "note: {name} is not here, so this runs on {other}; \
                 if outputs differ a little, add --tolerance float:1e-4"
            ));
        }
        Ok(())
    }

    fn has_chosen_a_device(&self) -> bool {
        self.session.is_some()
            || self.options.library.is_some()
            || self.options.platform.is_some()
            || self.options.device.is_some()
    }

    /// `info library | platforms | devices`
    pub(super) fn info(&mut self, topic: &Expression) -> LineResult<()> {
        let text = match topic.look_up(&INFO_TOPICS)? {
            InfoTopic::Library => self.library()?.name.clone(),
            InfoTopic::Platforms => describe_platforms(self.library()?),
            InfoTopic::Devices => describe_devices(&self.device()?.platform.devices()),
        };
        self.say(&text);
        Ok(())
    }
}

fn find_device(library: &'static OpenClLibrary, name: &str) -> Option<DeviceNumber> {
    for (index, platform) in library.platforms().into_iter().enumerate() {
        let devices = platform.devices();
        let device = devices
            .iter()
            .position(|device| device.text(api::CL_DEVICE_NAME) == name);
        if device.is_some() {
            return Some(DeviceNumber {
                platform: Some(index),
                device,
            });
        }
    }
    None
}

fn describe_platforms(library: &'static OpenClLibrary) -> String {
    let mut entries = Vec::new();
    for (index, platform) in library.platforms().into_iter().enumerate() {
        let details = PLATFORM_DETAILS.map(|key| platform.text(key));
        entries.push(format!("{index}: {}", details.join("\n   ")));
    }
    entries.join("\n")
}

fn describe_devices(devices: &[Device]) -> String {
    let mut entries = Vec::new();
    for (index, device) in devices.iter().enumerate() {
        let about = device.describe();
        entries.push(format!("{index}: {}\n   {}", about.device, about.version));
    }
    entries.join("\n")
}
