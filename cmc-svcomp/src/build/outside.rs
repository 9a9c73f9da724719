//! What a compiled law needs from outside, and which of that it may have.
//!
//! The object's undefined symbols are the truth, whatever macros and labels hide in the source. Only what is
//! listed here is ever linked, so no process, file or network function can be reached.

use std::collections::BTreeSet;

use object::{Object, ObjectSection, ObjectSymbol, SectionKind};

use crate::error::Error;
use crate::files::MIB;
use crate::words::lists;

const MOST_VARIABLE_MIB: u64 = 1024;

/// These take values and touch no memory. Each also has an `f` and an `l` form.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs fdim finite floor fma \
    fmax fmin fmod hypot ilogb isinf isnan ldexp llrint llround log log10 log1p log2 logb lrint lround nearbyint nextafter pow remainder \
    rint round scalbln scalbn sin sinh sqrt tan tanh tgamma trunc __finite __fpclassify __isinf __isnan __signbit";
/// These touch none of the law's memory either.
const BY_VALUE: &str = "div ldiv llabs lldiv ffs htonl htons ntohl ntohs putchar fputc putc fflush stdout stderr fegetround \
    isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit tolower toupper \
    __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc __errno_location realloc";
/// These read or write the law's memory.
const BY_POINTER: &str = "printf puts fprintf fputs vprintf vfprintf sprintf snprintf swprintf vsprintf vsnprintf atoi atol atoll atof \
    strtol strtoll strtoul strtoull strtod strtof strstr strpbrk strcasecmp strncasecmp bsearch bzero memcpy memmove memset memcmp \
    frexp frexpf frexpl modf modff modfl nan nanf nanl remquo remquof remquol";
/// These keep state in the C library, so each run needs a process of its own.
const STATEFUL: &str = "fesetround feclearexcept feraiseexcept fetestexcept strtok qsort";

/// The symbols that a law leaves undefined, apart from the shim's and the compiler's own.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    /// Functions and globals of the C library that a run may use.
    pub available: Vec<String>,
    /// The rest. A law that needs any is never run.
    pub unavailable: Vec<String>,
    pub(super) instrumentation: Vec<String>,
    /// `OLD=NEW` for each section that holds variables.
    pub(super) variable_sections: Vec<String>,
    zeroed_bytes: u64,
    /// It has state that cannot be put back between runs: thread-local data, constructors, the C library's.
    pub(super) keeps_state: bool,
}

impl Needs {
    pub(super) fn of(object: &[u8]) -> Result<Self, Error> {
        let file = object::File::parse(object)
            .map_err(|error| Error::Build(format!("the compiler wrote no object file: {error}")))?;
        let undefined: BTreeSet<_> = file
            .symbols()
            .filter(|symbol| symbol.is_undefined())
            .filter_map(|symbol| symbol.name().ok())
            .collect();
        let mut needs = Self::default();
        for name in undefined
            .into_iter()
            .filter(|name| !name.is_empty() && !name.starts_with("cmc_sv_"))
        {
            let list = if is_instrumentation(name) {
                &mut needs.instrumentation
            } else if is_math(name)
                || [BY_VALUE, BY_POINTER, STATEFUL]
                    .iter()
                    .any(|list| lists(list, name))
            {
                &mut needs.available
            } else {
                &mut needs.unavailable
            };
            list.push(name.to_owned());
            needs.keeps_state |= lists(STATEFUL, name);
        }
        for section in file.sections() {
            let name = section.name().unwrap_or_default();
            if section.kind() == SectionKind::UninitializedData {
                needs.zeroed_bytes = needs.zeroed_bytes.saturating_add(section.size());
            }
            match section.kind() {
                // The sanitizers' tables, which never change and can be far larger than the variables.
                _ if name.starts_with(".data..L") || name.starts_with("asan_globals") => {}
                SectionKind::Data => needs.variable_sections.push(format!("{name}=cmc_data")),
                SectionKind::UninitializedData => {
                    needs.variable_sections.push(format!("{name}=cmc_bss"))
                }
                SectionKind::Tls | SectionKind::UninitializedTls => needs.keeps_state = true,
                // The sanitizer's own constructor comes before the priorities that programs may use.
                _ => {
                    needs.keeps_state |= name.strip_prefix(".init_array").is_some_and(|rest| {
                        !rest
                            .trim_start_matches('.')
                            .parse()
                            .is_ok_and(|priority: u32| priority <= 100)
                    })
                }
            }
        }
        needs.variable_sections.sort();
        needs.variable_sections.dedup();
        Ok(needs)
    }

    /// An error if the law may not be run.
    pub(super) fn require_available(&self) -> Result<(), Error> {
        if self.zeroed_bytes > MOST_VARIABLE_MIB * MIB {
            return Err(Error::Build(format!(
                "its variables take {} MiB, and the limit is {MOST_VARIABLE_MIB}",
                self.zeroed_bytes / MIB
            )));
        }
        if self.unavailable.is_empty() {
            return Ok(());
        }
        Err(Error::Build(format!(
            "it needs {}, which it does not define; a law that calls undefined, process, file or network functions is not run",
            self.unavailable.join(", ")
        )))
    }

    pub(super) fn uses_side_stack(&self) -> bool {
        self.instrumentation
            .iter()
            .any(|name| name.starts_with("__asan_stack_malloc"))
    }
}

fn is_math(name: &str) -> bool {
    lists(MATH, name)
        || name
            .strip_suffix(['f', 'l'])
            .is_some_and(|stem| lists(MATH, stem))
}

/// What the compiler calls on its own account: sanitizers, coverage, and arithmetic such as `__divdi3`.
fn is_instrumentation(name: &str) -> bool {
    let prefixes = [
        "__asan_",
        "__ubsan_handle_",
        "__sanitizer_cov_",
        "__start_asan",
        "__stop_asan",
        "__atomic_",
        "cmc_runner_",
        "cmc_audit_",
    ];
    let modes = [
        "di2", "di3", "di4", "si2", "sc3", "dc3", "xc3", "tf2", "tf3", "sfdi", "dfdi", "xfdi",
        "disf", "didf", "dixf",
    ];
    prefixes.iter().any(|prefix| name.starts_with(prefix))
        || name.starts_with("__") && modes.iter().any(|mode| name.ends_with(mode))
        || lists("_GLOBAL_OFFSET_TABLE_ __stack_chk_fail", name)
}
