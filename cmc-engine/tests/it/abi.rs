//! A protocol behind the C interface, which is how the engine sees it.
//!
//! The callbacks rely on what `cmc.h` promises of their arguments. They assert the rest, and a
//! failed assertion aborts the call, which no reference result matches.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::{ptr, slice};

use cmc_engine::{Model, PropertyKind, Run, Setup};
use cmc_sys::outputs::{BODY_OFFSET, OutputLayout};
use cmc_sys::world::WorldRef;
use cmc_sys::*;

use crate::on_heap::Root;
use crate::protocol::{Event, Output, Property, Protocol, Request, Shape, View};

/// Calls `body` with a run of the protocol, of whose properties the first `always` are always
/// checked. The configuration says where the protocol is, so that of `setup` is not used.
pub fn with_run<T>(
    protocol: &dyn Protocol,
    properties: &[Property],
    always: usize,
    setup: Setup,
    body: impl FnOnce(&Run) -> T,
) -> T {
    let shape = protocol.shape();
    let core = CmcCore {
        name: c"test".as_ptr(),
        state_size: if shape.on_heap {
            size_of::<Root>()
        } else {
            shape.state_size
        },
        durable_size: if shape.on_heap && shape.durable_size != 0 {
            Root::DURABLE_SIZE
        } else {
            shape.durable_size
        },
        heap: shape.on_heap,
        cfg_size: size_of::<usize>(),
        cfg_default: Some(cfg_default),
        cfg_set: Some(cfg_set),
        nnodes: (!shape.direct).then_some(nnodes),
        init: Some(init),
        step: Some(step),
        apply_persist: shape.has_apply_persist.then_some(apply_persist),
        direct_actions: shape.direct.then_some(direct_actions),
        clients: (shape.clients != u8::MAX).then_some(clients),
        crashable: (shape.crashable != u8::MAX).then_some(crashable),
        request: shape.has_request_log.then_some(request),
        starts: shape.starts,
        symmetry: Some(symmetry),
        permute: Some(permute),
        permute_msg: Some(permute_msg),
        ..CmcCore::default()
    };
    let name = |property: &Property| CString::new(property.name).unwrap();
    let names: Vec<_> = properties.iter().map(name).collect();
    let properties: Vec<_> = properties.iter().zip(&names).map(raw_property).collect();
    let model = CmcModel {
        name: c"test".as_ptr(),
        core: &core,
        props: properties.as_ptr(),
        nprops: properties.len() as c_int,
        nalways: always as c_int,
        history_size: shape.has_history.into(),
        history: shape.has_history.then_some(history),
        ..CmcModel::default()
    };
    // SAFETY: the model is well formed, and outlives the run.
    let model = unsafe { Model::from_raw(&model) }.unwrap();
    let cfg = format!("at={}", (&raw const protocol).expose_provenance());
    body(&Run::new(&model, &Setup { cfg, ..setup }).unwrap())
}

#[rustfmt::skip]
fn raw_property((property, name): (&Property, &CString)) -> CmcProp {
    let state = [
        holds::<0>, holds::<1>, holds::<2>, holds::<3>, holds::<4>,
        holds::<5>, holds::<6>, holds::<7>, holds::<8>, holds::<9>,
    ];
    let action = [allows::<0>, allows::<1>, allows::<2>, allows::<3>];
    let kind = match property.kind {
        PropertyKind::Invariant => CMC_INV,
        PropertyKind::Action => CMC_ACTION_PROP,
        PropertyKind::Witness => CMC_WITNESS,
        PropertyKind::Quiescent => CMC_QUIESCENT,
        PropertyKind::Eventually | PropertyKind::Engine => CMC_EVENTUALLY,
    };
    CmcProp {
        kind,
        name: name.as_ptr(),
        state: (kind != CMC_ACTION_PROP).then(|| state[property.id]),
        action: (kind == CMC_ACTION_PROP).then(|| action[property.id]),
    }
}

