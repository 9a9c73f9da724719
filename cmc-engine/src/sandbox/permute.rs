//! Has a core rename the nodes in a body. A state is renamed by a [`Call`](super::Call).

use cmc_sys::{CMC_DATA_MESSAGE, CMC_DATA_RECORD, CmcDataKind};

use crate::Run;
use crate::guard::Fenced;
use crate::model::{BODY_BYTES, MAX_NODES};

/// The body with each node's name replaced by the one in `to`. With no hook, it names none.
/// One that has no kind is the history.
pub fn permuted_body(
    run: &Run,
    kind: Option<CmcDataKind>,
    to: &[u8; MAX_NODES],
    body: &[u8],
) -> Result<Vec<u8>, String> {
    let (model, cfg, to) = (run.model(), run.cfg(), to.as_ptr());
    let mut buffer = Fenced::new(body.len().max(BODY_BYTES));
    buffer.bytes_mut()[..body.len()].copy_from_slice(body);
    let (bytes, guard) = (buffer.bytes_mut().as_mut_ptr(), run.hook_guard());
    let of_history = model.history.and_then(|it| it.permute);
    // SAFETY: the buffer holds the body, and `Model` vouches for the hooks.
    let (hook, ran) = unsafe {
        match (kind, model.core.permute_bytes, model.core.permute_msg) {
            (None, ..) => (
                "permute_history",
                guard.call(|| of_history.map_or((), |hook| hook(cfg, to, bytes))),
            ),
            (Some(kind), Some(hook), _) => (
                "permute_bytes",
                guard.call(|| hook(cfg, kind, to, bytes, body.len())),
            ),
            (Some(CMC_DATA_MESSAGE | CMC_DATA_RECORD), _, Some(hook)) => {
                let len = u16::try_from(body.len()).map_err(|_| {
                    format!(
                        "a body of {} bytes needs the hook permute_bytes",
                        body.len()
                    )
                })?;
                ("permute_msg", guard.call(|| hook(cfg, to, bytes, len)))
            }
            _ => return Ok(body.to_vec()),
        }
    };
    ran.map_err(|fault| format!("{hook} {fault}"))?;
    Ok(buffer.bytes()[..body.len()].to_vec())
}
