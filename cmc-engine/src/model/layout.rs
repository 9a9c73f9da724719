//! Where things lie in a *raw world*, which is the flat bytes that the C interface deals in.
//!
//! Node states come first, then what else properties see, then the hidden part. The size is the
//! same as libcmc's.

use std::ffi::c_void;
use std::ptr;

use cmc_sys::outputs::OutputLayout;
use cmc_sys::world::{Layout, REPLY_SIZE, RequestBody};

use super::Model;
use crate::Budgets;

/// The most bytes in a message, record, request or reply.
pub const LONGEST_BODY: usize = cmc_sys::CMC_BYTES_LIMIT as usize;
/// Bytes to which a shorter body is padded with zeros.
pub const BODY_BYTES: usize = OutputLayout::WIDEST.msg_max;
/// Bytes that a message or a record takes in the hidden part: a length, then the body.
pub const BODY_SLOT: usize = 1 + cmc_sys::CMC_MSG_MAX as usize;

/// The layout of a run's raw worlds, and their size.
pub fn lay_out(
    model: &Model,
    budgets: &Budgets,
    cfg: *const c_void,
    nodes: usize,
    state_size: usize,
    request_log: Option<&[RequestBody]>,
) -> (Layout, usize) {
    let [clients, net_cap, persist_cap, reply_cap] = [
        budgets.clients,
        budgets.net_cap,
        budgets.persist_cap,
        budgets.reply_cap,
    ]
    .map(usize::from);
    let logged = usize::from(request_log.is_some());
    let requests_at = nodes * state_size;
    let answers_at = requests_at + nodes + 1 + reply_cap * REPLY_SIZE;
    let made_after_at = answers_at + logged * reply_cap;
    let logs_end = made_after_at + logged * nodes * clients;
    let has_faults = usize::from(budgets.downs != 0 || budgets.cuts != 0);
    let history_size = model.history.map_or(0, |it| it.size);
    let alignment = if history_size == 0 {
        1
    } else {
        align_of::<u128>()
    };
    let layout = Layout {
        faults_at: has_faults * logs_end,
        history_at: (logs_end + has_faults * (1 + nodes)).next_multiple_of(alignment),
        history_size,
        cfg,
        nodes,
        state_size,
        direct: model.is_direct(),
        requests_at,
        replies_at: requests_at + nodes,
        clients,
        request_bodies: request_log.map_or(ptr::null(), <[_]>::as_ptr),
        answers_at,
        made_after_at,
        long_bodies: Default::default(),
        open_node: None,
        open_size: model.core.state_size,
    };
    // A budget that libcmc lacks may need a byte for each timer.
    let more_budgets = budgets.stated().filter(|key| !key.is_in_libcmc()).count() * 16;
    let rest = 7 + more_budgets + nodes * (5 + persist_cap * BODY_SLOT) + net_cap * (3 + BODY_SLOT);
    let size = if layout.direct {
        requests_at
    } else {
        hidden_part_at(&layout) + rest
    };
    (layout, size.next_multiple_of(8))
}

/// The offset of the part that properties do not see.
pub fn hidden_part_at(layout: &Layout) -> usize {
    layout.history_at + layout.history_size
}
