//! Makes the calls that a search once made again, on other code, to see whether it behaves alike.

use std::ops::Range;

use bytemuck::bytes_of;
use hashbrown::HashMap;

use super::call::{Call, difference};
use super::twin::split_call;
use super::{Context, CoreSandbox, TwinLink};
use crate::model::IMAGE_BYTES;
use crate::monitor::Monitor;
use crate::mutation::survey;
use crate::{Controls, Limit, Limits, Run};

/// Parts that lie closer together than this share of a recording are joined.
const MOST_PARTS: usize = 512;

/// The batches that a [`Twin`](crate::Twin) was sent, one after another.
#[derive(Clone, Copy)]
pub struct Recording<'a>(pub &'a [u8]);

impl Recording<'_> {
    /// Makes every call. For each of the first `mutants`, returns the parts of the recording that
    /// come to its code. An error says how some call differs.
    pub fn survey(self, run: &Run, mutants: u32) -> Result<Vec<Vec<Range<usize>>>, String> {
        let mut parts = vec![Vec::<Range<usize>>::new(); mutants as usize];
        let (mut player, mut rest) = (Player::new(run, Context::NONE), self.0);
        let mut start = 0;
        while !rest.is_empty() {
            let end = self.0.len() - rest.len();
            // A node with a heap is rebuilt by all the calls since it was new.
            if !run.has_heap() || starts_node(rest) {
                start = end;
            }
            let (played, reached) = survey(mutants, || player.play_one(&mut rest));
            played?;
            let end = self.0.len() - rest.len();
            for mutant in reached {
                match parts[mutant as usize].last_mut() {
                    Some(last) if last.end + self.0.len() / MOST_PARTS >= start => last.end = end,
                    _ => parts[mutant as usize].push(start..end),
                }
            }
        }
        Ok(parts)
    }

    /// Whether each call in some parts has its recorded result. With a twin, each is also held to
    /// every rule of a search.
    pub fn is_repeated_by(
        self,
        run: &Run,
        parts: &[Range<usize>],
        controls: Controls,
    ) -> Result<bool, String> {
        let monitor = Monitor::new(&Limits::default(), controls.stop, None);
        let link = controls.twin.map(|twin| TwinLink::new(twin, &monitor));
        let context = Context {
            monitor: Some(&monitor),
            twin: link.as_ref(),
            compares_mutant: true,
            ..Context::NONE
        };
        let play = || {
            let mut player = Player::new(run, context);
            let is_alike = parts.iter().all(|part| player.play(&self.0[part.clone()]));
            let in_twin = link.as_ref().map_or(Ok(None), TwinLink::finish)?;
            Ok(is_alike && in_twin.is_none())
        };
        Limit::catch(play).map_err(|limit| limit.to_string())?
    }
}

fn starts_node(mut calls: &[u8]) -> bool {
    split_call(&mut calls).is_some_and(|(it, _)| it.call.kind == Call::INIT)
}

struct Player<'a> {
    sandbox: CoreSandbox<'a>,
    /// With a heap, the node that the last call left.
    image: [u8; IMAGE_BYTES],
    /// With a heap, what each node, call and body have given. Histories repeat their beginnings.
    known: HashMap<Vec<u8>, [u8; IMAGE_BYTES]>,
}

impl<'a> Player<'a> {
    fn new(run: &'a Run, context: Context<'a>) -> Self {
        Self {
            sandbox: CoreSandbox::new(run, context),
            image: Default::default(),
            known: HashMap::new(),
        }
    }

    fn play(&mut self, mut calls: &[u8]) -> bool {
        std::iter::from_fn(|| (!calls.is_empty()).then(|| self.play_one(&mut calls)))
            .all(|it| it.is_ok())
    }

    fn play_one(&mut self, calls: &mut &[u8]) -> Result<(), String> {
        let (preamble, [before, body, after, outputs]) =
            split_call(calls).ok_or("the recording is cut short")?;
        let call = preamble.call;
        if self.sandbox.run.has_heap() {
            return self.play_on_heap(call, body, outputs);
        } else if before.len() != self.sandbox.run.state_size() {
            return Err("the state has another size".to_owned());
        } else if call.kind != Call::ALL_ACTIONS {
            return self.play_flat(call, [before, body, after, outputs]);
        }
        let list = Call::new(0, Call::DIRECT_ACTIONS);
        self.play_flat(list, [before, &[], before, outputs])?;
        let actions = outputs.as_chunks().0;
        let stride = (after.len() / actions.len().max(1)).max(before.len());
        (actions.iter().zip(after.chunks_exact(stride))).try_for_each(|(&action, after)| {
            let call = Call::direct(u64::from_ne_bytes(action));
            self.play_flat(call, [before, &[], &after[..before.len()], &[]])
        })
    }

    fn play_flat(
        &mut self,
        call: Call,
        [before, body, after, outputs]: [&[u8]; 4],
    ) -> Result<(), String> {
        match self.sandbox.context.twin {
            Some(_) => self.sandbox.call(call, before, body)?,
            None => self.sandbox.call_again(call, before, body)?,
        }
        self.require(call, (after, outputs), self.sandbox.state())
    }

    /// Images cannot be recorded, since they hold this process's addresses of code. The sandbox
    /// compares the mutant's with the original's.
    fn play_on_heap(&mut self, call: Call, body: &[u8], outputs: &[u8]) -> Result<(), String> {
        if call.kind == Call::INIT {
            self.image = Default::default();
        }
        let key = [&self.image, bytes_of(&call), body].concat();
        if let Some(&image) = self.known.get(&key) {
            self.image = image;
            return Ok(());
        }
        self.sandbox.call(call, &self.image, body)?;
        self.image.copy_from_slice(self.sandbox.state());
        self.known.insert(key, self.image);
        self.require(call, (&[], outputs), &[])
    }

    fn require(&self, call: Call, recorded: (&[u8], &[u8]), state: &[u8]) -> Result<(), String> {
        difference(recorded, (state, self.sandbox.outputs())).map_or(Ok(()), |what| {
            Err(format!("{} gave {what}", call.callback()))
        })
    }
}
