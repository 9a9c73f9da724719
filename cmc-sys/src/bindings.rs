use crate::FILE;

pub const CMC_VERSION: &[u8; 6] = b"0.5.0\0";
pub const CMC_MAX_NODES: u32 = 8;
pub const CMC_MAX_ACTIONS: u32 = 2048;
pub const CMC_MAX_TIMERS: u32 = 16;
pub const CMC_MAX_WAKES: u32 = 8;
pub const CMC_MAX_CHOICES: u32 = 8;
pub const CMC_MAX_OUTCOMES: u32 = 256;
pub const CMC_BYTES_LIMIT: u32 = 1048576;
pub const CMC_LONG: u32 = 65535;
pub const CMC_SPILL_LIMIT: u32 = 16777216;
pub const CMC_MSG_MAX: u32 = 32;
pub const CMC_OUT_MAX: u32 = 16;
pub const CMC_MSG_LIMIT: u32 = 1024;
pub const CMC_OUT_LIMIT: u32 = 4096;
pub const CMC_LAYOUT_VERSION: u32 = 3;
pub const CMC_LAYOUT_MARK: u32 = 192;
pub type CmcAction = u64;
pub const CMC_A_DELIVER: _bindgen_ty_1 = 1;
pub const CMC_A_DROP: _bindgen_ty_1 = 2;
pub const CMC_A_DUP: _bindgen_ty_1 = 3;
pub const CMC_A_FIRE: _bindgen_ty_1 = 4;
pub const CMC_A_FLUSH: _bindgen_ty_1 = 5;
pub const CMC_A_WAKE: _bindgen_ty_1 = 6;
pub const CMC_A_CLIENT: _bindgen_ty_1 = 7;
pub const CMC_A_CRASH: _bindgen_ty_1 = 8;
pub const CMC_A_RESET: _bindgen_ty_1 = 9;
pub const CMC_A_BREAK: _bindgen_ty_1 = 10;
pub const CMC_A_START: _bindgen_ty_1 = 11;
pub const CMC_A_TEAR: _bindgen_ty_1 = 12;
pub const CMC_A_FAIL: _bindgen_ty_1 = 13;
pub const CMC_A_DOWN: _bindgen_ty_1 = 14;
pub const CMC_A_CUT: _bindgen_ty_1 = 15;
pub const CMC_A_PARTITION: _bindgen_ty_1 = 16;
pub const CMC_A_HEAL: _bindgen_ty_1 = 17;
pub type _bindgen_ty_1 = ::core::ffi::c_uint;
pub const CMC_EV_RECV: CmcEventKind = 1;
pub const CMC_EV_TIMER: CmcEventKind = 2;
pub const CMC_EV_FLUSHED: CmcEventKind = 3;
pub const CMC_EV_WAKE: CmcEventKind = 4;
pub const CMC_EV_CLIENT: CmcEventKind = 5;
pub const CMC_EV_RESTART: CmcEventKind = 6;
pub const CMC_EV_ACTION: CmcEventKind = 7;
pub const CMC_EV_CONN_RESET: CmcEventKind = 8;
pub const CMC_EV_START: CmcEventKind = 9;
pub const CMC_EV_WRITE_FAILED: CmcEventKind = 10;
pub type CmcEventKind = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct CmcEvent {
    pub kind: u8,
    pub src: u8,
    pub len: u16,
    pub arg: u32,
    pub action: CmcAction,
    pub body: *const u8,
}
impl Default for CmcEvent {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const CMC_OUT_SEND: CmcOutKind = 1;
pub const CMC_OUT_SET_TIMER: CmcOutKind = 2;
pub const CMC_OUT_CANCEL_TIMER: CmcOutKind = 3;
pub const CMC_OUT_PERSIST: CmcOutKind = 4;
pub const CMC_OUT_WAKE: CmcOutKind = 5;
pub const CMC_OUT_REPLY: CmcOutKind = 6;
pub const CMC_OUT_PERSIST_SYNC: CmcOutKind = 7;
pub type CmcOutKind = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct CmcOutput {
    pub kind: u8,
    pub dst: u8,
    pub has_bytes: u8,
    pub len: u16,
    pub arg: u32,
    pub dur: u32,
    pub body: [u8; 32usize],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct CmcOut {
    pub n: ::core::ffi::c_int,
    pub overflow: ::core::ffi::c_int,
    pub layout: u64,
    pub spill: *mut u8,
    pub spill_size: u32,
    pub spill_used: u32,
    pub choose: ::core::option::Option<
        unsafe extern "C" fn(
            context: *mut ::core::ffi::c_void,
            n: ::core::ffi::c_int,
        ) -> ::core::ffi::c_int,
    >,
    pub context: *mut ::core::ffi::c_void,
    pub o: [CmcOutput; 16usize],
    pub sink: CmcOutput,
}
impl Default for CmcOut {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const CMC_DATA_RECORD: CmcDataKind = 1;
pub const CMC_DATA_REQUEST: CmcDataKind = 2;
pub const CMC_DATA_REPLY: CmcDataKind = 3;
pub const CMC_DATA_MESSAGE: CmcDataKind = 4;
pub type CmcDataKind = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct CmcCore {
    pub name: *const ::core::ffi::c_char,
    pub state_size: usize,
    pub durable_size: usize,
    pub cfg_size: usize,
    pub cfg_default: ::core::option::Option<unsafe extern "C" fn(cfg: *mut ::core::ffi::c_void)>,
    pub cfg_set: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *mut ::core::ffi::c_void,
            key: *const ::core::ffi::c_char,
            val: *const ::core::ffi::c_char,
        ) -> ::core::ffi::c_int,
    >,
    pub nnodes: ::core::option::Option<
        unsafe extern "C" fn(cfg: *const ::core::ffi::c_void) -> ::core::ffi::c_int,
    >,
    pub init: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *const ::core::ffi::c_void,
            node: ::core::ffi::c_int,
            state: *mut ::core::ffi::c_void,
        ),
    >,
    pub step: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *const ::core::ffi::c_void,
            node: ::core::ffi::c_int,
            state: *mut ::core::ffi::c_void,
            ev: *const CmcEvent,
            out: *mut CmcOut,
        ),
    >,
    pub apply_persist: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *const ::core::ffi::c_void,
            node: ::core::ffi::c_int,
            durable: *mut ::core::ffi::c_void,
            body: *const u8,
            len: u16,
        ),
    >,
    pub describe: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *const ::core::ffi::c_void,
            node: ::core::ffi::c_int,
            state: *const ::core::ffi::c_void,
            f: *mut FILE,
        ),
    >,
    pub describe_msg: ::core::option::Option<
        unsafe extern "C" fn(cfg: *const ::core::ffi::c_void, body: *const u8, f: *mut FILE),
    >,
    pub direct_actions: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *const ::core::ffi::c_void,
            state: *const ::core::ffi::c_void,
            acts: *mut CmcAction,
            max: ::core::ffi::c_int,
        ) -> ::core::ffi::c_int,
    >,
    pub describe_action: ::core::option::Option<
        unsafe extern "C" fn(cfg: *const ::core::ffi::c_void, action: CmcAction, f: *mut FILE),
    >,
    pub clients: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *const ::core::ffi::c_void,
            node: ::core::ffi::c_int,
        ) -> ::core::ffi::c_int,
    >,
    pub crashable: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *const ::core::ffi::c_void,
            node: ::core::ffi::c_int,
        ) -> ::core::ffi::c_int,
    >,
    pub request: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *const ::core::ffi::c_void,
            node: ::core::ffi::c_int,
            number: ::core::ffi::c_int,
            body: *mut u8,
        ) -> ::core::ffi::c_int,
    >,
    pub describe_data: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *const ::core::ffi::c_void,
            kind: CmcDataKind,
            body: *const u8,
            f: *mut FILE,
        ),
    >,
    pub describe_bytes: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *const ::core::ffi::c_void,
            kind: CmcDataKind,
            body: *const u8,
            len: usize,
            f: *mut FILE,
        ),
    >,
    pub apply_record: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *const ::core::ffi::c_void,
            node: ::core::ffi::c_int,
            durable: *mut ::core::ffi::c_void,
            body: *const u8,
            len: usize,
        ),
    >,
    pub starts: bool,
    pub symmetry: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *const ::core::ffi::c_void,
            class_of: *mut ::core::ffi::c_int,
            max: ::core::ffi::c_int,
        ) -> ::core::ffi::c_int,
    >,
    pub permute: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *const ::core::ffi::c_void,
            to: *const u8,
            node: ::core::ffi::c_int,
            state: *mut ::core::ffi::c_void,
        ),
    >,
    pub permute_msg: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *const ::core::ffi::c_void,
            to: *const u8,
            body: *mut u8,
            len: u16,
        ),
    >,
    pub permute_bytes: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *const ::core::ffi::c_void,
            kind: CmcDataKind,
            to: *const u8,
            body: *mut u8,
            len: usize,
        ),
    >,
    pub heap: bool,
    pub allow_leaks: bool,
    pub ignore: *const ::core::ffi::c_char,
    pub is_rust: bool,
}
impl Default for CmcCore {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug)]
pub struct CmcRun {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct CmcWorld {
    pub run: *const CmcRun,
    pub bytes: *const u8,
}
impl Default for CmcWorld {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct CmcWhy {
    pub msg: [::core::ffi::c_char; 512usize],
}
impl Default for CmcWhy {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const CMC_INV: CmcPropKind = 1;
pub const CMC_ACTION_PROP: CmcPropKind = 2;
pub const CMC_WITNESS: CmcPropKind = 3;
pub const CMC_QUIESCENT: CmcPropKind = 4;
pub const CMC_EVENTUALLY: CmcPropKind = 5;
pub type CmcPropKind = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct CmcProp {
    pub kind: CmcPropKind,
    pub name: *const ::core::ffi::c_char,
    pub state:
        ::core::option::Option<unsafe extern "C" fn(w: *const CmcWorld, why: *mut CmcWhy) -> bool>,
    pub action: ::core::option::Option<
        unsafe extern "C" fn(
            before: *const CmcWorld,
            action: CmcAction,
            after: *const CmcWorld,
            why: *mut CmcWhy,
        ) -> bool,
    >,
}
impl Default for CmcProp {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
unsafe extern "C" {
    pub fn cmc_cfg(w: *const CmcWorld) -> *const ::core::ffi::c_void;
}
unsafe extern "C" {
    pub fn cmc_nnodes(w: *const CmcWorld) -> ::core::ffi::c_int;
}
unsafe extern "C" {
    pub fn cmc_node(w: *const CmcWorld, node: ::core::ffi::c_int) -> *const ::core::ffi::c_void;
}
unsafe extern "C" {
    pub fn cmc_requests(w: *const CmcWorld, node: ::core::ffi::c_int) -> ::core::ffi::c_int;
}
unsafe extern "C" {
    pub fn cmc_is_down(w: *const CmcWorld, node: ::core::ffi::c_int) -> bool;
}
unsafe extern "C" {
    pub fn cmc_is_cut(w: *const CmcWorld, from: ::core::ffi::c_int, to: ::core::ffi::c_int)
        -> bool;
}
unsafe extern "C" {
    pub fn cmc_history(w: *const CmcWorld) -> *const ::core::ffi::c_void;
}
unsafe extern "C" {
    pub fn cmc_nreplies(w: *const CmcWorld) -> ::core::ffi::c_int;
}
unsafe extern "C" {
    pub fn cmc_reply(
        w: *const CmcWorld,
        i: ::core::ffi::c_int,
        node: *mut ::core::ffi::c_int,
        value: *mut u32,
    );
}
unsafe extern "C" {
    pub fn cmc_reply_bytes(w: *const CmcWorld, i: ::core::ffi::c_int, len: *mut usize)
        -> *const u8;
}
unsafe extern "C" {
    pub fn cmc_why(why: *mut CmcWhy, format: *const ::core::ffi::c_char, ...);
}
unsafe extern "C" {
    pub fn cmc_fail(message: *const ::core::ffi::c_char);
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct CmcRequest {
    pub body: *const u8,
    pub len: u32,
    pub made_after: ::core::ffi::c_int,
    pub answer: ::core::ffi::c_int,
    pub result: u32,
}
impl Default for CmcRequest {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
unsafe extern "C" {
    pub fn cmc_request(
        w: *const CmcWorld,
        node: ::core::ffi::c_int,
        number: ::core::ffi::c_int,
        request: *mut CmcRequest,
    );
}
pub const CMC_ANSWER_DONE: CmcAnswer = 0;
pub const CMC_ANSWER_REFUSED: CmcAnswer = 1;
pub const CMC_ANSWER_UNKNOWN: CmcAnswer = 2;
pub type CmcAnswer = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct CmcBytes {
    pub bytes: *const ::core::ffi::c_void,
    pub len: usize,
}
impl Default for CmcBytes {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct CmcMapOp {
    pub kind: u32,
    pub key: CmcBytes,
    pub value: CmcBytes,
    pub expected: CmcBytes,
    pub swapped: bool,
}
impl Default for CmcMapOp {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub const CMC_READY_REGISTER: CmcReadyMade = 1;
pub const CMC_READY_MAP: CmcReadyMade = 2;
pub type CmcReadyMade = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct CmcSequential {
    pub state_size: usize,
    pub apply: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *const ::core::ffi::c_void,
            state: *mut ::core::ffi::c_void,
            body: *const u8,
            len: u16,
        ) -> u32,
    >,
    pub apply_bytes: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *const ::core::ffi::c_void,
            state: *mut ::core::ffi::c_void,
            body: *const u8,
            len: usize,
            reply: *mut u8,
        ) -> usize,
    >,
    pub map_op: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *const ::core::ffi::c_void,
            body: *const u8,
            len: usize,
            reply: *const u8,
            reply_len: usize,
            op: *mut CmcMapOp,
        ),
    >,
    pub ready_made: CmcReadyMade,
    pub part: ::core::option::Option<
        unsafe extern "C" fn(cfg: *const ::core::ffi::c_void, body: *const u8, len: usize) -> u64,
    >,
    pub answer: ::core::option::Option<
        unsafe extern "C" fn(
            cfg: *const ::core::ffi::c_void,
            reply: *const u8,
            len: usize,
        ) -> CmcAnswer,
    >,
}
impl Default for CmcSequential {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
unsafe extern "C" {
    pub fn cmc_linearizable(
        w: *const CmcWorld,
        object: *const CmcSequential,
        why: *mut CmcWhy,
    ) -> bool;
}
pub const CMC_OP_READ: _bindgen_ty_2 = 1;
pub const CMC_OP_WRITE: _bindgen_ty_2 = 2;
pub const CMC_OP_CAS: _bindgen_ty_2 = 3;
pub type _bindgen_ty_2 = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct CmcOp {
    pub kind: u32,
    pub key: u32,
    pub value: u32,
    pub expected: u32,
}
unsafe extern "C" {
    pub fn cmc_linearizable_register(w: *const CmcWorld, why: *mut CmcWhy) -> bool;
}
unsafe extern "C" {
    pub fn cmc_linearizable_map(w: *const CmcWorld, why: *mut CmcWhy) -> bool;
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct CmcModel {
    pub name: *const ::core::ffi::c_char,
    pub core: *const CmcCore,
    pub props: *const CmcProp,
    pub nprops: ::core::ffi::c_int,
    pub nalways: ::core::ffi::c_int,
    pub history_size: usize,
    pub history: ::core::option::Option<
        unsafe extern "C" fn(
            before: *const CmcWorld,
            action: CmcAction,
            after: *const CmcWorld,
            bytes: *mut u8,
        ),
    >,
    pub describe_history: ::core::option::Option<
        unsafe extern "C" fn(cfg: *const ::core::ffi::c_void, bytes: *const u8, f: *mut FILE),
    >,
    pub permute_history: ::core::option::Option<
        unsafe extern "C" fn(cfg: *const ::core::ffi::c_void, to: *const u8, bytes: *mut u8),
    >,
}
impl Default for CmcModel {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct CmcModelEntry {
    pub name: *const ::core::ffi::c_char,
    pub m: *const CmcModel,
}
impl Default for CmcModelEntry {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
unsafe extern "C" {
    pub fn cmc_main_v3(
        argc: ::core::ffi::c_int,
        argv: *mut *mut ::core::ffi::c_char,
        models: *const CmcModelEntry,
        nmodels: usize,
    ) -> ::core::ffi::c_int;
}
pub const CMC_BFS: CmcSearch = 1;
pub const CMC_DFS: CmcSearch = 2;
pub const CMC_SIMULATE: CmcSearch = 3;
pub const CMC_REPLAY: CmcSearch = 4;
pub type CmcSearch = ::core::ffi::c_uint;
pub const CMC_NET_FIFO: CmcNet = 0;
pub const CMC_NET_BAG: CmcNet = 1;
pub type CmcNet = ::core::ffi::c_uint;
pub const CMC_PASS: CmcVerdict = 0;
pub const CMC_VIOLATION: CmcVerdict = 1;
pub const CMC_INCOMPLETE: CmcVerdict = 2;
pub const CMC_ERROR: CmcVerdict = 3;
pub type CmcVerdict = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct CmcOptions {
    pub search: CmcSearch,
    pub max_depth: ::core::ffi::c_int,
    pub seed: u64,
    pub walks: u64,
    pub max_states: u64,
    pub time_limit: f64,
    pub det: bool,
    pub stop_on_witness: bool,
    pub quiet: bool,
    pub coverage: bool,
    pub progress_s: ::core::ffi::c_int,
    pub trace_out: *const ::core::ffi::c_char,
    pub replay_in: *const ::core::ffi::c_char,
    pub client_budget: ::core::ffi::c_int,
    pub drop_budget: ::core::ffi::c_int,
    pub dup_budget: ::core::ffi::c_int,
    pub crash_budget: ::core::ffi::c_int,
    pub net_cap: ::core::ffi::c_int,
    pub persist_cap: ::core::ffi::c_int,
    pub reply_cap: ::core::ffi::c_int,
    pub net: CmcNet,
    pub live_steps: ::core::ffi::c_int,
    pub out: *mut FILE,
    pub budgets: *const ::core::ffi::c_char,
    pub symmetry: bool,
}
impl Default for CmcOptions {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct CmcResult {
    pub verdict: CmcVerdict,
    pub prop: *const ::core::ffi::c_char,
    pub why: [::core::ffi::c_char; 512usize],
    pub distinct: u64,
    pub generated: u64,
    pub left: u64,
    pub depth: ::core::ffi::c_int,
    pub trace_len: ::core::ffi::c_int,
    pub fair_from: ::core::ffi::c_int,
    pub trace: *mut CmcAction,
    pub nwitness: ::core::ffi::c_int,
    pub witness_name: [*const ::core::ffi::c_char; 16usize],
    pub witness_depth: [::core::ffi::c_int; 16usize],
    pub cov_gen: [u64; 256usize],
    pub cov_new: [u64; 256usize],
    pub cov_sample: [CmcAction; 256usize],
    pub wall_s: f64,
}
impl Default for CmcResult {
    fn default() -> Self {
        let mut s = ::core::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::core::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
unsafe extern "C" {
    pub fn cmc_options_default_v3(options: *mut CmcOptions);
}
unsafe extern "C" {
    pub fn cmc_run_new_v3(
        model: *const CmcModel,
        cfg: *const ::core::ffi::c_char,
        props: *const *const ::core::ffi::c_char,
        options: *const CmcOptions,
        err: *mut ::core::ffi::c_char,
        err_size: usize,
    ) -> *mut CmcRun;
}
unsafe extern "C" {
    pub fn cmc_run_free(run: *mut CmcRun);
}
unsafe extern "C" {
    pub fn cmc_check(run: *mut CmcRun, result: *mut CmcResult);
}
unsafe extern "C" {
    pub fn cmc_result_free(result: *mut CmcResult);
}
unsafe extern "C" {
    pub fn cmc_describe_action(run: *mut CmcRun, action: CmcAction, f: *mut FILE);
}
unsafe extern "C" {
    pub fn cmc_print_trace(
        run: *mut CmcRun,
        trace: *const CmcAction,
        n: ::core::ffi::c_int,
        f: *mut FILE,
    );
}
unsafe extern "C" {
    pub fn cmc_write_replay(
        run: *mut CmcRun,
        path: *const ::core::ffi::c_char,
        trace: *const CmcAction,
        n: ::core::ffi::c_int,
    ) -> ::core::ffi::c_int;
}
unsafe extern "C" {
    pub fn cmc_world_size(run: *const CmcRun) -> usize;
}
unsafe extern "C" {
    pub fn cmc_world_init(run: *mut CmcRun, world: *mut u8);
}
unsafe extern "C" {
    pub fn cmc_enabled(
        run: *mut CmcRun,
        world: *const u8,
        acts: *mut CmcAction,
        max: ::core::ffi::c_int,
    ) -> ::core::ffi::c_int;
}
unsafe extern "C" {
    pub fn cmc_apply(run: *mut CmcRun, world: *mut u8, action: CmcAction) -> ::core::ffi::c_int;
}
unsafe extern "C" {
    pub fn cmc_fingerprint(bytes: *const u8, len: usize, hash: *mut u64);
}
