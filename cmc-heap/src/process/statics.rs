//! Gives each node its own statics and thread-locals.
//!
//! During a call, all the writable data of the core's modules is exchanged for a copy. The copy
//! starts as the *baseline*, which is how the data was when the run began. A node's statics are the
//! bytes in which its calls have made the copy differ, so no list of the core's variables is needed.
//!
//! The engine may be in the same module. Its statics are then exchanged too, which is harmless as
//! long as only one thread runs. What it needs during a call is in the section `cmc_unswapped`.

use std::ops::Range;
use std::thread::ThreadId;

use hashbrown::HashMap;

use super::Module;
use super::module::Variable;
use crate::WORD;

/// Rust crates whose statics hold only caches and seeds. Each call finds them as a new thread would.
const TRANSIENT: [&str; 9] = [
    "std::",
    "core::",
    "alloc::",
    "std_detect::",
    "cmc_core::",
    "getrandom::",
    "memchr::",
    "rand::rngs::",
    "ppv_lite86::",
];
/// Counters of line coverage, which must add up over all calls.
const PERSISTENT: [&str; 3] = ["__gcov", "__llvm_gcov", "__prof"];
/// The section with those of Rust, which have no symbols.
const RUST_COUNTERS: &str = "__llvm_prf_cnts";

pub(super) fn unswapped() -> Range<usize> {
    unsafe extern "C" {
        static __start_cmc_unswapped: u8;
        static __stop_cmc_unswapped: u8;
    }
    (&raw const __start_cmc_unswapped).addr()..(&raw const __stop_cmc_unswapped).addr()
}

/// Some bytes of a module.
struct Region {
    /// The module, if `start` is an offset among its thread-locals.
    thread_locals_of: Option<Module>,
    start: usize,
    /// Where they are in the copy, which keeps their alignment.
    in_copy: Range<usize>,
}

impl Region {
    fn address(&self) -> usize {
        // SAFETY: the region was made from the module's thread-locals.
        self.start
            + self
                .thread_locals_of
                .as_ref()
                .map_or(0, |it| unsafe { it.thread_locals_start() })
    }

    /// The part of the copy that holds a variable.
    fn part_with(&self, variable: &Variable) -> Option<Range<usize>> {
        let offset = variable
            .place
            .start
            .checked_sub(self.start)
            .filter(|&it| it < self.in_copy.len())?;
        let start = self.in_copy.start + offset;
        (variable.is_thread_local == self.thread_locals_of.is_some())
            .then(|| start..self.in_copy.end.min(start + variable.place.len()))
    }
}

#[derive(Default)]
pub struct Statics {
    regions: Vec<Region>,
    baseline: Vec<u8>,
    /// Between calls, it equals the baseline.
    pub copy: Vec<u8>,
    transient: Vec<Range<usize>>,
    /// Each variable's name, and its part of the copy.
    pub variables: Vec<(String, Range<usize>)>,
    /// If the engine has thread-locals among these, their region, and each thread's baseline of it.
    engines: Option<(usize, HashMap<ThreadId, Vec<u8>>)>,
}

