//! The heaps of one run: restoring a node for a call or for a property, and saving it again.

use std::sync::Arc;

use crate::WORD;
use crate::arena::{Arena, DANGLING, ROOT, STATICS, Side};
use crate::capture::{self, Marks, Sides, Walk};
use crate::image::{FREED, Identity, ImageId, Images, Keys, Variation};
use crate::process::{self, Active, Allocator, Host, Mode, Module, Statics};
use crate::show::{Gallery, Placed, Shown};
use crate::types::{Ignored, Type, Types};

/// What is known of a core before it runs.
#[derive(Clone, Debug)]
pub struct Spec {
    /// The addresses of its `init` and its `step`.
    pub functions: [usize; 2],
    /// Bytes in its state, which is the root of all else.
    pub root_size: usize,
    /// Bytes at the start of that which survive a crash, with all that they reach.
    pub durable_size: usize,
    /// Whether its values are read by their types.
    pub is_rust: bool,
    /// Whether memory that no pointer leads to is no fault.
    pub allow_leaks: bool,
    /// Fields and statics that are no part of a state's identity.
    pub ignore: Vec<String>,
}

/// Calls must come one at a time, over all the heaps of a process.
pub struct Heaps {
    spec: Spec,
    active: Box<Active>,
    modules: Vec<Module>,
    statics: Statics,
    types: Option<Types>,
    root: Option<Arc<Type>>,
    ignored: Ignored,
    arenas: [Arena; 2],
    /// What each side's call did to the statics.
    changes: [Vec<(usize, [u8; WORD])>; 2],
    /// What transient statics held after the call.
    transient_words: Vec<usize>,
    marks: Marks,
    images: Images,
    gallery: Gallery,
    /// How the nodes that are opened from now on have their ignored numbers.
    pub variation: Variation,
}

// SAFETY: the raw pointers lead to memory that it owns, or that lives as long as the process.
unsafe impl Send for Heaps {}

impl Heaps {
    /// Takes the core's statics as they are now for those of a new node.
    pub fn new(spec: Spec, host: Host) -> Result<Self, String> {
        // First, since the hooks need the statics that this sets, which may become the baseline.
        let [Some(rising), Some(falling)] = Side::BOTH.map(Arena::new) else {
            return Err("there is no address space for the heaps".to_owned());
        };
        let modules = Module::of_code(spec.functions[0]);
        modules.iter().try_for_each(process::redirect)?;
        let statics = Statics::new(&modules, spec.is_rust);
        let mut types = modules.first().and_then(Types::of);
        let root = match &mut types {
            Some(types) if spec.is_rust => types.rust_root(spec.functions[0]),
            Some(types) => types.c_root(&spec.functions, spec.root_size),
            None => None,
        };
        if spec.is_rust && root.is_none() {
            return Err(
                "a Rust core with a heap is compared by its types, so its model needs full debug \
                information: set `debug = true` and no `strip` in the profile"
                    .to_owned(),
            );
        }
        let mode = if spec.is_rust {
            Mode::InRust
        } else {
            Mode::InC
        };
        Ok(Self {
            active: Box::new(Active {
                mode,
                host,
                allocator: std::ptr::null_mut::<Arena>(),
            }),
            ignored: Ignored::new(&spec.ignore, types.as_mut(), &statics.variables)?,
            spec,
            modules,
            statics,
            types,
            root,
            arenas: [rising, falling],
            changes: Default::default(),
            transient_words: Vec::new(),
            marks: Marks::default(),
            images: Images::default(),
            gallery: Gallery::default(),
            variation: Variation::None,
        })
    }

    /// Whether the engine's own statics are exchanged during a call, so that it must use one thread.
    pub fn includes_engine(&self) -> bool {
        self.statics.includes_engine()
    }

    /// Whether an image has numbers that a [`Variation`] changes.
    pub fn has_counters(&self, image: ImageId) -> bool {
        !self.ignored.is_empty() && self.images.has_counters(image)
    }

    /// A number that is the same for images which are one state.
    pub fn key(&self, image: ImageId, identity: Identity) -> u32 {
        match (identity, self.images.keys[image.0 as usize]) {
            (Identity::Value, keys) => keys.value,
            (Identity::Layout, keys) => keys.layout,
            (Identity::Exact, _) => image.0,
        }
    }

