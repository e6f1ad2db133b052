//! The two ways in: the functions' own names, and the layer interface of an ICD loader.

use crate::api::{Address, L, Nothing, Object, SLOTS, Status, U, W};
use crate::{hooks, query, real};

const LAYER_API_VERSION: U = 0x4240;
const INVALID_VALUE: Status = -30;

macro_rules! export {
    (($name:ident $result:ident) [$($argument:ident: $type:ident,)*]) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            hooks::$name($($argument),*)
        }
    };
}

macro_rules! exports {
    ($($slot:literal $name:ident($($type:ident)*) -> $result:ident;)*) => {
        $(with_names!(export ($name $result) $($type)*);)*

        fn dispatch_table() -> [usize; SLOTS] {
            let mut table = [0; SLOTS];
            $(table[$slot] = $name as *const () as usize;)*
            table
        }
    };
}

opencl_functions!(exports);

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn clGetLayerInfo(key: U, room: W, value: W, length: W) -> Status {
    if key == LAYER_API_VERSION {
        query::answer(&100u32.to_ne_bytes(), room, value, length)
    } else {
        INVALID_VALUE
    }
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn clInitLayer(slots: U, target: W, own_slots: W, own: W) -> Status {
    let (target, mut table) = (
        query::list::<usize>(target, (slots as usize).min(SLOTS)),
        [0; SLOTS],
    );
    table[..target.len()].copy_from_slice(target);
    real::install(table, Ok("the ICD loader"));
    query::give(own_slots, SLOTS as U);
    query::give(own, Box::into_raw(Box::new(dispatch_table())));
    0
}