unsafe fn protocol<'a>(cfg: *const c_void) -> &'a dyn Protocol {
    // SAFETY: `cfg_set` stored the address of a reference that outlives the run.
    unsafe { *ptr::with_exposed_provenance(cfg.cast::<usize>().read_unaligned()) }
}

unsafe fn with_state(
    cfg: *const c_void,
    state: *mut c_void,
    change: impl FnOnce(&dyn Protocol, &mut [u8]),
) {
    // SAFETY: the engine passes the configuration and a state of the declared size.
    unsafe {
        let (protocol, shape) = (protocol(cfg), protocol(cfg).shape());
        if shape.on_heap {
            Root::change(state, [shape.state_size, shape.durable_size], |it| {
                change(protocol, it)
            });
        } else {
            change(
                protocol,
                slice::from_raw_parts_mut(state.cast(), shape.state_size),
            );
        }
    }
}

unsafe extern "C" fn cfg_default(_cfg: *mut c_void) {}

unsafe extern "C" fn cfg_set(cfg: *mut c_void, _key: *const c_char, at: *const c_char) -> c_int {
    // SAFETY: the value is a C string, and `cfg_size` is an address's.
    unsafe {
        let address = CStr::from_ptr(at).to_str().unwrap().parse().unwrap();
        cfg.cast::<usize>().write_unaligned(address);
    }
    0
}

unsafe extern "C" fn nnodes(cfg: *const c_void) -> c_int {
    // SAFETY: the engine passes the configuration.
    unsafe { protocol(cfg) }.shape().nodes as c_int
}

unsafe extern "C" fn clients(cfg: *const c_void, node: c_int) -> c_int {
    // SAFETY: the engine passes the configuration.
    c_int::from(unsafe { protocol(cfg) }.shape().clients) & 1 << node
}

unsafe extern "C" fn crashable(cfg: *const c_void, node: c_int) -> c_int {
    // SAFETY: the engine passes the configuration.
    c_int::from(unsafe { protocol(cfg) }.shape().crashable) & 1 << node
}

unsafe extern "C" fn init(cfg: *const c_void, node: c_int, state: *mut c_void) {
    // SAFETY: the engine passes the configuration and a state.
    unsafe {
        with_state(cfg, state, |protocol, state| {
            protocol.init(node as usize, state)
        })
    };
}

unsafe extern "C" fn symmetry(cfg: *const c_void, class_of: *mut c_int, _max: c_int) -> c_int {
    // SAFETY: the engine passes the configuration, and room for a class for each node.
    unsafe {
        let Shape { nodes, classes, .. } = protocol(cfg).shape();
        class_of.copy_from(classes.map(c_int::from).as_ptr(), nodes);
        nodes as c_int
    }
}

unsafe extern "C" fn permute(cfg: *const c_void, to: *const u8, _node: c_int, state: *mut c_void) {
    // SAFETY: the engine passes the configuration, a renaming and a state.
    unsafe {
        with_state(cfg, state, |protocol, state| {
            protocol.permute(slice::from_raw_parts(to, 8), state)
        })
    };
}

unsafe extern "C" fn permute_msg(cfg: *const c_void, to: *const u8, body: *mut u8, len: u16) {
    // SAFETY: the engine passes the configuration, a renaming and a body of that length.
    unsafe {
        let body = slice::from_raw_parts_mut(body, len.into());
        protocol(cfg).permute_body(slice::from_raw_parts(to, 8), body);
    }
}

unsafe extern "C" fn request(cfg: *const c_void, node: c_int, n: c_int, body: *mut u8) -> c_int {
    // SAFETY: the engine passes the configuration and room for a message.
    unsafe {
        let request = protocol(cfg).request(node as usize, n as u8);
        body.copy_from(request.as_ptr(), request.len());
        request.len() as c_int
    }
}