    /// Whether two images have the same value in all that their durable parts reach.
    pub fn have_same_disk(&self, a: ImageId, b: ImageId) -> bool {
        self.images.keys[a.0 as usize].durable == self.images.keys[b.0 as usize].durable
    }

    /// Whether a number is that of an image.
    pub fn has(&self, image: ImageId) -> bool {
        (image.0 as usize) < self.images.keys.len()
    }

    /// Restores a node on one side, or a new one that is all zeros, and returns its root.
    fn restore(&mut self, side: Side, image: Option<ImageId>, variation: Variation) -> *mut u8 {
        let arena = &mut self.arenas[side as usize];
        arena.clear();
        let mut allocate = |size, alignment| {
            arena
                .allocate(size, alignment, 0)
                .expect("it fitted before")
        };
        let Some(image) = image else {
            let root = allocate(self.spec.root_size, 64);
            allocate(0, 1);
            arena.blocks[ROOT].bytes().fill(0);
            return root as *mut u8;
        };
        let starts = Vec::from_iter(
            self.images
                .shapes_of(image)
                .map(|it| allocate(it.size as usize, it.alignment as usize)),
        );
        // SAFETY: each block has just been allocated.
        unsafe {
            self.images
                .restore(image, &starts, side, |it| variation.apply(it))
        };
        let words = arena.blocks[STATICS].bytes().chunks(WORD);
        for (&offset, word) in self.images.get(image).static_offsets.iter().zip(words) {
            self.statics.copy[offset as usize..][..WORD].copy_from_slice(word);
        }
        starts[ROOT] as *mut u8
    }

    /// Restores a node on one side, and gives its root to `call`, which runs the core.
    ///
    /// # Safety
    ///
    /// No other thread may be running the core's code, nor any code if [`Self::includes_engine`].
    /// `call` must not unwind, nor keep what it allocates.
    pub unsafe fn call<R>(
        &mut self,
        side: Side,
        image: Option<ImageId>,
        variation: Variation,
        call: impl FnOnce(*mut u8) -> R,
    ) -> R {
        self.close();
        self.statics.adopt_thread();
        let root = self.restore(side, image, variation);
        self.active.allocator = &raw mut self.arenas[side as usize];
        // SAFETY: the caller vouches for the threads, and nothing here is used until the end.
        let result = unsafe {
            process::activate(&raw mut *self.active);
            self.statics.exchange();
            let result = call(root);
            self.statics.exchange();
            process::deactivate();
            result
        };
        let transient_words = self.statics.reset_transient();
        if side == Side::Rising {
            self.transient_words = transient_words;
        }
        self.changes[side as usize] = self.statics.take_changes();
        result
    }

    /// What the last call on a side did to memory that was not its own, and the address of the code
    /// that allocated it, or 0.
    pub fn misuse(&self, side: Side) -> Option<(String, usize)> {
        self.arenas[side as usize].misuse()
    }

    /// Whether a crash at an address came from following a pointer to a freed block.
    pub fn is_dangling(address: usize) -> bool {
        DANGLING.contains(&address)
    }

    /// The image of a node after a crash.
    pub fn crash(&mut self, image: ImageId) -> Result<ImageId, (String, usize)> {
        for side in Side::BOTH {
            self.restore(side, Some(image), Variation::None);
            self.statics.take_changes();
            self.changes[side as usize].clear();
            self.arenas[side as usize].blocks[ROOT].bytes()[self.spec.durable_size..].fill(0);
        }
        self.save_allowing(true)
    }

    /// Saves the node that both sides have just been left with. An error says what the call did,
    /// with the address of the code that allocated the block at fault, or 0.
    pub fn save(&mut self) -> Result<ImageId, (String, usize)> {
        self.save_allowing(self.spec.allow_leaks)
    }

