//! Runs the callbacks of a core that has a heap. `cmc-heap` says why each runs on two sides.

use std::sync::LazyLock;

use cmc_heap::{Heaps, Identity, ImageId, Side, Variation};
use parking_lot::Mutex;

use super::Context;
use super::call::{Call, DETERMINISM_GATE, DURABLE_RULE, stack_junk};
use super::event::EventBuffer;
use super::outputs::{Outputs, each_output};
use super::twin::{Calls, TwinLink};
use crate::Run;
use crate::guard::{
    Fault, Fenced, call_within, on_junk, on_stack, place_of_call, reported, shielded,
};
use crate::model::NodeHeaps;
use crate::monitor::coarse_millis;
use crate::mutation::unmutated;

/// How the reason starts when something that `ignore` names makes a difference.
pub const IGNORED_FIELD: &str = "a field that is ignored steers";

/// A library's frames are deeper than those of a flat core.
const LIBRARY_STACK_JUNK: usize = 24 << 10;

/// An adapter often keeps the address of its outputs, for the library's callbacks. That must not
/// differ between workers, so all share these.
#[derive(Default)]
struct Buffers {
    event: EventBuffer,
    out: Outputs,
    stack: Option<Fenced>,
}

static BUFFERS: LazyLock<Mutex<Box<Buffers>>> = LazyLock::new(Mutex::default);

#[derive(Clone, Copy)]
pub struct HeapSandbox<'a> {
    run: &'a Run,
    context: Context<'a>,
    shared: &'a NodeHeaps,
}

/// A call, with all that it is given.
#[derive(Clone, Copy)]
struct Invocation<'a> {
    call: Call,
    /// `None` for a new node.
    image: Option<ImageId>,
    body: &'a [u8],
}

impl<'a> Invocation<'a> {
    fn new(call: Call, image: ImageId, body: &'a [u8]) -> Self {
        let image = (call.kind != Call::INIT).then_some(image);
        Self { call, image, body }
    }

    /// The reason for a fault in memory that some code allocated.
    fn blame(self, (deed, allocator): (String, usize)) -> String {
        match place_of_call(allocator).as_str() {
            "" => format!("{} {deed}", self.call.callback()),
            place => format!("{} {deed}, allocated{place}", self.call.callback()),
        }
    }
}

impl<'a> HeapSandbox<'a> {
    #[inline]
    pub fn of(run: &'a Run, context: Context<'a>) -> Option<Self> {
        let shared = run.heaps.as_ref()?;
        Some(Self {
            run,
            context,
            shared,
        })
    }

    /// Makes a call under every rule, and returns the new image.
    pub fn call(
        self,
        call: Call,
        image: ImageId,
        body: &[u8],
        outputs: &mut Vec<u8>,
    ) -> Result<ImageId, String> {
        let (it, started) = (Invocation::new(call, image, body), coarse_millis());
        let after = self.on_both_sides(it, Variation::None, outputs)?;
        let millis = coarse_millis() - started;
        if self.context.compares_mutant {
            self.compare_with_original(it, after)?;
        }
        let heaps = self.shared.heaps.lock();
        if call.is_step() && !heaps.have_same_disk(image, after) {
            return Err(format!(
                "{DURABLE_RULE}; that part is all that its pointers reach"
            ));
        }
        let has_counters = it.image.is_some_and(|image| heaps.has_counters(image));
        drop(heaps);
        if has_counters {
            self.vary_ignored(it, after, outputs)?;
        }
        let Some(twin) = self.context.twin else {
            return Ok(after);
        };
        let mut origin = Calls::default();
        origin.push(call, millis, [&[], body, &[], outputs]);
        (self.shared.origins.lock().entry(after))
            .or_insert_with(|| (it.image, origin.as_bytes().to_vec()));
        twin.submit(|calls| {
            self.push_history(it.image, calls);
            calls.append(origin.as_bytes());
        })?;
        Ok(after)
    }

    /// Makes a call to compare with an earlier result.
    pub fn call_again(
        self,
        call: Call,
        image: ImageId,
        body: &[u8],
        outputs: &mut Vec<u8>,
    ) -> Result<ImageId, String> {
        self.on_both_sides(Invocation::new(call, image, body), Variation::None, outputs)
    }

    fn compare_with_original(self, it: Invocation, after: ImageId) -> Result<(), String> {
        let original = unmutated(|| self.on_both_sides(it, Variation::None, &mut Vec::new()))?;
        let heaps = self.shared.heaps.lock();
        match heaps.key(original, Identity::Value) == heaps.key(after, Identity::Value) {
            true => Ok(()),
            false => Err(format!(
                "{} gave another state than the original",
                it.call.callback()
            )),
        }
    }

    /// Adds the calls by which a new node came to an image.
    fn push_history(self, image: Option<ImageId>, calls: &mut Calls) {
        let origins = self.shared.origins.lock();
        let history =
            std::iter::successors(image.map(|it| &origins[&it]), |it| Some(&origins[&it.0?]));
        (Vec::from_iter(history).into_iter().rev()).for_each(|(_, call)| calls.append(call));
    }

