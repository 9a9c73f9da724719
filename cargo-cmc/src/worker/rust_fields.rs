//! The fields of a Rust core's state, which debug information cannot place in its encoding.

use std::ffi::{CStr, c_char};

use cmc_trace::Field;

use super::Host;

/// Asks the function that `cmc_core::models!` exports. `None` for a model in C.
pub(super) fn read(host: &Host, model: &str) -> Option<Vec<Field>> {
    let position = host.models.iter().position(|(name, _)| name == model)?;
    // SAFETY: the library is loaded for good already, so this runs none of its initialisers. The
    // function has this type, and returns a string that is never freed.
    let lines = unsafe {
        let library = libloading::Library::new(host.library()).ok()?;
        let describe = library.get::<extern "C" fn(usize) -> *const c_char>("cmc_state_fields");
        CStr::from_ptr(describe.ok()?(position)).to_str().ok()?
    };
    let mut end = 0;
    let field = |line: &str| {
        let (name, size) = line.split_once(' ')?;
        let start = end;
        end += size.parse::<usize>().ok()? * 8;
        Some(Field {
            name: name.to_owned(),
            bits: start..end,
        })
    };
    lines.lines().map(field).collect()
}
