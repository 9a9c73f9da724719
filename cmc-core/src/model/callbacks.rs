//! The callbacks of a `CmcCore`: each decodes its arguments, calls the core, and encodes the result.
//!
//! Only the engine calls these functions, with the pointers that `cmc.h` promises, and only for an
//! `F` that a `Model` was given.

use core::borrow::Borrow;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::fmt::{self, Display};
use core::slice;

use cmc_sys::{CMC_BYTES_LIMIT, CmcAction, CmcCore, CmcDataKind, CmcEvent, CmcOut, FILE};

use super::foreign::{conjure, guard, guard_core, print};
use super::outputs::Outputs;
use super::world::{pack_action, unpack_action};
use crate::export::apply_bytes;
use crate::storage::{Storage, decode, load, store};
use crate::{Context, Core, Data, Event, Exported, NodeId, RequestId, Settings};

/// The callbacks that every model of a core has.
pub fn core<C: Exported<Config: Settings>>() -> CmcCore {
    const {
        assert!(
            C::Config::IS_FIXED && C::Config::SIZE <= 256,
            "a configuration has a fixed size of at most 256 bytes"
        );
    }
    CmcCore {
        state_size: C::Storage::SIZE,
        durable_size: C::Storage::DURABLE_SIZE,
        cfg_size: C::Config::SIZE,
        cfg_default: Some(cfg_default::<C>),
        cfg_set: Some(cfg_set::<C>),
        init: Some(init::<C, C::Storage>),
        step: Some(step::<C>),
        apply_record: Some(apply_record::<C>),
        describe: (!C::Storage::IS_HEAP).then_some(describe::<C>),
        describe_bytes: Some(describe_bytes::<C>),
        starts: C::STARTS,
        heap: C::Storage::IS_HEAP,
        is_rust: true,
        ..CmcCore::default()
    }
}

/// # Safety
///
/// `len` bytes at `body` must be readable. It may be null if there are none.
#[inline]
unsafe fn body_of<'a>(body: *const u8, len: usize) -> &'a [u8] {
    match len {
        0 => &[],
        // SAFETY: the caller vouches for the bytes.
        _ => unsafe { slice::from_raw_parts(body, len) },
    }
}

unsafe extern "C" fn cfg_default<C: Core<Config: Settings>>(cfg: *mut c_void) {
    // SAFETY: `cfg` has room for a configuration.
    guard(|| unsafe { store(&C::Config::default(), cfg) });
}

unsafe extern "C" fn cfg_set<C: Core<Config: Settings>>(
    cfg: *mut c_void,
    key: *const c_char,
    value: *const c_char,
) -> c_int {
    // SAFETY: `cfg` holds a configuration, and the others are C strings.
    let accepted = guard(|| unsafe {
        let mut config: C::Config = load(cfg);
        let text = |text| CStr::from_ptr(text).to_str().ok();
        config.set(text(key)?, text(value)?)?;
        store(&config, cfg);
        Some(())
    });
    accepted.is_none().into()
}

pub unsafe extern "C" fn nodes<C: Core, F>(cfg: *const c_void) -> c_int
where
    F: Fn(&C::Config) -> NodeId + Copy + Sync + 'static,
{
    // SAFETY: `cfg` holds a configuration.
    guard(|| unsafe { conjure::<F>()(&load(cfg)) }).into()
}

pub unsafe extern "C" fn node_flag<C: Core, F>(cfg: *const c_void, node: c_int) -> c_int
where
    F: Fn(&C::Config, NodeId) -> bool + Copy + Sync + 'static,
{
    // SAFETY: `cfg` holds a configuration.
    guard(|| unsafe { conjure::<F>()(&load(cfg), node as NodeId) }).into()
}

pub unsafe extern "C" fn request<C: Core, F>(
    cfg: *const c_void,
    node: c_int,
    number: c_int,
    body: *mut u8,
) -> c_int
where
    F: Fn(&C::Config, NodeId, RequestId) -> C::Request + Copy + Sync + 'static,
{
    // SAFETY: `cfg` holds a configuration, and `body` has room for the longest request.
    guard(|| unsafe {
        let bytes = conjure::<F>()(&load(cfg), node as NodeId, number as RequestId).to_bytes();
        let len = bytes.len();
        assert!(
            len <= CMC_BYTES_LIMIT as usize,
            "a request has {len} bytes, and the most is {CMC_BYTES_LIMIT}"
        );
        body.copy_from_nonoverlapping(bytes.as_ptr(), len);
        len as c_int
    })
}

/// The engine finds the type of a heap in this function's debug information, by the name `Root`.
unsafe extern "C" fn init<C: Exported, Root: Storage<C>>(
    cfg: *const c_void,
    node: c_int,
    bytes: *mut c_void,
) {
    // SAFETY: `cfg` holds a configuration, and `bytes` has room for a node.
    guard_core::<C>(|| unsafe {
        let (config, id) = (load(cfg), node as NodeId);
        let durable = C::enter_init_durable(&config, id);
        Root::init(bytes, durable, C::enter_init(&config, id));
    });
}

unsafe extern "C" fn step<C: Exported>(
    cfg: *const c_void,
    node: c_int,
    bytes: *mut c_void,
    event: *const CmcEvent,
    out: *mut CmcOut,
) {
    // SAFETY: the pointers hold a configuration, a node, an event and room for the widest outputs.
    guard_core::<C>(|| unsafe {
        let (config, id, input) = (load(cfg), node as NodeId, load_input::<C>(&*event));
        // A crash leaves zeros, which need not be a state at all.
        let fresh =
            matches!(input, Input::Event(Event::Restart)).then(|| C::enter_init(&config, id));
        C::Storage::change_state(bytes, fresh, |state, durable| {
            let mut cx = Context {
                config: &config,
                id,
                durable,
                glue: &mut Outputs::new(out),
            };
            match input {
                Input::Event(event) => state.enter_step(event, &mut cx),
                Input::Start => state.enter_start(&mut cx),
                Input::WriteFailed(record) => state.enter_write_failed(record, &mut cx),
            }
        });
    });
}

