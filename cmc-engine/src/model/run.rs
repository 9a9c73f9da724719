//! A model with its configuration, budgets and selected properties.

use std::ffi::{CString, c_int, c_void};
use std::ptr;

use cmc_heap::ImageId;
use cmc_sys::world::{Layout, RequestBody};
use cmc_sys::{CMC_MAX_NODES, CmcRun};

use super::group::Group;
use super::heaps::{IMAGE_BYTES, NodeHeaps};
use super::layout::{BODY_BYTES, LONGEST_BODY, lay_out};
use super::long_bodies::LongBodies;
use super::tables::{CFG_BYTES, Model, Property, SetupError};
use crate::guard::{Fenced, Guard};
use crate::{Budgets, PropertyKind, Setup};

/// The most nodes that a model may have.
pub const MAX_NODES: usize = CMC_MAX_NODES as usize;

/// Everything that a search needs to know, fixed and checked.
#[repr(C)]
pub struct Run {
    /// First, since a `CmcRun *` is read as one.
    layout: Layout,
    model: Model,
    setup: Setup,
    cfg: Fenced,
    selected: Vec<Property>,
    by_kind: [Vec<Property>; PropertyKind::Engine as usize + 1],
    takes_requests: Vec<bool>,
    crashable: Vec<bool>,
    /// By node and then number.
    request_table: Vec<RequestBody>,
    /// What the table points at, each body padded with zeros. It cannot be written.
    request_bodies: Fenced,
    world_size: usize,
    /// If symmetry is on, and some class has two nodes.
    pub(crate) group: Option<Group>,
    pub(crate) long_bodies: LongBodies,
    pub(crate) heaps: Option<NodeHeaps>,
    core_guard: Guard,
    property_guard: Guard,
}

// SAFETY: the raw pointers lead to memory that the run owns and never changes.
unsafe impl Send for Run {}
// SAFETY: as above.
unsafe impl Sync for Run {}

/// Runs one of the callbacks that set a run up.
fn ask<T: Default>(
    model: &Model,
    name: &str,
    mut callback: impl FnMut() -> T,
) -> Result<T, SetupError> {
    let mut answer = T::default();
    Guard::of_model(model.core.state_size, false)
        .call(|| answer = callback())
        .map_err(|fault| SetupError::Model(format!("{name} {fault}")))?;
    Ok(answer)
}

impl Run {
    /// Configures a model and selects its properties.
    pub fn new(model: &Model, setup: &Setup) -> Result<Self, SetupError> {
        let selected = select(model, setup.properties.as_deref())?;
        check_options(model, setup, &selected)?;
        let buffer = configure(model, &setup.cfg)?;
        let cfg = ptr::from_ref(buffer.bytes()).cast();
        let nodes = count_nodes(model, cfg)?;

        let per_node = |name, hook: Option<unsafe extern "C" fn(_, _) -> c_int>| {
            // SAFETY: `Model` vouches for the hook.
            let of = |node| hook.is_none_or(|hook| unsafe { hook(cfg, node as c_int) } != 0);
            (0..nodes)
                .map(|node| ask(model, name, || of(node)))
                .collect::<Result<Vec<_>, _>>()
        };
        let takes_requests = per_node("clients", model.core.clients)?;
        let (request_bodies, request_table) =
            request_bodies(model, cfg, &takes_requests, setup.budgets.clients)?;
        let logged =
            (model.core.request.is_some() && !model.is_direct()).then_some(&request_table[..]);
        let crashable = per_node("crashable", model.core.crashable)?;
        let group = match setup.symmetry {
            true => Group::of(model, cfg, nodes, |hook| ask(model, "symmetry", hook))?,
            false => None,
        };
        // Last, since every node starts with the statics as the callbacks above have left them.
        let heaps = NodeHeaps::new(model, &setup.heap)?;
        let (is_flat, root_size) = (heaps.is_none(), model.core.state_size);
        let state_size = if is_flat { root_size } else { IMAGE_BYTES };
        let (mut layout, world_size) =
            lay_out(model, &setup.budgets, cfg, nodes, state_size, logged);
        layout.open_node = (!is_flat).then_some(open_node);

        Ok(Self {
            layout,
            model: model.clone(),
            setup: setup.clone(),
            crashable,
            group,
            heaps,
            cfg: buffer,
            by_kind: std::array::from_fn(|kind| {
                selected
                    .iter()
                    .filter(|p| p.kind as usize == kind)
                    .cloned()
                    .collect()
            }),
            core_guard: Guard::of_core(root_size, setup.pure_core && is_flat),
            property_guard: Guard::of_model(root_size, setup.pure_properties && is_flat),
            selected,
            takes_requests,
            request_table,
            request_bodies,
            world_size,
            long_bodies: LongBodies::default(),
        })
    }

    /// The model.
    #[inline]
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// What the run was made from.
    #[inline]
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// The selected properties, in the order in which they are checked.
    pub fn properties(&self) -> &[Property] {
        &self.selected
    }