    fn save_allowing(&mut self, leaks: bool) -> Result<ImageId, (String, usize)> {
        if !(Sides {
            arenas: &self.arenas,
            modules: &self.modules,
        })
        .agree()
        {
            return Err(diverged("the set of blocks"));
        }
        let (offsets, _buffers) = self.gather_statics();
        // The second walk can name the field.
        let (key, durable_end) = self
            .walk(&offsets, false)
            .or_else(|_| self.walk(&offsets, true))?;
        let sides = Sides {
            arenas: &self.arenas,
            modules: &self.modules,
        };
        let (mut image, numbers) = self.marks.image(sides, &mut self.images, true);
        image.static_offsets = offsets;
        if let Some(leak) = first_leak(sides, &numbers, &self.transient_words).filter(|_| !leaks) {
            return Err(leak);
        }
        let (number, is_new) = self.images.images.insert_full(image);
        if is_new {
            let layout = if self.ignored.is_empty() {
                number
            } else {
                let (mut layout, _) = self.marks.image(sides, &mut self.images, false);
                layout.static_offsets = self.images.images[number].static_offsets.clone();
                self.images.layouts.insert_full(layout).0
            };
            let [value, durable] = [&key[..], &key[..durable_end]]
                .map(|it| self.images.values.insert_full(it.into()).0 as u32);
            self.images.keys.push(Keys {
                value,
                layout: layout as u32,
                durable,
            });
        }
        Ok(ImageId(number as u32))
    }

    /// Marks what is live. Returns the key of the value, and where that of the durable part ends.
    fn walk(
        &mut self,
        static_offsets: &[u32],
        follows_c_types: bool,
    ) -> Result<(Vec<u8>, usize), (String, usize)> {
        let sides = Sides {
            arenas: &self.arenas,
            modules: &self.modules,
        };
        let mut walk = Walk::new(sides, self.types.as_mut(), &self.ignored, &mut self.marks);
        walk.follows_c_types |= follows_c_types;
        let (mode, mut durable_end) = (capture::Mode::Value, 0);
        for part in [
            0..self.spec.durable_size,
            self.spec.durable_size..self.spec.root_size,
        ] {
            durable_end = walk.key.len();
            match &self.root {
                Some(root) if self.spec.is_rust => {
                    let members = root.members().iter().filter(|it| part.contains(&it.offset));
                    members.for_each(|it| walk.value(&it.of, ROOT, it.offset, mode, 0));
                }
                root => walk.c_block(ROOT, part, root.clone(), mode),
            }
            walk.finish();
        }
        walk_statics(
            &mut walk,
            sides,
            static_offsets,
            &self.ignored,
            &self.statics,
        );
        let Some(path) = walk.divergence else {
            return Ok((walk.key, durable_end));
        };
        let names = path.into_iter().rev().filter(|it| !it.starts_with("__"));
        let (field, computed) = (Vec::from_iter(names).join("."), walk.first_computed);
        Err(match computed {
            _ if !field.is_empty() => diverged(&format!("the field `{field}`")),
            Some((block, offset)) => self.diverged_at(block, offset, static_offsets),
            None => diverged("its memory"),
        })
    }

    /// The fault for a byte that came from an address, where no type names its field.
    fn diverged_at(&self, block: usize, offset: usize, static_offsets: &[u32]) -> (String, usize) {
        match block {
            ROOT => diverged(&format!("byte {offset} of its state")),
            STATICS => {
                let at = static_offsets[offset / WORD] as usize + offset % WORD;
                match self.statics.variables.iter().find(|it| it.1.contains(&at)) {
                    Some((name, _)) => diverged(&format!("the static `{name}`")),
                    None => diverged("a static"),
                }
            }
            _ => {
                let block = self.arenas[0].blocks[block];
                let (deed, _) = diverged("a block");
                (
                    format!("{deed}; the block has {} bytes", block.size),
                    block.caller,
                )
            }
        }
    }

    /// Makes the block [`STATICS`] of each side hold the words that either has changed, and returns
    /// their offsets, with the memory that the blocks now lie in.
    fn gather_statics(&mut self) -> (Vec<u32>, [Vec<u8>; 2]) {
        let mut offsets = Vec::from_iter(self.changes.iter().flatten().map(|it| it.0 as u32));
        offsets.sort_unstable();
        offsets.dedup();
        let buffers = Side::BOTH.map(|side| {
            let changes = &self.changes[side as usize];
            let word =
                |&offset: &u32| match changes.binary_search_by_key(&(offset as usize), |it| it.0) {
                    Ok(position) => &changes[position].1[..],
                    Err(_) => self.statics.baseline_word(offset as usize),
                };
            let mut buffer = Vec::from_iter(offsets.iter().flat_map(word).copied());
            self.arenas[side as usize].statics = (buffer.as_mut_ptr() as usize, buffer.len());
            buffer
        });
        (offsets, buffers)
    }

