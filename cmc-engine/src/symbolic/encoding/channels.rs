//! The contents of channels, and what instructions make of them.

use hashbrown::HashMap;

use super::{Encoding, Instruction, Numbered, Program, number};
use crate::env::{BodyId, ChannelId, Fate, Op};
use crate::failure::Broken;
use crate::model::MAX_NODES;

pub const EMPTY_CHANNEL: u32 = 0;
const POISONED_CHANNEL: u32 = 1;
pub(super) const POISONED_LOAD: u32 = u8::MAX as u32 + 1;
/// The work of asking the environment for a changed channel.
const EDIT_COST: u64 = 6;

/// An entry that is on offer to some node.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Message {
    pub src: u8,
    pub body: BodyId,
    /// Whether it has no room for another copy.
    pub is_full: bool,
}

/// An entry that a channel offers.
#[derive(Clone, Copy)]
pub struct Offer {
    pub body: BodyId,
    pub is_full: bool,
    /// The channel once it is taken.
    pub without: u32,
}

pub(super) struct Channels {
    ids: Numbered<Option<ChannelId>>,
    entries: Vec<u32>,
    offers: Vec<Option<Box<[Offer]>>>,
    edits: HashMap<(Program, u32), Option<(u32, Program)>>,
    /// By receiver.
    messages: [Numbered<Message>; MAX_NODES],
}

impl Default for Channels {
    fn default() -> Self {
        Self {
            ids: Numbered::from_iter([Some(ChannelId::default()), None]),
            entries: vec![0, POISONED_LOAD],
            offers: vec![Some(Box::default()); 2],
            edits: HashMap::new(),
            messages: Default::default(),
        }
    }
}

impl Encoding<'_> {
    /// A channel that is past the cap by itself is poisoned, so none grows for ever. That is
    /// no failure yet, since a lower level may show that no world makes this transition.
    pub(super) fn channel_number(&mut self, channel: Result<ChannelId, Broken>) -> u32 {
        self.meter.charge(EDIT_COST);
        let Ok(channel) = channel else {
            return POISONED_CHANNEL;
        };
        let entries = self.env.channels.entries(channel).len() as u32;
        if self.env.channels.check_cap(entries).is_err() {
            return POISONED_CHANNEL;
        }
        let (value, is_new) = self.channels.ids.insert_full(Some(channel));
        if is_new {
            self.channels.entries.push(entries);
            self.channels.offers.push(None);
        }
        value as u32
    }

    /// Unless it is poisoned.
    pub fn channel(&self, value: u32) -> Option<ChannelId> {
        self.channels.ids[value as usize]
    }

    #[inline]
    pub fn entries(&self, value: u32) -> u32 {
        self.channels.entries[value as usize]
    }

    /// In the order of their network indexes.
    #[inline]
    pub fn offers(&mut self, value: u32) -> &[Offer] {
        if self.channels.offers[value as usize].is_none() {
            self.learn_offers(value);
        }
        (self.channels.offers[value as usize].as_deref()).unwrap_or_default()
    }

    #[cold]
    fn learn_offers(&mut self, value: u32) {
        let (env, channel) = (
            self.env,
            self.channels.ids[value as usize].unwrap_or_default(),
        );
        let offers = env.channels.offered(channel).iter().enumerate();
        let offers = offers.map(|(position, entry)| Offer {
            body: entry.body,
            is_full: entry.is_full(),
            without: self.channel_number(env.after_fate(Fate::Taken, channel, position)),
        });
        self.channels.offers[value as usize] = Some(offers.collect());
    }

    /// The channel once one of its offers has met its fate, if it can.
    pub fn after_fate(&mut self, fate: Fate, value: u32, position: usize) -> Option<u32> {
        if fate == Fate::Taken {
            return Some(self.offers(value)[position].without);
        }
        let after = (self.env).after_fate(fate, self.channels.ids[value as usize]?, position);
        after.is_ok().then(|| self.channel_number(after))
    }

    /// Runs a program's steps on the channel at the level of its first. Returns the channel
    /// afterwards and the rest of the program, unless the channel lacks what a step needs.
    #[inline]
    pub fn edit(&mut self, program: Program, value: u32) -> Option<(u32, Program)> {
        if let Some(&known) = self.channels.edits.get(&(program, value)) {
            return known;
        }
        let edited = self.learn_edit(program, value);
        self.channels.edits.insert((program, value), edited);
        edited
    }

    #[cold]
    fn learn_edit(&mut self, mut program: Program, mut value: u32) -> Option<(u32, Program)> {
        let level = self.step(program).level;
        while self.step(program).level == level {
            value = match (
                self.step(program).instruction,
                self.channels.ids[value as usize],
            ) {
                (_, None) => value,
                (Instruction::Link(Op::Send(body), _), Some(channel)) => {
                    self.channel_number(self.env.channels.with(channel, body))
                }
                (Instruction::Link(Op::Clear, _), _) => EMPTY_CHANNEL,
                (Instruction::Message(fate, Some(body)), _) => {
                    let position = self.offers(value).iter().position(|it| it.body == body)?;
                    self.after_fate(fate, value, position)?
                }
                (other, _) => unreachable!("{other:?} has no single result on a channel"),
            };
            program = self.step(program).next;
        }
        Some((value, program))
    }

    #[inline]
    pub fn message_number(&mut self, dst: usize, message: Message) -> u32 {
        number(&mut self.channels.messages[dst], message)
    }

    #[inline]
    pub fn message(&self, dst: usize, number: u32) -> Message {
        self.channels.messages[dst][number as usize]
    }
}
