//! Rust declarations for a C core's header.

use std::path::Path;

use super::protocol::watch;
use super::{Record, Script};
use crate::manifest::Language;
use crate::{Error, Result, files, suggest};

/// Flags that change what a header declares, and that clang takes as gcc does.
const JOINED: [&str; 7] = [
    "-I",
    "-D",
    "-U",
    "-std=",
    "-fshort-enums",
    "-fpack-struct",
    "-funsigned-char",
];
/// The same, where the value is the next word.
const SEPARATE: [&str; 6] = ["-I", "-D", "-U", "-include", "-isystem", "-iquote"];

pub(super) fn write(script: &Script, core: &str, header: &Path) -> Result<()> {
    let cores = script.manifest.cores.iter();
    let names = cores
        .filter(|it| matches!(it.language, Language::C(_)))
        .map(|it| it.name.as_str());
    if !names.clone().any(|name| name == core) {
        let message = format!("there is no C core named `{core}` to make bindings for");
        return Err(Error::new(message).with_help(suggest(core, names)));
    }

    let record = Record::load(&script.cores_dir(), core, &script.environment)?;
    let compiler = record.compiler.command();
    let mut given = compiler.get_args().map(|flag| flag.to_string_lossy());
    let mut flags = Vec::new();
    while let Some(flag) = given.next() {
        if SEPARATE.contains(&&*flag) {
            flags.push(flag);
            flags.extend(given.next());
        } else if JOINED.iter().any(|prefix| flag.starts_with(prefix)) {
            flags.push(flag);
        }
    }

    watch(header);
    let bindings = bindgen::Builder::default()
        .header(header.to_string_lossy())
        .clang_args(flags)
        // The package's own headers, and what glue needs of `cmc.h`. Nothing of the system's.
        .allowlist_file("[^/].*")
        .allowlist_item("Cmc(Event|Out).*|CMC_(MSG|OUT)_MAX|CMC_MAX_.*")
        .prepend_enum_name(false)
        .derive_default(true)
        .use_core()
        .generate()
        .map_err(|cause| Error::new(format!("no bindings for `{}`: {cause}", header.display())))?;
    files::write(
        &script.out_dir.join(format!("{core}.rs")),
        bindings.to_string(),
    )
}
