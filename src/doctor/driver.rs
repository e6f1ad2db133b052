//! Whether an OpenCL driver works, and will do for a library.

use super::check::{Check, Health};
use crate::opencl::driver::{self, LIBRARY_PATH};
use crate::plan::OpenCl;
use crate::process::Watchdog;
use crate::project::home::Home;
use crate::project::instance::Instance;
use crate::project::manifest::{Adapter, Library};
use crate::project::workspace::Workspace;
use crate::record::OpenClDevice;
use crate::support::android::is_android;
use crate::support::error::Result;
use crate::support::values::Variables;
use std::path::PathBuf;

/// An OpenCL driver, as the user set it.
pub(super) struct Driver {
    /// `None` for the one that a program finds by itself.
    path: Option<PathBuf>,
    /// The command that takes `--opencl-library` for it.
    set_with: &'static str,
}

/// What is wrong with the driver that an instance names, if it names one.
pub(crate) fn driver_problem(
    home: &Home,
    instance: &Instance,
    library: &Library,
) -> Option<String> {
    let path = instance.opencl_library.as_ref()?;
    // Only the check's detail is shown, so it needs no name.
    let check = Driver::of_instance(Some(path.clone())).check("", library.adapter?, home);
    if check.status == Health::Ok {
        return None;
    }
    Some(format!(
        "{} will not do as the OpenCL library: {}",
        path.display(),
        check.detail
    ))
}

impl Driver {
    pub(super) fn of_instance(path: Option<PathBuf>) -> Self {
        Self {
            path,
            set_with: "instance add",
        }
    }

    /// The driver that a host named for this machine as its target. An empty path names none.
    pub(super) fn of_target(path: &str) -> Self {
        Self {
            path: (!path.is_empty()).then(|| path.into()),
            set_with: "target add",
        }
    }

    /// Checks the driver against the default library's needs, for when no instance says which
    /// library is meant. `None` if that library does not load, or has no adapter.
    pub(super) fn check_for_default_library(&self, workspace: &Workspace) -> Option<Check> {
        let library = workspace.library(Adapter::DEFAULT.library_name()).ok()?;
        Some(self.check("OpenCL", library.adapter?, &workspace.home))
    }

    /// Whether the driver has a device with all that the adapter's library needs. `name` labels the
    /// check.
    pub(super) fn check(&self, name: &str, adapter: Adapter, home: &Home) -> Check {
        let name_another = format!(
            "name the driver with `armbench {} ... --opencl-library PATH`",
            self.set_with
        );
        let device = match self.first_device(adapter, home) {
            Ok(Ok(device)) => device,
            Ok(Err(problem)) => {
                if !driver::CAN_LOAD {
                    return Check::missing(name, problem, driver::DYNAMIC_BUILD_ADVICE);
                }
                let install = if is_android() {
                    "see whether the phone has a driver in /vendor/lib64"
                } else {
                    "install the GPU's driver (and ocl-icd-opencl-dev, for libOpenCL.so)"
                };
                return Check::missing(name, problem, format!("{install}, or {name_another}"));
            }
            Err(error) => return Check::broken(name, error),
        };

        if let Some(feature) = adapter.missing_opencl_feature(&device) {
            let library = adapter.display_name();
            let detail = format!("{} lacks {feature}, which {library} needs", device.platform);
            return Check::missing(name, detail, name_another);
        }
        let detail = format!(
            "{}, {}, driver {}",
            device.device, device.version, device.driver
        );
        Check::ok(name, detail)
    }

    /// Loads the driver as the library would. The inner error is the driver's answer; the outer
    /// says why it could not be asked.
    fn first_device(
        &self,
        adapter: Adapter,
        home: &Home,
    ) -> Result<std::result::Result<OpenClDevice, String>> {
        let wanted = OpenCl {
            names: adapter.opencl_names(),
            driver: self.path.clone(),
            is_hosts_driver: false,
            is_used: true,
            takes_first_device: true,
        };
        let folders = driver::library_path(Some(&wanted), Vec::new(), home)?;
        let search_path = driver::prepend(&folders, LIBRARY_PATH, None);
        let env = Variables::from([(LIBRARY_PATH.into(), search_path)]);
        Ok(driver::query_device(
            &wanted.names,
            &env,
            &Watchdog::start()?,
        ))
    }
}
