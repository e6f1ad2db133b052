//! A library's platforms and devices.

use super::answer::Answer;
use super::api::{
    CL_DEVICE_EXTENSIONS, CL_DEVICE_NAME, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, CL_DEVICE_TYPE,
    CL_DEVICE_TYPE_ALL, CL_DEVICE_VERSION, CL_DRIVER_VERSION, CL_PLATFORM_NAME, CL_SUCCESS, Handle,
    cl_device_id, cl_device_info, cl_int, cl_platform_id, cl_platform_info, cl_uint,
};
use super::library::OpenClLibrary;
use crate::record::OpenClDevice;
use crate::support::error::{Error, Result};

/// The most platforms of a library, or devices of a platform, that are listed.
const MAX_LISTED: cl_uint = 64;

/// One vendor's implementation of OpenCL.
#[derive(Clone, Copy)]
pub(crate) struct OpenClPlatform {
    pub library: &'static OpenClLibrary,
    handle: cl_platform_id,
}

/// A GPU, a CPU or an accelerator that runs kernels.
#[derive(Clone, Copy)]
pub(crate) struct Device {
    pub platform: OpenClPlatform,
    pub(super) handle: cl_device_id,
}

impl OpenClLibrary {
    pub(crate) fn platforms(&'static self) -> Vec<OpenClPlatform> {
        // SAFETY: `list_handles` gives a list of that length, and a place for the count.
        let handles = list_handles(|length, list, count| unsafe {
            self.clGetPlatformIDs(length, list, count)
        });
        let platform = |handle| OpenClPlatform {
            library: self,
            handle,
        };
        handles.into_iter().map(platform).collect()
    }

    /// The device with these indices. The platform defaults to the first that has a device, and the
    /// device to that platform's first.
    pub(crate) fn device(
        &'static self,
        platform_index: Option<usize>,
        device_index: Option<usize>,
    ) -> Result<Device> {
        let platform = match platform_index {
            Some(index) => self.platform(index)?,
            None => self.default_platform()?,
        };
        platform.device(device_index.unwrap_or(0))
    }

    fn platform(&'static self, index: usize) -> Result<OpenClPlatform> {
        let platforms = self.platforms();
        platforms.get(index).copied().ok_or_else(|| {
            Error::failed(format!(
                "there is no OpenCL platform {index}; {} has {}",
                self.name,
                platforms.len()
            ))
        })
    }

    fn default_platform(&'static self) -> Result<OpenClPlatform> {
        let platforms = self.platforms();
        platforms
            .iter()
            .find(|platform| !platform.devices().is_empty())
            .or(platforms.first())
            .copied()
            .ok_or_else(|| Error::failed(format!("{} has no OpenCL platform", self.name)))
    }
}

impl OpenClPlatform {
    pub(crate) fn devices(self) -> Vec<Device> {
        let cl = self.library;
        // SAFETY: the handle came from this library, and `list_handles` gives the other arguments.
        let handles = list_handles(|length, list, count| unsafe {
            cl.clGetDeviceIDs(self.handle, CL_DEVICE_TYPE_ALL, length, list, count)
        });
        let device = |handle| Device {
            platform: self,
            handle,
        };
        handles.into_iter().map(device).collect()
    }

    fn device(self, index: usize) -> Result<Device> {
        let devices = self.devices();
        devices.get(index).copied().ok_or_else(|| {
            Error::failed(format!(
                "there is no OpenCL device {index}; {} has {}",
                self.text(CL_PLATFORM_NAME),
                devices.len()
            ))
        })
    }

    /// A property of the platform that is a text. It is empty if the driver does not answer.
    pub(crate) fn text(self, param_name: cl_platform_info) -> String {
        let cl = self.library;
        // SAFETY: the handle came from this library, and `Answer` gives the other arguments.
        let answer = Answer::of(|size, value, size_ret| unsafe {
            cl.clGetPlatformInfo(self.handle, param_name, size, value, size_ret)
        });
        answer.text()
    }
}

impl Device {
    pub(crate) fn describe(self) -> OpenClDevice {
        let version = self.text(CL_DEVICE_VERSION);
        let non_uniform_work_groups = self.number(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) != 0
            || OpenClDevice::implies_non_uniform(&version, &self.text(CL_DEVICE_EXTENSIONS));
        OpenClDevice {
            library: self.platform.library.name.clone(),
            platform: self.platform.text(CL_PLATFORM_NAME),
            device: self.text(CL_DEVICE_NAME),
            kind: OpenClDevice::kind_of(self.number(CL_DEVICE_TYPE)),
            driver: self.text(CL_DRIVER_VERSION),
            non_uniform_work_groups,
            version,
        }
    }

    /// A property of the device that is a text. It is empty if the driver does not answer.
    pub(crate) fn text(self, param_name: cl_device_info) -> String {
        self.info(param_name).text()
    }

    /// A property of the device that is a number. It is 0 if the driver does not answer.
    pub(crate) fn number(self, param_name: cl_device_info) -> u64 {
        self.info(param_name).number()
    }

    fn info(self, param_name: cl_device_info) -> Answer {
        let cl = self.platform.library;
        // SAFETY: the handle came from this library, and `Answer` gives the other arguments.
        Answer::of(|size, value, size_ret| unsafe {
            cl.clGetDeviceInfo(self.handle, param_name, size, value, size_ret)
        })
    }
}

/// Lists platforms or devices.
/// `get_ids` takes the last three parameters of a `clGet*IDs`. A refusal gives an empty list.
fn list_handles<H: Handle>(
    get_ids: impl Fn(cl_uint, *mut H, *mut cl_uint) -> Result<cl_int>,
) -> Vec<H> {
    let mut handles = vec![H::default(); MAX_LISTED as usize];
    let mut count = 0;
    let Ok(CL_SUCCESS) = get_ids(MAX_LISTED, handles.as_mut_ptr(), &raw mut count) else {
        return Vec::new();
    };
    handles.truncate(count as usize);
    handles
}
