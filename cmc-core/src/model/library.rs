//! A model's file as the shared library that `cargo cmc` loads.

use core::ffi::{c_char, c_int};
use std::boxed::Box;
use std::string::String;
use std::vec::Vec;
use std::{eprintln, format, panic};

use cmc_sys::{CmcModel, CmcModelEntry};

use super::foreign::{Fail, describe_panic};
use super::{Model, leak_name};
use crate::Exported;
use crate::data::Field;
use crate::storage::Storage;

/// Names the functions that return a file's models, for `cargo cmc`.
///
/// The file can be one of the package's tests as well.
#[macro_export]
macro_rules! models {
    ($($model:path),+ $(,)?) => {
        /// Where the loader stores the engine's functions, for the shim to call.
        #[cfg(not(test))]
        #[unsafe(export_name = "cmc_engine_table")]
        static mut CMC_ENGINE_TABLE: *const () = ::core::ptr::null();

        #[cfg_attr(not(test), unsafe(export_name = "main"))]
        #[allow(dead_code)]
        unsafe extern "C" fn cmc_model_main(
            argc: ::core::ffi::c_int,
            argv: *mut *mut ::core::ffi::c_char,
        ) -> ::core::ffi::c_int {
            let models = [$((|fail| $model().leak(fail)) as fn(_) -> _),+];
            // SAFETY: these are the arguments of `main`.
            unsafe { $crate::__private::run_main(argc, argv, &models) }
        }

        #[cfg_attr(not(test), unsafe(export_name = "cmc_state_fields"))]
        #[allow(dead_code)]
        extern "C" fn cmc_state_fields(model: usize) -> *const ::core::ffi::c_char {
            [$($crate::__private::state_fields($model)),+][model]
        }
    };
}

/// A line for each field of a node's bytes, in order, with its path and its size.
pub fn state_fields<C: Exported>(_model: fn() -> Model<C>) -> *const c_char {
    fn lines(path: &str, field: &Field) -> String {
        let path = format!("{path}{}", field.name);
        match field.fields {
            [] => format!("{path} {}\n", field.size),
            // A newtype goes by the name of the field that holds it.
            [only] if only.name == "0" => lines(&path, &Field { name: "", ..*only }),
            fields => (fields.iter().map(|it| lines(&format!("{path}."), it))).collect(),
        }
    }
    let fields = C::Storage::FIELDS.iter().copied().flatten();
    leak_name(&String::from_iter(fields.map(|it| lines("", it))))
}

/// Hands the models to the engine, as a C model's `main` does.
///
/// # Safety
///
/// `argc` and `argv` must be the arguments of `main`.
// Inlined so that only a library which has the engine's symbols refers to them.
#[inline(always)]
pub unsafe fn run_main(
    argc: c_int,
    argv: *mut *mut c_char,
    models: &[fn(Fail) -> &'static CmcModel],
) -> c_int {
    unsafe extern "C" {
        fn cmc_fail(message: *const c_char);
    }
    match table(models, cmc_fail) {
        // SAFETY: the table and all that it points to are never freed.
        Some(table) => unsafe { cmc_sys::cmc_main_v3(argc, argv, table.as_ptr(), table.len()) },
        None => cmc_sys::CMC_ERROR as c_int,
    }
}

fn table(models: &[fn(Fail) -> &'static CmcModel], fail: Fail) -> Option<&'static [CmcModelEntry]> {
    // The library has a `std` of its own, in which every panic is caught and then reported.
    panic::set_hook(Box::new(|info| {
        // Nothing catches an abort in the twin, or before the engine has the models.
        if cfg!(panic = "abort") {
            eprintln!("{info}");
        }
    }));
    let entries = panic::catch_unwind(|| {
        let models = models.iter().map(|model| model(fail));
        Vec::from_iter(models.map(|m| CmcModelEntry { name: m.name, m }))
    });
    entries
        .map(|entries| &*entries.leak())
        .map_err(|payload| eprintln!("error: making the model {}", describe_panic(&*payload)))
        .ok()
}