    /// The number of nodes; 1 in direct mode.
    #[inline]
    pub fn nodes(&self) -> usize {
        self.layout.nodes
    }

    /// Whether the core may allocate. A node's state is then a number, which only this run can read.
    pub fn has_heap(&self) -> bool {
        self.heaps.is_some()
    }

    /// Bytes in a node's state.
    #[inline]
    pub fn state_size(&self) -> usize {
        self.layout.state_size
    }

    /// Bytes in the state that the core is given, from which any heap is reached.
    pub fn root_size(&self) -> usize {
        self.layout.open_size
    }

    /// Bytes in the durable part, which starts a node's state.
    pub fn durable_size(&self) -> usize {
        self.model.core.durable_size
    }

    /// Bytes in a raw world of the C interface.
    pub fn world_size(&self) -> usize {
        self.world_size
    }

    /// Whether the model lists its own actions, in place of the environment.
    pub fn is_direct(&self) -> bool {
        self.layout.direct
    }

    /// The configuration, as the core's callbacks left it.
    pub fn cfg_bytes(&self) -> &[u8] {
        self.cfg.bytes()
    }

    /// Whether the core has a `request` hook, which turns the request log on.
    pub fn has_request_log(&self) -> bool {
        !self.layout.request_bodies.is_null()
    }

    /// The body of a request, if there is a request log.
    pub fn request_body(&self, node: usize, number: u8) -> Option<&[u8]> {
        let slot = node * self.layout.clients + usize::from(number);
        let RequestBody { bytes, len } = *self.request_table.get(slot)?;
        let start = bytes.addr() - self.request_bodies.as_ptr().addr();
        Some(&self.request_bodies.bytes()[start..][..len])
    }

    /// A hash of what the set-up's hooks have decided, apart from the configuration.
    pub fn outline(&self) -> u64 {
        let sizes = (self.nodes(), self.root_size(), self.durable_size());
        let lengths = Vec::from_iter(self.request_table.iter().map(|it| it.len));
        let requests = (&self.takes_requests, lengths, self.request_bodies.bytes());
        xxhash_rust::xxh3::xxh3_64(format!("{:?}", (sizes, requests, &self.crashable)).as_bytes())
    }

    /// Bytes of stack that a callback may use.
    pub fn stack_bytes(&self) -> usize {
        self.core_guard.stack_bytes()
    }

    #[inline]
    pub(crate) fn properties_of(&self, kind: PropertyKind) -> &[Property] {
        &self.by_kind[kind as usize]
    }

    #[inline]
    pub(crate) fn checks(&self, kind: PropertyKind) -> bool {
        !self.properties_of(kind).is_empty()
    }

    #[inline]
    pub(crate) fn budgets(&self) -> &Budgets {
        &self.setup.budgets
    }

    #[inline]
    pub(crate) fn has_history(&self) -> bool {
        self.model.history.is_some()
    }

    /// Whether some property speaks of behaviours that never end.
    pub(crate) fn checks_cycles(&self) -> bool {
        !self.is_direct()
            && (self.checks(PropertyKind::Eventually) || self.checks(PropertyKind::Quiescent))
    }

    pub(crate) fn requests_allowed(&self, node: usize) -> u8 {
        if self.takes_requests[node] {
            self.budgets().clients
        } else {
            0
        }
    }

    #[inline]
    pub(crate) fn core_guard(&self) -> Guard {
        self.core_guard
    }

    #[inline]
    pub(crate) fn property_guard(&self) -> Guard {
        self.property_guard
    }

    /// For the hooks that describe things, of which nothing is known.
    pub(crate) fn hook_guard(&self) -> Guard {
        Guard::of_core(self.root_size(), false)
    }

    pub(crate) fn is_crashable(&self, node: usize) -> bool {
        self.crashable[node]
    }

    #[inline]
    pub(crate) fn cfg(&self) -> *const c_void {
        self.layout.cfg
    }

    /// What a callback did that crashed at an address, if that is in the run's own memory.
    pub(crate) fn explain_access(&self, address: usize) -> Option<&'static str> {
        if self.cfg.is_near(address) {
            Some("wrote into its cfg")
        } else {
            (self.request_bodies.is_near(address)).then_some("wrote into the request log")
        }
    }

    #[inline]
    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    #[inline]
    pub(crate) fn as_raw(&self) -> *const CmcRun {
        ptr::from_ref(self).cast()
    }
}

unsafe extern "C" fn open_node(run: *const CmcRun, image: u32) -> *const u8 {
    // SAFETY: a world holds its run.
    let heaps = unsafe { &*run.cast::<Run>() }.heaps.as_ref();
    // SAFETY: properties have the turn.
    heaps.map_or(ptr::null(), |it| unsafe { it.open(ImageId(image)) })
}

