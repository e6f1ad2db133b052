//! Workbench scripts, with no driver and no files, and the pictures that they load.

use crate::opencl::workbench::syntax::{Mistake, Statement};
use crate::opencl::workbench::{Choice, Workbench, lines, pictures};
use std::cell::RefCell;

/// What `print` shows of whole numbers is an expression with the same bytes.
fn print_reads_back(shown: &str) {
    if crate::support::text::pattern!(r"^u?(char|short|int|long)\([^)]+\)$").is_match(shown) {
        let again = RefCell::new(String::new());
        let keep = |text: &str| text.clone_into(&mut again.borrow_mut());
        Workbench::new(Choice::default(), &keep)
            .line(&format!("print {shown} 1000000"), "s", 1)
            .unwrap();
        assert_eq!(*again.borrow(), shown);
    }
}

pub(crate) fn script(bytes: &[u8]) -> bool {
    if let Ok((pixels, image)) = pictures::decode(bytes) {
        let (again, same) =
            pictures::decode(&pictures::encode(image, pixels.clone()).unwrap()).unwrap();
        assert_eq!(
            (again, same.region, same.order, same.channel),
            (pixels, image.region, image.order, image.channel)
        );
        return true;
    }
    let no_driver = Choice {
        library: Some("/dev/null/no-driver".into()),
        ..Choice::default()
    };
    let (mut bench, mut ran) = (Workbench::new(no_driver, &print_reads_back), 0);
    for line in &lines(bytes).flatten().collect::<Vec<String>>() {
        let reaches_out = match bench.parse(line) {
            Ok(Some(
                Statement::Save(..)
                | Statement::Script(_)
                | Statement::Command("load" | "prefer", _),
            )) => true,
            Ok(_) => line.contains("file"),
            Err(Mistake(span, _)) => {
                assert!(line.get(span).is_some());
                false
            }
        };
        ran += usize::from(!reaches_out && bench.line(line, "s", 1).is_ok());
    }
    ran > 0
}
