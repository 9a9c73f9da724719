//! The callbacks of a `CmcCore`: each decodes its arguments, calls the core, and encodes the result.
//!
//! A node's bytes are its durable part and then its state. Only the engine calls these functions,
//! with the pointers that `cmc.h` promises, and only for an `F` that a `Model` was given.

use core::ffi::{CStr, c_char, c_int, c_void};

use cmc_sys::outputs::{BODY_OFFSET, OutputLayout};
use cmc_sys::{CmcAction, CmcCore, CmcDataKind, CmcEvent, CmcOut, FILE};

use super::foreign::{conjure, guard, load, print, show, store};
use super::world::{pack_action, unpack_action};
use crate::data::largest;
use crate::{Context, Core, Data, Event, Exported, NodeId, Output, RequestId, Settings};

/// The callbacks that every model of a core has.
pub fn core<C: Exported<Config: Settings>>() -> CmcCore {
    const {
        assert!(
            C::Config::SIZE <= 256,
            "a configuration has at most 256 bytes"
        );
        assert!(C::Reply::SIZE <= 4, "a reply has at most 4 bytes");
        assert!(
            layout::<C>().msg_max <= OutputLayout::WIDEST.msg_max,
            "a message, record or request has at most 1024 bytes"
        );
        assert!(layout::<C>().is_valid(), "MAX_OUTPUTS is from 16 to 4096");
    }
    CmcCore {
        state_size: C::Durable::SIZE + C::SIZE,
        durable_size: C::Durable::SIZE,
        cfg_size: C::Config::SIZE,
        cfg_default: Some(cfg_default::<C>),
        cfg_set: Some(cfg_set::<C>),
        init: Some(init::<C>),
        step: Some(step::<C>),
        apply_persist: Some(apply_persist::<C>),
        describe: Some(describe::<C>),
        describe_msg: Some(describe_msg::<C>),
        describe_data: Some(describe_data::<C>),
        ..CmcCore::default()
    }
}