impl Statics {
    pub fn new(modules: &[Module], is_rust: bool) -> Self {
        let mut statics = Self::default();
        for module in modules {
            let (variables, first) = (module.variables(), statics.regions.len());
            let starts_with = |it: &Variable, prefixes: &[&str]| {
                prefixes
                    .iter()
                    .any(|prefix| it.name.trim_start_matches('<').starts_with(prefix))
            };
            let persistent = variables
                .iter()
                .filter(|it| starts_with(it, &PERSISTENT))
                .map(|it| it.place.clone());
            let lazy = module
                .imports()
                .into_iter()
                .filter(|it| it.is_lazy)
                .map(|it| it.slot..it.slot + WORD);
            let mut holes = Vec::from_iter(persistent.chain(lazy).chain([
                module.protected(),
                module.section(RUST_COUNTERS),
                unswapped(),
            ]));
            holes.sort_by_key(|hole| hole.start);
            for Range { mut start, end } in module.writable() {
                for hole in holes.iter().cloned().chain(std::iter::once(end..end)) {
                    // SAFETY: the bytes are in a segment. A sanitizer's `memcpy` would refuse some.
                    let read = |at| unsafe { (at as *const u8).read_volatile() };
                    statics.add(
                        None,
                        start,
                        &Vec::from_iter((start..hole.start.min(end)).map(read)),
                    );
                    start = start.max(hole.end);
                }
            }
            if let Some((_, bytes)) = module.thread_locals() {
                if module.holds(unswapped().start) {
                    statics.engines = Some((statics.regions.len(), HashMap::new()));
                }
                statics.add(Some(module.clone()), 0, &bytes);
            }
            for variable in &variables {
                if let Some(part) = statics.regions[first..]
                    .iter()
                    .find_map(|it| it.part_with(variable))
                {
                    statics.transient.extend(
                        (is_rust && starts_with(variable, &TRANSIENT)).then(|| part.clone()),
                    );
                    statics.variables.push((variable.name.clone(), part));
                }
            }
        }
        statics
            .baseline
            .resize(statics.baseline.len().next_multiple_of(WORD), 0);
        statics.copy = statics.baseline.clone();
        statics
    }

    fn add(&mut self, thread_locals_of: Option<Module>, start: usize, bytes: &[u8]) {
        if !bytes.is_empty() {
            let first = self.baseline.len().next_multiple_of(WORD) + start % WORD;
            self.baseline.resize(first, 0);
            self.baseline.extend(bytes);
            self.regions.push(Region {
                thread_locals_of,
                start,
                in_copy: first..self.baseline.len(),
            });
        }
    }

    /// Whether the engine is in one of the modules, so that no other thread may run during a call.
    pub fn includes_engine(&self) -> bool {
        self.engines.is_some()
    }

    /// The engine needs its thread-locals as they are on this thread, and not as a new one has them.
    pub fn adopt_thread(&mut self) {
        let Some((region, baselines)) = &mut self.engines else {
            return;
        };
        let region = &self.regions[*region];
        let own = baselines
            .entry(std::thread::current().id())
            .or_insert_with(|| {
                let mut all = self.baseline.clone();
                // SAFETY: the region has this many bytes.
                let now = unsafe {
                    std::slice::from_raw_parts(region.address() as *const u8, region.in_copy.len())
                };
                all[region.in_copy.clone()].copy_from_slice(now);
                (self.transient.iter())
                    .for_each(|it| all[it.clone()].copy_from_slice(&self.baseline[it.clone()]));
                all[region.in_copy.clone()].to_vec()
            });
        self.baseline[region.in_copy.clone()].copy_from_slice(own);
        self.copy[region.in_copy.clone()].copy_from_slice(own);
    }

    /// Exchanges the modules' data with the copy.
    ///
    /// # Safety
    ///
    /// No other thread may be using those modules, until a second exchange.
    pub unsafe fn exchange(&mut self) {
        for region in &self.regions {
            let copy = &mut self.copy[region.in_copy.clone()];
            let (address, (chunks, rest)) = (region.address(), copy.as_chunks_mut::<16>());
            // SAFETY: the region has this many bytes, and the caller vouches for the rest. A swap
            // of bytes would go one at a time, and a sanitizer's `memcpy` would refuse some.
            unsafe {
                let mut theirs = address as *mut u128;
                for ours in chunks {
                    let held = theirs.read_unaligned();
                    theirs.write_unaligned(u128::from_ne_bytes(*ours));
                    (*ours, theirs) = (held.to_ne_bytes(), theirs.add(1));
                }
                std::ptr::swap_nonoverlapping(theirs.cast(), rest.as_mut_ptr(), rest.len());
            }
        }
    }

