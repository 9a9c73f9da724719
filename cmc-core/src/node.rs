//! How a product drives a core.

use core::fmt::{self, Debug};
use core::mem;

use crate::export::apply_bytes;
#[cfg(any(feature = "alloc", feature = "model"))]
use crate::writes::{Noted, Writes};
use crate::{Context, Event, Exported, Glue, NodeId, Output};

/// A running node, for the product's glue. It keeps the same rules as the checker.
pub struct Node<C: Exported> {
    config: C::Config,
    id: NodeId,
    durable: C::Durable,
    state: C,
    is_unstarted: bool,
    #[cfg(any(feature = "alloc", feature = "model"))]
    writes: Writes,
}

impl<C: Exported> Node<C> {
    /// A node that has never run. If its core [starts](crate::Core::STARTS), call
    /// [`start`](Self::start) next.
    pub fn new(config: C::Config, id: NodeId) -> Self {
        Self {
            durable: C::enter_init_durable(&config, id),
            state: C::enter_init(&config, id),
            config,
            id,
            is_unstarted: C::STARTS,
            #[cfg(any(feature = "alloc", feature = "model"))]
            writes: Writes::default(),
        }
    }

    /// A node that has run before: applies the records on its disk, oldest first, and gives it
    /// [`Event::Restart`].
    pub fn recover(
        config: C::Config,
        id: NodeId,
        records: impl IntoIterator<Item = C::Record>,
        mut emit: impl FnMut(Output<C>),
    ) -> Self {
        Self::recover_with(config, id, records, &mut emit)
    }

    /// As [`recover`](Self::recover), for a core that makes choices, blocking writes or timers
    /// with durations.
    pub fn recover_with(
        config: C::Config,
        id: NodeId,
        records: impl IntoIterator<Item = C::Record>,
        glue: &mut impl Glue<C>,
    ) -> Self {
        let mut node = Self::new(config, id);
        for record in records {
            C::enter_apply(&node.config, id, &mut node.durable, &record);
        }
        node.restarted(glue)
    }

    /// As [`recover_with`](Self::recover_with), from the records' encodings. One that does not
    /// decode goes to [`Core::apply_torn`](crate::Core::apply_torn).
    pub fn recover_bytes(
        config: C::Config,
        id: NodeId,
        records: impl IntoIterator<Item: AsRef<[u8]>>,
        glue: &mut impl Glue<C>,
    ) -> Self {
        let mut node = Self::new(config, id);
        for bytes in records {
            apply_bytes::<C>(&node.config, id, &mut node.durable, bytes.as_ref());
        }
        node.restarted(glue)
    }

    fn restarted(mut self, glue: &mut impl Glue<C>) -> Self {
        self.is_unstarted = false;
        self.step_with(Event::Restart, glue);
        self
    }

    /// Runs [`Core::start`](crate::Core::start), if it is still to come. The first event does too.
    pub fn start(&mut self, glue: &mut impl Glue<C>) {
        if mem::take(&mut self.is_unstarted) {
            self.run(glue, C::enter_start);
        }
    }

    /// Handles an event, and passes each output to `emit`.
    ///
    /// For [`Event::Flushed`] it first applies the record, and for [`Event::Restart`] it first
    /// forgets the state.
    pub fn step(&mut self, event: Event<C>, mut emit: impl FnMut(Output<C>)) {
        self.step_with(event, &mut emit);
    }

    /// As [`step`](Self::step), for a core that makes choices, blocking writes or timers with
    /// durations.
    pub fn step_with(&mut self, event: Event<C>, glue: &mut impl Glue<C>) {
        self.start(glue);
        match &event {
            #[cfg(any(feature = "alloc", feature = "model"))]
            Event::Flushed(_) if !self.writes.flushed() => {}
            Event::Flushed(record) => {
                C::enter_apply(&self.config, self.id, &mut self.durable, record);
            }
            Event::Restart => {
                self.state = C::enter_init(&self.config, self.id);
                #[cfg(any(feature = "alloc", feature = "model"))]
                mem::take(&mut self.writes);
            }
            _ => {}
        }
        self.run(glue, |state, cx| state.enter_step(event, cx));
    }

    /// Tells the core that its oldest pending write, which is `record`, has failed and is lost.
    pub fn write_failed(&mut self, record: C::Record, glue: &mut impl Glue<C>) {
        #[cfg(any(feature = "alloc", feature = "model"))]
        self.writes.forget_oldest();
        self.run(glue, |state, cx| state.enter_write_failed(record, cx));
    }

    fn run(&mut self, glue: &mut impl Glue<C>, step: impl FnOnce(&mut C, &mut Context<'_, C>)) {
        self.run_once(glue, step);
        #[cfg(any(feature = "alloc", feature = "model"))]
        while let Some(record) = self.writes.take_failed() {
            self.run_once(glue, |state, cx| state.enter_write_failed(record, cx));
        }
    }

    fn run_once(
        &mut self,
        glue: &mut impl Glue<C>,
        step: impl FnOnce(&mut C, &mut Context<'_, C>),
    ) {
        #[cfg(any(feature = "alloc", feature = "model"))]
        let glue = &mut Noted(&mut self.writes, glue);
        let mut cx = Context {
            config: &self.config,
            id: self.id,
            durable: &self.durable,
            glue,
        };
        step(&mut self.state, &mut cx);
        #[cfg(any(feature = "alloc", feature = "model"))]
        for record in self.writes.take_unapplied() {
            C::enter_apply(&self.config, self.id, &mut self.durable, &record);
        }
    }

    /// The state in memory.
    pub fn state(&self) -> &C {
        &self.state
    }

    /// The durable part.
    pub fn durable(&self) -> &C::Durable {
        &self.durable
    }
}

impl<C: Exported<Durable: Debug> + Debug> Debug for Node<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Node")
            .field("config", &self.config)
            .field("id", &self.id)
            .field("durable", &self.durable)
            .field("state", &self.state)
            .finish()
    }
}
