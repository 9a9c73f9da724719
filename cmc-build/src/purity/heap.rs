//! What a core with a heap may use besides, and what of Rust's `std` it may not.

use super::allowed::is_listed;
use crate::manifest::Allowances;

/// The engine serves these from the node's own heap.
const ALLOCATION: &str = "malloc calloc realloc reallocarray free posix_memalign aligned_alloc \
    memalign malloc_usable_size strdup strndup asprintf vasprintf";

/// Their results follow from their arguments. The locale stays "C", and no lock is contended.
const DETERMINISTIC: [&str; 7] = [
    "snprintf vsnprintf sprintf vsprintf sscanf vsscanf strtol strtoll strtoul strtoull strtoimax \
     strtoumax strtod strtof strtold atoi atol atoll atof",
    "qsort qsort_r bsearch rand_r abs labs llabs imaxabs div ldiv lldiv ffs ffsl ffsll strcasecmp \
     strncasecmp strcasestr strsep strtok_r __strtok_r strerror strerror_r __xpg_strerror_r",
    "isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace \
     isupper isxdigit tolower toupper __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc",
    "htonl htons ntohl ntohs inet_pton inet_ntop inet_aton inet_addr",
    "pthread_once pthread_mutex_init pthread_mutex_destroy pthread_mutex_lock pthread_mutex_trylock \
     pthread_mutex_unlock pthread_mutexattr_init pthread_mutexattr_destroy \
     pthread_mutexattr_settype pthread_rwlock_init pthread_rwlock_destroy pthread_rwlock_rdlock \
     pthread_rwlock_wrlock pthread_rwlock_tryrdlock pthread_rwlock_trywrlock pthread_rwlock_unlock",
    // With no way to open a file, these can only print.
    "stdout stderr printf vprintf fprintf vfprintf puts fputs putchar putc fputc fwrite fflush perror",
    "__errno_location __tls_get_addr ___tls_get_addr _TLS_MODULE_BASE_ __dso_handle",
];

/// Each also comes with `f` or `l` after it, for the other floating types.
const LIBM: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp \
    exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb ldexp llrint llround log \
    log10 log1p log2 logb lrint lround modf nan nearbyint nextafter pow remainder remquo rint round \
    scalbn sin sincos sinh sqrt tan tanh tgamma trunc";

/// How the paths of `std`'s clock start.
const STD_CLOCK: &str = "time::Instant::now time::Instant::elapsed time::SystemTime::now \
    time::SystemTime::elapsed sys::pal::unix::time::Timespec::now sys::time::unix::Timespec::now";

/// How other paths in `std` start, with the function of libc behind them, and what they do.
/// The first match counts.
const STD_SERVICES: [(&str, &str, &str); 7] = [
    (STD_CLOCK, "clock_gettime", "reads the clock"),
    (
        "thread::sleep thread::functions::sleep",
        "nanosleep",
        "waits for the clock",
    ),
    ("thread:: sys::thread::", "pthread_create", "uses threads"),
    ("fs:: sys::fs::", "open64", "uses files"),
    (
        "net:: sys::net:: os::unix::net::",
        "socket",
        "uses the network",
    ),
    ("process::id", "getpid", "asks the kernel"),
    ("process:: sys::process::", "posix_spawnp", "uses processes"),
];

/// Paths among those that ask the kernel for nothing, or end the step.
const STD_HARMLESS: &str = "thread::local:: thread::panicking thread::functions::panicking \
    thread::yield_now thread::functions::yield_now process::abort";

/// Rust crates use these to seed a generator or to wait for a lock. The engine judges each call.
const JUDGED_BY_ENGINE: &str = "getrandom syscall dlsym pthread_atfork sched_yield";

/// Crates that ask the kernel only if `getrandom` fails or a lock is contended. Neither happens
/// under the engine, which would stop the call in any case.
const TRUSTED_CRATES: &str = "core alloc std getrandom rand_os parking_lot parking_lot_core";

/// Whether this function of libc allocates or frees.
pub(super) fn allocates(symbol: &str) -> bool {
    is_listed(ALLOCATION, symbol)
}

/// Whether C code with a heap may use this symbol of libc.
pub(super) fn allows(symbol: &str) -> bool {
    let editions = ["__isoc99_", "__isoc23_"];
    let plain = editions.iter().find_map(|it| symbol.strip_prefix(it));
    let symbol = plain.unwrap_or(symbol);
    allocates(symbol)
        || DETERMINISTIC.iter().any(|names| is_listed(names, symbol))
        || is_listed(LIBM, symbol)
        || (symbol.strip_suffix(['f', 'l'])).is_some_and(|stem| is_listed(LIBM, stem))
}

/// Whether Rust code may use this C symbol besides those that C may.
pub(super) fn allows_in_rust(symbol: &str) -> bool {
    let is_runtime = ["_", "rust_", "cmc_"]
        .iter()
        .any(|it| symbol.starts_with(it));
    is_runtime || is_listed(JUDGED_BY_ENGINE, symbol)
}

/// Whether the calls that a demangled Rust function makes are left to the engine to judge. It may
/// be instantiated in another crate.
pub(super) fn is_trusted(function: &str) -> bool {
    let path = function.trim_start_matches(['<', '&']).split_once("::");
    path.is_some_and(|(owner, _)| TRUSTED_CRATES.split(' ').any(|it| it == owner))
}

/// For a function of `std` that asks the kernel, the function of libc behind it and what it does.
pub(super) fn std_service(function: &str) -> Option<(&'static str, &'static str)> {
    let mut services = STD_SERVICES.into_iter();
    let (_, libc, deed) = services.find(|(paths, ..)| is_under(paths, function))?;
    (!is_under(STD_HARMLESS, function)).then_some((libc, deed))
}

/// Whether this function of `std` only reads a clock that the model has replaced.
pub(super) fn is_replaced_clock(function: &str, allowances: &Allowances) -> bool {
    allowances.replaces("clock_gettime") && is_under(STD_CLOCK, function)
}

fn is_under(paths: &str, function: &str) -> bool {
    // One mangling writes a method as `<Type>::name`, and the other as `Type::name`.
    let path = function.trim_start_matches('<').strip_prefix("std::");
    path.map(|path| path.replacen(">::", "::", 1))
        .is_some_and(|path| paths.split(' ').any(|start| path.starts_with(start)))
}