unsafe extern "C" fn apply_persist(
    cfg: *const c_void,
    _node: c_int,
    state: *mut c_void,
    body: *const u8,
    len: u16,
) {
    // SAFETY: the engine passes the start of a whole state, and a record of `len` bytes.
    unsafe {
        let record = slice::from_raw_parts(body, len.into());
        with_state(cfg, state, |protocol, state| {
            protocol.apply_persist(state, record)
        });
    }
}

unsafe extern "C" fn direct_actions(
    cfg: *const c_void,
    state: *const c_void,
    actions: *mut CmcAction,
    max: c_int,
) -> c_int {
    // SAFETY: the engine passes a state, and room for `max` actions.
    unsafe {
        let protocol = protocol(cfg);
        let state = slice::from_raw_parts(state.cast(), protocol.shape().state_size);
        protocol.direct_actions(state).map_or(-1, |listed| {
            assert!(listed.len() <= max as usize);
            actions.copy_from(listed.as_ptr(), listed.len());
            listed.len() as c_int
        })
    }
}

unsafe extern "C" fn step(
    cfg: *const c_void,
    node: c_int,
    state: *mut c_void,
    event: *const CmcEvent,
    out: *mut CmcOut,
) {
    // SAFETY: the engine passes a state, an event, and room for outputs in any layout.
    unsafe {
        let Shape {
            msg_max, out_max, ..
        } = protocol(cfg).shape();
        assert_eq!(((*out).n, (*out).overflow), (0, 0));
        let event = read_event(&*event, msg_max);
        let choose = &mut |bound| (*out).choose.unwrap()((*out).context, bound as c_int) as usize;
        with_state(cfg, state, |protocol, state| {
            for output in protocol.step_choosing(node as usize, state, event, choose) {
                push(out, OutputLayout { msg_max, out_max }, &output);
            }
        });
    }
}

unsafe fn read_event(raw: &CmcEvent, msg_max: usize) -> Event<'_> {
    let body = (!raw.body.is_null()).then(|| {
        // SAFETY: a body is padded to the largest message.
        let padded = unsafe { slice::from_raw_parts(raw.body, msg_max) };
        let (body, padding) = padded.split_at(raw.len as usize);
        assert!(padding.iter().all(|&byte| byte == 0));
        body
    });
    let (src, arg) = (usize::from(raw.src), raw.arg as u8);
    match (u32::from(raw.kind), src, raw.arg, raw.action, body) {
        (CMC_EV_RECV, _, 0, 0, Some(body)) => Event::Recv { src, body },
        (CMC_EV_TIMER, 0, _, 0, None) => Event::Timer(arg),
        (CMC_EV_FLUSHED, 0, 0, 0, Some(body)) => Event::Flushed(body),
        (CMC_EV_WRITE_FAILED, 0, 0, 0, Some(body)) => Event::WriteFailed(body),
        (CMC_EV_WAKE, 0, _, 0, None) => Event::Wake(arg),
        (CMC_EV_CLIENT, 0, _, 0, body) => Event::Client { number: arg, body },
        (CMC_EV_START, 0, 0, 0, None) => Event::Start,
        (CMC_EV_RESTART, 0, 0, 0, None) => Event::Restart,
        (CMC_EV_CONN_RESET, _, 0, 0, None) => Event::Reset { peer: src },
        (CMC_EV_ACTION, 0, 0, action, None) => Event::Direct(action),
        _ => panic!("a malformed event: {raw:?}"),
    }
}