    /// Lays a node out for properties, with its statics in place, and returns its root. The
    /// memory stays until [`Self::close`].
    ///
    /// # Safety
    ///
    /// No other thread may be running the core's code.
    pub unsafe fn open(&mut self, image: ImageId) -> *const u8 {
        // SAFETY: the caller vouches for the threads.
        unsafe { (self.gallery).open(&self.images, &self.statics, image, self.variation) }
    }

    /// The same for most nodes that have been opened before. It may be interrupted anywhere.
    #[inline]
    pub fn reopen(&mut self, image: ImageId) -> Option<*const u8> {
        self.gallery.reopen(image, self.variation)
    }

    /// Whether a node that is open has numbers that a [`Variation`] changes.
    #[inline]
    pub fn has_open_counters(&self) -> bool {
        !self.ignored.is_empty() && self.gallery.has_open_counters()
    }

    /// Ends the use of the open nodes, and returns whether all were left as they were.
    #[inline]
    pub fn close(&mut self) -> bool {
        self.gallery.close(&self.statics)
    }

    /// A node's fields by name, if its type is known.
    pub fn show(&mut self, image: ImageId) -> Option<Shown> {
        let placed = Placed::new(&self.images, image, |_| ());
        let mut shown = placed.show(
            self.types.as_mut()?,
            &self.modules,
            self.root.as_ref()?,
            self.spec.is_rust,
        );
        if !self.spec.is_rust {
            let offsets = &self.images.get(image).static_offsets;
            shown.add_statics(
                &placed,
                self.types.as_mut()?,
                &self.modules,
                &self.statics,
                offsets,
            );
        }
        Some(shown)
    }
}

fn diverged(place: &str) -> (String, usize) {
    let why = "it goes by an address, or reads memory that is uninitialised or freed";
    (
        format!("left {place} different when run at other addresses: {why}"),
        0,
    )
}

/// Only the words that differ from the baseline in what is not ignored are part of the value.
fn walk_statics(
    walk: &mut Walk,
    sides: Sides,
    offsets: &[u32],
    ignored: &Ignored,
    statics: &Statics,
) {
    for (start, &offset) in (0..).step_by(WORD).zip(offsets) {
        let (offset, bytes) = (offset as usize, sides.bytes(STATICS));
        let variable = |at: usize| {
            ignored
                .statics
                .iter()
                .find(|it| it.contains(&(offset + at)))
        };
        let counts = |at: usize| {
            variable(at).is_none()
                && bytes
                    .iter()
                    .any(|it| it[start + at] != statics.baseline_word(offset)[at])
        };
        let mode = if (0..WORD).any(counts) {
            capture::Mode::Value
        } else {
            capture::Mode::Bookkeeping
        };
        walk.count(mode, offset);
        for part in Vec::from_iter(0..WORD).chunk_by(|&a, &b| variable(a) == variable(b)) {
            let place = start + part[0]..start + part[0] + part.len();
            if variable(part[0]).is_some_and(|it| it.len() == part.len())
                && bytes[0][place.clone()] == bytes[1][place.clone()]
            {
                walk.add_counter(STATICS, place.start, place.len());
            }
            walk.c_bytes(
                STATICS,
                place,
                None,
                variable(part[0]).map_or(mode, |_| capture::Mode::Ignored),
            );
        }
    }
    walk.finish();
}

/// A live block that the image lacks, unless a transient static leads to it.
fn first_leak(sides: Sides, numbers: &[u32], transient_words: &[usize]) -> Option<(String, usize)> {
    let mut is_lost = Vec::from_iter(
        sides
            .blocks()
            .iter()
            .zip(numbers)
            .map(|(block, &number)| !block.is_freed && number == FREED),
    );
    let mut words = transient_words.to_vec();
    while let Some(word) = words.pop() {
        if let Some((block, _)) = sides
            .locate(word)
            .filter(|it| std::mem::take(&mut is_lost[it.0]))
        {
            words.extend(
                sides.bytes(block)[0]
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&it| usize::from_ne_bytes(it)),
            );
        }
    }
    let lost = sides.blocks().iter().zip(is_lost).find(|it| it.1)?.0;
    Some((
        format!("leaked a block of {} bytes", lost.size),
        lost.caller,
    ))
}