    /// Exchanges one word of the modules' data, which is given by its offset in the copy.
    ///
    /// # Safety
    ///
    /// As for [`Self::exchange`].
    pub unsafe fn exchange_word(&self, offset: usize, word: &mut [u8]) {
        let region = &self.regions[self.regions.partition_point(|it| it.in_copy.end <= offset)];
        let part = offset.max(region.in_copy.start)..region.in_copy.end.min(offset + WORD);
        let address = region.address() + part.start - region.in_copy.start;
        // SAFETY: the part is within the region and the word.
        unsafe {
            std::ptr::swap_nonoverlapping(
                address as *mut u8,
                word[part.start - offset..].as_mut_ptr(),
                part.len(),
            )
        };
    }

    /// The address of a byte of the copy.
    pub fn address_of(&self, offset: usize) -> usize {
        let region = &self.regions[self.regions.partition_point(|it| it.in_copy.end <= offset)];
        region.address() + offset - region.in_copy.start
    }

    pub fn baseline_word(&self, offset: usize) -> &[u8] {
        &self.baseline[offset..offset + WORD]
    }

    /// Puts the transient variables of the copy back, and returns the words that they held.
    pub fn reset_transient(&mut self) -> Vec<usize> {
        let mut held = Vec::new();
        for part in &self.transient {
            if self.copy[part.clone()] != self.baseline[part.clone()] {
                held.extend(
                    self.copy[part.clone()]
                        .as_chunks()
                        .0
                        .iter()
                        .map(|&it| usize::from_ne_bytes(it)),
                );
                self.copy[part.clone()].copy_from_slice(&self.baseline[part.clone()]);
            }
        }
        held
    }

    /// Makes the modules' own data the baseline, while the copy is exchanged for it.
    ///
    /// # Safety
    ///
    /// As for [`Self::exchange`].
    pub unsafe fn reset_in_place(&self) {
        for region in &self.regions {
            let (chunks, rest) = self.baseline[region.in_copy.clone()].as_chunks::<16>();
            let theirs = region.address() as *mut u128;
            // SAFETY: the region has this many bytes. Neither loop can become a `memcpy`.
            unsafe {
                for (at, &chunk) in chunks.iter().enumerate() {
                    let (place, word) = (theirs.add(at), u128::from_ne_bytes(chunk));
                    if place.read_unaligned() != word {
                        place.write_unaligned(word);
                    }
                }
                for (at, &byte) in rest.iter().enumerate() {
                    (theirs.add(chunks.len()).cast::<u8>().add(at)).write_volatile(byte);
                }
            }
        }
    }

    /// The same for the transient variables alone.
    ///
    /// # Safety
    ///
    /// As for [`Self::exchange`].
    pub unsafe fn reset_transient_in_place(&self) {
        for part in self.transient.iter().filter(|it| !it.is_empty()) {
            let (from, to) = (&self.baseline[part.clone()], self.address_of(part.start));
            // SAFETY: the variable lies within one region.
            unsafe { std::ptr::copy_nonoverlapping(from.as_ptr(), to as *mut u8, from.len()) };
        }
    }

    /// Makes the copy the baseline again, and returns each word that differed, with its offset.
    pub fn take_changes(&mut self) -> Vec<(usize, [u8; WORD])> {
        const STRETCH: usize = 512;
        let mut changes = Vec::new();
        let stretches = self
            .copy
            .chunks_mut(STRETCH)
            .zip(self.baseline.chunks(STRETCH));
        for (start, (copy, baseline)) in (0..)
            .step_by(STRETCH)
            .zip(stretches)
            .filter(|(_, it)| it.0 != it.1)
        {
            let words = copy
                .as_chunks::<WORD>()
                .0
                .iter()
                .zip(baseline.as_chunks::<WORD>().0);
            let words = (start..)
                .step_by(WORD)
                .zip(words)
                .filter(|(_, it)| it.0 != it.1);
            changes.extend(words.map(|(offset, (word, _))| (offset, *word)));
            copy.copy_from_slice(baseline);
        }
        changes
    }
}