/// What a `CmcEvent` is to a core, which has an entry point for each.
enum Input<C: Core> {
    Event(Event<C>),
    Start,
    WriteFailed(C::Record),
}

/// # Safety
///
/// The event must be one that the engine made.
unsafe fn load_input<C: Core>(event: &CmcEvent) -> Input<C> {
    let len = match event.len.into() {
        cmc_sys::CMC_LONG => event.action as usize,
        len => len as usize,
    };
    // SAFETY: the body has that length.
    let body = unsafe { body_of(event.body, len) };
    Input::Event(match event.kind.into() {
        cmc_sys::CMC_EV_START => return Input::Start,
        cmc_sys::CMC_EV_WRITE_FAILED => return Input::WriteFailed(decode(body)),
        cmc_sys::CMC_EV_RECV => Event::Message {
            from: event.src,
            message: decode(body),
        },
        cmc_sys::CMC_EV_TIMER => Event::Timer(event.arg as u8),
        cmc_sys::CMC_EV_FLUSHED => Event::Flushed(decode(body)),
        cmc_sys::CMC_EV_WAKE => Event::Wake(event.arg as u8),
        cmc_sys::CMC_EV_CLIENT => Event::Request {
            id: event.arg.into(),
            request: decode(body),
        },
        cmc_sys::CMC_EV_RESTART => Event::Restart,
        cmc_sys::CMC_EV_ACTION => Event::Request {
            id: 0,
            request: unpack_action(event.action),
        },
        cmc_sys::CMC_EV_CONN_RESET => Event::ConnectionReset(event.src),
        kind => panic!("this version of cmc-core knows no event of kind {kind}"),
    })
}

unsafe extern "C" fn apply_record<C: Exported>(
    cfg: *const c_void,
    node: c_int,
    bytes: *mut c_void,
    body: *const u8,
    len: usize,
) {
    // SAFETY: the pointers hold a configuration, a node and a record of that length.
    guard_core::<C>(|| unsafe {
        let config = load(cfg);
        C::Storage::change_durable(bytes, |durable| {
            apply_bytes::<C>(&config, node as NodeId, durable, body_of(body, len));
        });
    });
}

pub unsafe extern "C" fn direct_actions<C: Exported, F>(
    cfg: *const c_void,
    bytes: *const c_void,
    actions: *mut CmcAction,
    max: c_int,
) -> c_int
where
    F: Fn(&C::Config, &C, &mut dyn FnMut(C::Request)) + Copy + Sync + 'static,
{
    let mut count: c_int = 0;
    // SAFETY: the pointers hold a configuration, a node and room for `max` actions.
    guard(|| unsafe {
        let state = C::Storage::state(bytes);
        conjure::<F>()(&load(cfg), state.borrow(), &mut |request| {
            assert!(count < max, "more than {max} actions are enabled");
            actions.add(count as usize).write(pack_action(&request));
            count += 1;
        });
    });
    count
}

unsafe extern "C" fn describe<C: Exported>(
    _cfg: *const c_void,
    _node: c_int,
    bytes: *const c_void,
    file: *mut FILE,
) {
    // SAFETY: the pointers hold a node and an open stream.
    guard(|| unsafe {
        let node = fmt::from_fn(|f| C::Storage::describe(bytes, f));
        print(file, format_args!("{node}"));
    });
}

pub unsafe extern "C" fn describe_with<C: Exported, F, R: Display>(
    _cfg: *const c_void,
    _node: c_int,
    bytes: *const c_void,
    file: *mut FILE,
) where
    F: Fn(&C) -> R + Copy + Sync + 'static,
{
    // SAFETY: the pointers hold a node and an open stream.
    guard(|| unsafe {
        let line = conjure::<F>()(C::Storage::state(bytes).borrow());
        print(file, format_args!("{line}"));
    });
}

unsafe extern "C" fn describe_bytes<C: Core>(
    _cfg: *const c_void,
    kind: CmcDataKind,
    body: *const u8,
    len: usize,
    file: *mut FILE,
) {
    // SAFETY: the body has that length, and the stream is open.
    guard(|| unsafe {
        let body = body_of(body, len);
        let show = |value: &dyn fmt::Debug| print(file, format_args!("{value:?}"));
        match kind {
            cmc_sys::CMC_DATA_MESSAGE => show(&decode::<C::Message>(body)),
            cmc_sys::CMC_DATA_RECORD => show(&decode::<C::Record>(body)),
            cmc_sys::CMC_DATA_REQUEST => show(&decode::<C::Request>(body)),
            cmc_sys::CMC_DATA_REPLY => show(&decode::<C::Reply>(body)),
            _ => {}
        }
    });
}

pub unsafe extern "C" fn describe_history<H: Data>(
    _cfg: *const c_void,
    bytes: *const u8,
    file: *mut FILE,
) {
    // SAFETY: the bytes hold an `H`, and the stream is open.
    guard(|| unsafe { print(file, format_args!("{:?}", load::<H>(bytes.cast()))) });
}

pub unsafe extern "C" fn describe_action<C: Core>(
    _cfg: *const c_void,
    action: CmcAction,
    file: *mut FILE,
) {
    // SAFETY: the stream is open.
    guard(|| unsafe {
        print(
            file,
            format_args!("{:?}", unpack_action::<C::Request>(action)),
        )
    });
}
