//! What a core may refer to outside itself.

use std::collections::HashSet;
use std::sync::LazyLock;

/// The functions on memory and strings that keep no state and read no locale, by how many of their
/// leading arguments are pointers.
const STRING_FUNCTIONS: [(u8, &str); 2] = [
    (
        1,
        "memset bzero explicit_bzero memchr memrchr rawmemchr memmem \
         strlen strnlen strchr strrchr strchrnul index rindex",
    ),
    (
        2,
        "memcpy memmove mempcpy memccpy bcopy memcmp bcmp strcmp strncmp \
         strcpy strncpy stpcpy stpncpy strlcpy strcat strncat strlcat \
         strstr strspn strcspn strpbrk",
    ),
];

/// These end the step, which is then reported.
const FAILURES: [&str; 4] = ["abort", "__assert_fail", "__assert_perror_fail", "__assert"];

/// Where the stack protector goes when its canary has changed.
pub(super) const STACK_CHECK_FAILED: [&str; 2] = ["__stack_chk_fail", "__stack_chk_fail_local"];

const RUNTIME: [&str; 6] = [
    // Only the checker defines it, and its answers do not change during a search.
    "cmc_is_mutant",
    "__stack_chk_guard",
    "_GLOBAL_OFFSET_TABLE_",
    "_Unwind_Resume",
    "rust_eh_personality",
    "DW.ref.rust_eh_personality",
];

/// How a model's callback reports a failure. In Rust these run only after a panic.
const MODEL_RUNTIME: [&str; 4] = [
    "cmc_fail",
    "cmc_fingerprint",
    "cmc_core::model::foreign::report",
    "std::panicking::catch_unwind::cleanup",
];

/// Safe on any thread, and with no memory of earlier calls that shows in their results.
const OBSERVER_FUNCTIONS: &str = "cmc_cfg cmc_nnodes cmc_node cmc_requests cmc_nreplies \
    cmc_is_down cmc_is_cut cmc_history \
    cmc_reply cmc_reply_bytes cmc_request cmc_why cmc_linearizable cmc_linearizable_register \
    cmc_linearizable_map malloc calloc realloc aligned_alloc free strdup strndup qsort bsearch \
    snprintf vsnprintf sprintf vsprintf";

/// How the paths of Rust's counterparts start: its heap, and each thread's keys for `HashMap`.
const OBSERVER_PATHS: [&str; 8] = [
    "__rustc::__rust_alloc",
    "__rustc::__rust_dealloc",
    "__rustc::__rust_realloc",
    "__rustc::__rust_no_alloc_shim_is_unstable",
    "alloc::alloc::handle_alloc_error",
    "std::hash::random::RandomState::new::KEYS",
    "<std::hash::random::RandomState>::new::KEYS",
    "std::sys::random::linux::hashmap_random_keys",
];

/// What kind of code is scanned. Each kind may use all that the one before it may.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Scope {
    /// A core, as it ships.
    Core,
    /// What a model has the engine call to make a state.
    Step,
    /// A hook or a property, which cannot keep a pointer in a state.
    Observer,
}

impl Scope {
    /// Whether the code may use this demangled symbol without the scan looking into it.
    pub fn allows(self, symbol: &str) -> bool {
        static COMPILER_ROUTINES: LazyLock<HashSet<String>> = LazyLock::new(compiler_routines);
        let is_for_observers = || {
            is_listed(OBSERVER_FUNCTIONS, symbol)
                || OBSERVER_PATHS.iter().any(|path| symbol.starts_with(path))
        };
        pointer_arguments(symbol).is_some()
            || FAILURES.contains(&symbol)
            || STACK_CHECK_FAILED.contains(&symbol)
            || RUNTIME.contains(&symbol)
            || symbol.starts_with("__") && COMPILER_ROUTINES.contains(symbol)
            || self >= Self::Step && MODEL_RUNTIME.contains(&symbol)
            || self >= Self::Observer && is_for_observers()
    }
}

/// For a pure function on memory or strings, how many of its leading arguments are pointers.
pub(super) fn pointer_arguments(symbol: &str) -> Option<u8> {
    let mut groups = STRING_FUNCTIONS.into_iter();
    groups.find_map(|(pointers, names)| is_listed(names, symbol).then_some(pointers))
}

/// Whether the symbol is one of these C functions, or what `_FORTIFY_SOURCE` makes of one.
pub(super) fn is_listed(names: &str, symbol: &str) -> bool {
    let fortified = symbol
        .strip_prefix("__")
        .and_then(|it| it.strip_suffix("_chk"));
    let plain = fortified.unwrap_or(symbol);
    names.split(' ').any(|name| name == plain)
}

/// Whether this demangled Rust function starts a panic, which ends the step.
pub(super) fn starts_panic(function: &str) -> bool {
    let without_generics = function.split("::<").next().unwrap_or(function);
    matches!(
        without_generics,
        "__rustc::rust_begin_unwind" | "std::panicking::begin_panic"
    )
}

/// The stateless routines of libgcc and compiler-rt. A name is an operation, then the machine
/// modes that it works on, then often the number of operands.
fn compiler_routines() -> HashSet<String> {
    const INTEGERS: &str = "si di ti";
    const FLOATS: &str = "hf bf sf df xf tf";
    let families: [&[&str]; 12] = [
        &["ashl ashr lshr mul div udiv mod umod", INTEGERS, "3"],
        &["addv subv mulv", INTEGERS, "3"],
        &["divmod udivmod mulo", INTEGERS, "4"],
        &["neg negv absv cmp ucmp", INTEGERS, "2"],
        &["clz ctz clrsb ffs parity popcount bswap", INTEGERS, "2"],
        &["add sub mul div", FLOATS, "3"],
        &["neg powi cmp unord eq ne ge gt le lt", FLOATS, "2"],
        &["mul div", "hc sc dc xc tc", "3"],
        &["extend trunc", FLOATS, FLOATS, "2"],
        &["fix fixuns", FLOATS, INTEGERS],
        &["float floatun", INTEGERS, FLOATS],
        &["gnu_h2f_ieee gnu_f2h_ieee"],
    ];
    // An atomic operation on aarch64 is a call, whose result is the same on every processor.
    let atomics: &[&str] = &[
        "aarch64_",
        "cas swp ldadd ldclr ldeor ldset",
        "1 2 4 8 16",
        "_relax _acq _rel _acq_rel _sync",
    ];
    let spell = |family: &[&str]| {
        family.iter().fold(vec!["__".to_owned()], |stems, parts| {
            let extend = |part| stems.iter().map(move |stem| format!("{stem}{part}"));
            parts.split(' ').flat_map(extend).collect()
        })
    };
    families
        .into_iter()
        .chain([atomics])
        .flat_map(spell)
        .collect()
}