/// As `cmc_out_push`, but with junk wherever the engine must not look.
unsafe fn push(out: *mut CmcOut, layout: OutputLayout, output: &Output) {
    let (kind, dst, arg, body): (_, _, _, &[u8]) = match *output {
        Output::Send { dst, ref body } => (CMC_OUT_SEND, dst as u8, 77, body),
        Output::SetTimer(timer) | Output::SetTimed(timer, _) => {
            (CMC_OUT_SET_TIMER, 77, timer.into(), &[])
        }
        Output::CancelTimer(timer) => (CMC_OUT_CANCEL_TIMER, 77, timer.into(), &[]),
        Output::Persist(ref record) => (CMC_OUT_PERSIST, 77, 77, record),
        Output::PersistSync(ref record) => (CMC_OUT_PERSIST_SYNC, 77, 77, record),
        Output::Wake(waiter) => (CMC_OUT_WAKE, 77, waiter.into(), &[]),
        Output::Reply { request, value } => (CMC_OUT_REPLY, request, value, &[]),
    };
    // SAFETY: the stamp and each slot up to the sink lie within `layout.size()` bytes.
    unsafe {
        let index = (*out).n as usize;
        if index < layout.out_max {
            (*out).n += 1;
        } else {
            (*out).overflow += 1;
        }
        (*out).layout = layout.stamp();
        let slot = out.byte_add(layout.offset(index)).cast::<CmcOutput>();
        ((*slot).kind, (*slot).dst) = (kind as u8, dst);
        ((*slot).len, (*slot).arg) = (body.len() as u16, arg);
        (*slot).has_bytes = 0;
        (*slot).dur = match *output {
            Output::SetTimer(_) => 0,
            Output::SetTimed(_, duration) => u32::from(duration) * 150_000,
            _ => 77,
        };
        let bytes = slot.cast::<u8>().add(BODY_OFFSET);
        ptr::write_bytes(bytes, index as u8 + 1, layout.msg_max);
        bytes.copy_from(body.as_ptr(), body.len().min(layout.msg_max));
    }
}

fn view(world: WorldRef<'_>) -> View<'_> {
    let replies = (0..).map_while(|index| world.reply(index));
    let log = world.request_log().map(|request| Request {
        made_after: request.made_after,
        answer: request.answer.map(|(index, _)| index),
    });
    // SAFETY: the world has the configuration.
    let shape = unsafe { protocol(world.cfg()) }.shape();
    let flat = |state| match shape.on_heap {
        // SAFETY: the state is a root.
        true => &*unsafe { &*<[u8]>::as_ptr(state).cast::<Root>() }
            .flat(shape.state_size)
            .leak(),
        false => state,
    };
    View {
        states: (0..).map_while(|node| world.node(node)).map(flat).collect(),
        requests: (0..world.nodes())
            .map(|node| world.requests(node))
            .collect(),
        replies: replies
            .map(|reply| (reply.node, cmc_sys::world::value_of_reply(reply.body)))
            .collect(),
        log: log.collect(),
        down: (0..shape.nodes)
            .filter(|&node| world.is_down(node))
            .collect(),
        cut: (0..shape.nodes * shape.nodes)
            .map(|it| (it / shape.nodes, it % shape.nodes))
            .filter(|&(from, to)| world.is_cut(from, to))
            .collect(),
        history: world.history().first().copied().unwrap_or(0),
    }
}

unsafe extern "C" fn holds<const ID: usize>(world: *const CmcWorld, _why: *mut CmcWhy) -> bool {
    // SAFETY: the engine passes a world of a live run.
    unsafe {
        let world = WorldRef::from_raw(world);
        protocol(world.cfg()).holds(ID, &view(world))
    }
}

unsafe extern "C" fn history(
    before: *const CmcWorld,
    action: CmcAction,
    after: *const CmcWorld,
    byte: *mut u8,
) {
    // SAFETY: the engine passes two worlds of a live run, and the history.
    unsafe {
        let (before, after) = (WorldRef::from_raw(before), WorldRef::from_raw(after));
        assert_eq!([*byte], before.history());
        *byte = protocol(before.cfg()).history(&view(before), action, &view(after));
    }
}

unsafe extern "C" fn allows<const ID: usize>(
    before: *const CmcWorld,
    action: CmcAction,
    after: *const CmcWorld,
    _why: *mut CmcWhy,
) -> bool {
    // SAFETY: the engine passes two worlds of a live run.
    unsafe {
        let (before, after) = (WorldRef::from_raw(before), WorldRef::from_raw(after));
        protocol(before.cfg()).allows(ID, &view(before), action, &view(after))
    }
}