    /// Requires the same result with other numbers in the ignored fields.
    fn vary_ignored(self, it: Invocation, after: ImageId, outputs: &[u8]) -> Result<(), String> {
        let mut varied_outputs = Vec::new();
        for variation in Variation::OTHERS {
            let varied = self.on_both_sides(it, variation, &mut varied_outputs);
            let heaps = self.shared.heaps.lock();
            let difference = match varied {
                Err(why) => why,
                Ok(_) if varied_outputs != outputs => "it gave other outputs".to_owned(),
                Ok(varied)
                    if heaps.key(varied, Identity::Value) != heaps.key(after, Identity::Value) =>
                {
                    "it gave another state".to_owned()
                }
                Ok(_) => continue,
            };
            return Err(format!(
                "{IGNORED_FIELD} {}: with other numbers there, {difference}",
                it.call.callback()
            ));
        }
        Ok(())
    }

    fn on_both_sides(
        self,
        it: Invocation,
        variation: Variation,
        outputs: &mut Vec<u8>,
    ) -> Result<ImageId, String> {
        self.context.enforce_limits();
        outputs.clear();
        let turn = self.run.core_guard().take_turn();
        let (mut heaps, mut buffers) = (self.shared.heaps.lock(), BUFFERS.lock());
        if let (Call::CRASH, Some(image)) = (it.call.kind, it.image) {
            return heaps.crash(image).map_err(|fault| it.blame(fault));
        }
        let mut falling_outputs = Vec::new();
        for (side, outputs) in Side::BOTH
            .into_iter()
            .zip([&mut *outputs, &mut falling_outputs])
        {
            let ran = self.on_side(&mut heaps, &mut buffers, side, it, variation);
            let is_event_damaged = buffers.event.take_damage(it.call, it.body);
            if let Some(misuse) = heaps.misuse(side) {
                return Err(it.blame(misuse));
            } else if let Err(fault) = ran {
                let deed = fault.deed(|address| self.explain_access(&buffers, address));
                drop((heaps, buffers, turn));
                return Err(it.blame((deed + &self.place_of(&fault, it), 0)));
            } else if is_event_damaged {
                return Err(it.blame(("wrote into its event".to_owned(), 0)));
            }
            (it.call.read(&buffers.out, outputs)).map_err(|deed| it.blame((deed, 0)))?;
        }
        if *outputs != falling_outputs {
            return Err(format!(
                "{DETERMINISM_GATE}: {} gave other outputs when run at other addresses{}; it goes by \
                 an address, or reads memory that is uninitialised or freed",
                it.call.callback(),
                place_in_bodies(outputs, &falling_outputs).unwrap_or_default()
            ));
        }
        heaps.save().map_err(|fault| it.blame(fault))
    }

    /// While the node's statics are in place, the engine's may be missing. So the guard that keeps
    /// time is outside, and only the bare jump that catches a fault is within.
    fn on_side(
        self,
        heaps: &mut Heaps,
        buffers: &mut Buffers,
        side: Side,
        it: Invocation,
        variation: Variation,
    ) -> Result<(), Fault> {
        let (run, guard) = (self.run, self.run.core_guard());
        let event = buffers.event.fill(it.call, it.body);
        let out = buffers.out.clear(it.call.action, side.junk());
        buffers
            .stack
            .take_if(|stack| stack.bytes().len() < guard.stack_bytes());
        let stack = buffers
            .stack
            .get_or_insert_with(|| Fenced::new(guard.stack_bytes()));
        let junk = LIBRARY_STACK_JUNK + stack_junk(run.root_size());
        let mut on_root = |root| {
            // SAFETY: the buffers have the sizes that `invoke` asks for.
            let invoke = || unsafe { it.call.invoke(run, root, event, out) };
            let ran = call_within(|| on_stack(stack, || _ = on_junk(side.junk(), junk, invoke)));
            reported().and(ran.map_err(Fault::Crashed))
        };
        let mut result = Ok(());
        // SAFETY: this thread has the turn, and is alone if the heaps include the engine.
        let mut call = || result = unsafe { heaps.call(side, it.image, variation, &mut on_root) };
        guard.call(|| shielded(&mut call))?;
        result
    }

    fn explain_access(self, buffers: &Buffers, address: usize) -> Option<&'static str> {
        if Heaps::is_dangling(address) {
            Some("made a use after free")
        } else if buffers.event.is_near(address) {
            Some("read or wrote outside the body of its event")
        } else if buffers.out.out.is_near(address) {
            Some("wrote outside its outputs")
        } else {
            self.run.explain_access(address)
        }
    }

    /// An optimiser merges the traps of a function, so the twin knows the line better.
    fn place_of(self, fault: &Fault, it: Invocation) -> String {
        let locate = |twin: &TwinLink| {
            twin.locate_crash(|calls| {
                self.push_history(it.image, calls);
                calls.push(it.call, 0, [&[], it.body, &[], &[]]);
            })
        };
        let twin = self.context.twin.filter(|_| fault.has_place());
        twin.and_then(locate).unwrap_or_else(|| fault.place())
    }
}

/// Where two lists of outputs first differ, if that is in a body. Most often it is padding.
fn place_in_bodies(a: &[u8], b: &[u8]) -> Option<String> {
    let mut pairs = each_output(a).zip(each_output(b));
    let ((_, a), (_, b)) = pairs.find(|(a, b)| a.1 != b.1)?;
    let at = a.iter().zip(b).position(|(a, b)| a != b)?;
    Some(format!(" (at byte {at} of a body of {})", a.len()))
}