/// The limits that a C core with these types would be compiled with.
const fn layout<C: Core>() -> OutputLayout {
    OutputLayout {
        msg_max: largest(&[
            OutputLayout::DEFAULT.msg_max,
            C::Message::SIZE,
            C::Record::SIZE,
            C::Request::SIZE,
        ]),
        out_max: C::MAX_OUTPUTS,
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
    // SAFETY: `cfg` holds a configuration, and `body` has room for the widest request.
    guard(|| unsafe {
        let request = conjure::<F>()(&load(cfg), node as NodeId, number as RequestId);
        store(&request, body.cast());
    });
    C::Request::SIZE as c_int
}

unsafe extern "C" fn init<C: Exported>(cfg: *const c_void, node: c_int, bytes: *mut c_void) {
    // SAFETY: `cfg` holds a configuration, and `bytes` has room for a node.
    guard(|| unsafe {
        let (config, id) = (load(cfg), node as NodeId);
        store(&C::enter_init_durable(&config, id), bytes);
        store(
            &C::enter_init(&config, id),
            bytes.byte_add(C::Durable::SIZE),
        );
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
    guard(|| unsafe {
        let (config, id, event) = (load(cfg), node as NodeId, load_event::<C>(&*event));
        let state_bytes = bytes.byte_add(C::Durable::SIZE);
        // A crash leaves zeros, which need not be a state at all.
        let mut state = match event {
            Event::Restart => C::enter_init(&config, id),
            _ => load(state_bytes),
        };
        let mut cx = Context {
            config: &config,
            id,
            durable: &load(bytes),
            emit: &mut |output| push(out, &output),
        };
        state.enter_step(event, &mut cx);
        store(&state, state_bytes);
    });
}

/// # Safety
///
/// The event's body must be one that this core or its model encoded.
unsafe fn load_event<C: Core>(event: &CmcEvent) -> Event<C> {
    let body = event.body.cast();
    // SAFETY: the kind says which type the body has.
    unsafe {
        match event.kind.into() {
            cmc_sys::CMC_EV_RECV => Event::Message {
                from: event.src,
                message: load(body),
            },
            cmc_sys::CMC_EV_TIMER => Event::Timer(event.arg as u8),
            cmc_sys::CMC_EV_FLUSHED => Event::Flushed(load(body)),
            cmc_sys::CMC_EV_WAKE => Event::Wake(event.arg as u8),
            cmc_sys::CMC_EV_CLIENT => Event::Request {
                id: event.arg.into(),
                request: load(body),
            },
            cmc_sys::CMC_EV_RESTART => Event::Restart,
            cmc_sys::CMC_EV_ACTION => Event::Request {
                id: 0,
                request: unpack_action(event.action),
            },
            cmc_sys::CMC_EV_CONN_RESET => Event::ConnectionReset(event.src),
            kind => panic!("this version of cmc-core knows no event of kind {kind}"),
        }
    }
}

/// Adds an output, as `cmc_out_push` does.
///
/// # Safety
///
/// `out` must have room for the core's [`layout`].
unsafe fn push<C: Core>(out: *mut CmcOut, output: &Output<C>) {
    let layout = const { layout::<C>() };
    // SAFETY: every offset is within the layout, and aligned as C aligns it.
    unsafe {
        (*out).layout = layout.stamp();
        let index = (*out).n as usize;
        if index >= layout.out_max {
            (*out).overflow = (*out).overflow.saturating_add(1);
            return;
        }
        let slot = out
            .byte_add(layout.offset(index))
            .cast::<cmc_sys::CmcOutput>();
        slot.cast::<u8>()
            .write_bytes(0, BODY_OFFSET + layout.msg_max);
        let body = slot.byte_add(BODY_OFFSET).cast();
        let (kind, dst, len, arg) = match *output {
            Output::Send { to, ref message } => {
                store(message, body);
                (cmc_sys::CMC_OUT_SEND, to, C::Message::SIZE, 0)
            }
            Output::SetTimer(timer) => (cmc_sys::CMC_OUT_SET_TIMER, 0, 0, timer.into()),
            Output::CancelTimer(timer) => (cmc_sys::CMC_OUT_CANCEL_TIMER, 0, 0, timer.into()),
            Output::Persist(ref record) => {
                store(record, body);
                (cmc_sys::CMC_OUT_PERSIST, 0, C::Record::SIZE, 0)
            }
            Output::Wake(waiter) => (cmc_sys::CMC_OUT_WAKE, 0, 0, waiter.into()),
            Output::Reply { id, ref reply } => {
                let mut value = [0; 4];
                reply.write(&mut value[..C::Reply::SIZE]);
                // No request has the number 255, so the engine refuses a wild id.
                let number = id.try_into().unwrap_or(u8::MAX);
                (cmc_sys::CMC_OUT_REPLY, number, 0, u32::from_le_bytes(value))
            }
        };
        ((*slot).kind, (*slot).dst) = (kind as u8, dst);
        ((*slot).len, (*slot).arg) = (len as u16, arg);
        (*out).n += 1;
    }
}

unsafe extern "C" fn apply_persist<C: Exported>(
    cfg: *const c_void,
    node: c_int,
    bytes: *mut c_void,
    record: *const u8,
    _len: u16,
) {
    // SAFETY: the pointers hold a configuration, a node and a record.
    guard(|| unsafe {
        let mut durable = load(bytes);
        C::enter_apply(
            &load(cfg),
            node as NodeId,
            &mut durable,
            &load(record.cast()),
        );
        store(&durable, bytes);
    });
}

pub unsafe extern "C" fn direct_actions<C: Core, F>(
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
        let state = load(bytes.byte_add(C::Durable::SIZE));
        conjure::<F>()(&load(cfg), &state, &mut |request| {
            assert!(count < max, "more than {max} actions are enabled");
            actions.add(count as usize).write(pack_action(&request));
            count += 1;
        });
    });
    count
}

unsafe extern "C" fn describe<C: Core>(
    _cfg: *const c_void,
    _node: c_int,
    bytes: *const c_void,
    file: *mut FILE,
) {
    // SAFETY: the pointers hold a node and an open stream.
    guard(|| unsafe {
        let (durable, state) = load::<(C::Durable, C)>(bytes);
        print(file, format_args!("{state:?}"));
        if C::Durable::SIZE > 0 {
            print(file, format_args!(", durable: {durable:?}"));
        }
    });
}

unsafe extern "C" fn describe_msg<C: Core>(_cfg: *const c_void, body: *const u8, file: *mut FILE) {
    // SAFETY: the pointers hold a message and an open stream.
    guard(|| unsafe { show::<C::Message>(body.cast(), file) });
}

unsafe extern "C" fn describe_data<C: Core>(
    _cfg: *const c_void,
    kind: CmcDataKind,
    body: *const u8,
    file: *mut FILE,
) {
    let body = body.cast();
    // SAFETY: the kind says which type the body has, and the stream is open.
    guard(|| unsafe {
        match kind {
            cmc_sys::CMC_DATA_RECORD => show::<C::Record>(body, file),
            cmc_sys::CMC_DATA_REQUEST => show::<C::Request>(body, file),
            cmc_sys::CMC_DATA_REPLY => show::<C::Reply>(body, file),
            _ => {}
        }
    });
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
