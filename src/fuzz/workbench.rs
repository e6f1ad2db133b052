//! Workbench scripts, with no driver and no files, and the pictures that they load.

use crate::opencl::workbench::syntax::{Mistake, Statement, Verb};
use crate::opencl::workbench::{Workbench, WorkbenchOptions, pictures, script_lines};
use crate::support::text::pattern;
use std::cell::RefCell;

const SCRIPT_NAME: &str = "s";

pub(super) fn script_or_picture(bytes: &[u8]) -> bool {
    picture(bytes) || script(bytes)
}

/// A picture that loads is the same after it has been saved and loaded again.
fn picture(bytes: &[u8]) -> bool {
    let Ok((pixels, image)) = pictures::decode(bytes) else {
        return false;
    };

    let saved = pictures::encode(image, pixels.clone()).unwrap();
    let (pixels_again, image_again) = pictures::decode(&saved).unwrap();
    assert_eq!(pixels_again, pixels);
    assert_eq!(image_again.region, image.region);
    assert_eq!(image_again.channel_order, image.channel_order);
    assert_eq!(image_again.channel_type, image.channel_type);
    true
}

/// Runs each line that stays inside the process. Returns whether any succeeded.
fn script(bytes: &[u8]) -> bool {
    let no_driver = WorkbenchOptions {
        library: Some("/dev/null/no-driver".into()),
        ..WorkbenchOptions::default()
    };
    let mut workbench = Workbench::new(no_driver, &assert_print_reads_back);

    let mut has_run_a_line = false;
    for line in script_lines(bytes).flatten() {
        if !may_touch_files(&workbench, &line) {
            has_run_a_line |= workbench.run_line(&line, SCRIPT_NAME, 1).is_ok();
        }
    }
    has_run_a_line
}

/// Also checks that a syntax error points at a part of its line.
fn may_touch_files(workbench: &Workbench<'_>, line: &str) -> bool {
    match workbench.parse(line) {
        Ok(Some(
            Statement::Save(..)
            | Statement::Script(_)
            | Statement::Command(Verb::Load | Verb::Prefer, _),
        )) => true,
        Ok(_) => line.contains("file"),
        Err(Mistake { span, .. }) => {
            assert!(line.get(span).is_some());
            false
        }
    }
}

/// What `print` shows of whole numbers is an expression with the same bytes.
fn assert_print_reads_back(printed: &str) {
    let whole_numbers = pattern!(r"^u?(char|short|int|long)\([^)]+\)$");
    if !whole_numbers.is_match(printed) {
        return;
    }

    let printed_again = RefCell::new(String::new());
    let keep = |text: &str| text.clone_into(&mut printed_again.borrow_mut());
    let print_all = format!("print {printed} 1000000");
    Workbench::new(WorkbenchOptions::default(), &keep)
        .run_line(&print_all, SCRIPT_NAME, 1)
        .unwrap();
    assert_eq!(*printed_again.borrow(), printed);
}
