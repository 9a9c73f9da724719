//! What it takes to build and load a library with AddressSanitizer and UBSan.

use std::path::{Path, PathBuf};

use super::Compiler;
use crate::{Error, Result};

/// From `-O1` up gcc folds an uninitialised local away, and the pattern with it. Fortified
/// functions would hide accesses from ASan. Its reports need no more than line tables.
pub(super) const COMPILE_FLAGS: [&str; 10] = [
    "-O0",
    "-g1",
    "-w",
    "-U_FORTIFY_SOURCE",
    "-fno-omit-frame-pointer",
    "-ftrivial-auto-var-init=pattern",
    "-fsanitize=address,undefined,float-cast-overflow",
    "-fno-sanitize-recover=all",
    "-fPIC",
    "-fvisibility=default",
];

/// The installed sanitizer runtime of one compiler.
#[derive(Clone)]
pub(super) struct Runtime {
    asan: PathBuf,
    is_clang: bool,
}

impl Runtime {
    pub fn find(compiler: &Compiler) -> Result<Self> {
        let per_target = format!("libclang_rt.asan-{}.so", std::env::consts::ARCH);
        let (names, install) = if compiler.is_clang {
            (
                [&per_target, "libclang_rt.asan.so"].to_vec(),
                "`apt install libclang-rt-dev`, or `dnf install compiler-rt`",
            )
        } else {
            (
                ["libasan.so"].to_vec(),
                "`apt install libasan8 libubsan1`, or `dnf install libasan libubsan`",
            )
        };
        for name in names {
            // A compiler that lacks the file repeats its bare name.
            let asan = PathBuf::from(compiler.ask(&format!("-print-file-name={name}"))?);
            if asan.is_absolute() && asan.exists() {
                let is_clang = compiler.is_clang;
                return Ok(Self { asan, is_clang });
            }
        }
        let program = compiler.program.display();
        Err(Error::new(format!(
            "cannot build the instrumented twin: `{program}` has no AddressSanitizer runtime"
        ))
        .with_help(format!("install it: {install}")))
    }

    pub fn link_flags(&self) -> Vec<String> {
        if !self.is_clang {
            return Vec::new();
        }
        let folder = self.asan.parent().unwrap_or(Path::new("/")).display();
        vec!["-shared-libsan".into(), format!("-Wl,-rpath,{folder}")]
    }

    /// ASan must be in a process before anything else, so it cannot come in with the library.
    ///
    /// The options replace the user's, which could hide a fault or its report. ASan reads all
    /// three sets. Its symbolizer would also ask any debuginfod server about each frame.
    pub fn env(&self) -> Vec<(String, String)> {
        let asan = "detect_leaks=0:detect_stack_use_after_return=1:handle_abort=1:\
            handle_sigill=1:print_legend=0:color=never";
        [
            ("LD_PRELOAD", &*self.asan.to_string_lossy()),
            ("ASAN_OPTIONS", asan),
            ("LSAN_OPTIONS", ""),
            ("DEBUGINFOD_URLS", ""),
            ("UBSAN_OPTIONS", "color=never"),
        ]
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .to_vec()
    }
}
