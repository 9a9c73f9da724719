//! The two headers that every law includes, and which of their functions a task needs.

use std::fmt::Write;
use std::sync::LazyLock;

use crate::files;
use crate::law::{FORMAT, PROVENANCE};
use crate::source::facts::Facts;
use crate::task::ERROR_FUNCTIONS;

pub(super) struct Header {
    pub name: &'static str,
    pub text: String,
    pub sha256: String,
}

pub(super) fn headers() -> &'static [Header; 2] {
    static HEADERS: LazyLock<[Header; 2]> = LazyLock::new(|| {
        let env = ("svcomp_env.h", include_str!("../../c/harness/svcomp_env.h"));
        let libc = (
            "svcomp_libc.h",
            include_str!("../../c/harness/svcomp_libc.h"),
        );
        [env, libc].map(|(name, body)| {
            let text = format!(
                "{PROVENANCE} Importer {}, law format {FORMAT}. */\n{body}",
                env!("CARGO_PKG_VERSION")
            );
            Header {
                name,
                sha256: files::sha256(&text),
                text,
            }
        })
    });
    &HEADERS
}

/// The headers are the one list of what the shim provides: each function has its own `#ifdef`.
fn functions() -> &'static [&'static str] {
    static FUNCTIONS: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let lines = headers().iter().flat_map(|header| header.text.lines());
        lines
            .filter_map(|line| line.strip_prefix("#ifdef CMC_SV_WANTS_"))
            .collect()
    });
    &FUNCTIONS
}

pub(super) fn provides(name: &str) -> bool {
    functions().contains(&name)
}

/// The preprocessor lines around the shim's headers. Asking for no more than the task names keeps builds short.
#[derive(Default)]
pub(super) struct Wiring {
    pub wants: String,
    pub renames: String,
    /// The task only declares `reach_error`, or calls it undeclared.
    pub defines_error_function: bool,
}

impl Wiring {
    pub fn for_task(facts: &Facts) -> Self {
        let mut wiring = Self::default();
        for &name in functions() {
            // assert() from <assert.h> is a macro that calls __assert_fail, and the task names neither as a function.
            let has_assert_h = facts
                .includes
                .iter()
                .any(|include| include.contains("assert.h"));
            let is_used = match name {
                "assert" => facts.calls.contains(name) && !has_assert_h,
                "__assert_fail" if has_assert_h => true,
                _ => facts.mentions.contains(name) || facts.pastes_tokens,
            };
            let is_provided = is_used && !facts.defines(name);
            // The task's own are renamed as well, or they would replace the C library's for everyone.
            if is_provided || facts.defines(name) && !ERROR_FUNCTIONS.contains(&name) {
                _ = writeln!(wiring.renames, "#define {name} cmc_task_{name}");
            }
            if is_provided {
                _ = writeln!(wiring.wants, "#define CMC_SV_WANTS_{name}");
                if !facts.declared.contains(name) {
                    _ = writeln!(wiring.renames, "CMC_SV_DECLARE({name})");
                }
                wiring.defines_error_function |= ERROR_FUNCTIONS.contains(&name);
            }
        }
        wiring
    }
}
