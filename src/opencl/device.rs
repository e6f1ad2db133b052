//! Asks an OpenCL library for its default device.
#![allow(unsafe_code)]

use crate::record::OpenClDevice;
use libloading::Library;
use std::ffi::c_void;
use std::ptr::null_mut;

type Handle = *mut c_void;
type GetPlatforms = unsafe extern "C" fn(u32, *mut Handle, *mut u32) -> i32;
type GetDevices = unsafe extern "C" fn(Handle, u64, u32, *mut Handle, *mut u32) -> i32;
type GetInfo = unsafe extern "C" fn(Handle, u32, usize, *mut c_void, *mut usize) -> i32;

const DEVICE_TYPE_DEFAULT: u64 = 1;
const PLATFORM_NAME: u32 = 0x0902;
const DEVICE_TYPE: u32 = 0x1000;
const DEVICE_NAME: u32 = 0x102b;
const DRIVER_VERSION: u32 = 0x102d;
const DEVICE_VERSION: u32 = 0x102f;
const DEVICE_EXTENSIONS: u32 = 0x1030;
const NON_UNIFORM_WORK_GROUP_SUPPORT: u32 = 0x1065;

/// Uses the first of `names` that loads, as the programs do.
pub fn describe_first_device(names: &[String]) -> Result<OpenClDevice, String> {
    // SAFETY: loading runs the driver's initialisers, which is what this helper process is for.
    let load = |name: &String| unsafe { Library::new(name.as_str()) };
    let why =
        |name: &String| load(name).err().and_then(|error| std::error::Error::source(&error).map(ToString::to_string));
    let loaded = names.iter().find_map(|name| Some((name, load(name).ok()?)));
    let (name, library) = loaded.ok_or_else(|| {
        format!("none of {} could be loaded ({})", names.join(", "), names.iter().find_map(why).unwrap_or_default())
    })?;
    // Drivers keep threads running in their code, so it is never unloaded.
    let library: &Library = Box::leak(Box::new(library));
    let (mut platform, mut device): (Handle, Handle) = (null_mut(), null_mut());
    // SAFETY: the types are those of the OpenCL headers, and each call gets room for the one handle it may write.
    let (platform_info, device_info) = unsafe {
        let lacking = |_| format!("{name} is not an OpenCL library");
        let platforms = *library.get::<GetPlatforms>(b"clGetPlatformIDs").map_err(lacking)?;
        let devices = *library.get::<GetDevices>(b"clGetDeviceIDs").map_err(lacking)?;
        if platforms(1, &mut platform, null_mut()) != 0 || platform.is_null() {
            return Err(format!("{name} has no OpenCL platform"));
        }
        if devices(platform, DEVICE_TYPE_DEFAULT, 1, &mut device, null_mut()) != 0 || device.is_null() {
            return Err(format!("{name} has no OpenCL device"));
        }
        (
            *library.get::<GetInfo>(b"clGetPlatformInfo").map_err(lacking)?,
            *library.get::<GetInfo>(b"clGetDeviceInfo").map_err(lacking)?,
        )
    };
    let text = |key: u32| as_text(&info(device_info, device, key));
    let number = |key: u32| info(device_info, device, key).first().copied().unwrap_or_default();
    let version = text(DEVICE_VERSION);
    Ok(OpenClDevice {
        library: name.clone(),
        platform: as_text(&info(platform_info, platform, PLATFORM_NAME)),
        device: text(DEVICE_NAME),
        kind: OpenClDevice::kind_of(number(DEVICE_TYPE).into()),
        driver: text(DRIVER_VERSION),
        non_uniform_work_groups: number(NON_UNIFORM_WORK_GROUP_SUPPORT) != 0
            || OpenClDevice::implies_non_uniform(&version, &text(DEVICE_EXTENSIONS)),
        version,
    })
}

fn info(get: GetInfo, handle: Handle, key: u32) -> Vec<u8> {
    let (mut value, mut size) = (vec![0u8; 1 << 16], 0);
    // SAFETY: the handle came from this library, and the size given is the buffer's.
    let status = unsafe { get(handle, key, value.len(), value.as_mut_ptr().cast(), &mut size) };
    value.truncate(if status == 0 { size } else { 0 });
    value
}

fn as_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\0').trim().into()
}
