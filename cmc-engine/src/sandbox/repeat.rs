//! The twin's side of [`Twin`](crate::Twin).
//!
//! Nothing is guarded, and the state is a heap block of its exact size, so that a sanitizer sees
//! each fault for itself.

use std::time::Duration;

use cmc_heap::Replayer;

use super::call::{Call, difference};
use super::outputs::Outputs;
use super::twin::{Calls, Difference, Preamble};
use crate::Run;
use crate::guard::reported;
use crate::model::BODY_BYTES;

const JUNK: u8 = 0x3c;

struct Repeater<'a> {
    run: &'a Run,
    state: Vec<u8>,
    body: Vec<u8>,
    out: Outputs,
    outputs: Vec<u8>,
}

/// Makes each call again, telling `starting` its position first, and how long it took in the
/// shipping build. The thread needs [`Run::stack_bytes`].
pub fn repeat_calls(
    run: &Run,
    calls: &Calls,
    mut starting: impl FnMut(usize, Duration),
) -> Option<Difference> {
    let (body, out, outputs) = Default::default();
    let state = vec![0; run.root_size()];
    let mut repeater = Repeater {
        run,
        state,
        body,
        out,
        outputs,
    };
    let difference = calls.iter().enumerate().find_map(|(index, call)| {
        let message = match call {
            Some((Preamble { call, millis, .. }, parts)) => {
                starting(index, Duration::from_millis(millis));
                let repeated = match call.kind {
                    Call::ALL_ACTIONS => repeater.repeat_all_actions(parts),
                    _ => repeater.repeat(call, parts),
                };
                let what = repeated.err()?;
                format!("in the instrumented twin, {} {what}", call.callback())
            }
            None => "the instrumented twin was sent a garbled call".to_owned(),
        };
        Some(Difference {
            index,
            message,
            place: None,
        })
    });
    // The library's own statics must be back before it exits, or another thread has a turn.
    if let Some(heaps) = &run.heaps
        && let Some(replayer) = &mut *heaps.replayer.lock()
    {
        replayer.finish();
    }
    difference
}

impl Repeater<'_> {
    /// `after` has the state after each action, each with the same padding.
    fn repeat_all_actions(
        &mut self,
        [before, _, after, actions]: [&[u8]; 4],
    ) -> Result<(), String> {
        self.repeat(
            Call::new(0, Call::DIRECT_ACTIONS),
            [before, &[], before, actions],
        )?;
        let actions = actions.as_chunks().0;
        let stride = (after.len() / actions.len().max(1)).max(before.len());
        // Under a sanitizer, filling and reading the outputs costs more than most steps.
        let out = self.out.clear(0, JUNK);
        for (&action, after) in actions.iter().zip(after.chunks_exact(stride)) {
            let (call, after) = (
                Call::direct(u64::from_ne_bytes(action)),
                &after[..before.len()],
            );
            self.state.copy_from_slice(before);
            let (state, event) = (self.state.as_mut_ptr(), call.event(std::ptr::null(), 0));
            // SAFETY: as in `repeat`.
            unsafe { call.invoke(self.run, state, &event, out) };
            if self.state != after {
                return same_result((after, &[]), (&self.state, &[]));
            }
        }
        reported().map_err(|fault| fault.to_string())?;
        self.outputs.clear();
        Call::direct(0).read(&self.out, &mut self.outputs)?;
        same_result((&[], &[]), (&[], &self.outputs))
    }

    fn repeat(
        &mut self,
        call: Call,
        [before, given, after, emitted]: [&[u8]; 4],
    ) -> Result<(), String> {
        let (run, state) = (self.run, &mut self.state);
        let compared = if run.has_heap() { 0 } else { state.len() };
        if before.len() != compared {
            return Err("has a state of another size".to_owned());
        } else if call.kind == Call::INIT {
            state.fill(0);
        }
        state[..compared].copy_from_slice(before);
        given.clone_into(&mut self.body);
        self.body.resize(given.len().max(BODY_BYTES), 0);
        let event = call.event(self.body.as_ptr(), given.len());
        let (root, out) = (state.as_mut_ptr(), self.out.clear(call.action, JUNK));
        // SAFETY: the buffers have the right sizes, and `malloc` aligns them for any type.
        let invoke = || unsafe { call.invoke(run, root, &event, out) };
        on_node(run, call, invoke)?;
        reported().map_err(|fault| fault.to_string())?;
        self.outputs.clear();
        call.read(&self.out, &mut self.outputs)?;
        same_result((after, emitted), (&state[..compared], &self.outputs))
    }
}

/// Each is a state and outputs.
fn same_result(shipped: (&[u8], &[u8]), twin: (&[u8], &[u8])) -> Result<(), String> {
    difference(shipped, twin).map_or(Ok(()), |what| {
        Err(format!(
            "gave {what} than in the shipping build; it reads uninitialised memory, or its \
             result depends on the optimiser"
        ))
    })
}

/// Makes a call with the heap and the statics that the calls before it have left, if it has any.
fn on_node(run: &Run, call: Call, invoke: impl FnOnce()) -> Result<(), String> {
    let Some(mut replayer) = run.heaps.as_ref().map(|it| it.replayer.lock()) else {
        invoke();
        return Ok(());
    };
    let replayer = match &mut *replayer {
        Some(replayer) => replayer,
        none => none.insert(Replayer::new(
            run.model().init as usize,
            run.model().core.is_rust,
        )?),
    };
    match call.kind {
        Call::INIT => replayer.reset(),
        Call::CRASH => replayer.crash(),
        _ => {}
    }
    // SAFETY: the twin has one thread that runs the core, in a library of its own.
    unsafe { replayer.call(invoke) };
    Ok(())
}
