//! The `CmcEvent` that a core is given, in which a stray write is noticed.

use cmc_sys::CmcEvent;

use super::call::Call;
use crate::guard::Fenced;
use crate::model::{BODY_BYTES, LONGEST_BODY};

pub struct EventBuffer {
    pub event: CmcEvent,
    /// For a short body, and for a long one. Between calls, both hold zeros.
    bodies: [Fenced; 2],
}

// SAFETY: the event's pointer leads into `bodies`, which move with it.
unsafe impl Send for EventBuffer {}

impl Default for EventBuffer {
    fn default() -> Self {
        Self {
            event: CmcEvent::default(),
            bodies: [BODY_BYTES, LONGEST_BODY].map(Fenced::new),
        }
    }
}

impl EventBuffer {
    pub fn fill(&mut self, call: Call, body: &[u8]) -> *const CmcEvent {
        let buffer = &mut self.bodies[usize::from(body.len() > BODY_BYTES)];
        buffer.bytes_mut()[..body.len()].copy_from_slice(body);
        self.event = call.event(buffer.as_ptr(), body.len());
        &raw mut self.event
    }

    /// Whether the core changed what [`Self::fill`] gave it. Makes the buffer fit for the next call.
    pub fn take_damage(&mut self, call: Call, body: &[u8]) -> bool {
        static ZEROS: [u8; BODY_BYTES] = [0; BODY_BYTES];
        let buffer = &mut self.bodies[usize::from(body.len() > BODY_BYTES)];
        let mut is_damaged = !call.matches(&self.event, buffer.as_ptr(), body.len());
        if call.has_body != 0 {
            let padded = &mut buffer.bytes_mut()[..body.len().max(1).next_multiple_of(BODY_BYTES)];
            let (used, padding) = padded.split_at(body.len());
            is_damaged |= used != body || padding != &ZEROS[..padding.len()];
            padded.fill(0);
            is_damaged |= buffer.take_damage();
        }
        is_damaged
    }

    pub fn is_near(&self, address: usize) -> bool {
        self.bodies.iter().any(|body| body.is_near(address))
    }
}