fn select(model: &Model, names: Option<&[String]>) -> Result<Vec<Property>, SetupError> {
    let all = model.properties();
    let Some(names) = names else {
        return Ok(all.to_vec());
    };
    let mut selected: Vec<_> = all
        .iter()
        .filter(|property| property.always)
        .cloned()
        .collect();
    for name in names {
        let Some(property) = all.iter().find(|property| property.name == *name) else {
            let known = all.iter().map(|property| property.name.clone()).collect();
            return Err(SetupError::UnknownProperty {
                name: name.clone(),
                known,
            });
        };
        if selected.iter().all(|earlier| earlier.name != *name) {
            selected.push(property.clone());
        }
    }
    Ok(selected)
}

fn check_options(model: &Model, setup: &Setup, selected: &[Property]) -> Result<(), SetupError> {
    let budgets = &setup.budgets;
    let eventually = selected
        .iter()
        .find(|property| property.kind == PropertyKind::Eventually);
    let problem = match eventually {
        _ if selected.is_empty() => "no property is selected".to_owned(),
        Some(property) if model.is_direct() => format!(
            "{} is an eventually property, and a direct-action model has no fair schedule",
            property.name
        ),
        Some(property) if setup.symmetry && budgets.lowers_live_steps() => format!(
            "`symmetry` cannot hold {} to a lowered `live-steps`, since a fair run takes the nodes \
             in the order of their numbers",
            property.name
        ),
        _ => match budgets.conflict().filter(|_| !model.is_direct()) {
            Some((key, why)) => format!("`{key}` {why}"),
            None => return Ok(()),
        },
    };
    Err(SetupError::Options(problem))
}

fn configure(model: &Model, settings: &str) -> Result<Fenced, SetupError> {
    let mut buffer = Fenced::new(CFG_BYTES);
    let cfg = buffer.bytes_mut().as_mut_ptr().cast();
    // SAFETY: the buffer is as large as any configuration, and `Model` vouches for the callback.
    ask(model, "cfg_default", || unsafe { (model.cfg_default)(cfg) })?;
    for setting in settings.split(',').filter(|setting| !setting.is_empty()) {
        let error = |problem| SetupError::Setting {
            setting: setting.to_owned(),
            problem,
        };
        let (key, value) = setting
            .split_once('=')
            .ok_or(error("is not of the form key=value"))?;
        let (Ok(key), Ok(value)) = (CString::new(key), CString::new(value)) else {
            return Err(error("holds a NUL character"));
        };
        let set = model
            .core
            .cfg_set
            .ok_or(error("cannot be used: the core has no cfg_set"))?;
        // SAFETY: as above, and both strings outlive the call.
        if ask(model, "cfg_set", || unsafe {
            set(cfg, key.as_ptr(), value.as_ptr())
        })? != 0
        {
            return Err(error(
                "was refused by the core: its key or its value is not accepted",
            ));
        }
    }
    buffer.freeze();
    Ok(buffer)
}

fn count_nodes(model: &Model, cfg: *const c_void) -> Result<usize, SetupError> {
    if model.is_direct() {
        return Ok(1);
    }
    let Some(nnodes) = model.core.nnodes else {
        return Err(SetupError::Model("the core's nnodes is NULL".to_owned()));
    };
    // SAFETY: `Model` vouches for the callback.
    let count = ask(model, "nnodes", || unsafe { nnodes(cfg) })?;
    usize::try_from(count)
        .ok()
        .filter(|count| (1..=MAX_NODES).contains(count))
        .ok_or_else(|| {
            SetupError::Options(format!(
                "the core has {count} nodes, and must have 1 to {MAX_NODES}"
            ))
        })
}

fn request_bodies(
    model: &Model,
    cfg: *const c_void,
    takes_requests: &[bool],
    clients: u8,
) -> Result<(Fenced, Vec<RequestBody>), SetupError> {
    let Some(request) = model.core.request else {
        return Ok((Fenced::new(0), Vec::new()));
    };
    let (mut all, mut spans, mut buffer) = (Vec::new(), Vec::new(), Fenced::new(LONGEST_BODY));
    for (node, &takes) in takes_requests.iter().enumerate() {
        for number in 0..clients {
            let to = buffer.bytes_mut().as_mut_ptr();
            // SAFETY: the buffer has the largest size, and `Model` vouches for the hook.
            let write = || unsafe { request(cfg, node as c_int, number.into(), to) };
            let len = if takes {
                ask(model, "request", write)?
            } else {
                0
            };
            let Some(len) = usize::try_from(len).ok().filter(|&len| len <= LONGEST_BODY) else {
                return Err(SetupError::Model(format!(
                    "request returned the length {len}"
                )));
            };
            let (start, padded) = (all.len(), len.max(1).next_multiple_of(BODY_BYTES));
            spans.push((start, len));
            all.extend_from_slice(&buffer.bytes()[..len]);
            all.resize(start + padded, 0);
            buffer.bytes_mut()[..padded].fill(0);
        }
    }
    let mut bodies = Fenced::new(all.len());
    bodies.bytes_mut().copy_from_slice(&all);
    bodies.freeze();
    let body = |(start, len)| RequestBody {
        bytes: bodies.as_ptr().wrapping_add(start),
        len,
    };
    let table = spans.into_iter().map(body).collect();
    Ok((bodies, table))
}
