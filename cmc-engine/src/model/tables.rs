//! A `CmcModel`, checked for what can be checked without running it.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::slice;

use cmc_sys::{CmcAction, CmcCore, CmcEvent, CmcModel, CmcOut, CmcProp, CmcWhy, CmcWorld};

use crate::PropertyKind;

/// The most bytes that a configuration may have.
pub const CFG_BYTES: usize = 256;

/// The most bytes that a node's state may have.
const STATE_LIMIT: usize = 16 << 20;

const HISTORY_LIMIT: usize = cmc_sys::CMC_BYTES_LIMIT as usize;

/// Why a model cannot be run as asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    /// The model's tables or callbacks are at fault.
    #[error("{0}")]
    Model(String),
    /// A setting is at fault.
    #[error("the setting `{setting}` {problem}")]
    Setting {
        /// The setting, as `key=value`.
        setting: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// A property was named that the model does not have.
    #[error("the model has no property `{name}`; it has {}", .known.join(", "))]
    UnknownProperty {
        /// The name given.
        name: String,
        /// The model's own.
        known: Vec<String>,
    },
    /// The budgets or the choice of properties do not fit the model or each other.
    #[error("{0}")]
    Options(String),
}

#[derive(Clone, Copy, Debug)]
pub enum Test {
    State(unsafe extern "C" fn(*const CmcWorld, *mut CmcWhy) -> bool),
    Action(unsafe extern "C" fn(*const CmcWorld, CmcAction, *const CmcWorld, *mut CmcWhy) -> bool),
}

/// Something that a model says of its worlds.
#[derive(Clone, Debug)]
pub struct Property {
    /// Its name, unique in the model.
    pub name: String,
    /// When it must be true.
    pub kind: PropertyKind,
    /// Whether it is checked whichever others are selected.
    pub always: bool,
    pub(crate) test: Test,
}

/// Bytes that are part of the world, and the callback that updates them.
#[derive(Clone, Copy, Debug)]
pub struct History {
    pub size: usize,
    pub update: unsafe extern "C" fn(*const CmcWorld, CmcAction, *const CmcWorld, *mut u8),
    pub describe: Option<unsafe extern "C" fn(*const c_void, *const u8, *mut cmc_sys::FILE)>,
    pub permute: Option<unsafe extern "C" fn(*const c_void, *const u8, *mut u8)>,
}

/// A core with its properties.
#[derive(Clone, Debug)]
pub struct Model {
    name: String,
    properties: Vec<Property>,
    pub(crate) core: CmcCore,
    pub(crate) history: Option<History>,
    pub(crate) cfg_default: unsafe extern "C" fn(*mut c_void),
    pub(crate) init: unsafe extern "C" fn(*const c_void, c_int, *mut c_void),
    pub(crate) step:
        unsafe extern "C" fn(*const c_void, c_int, *mut c_void, *const CmcEvent, *mut CmcOut),
}

// SAFETY: the only raw pointer is the core's name, which nothing writes to.
unsafe impl Send for Model {}
// SAFETY: as above.
unsafe impl Sync for Model {}

fn invalid<T>(problem: impl Into<String>) -> Result<T, SetupError> {
    Err(SetupError::Model(problem.into()))
}

fn required<T>(value: Option<T>, what: &str) -> Result<T, SetupError> {
    value.map_or_else(|| invalid(format!("{what} is NULL")), Ok)
}

/// # Safety
///
/// `text` must be null or a C string.
pub unsafe fn text_of(text: *const c_char) -> Option<String> {
    // SAFETY: the caller vouches for it.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })?;
    Some(text.to_string_lossy().into_owned())
}

impl Model {
    /// Reads a model's tables.
    ///
    /// # Safety
    ///
    /// Each pointer in and under `model` must be null or as `cmc.h` describes it, and the
    /// callbacks must stay loaded for as long as the model or any run of it is used.
    pub unsafe fn from_raw(model: *const CmcModel) -> Result<Self, SetupError> {
        // SAFETY: the caller vouches for it.
        let model = required(unsafe { model.as_ref() }, "the model")?;
        // SAFETY: as above.
        let name = required(unsafe { text_of(model.name) }, "the model's name")?;
        // SAFETY: as above.
        let core = *required(unsafe { model.core.as_ref() }, "the model's core")?;
        check_sizes(&core)?;

        if model.nprops < 1 || model.props.is_null() {
            return invalid(format!("the model {name} has no property to check"));
        }
        if !(0..=model.nprops).contains(&model.nalways) {
            return invalid("the model's nalways is not between 0 and its nprops");
        }
        let mut properties: Vec<Property> = Vec::new();
        // SAFETY: the caller vouches for the count.
        for raw in unsafe { slice::from_raw_parts(model.props, model.nprops as usize) } {
            // SAFETY: as above.
            let name = required(unsafe { text_of(raw.name) }, "a property's name")?;
            if properties.iter().any(|earlier| earlier.name == name) {
                return invalid(format!("the model has two properties named {name}"));
            }
            properties.push(property(
                raw,
                name,
                properties.len(),
                model.nalways as usize,
            )?);
        }
        Ok(Self {
            name,
            properties,
            history: history(model, &core)?,
            cfg_default: required(core.cfg_default, "the core's cfg_default")?,
            init: required(core.init, "the core's init")?,
            step: required(core.step, "the core's step")?,
            core,
        })
    }

    /// The model's own name, which may differ from its name in a table of models.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// All its properties, in its own order.
    pub fn properties(&self) -> &[Property] {
        &self.properties
    }

    /// Whether it can store a record.
    pub(crate) fn has_disk(&self) -> bool {
        self.core.apply_persist.is_some() || self.core.apply_record.is_some()
    }

    /// Whether it lists its own actions, in place of the environment.
    pub fn is_direct(&self) -> bool {
        self.core.direct_actions.is_some()
    }
}

fn history(model: &CmcModel, core: &CmcCore) -> Result<Option<History>, SetupError> {
    match (model.history_size, model.history) {
        (0, None) => Ok(None),
        _ if core.direct_actions.is_some() => {
            invalid("a direct-action model keeps any history in its state")
        }
        (size @ 1..=HISTORY_LIMIT, Some(update)) => Ok(Some(History {
            size,
            update,
            describe: model.describe_history,
            permute: model.permute_history,
        })),
        (_, None) => invalid("the model has a history_size but no history"),
        (size, _) => invalid(format!(
            "the model's history_size is {size}, and must be from 1 to {HISTORY_LIMIT}"
        )),
    }
}

fn check_sizes(core: &CmcCore) -> Result<(), SetupError> {
    if core.cfg_size > CFG_BYTES {
        invalid(format!(
            "the core's cfg_size is {}, above {CFG_BYTES}",
            core.cfg_size
        ))
    } else if core.state_size > STATE_LIMIT {
        invalid(format!(
            "the core's state_size is {}, above {STATE_LIMIT}",
            core.state_size
        ))
    } else if core.durable_size > core.state_size {
        invalid("the core's durable_size is above its state_size")
    } else if core.durable_size > 0 && core.apply_persist.is_none() && core.apply_record.is_none() {
        invalid("the core has a durable part but no apply_persist")
    } else {
        Ok(())
    }
}

fn property(
    raw: &CmcProp,
    name: String,
    position: usize,
    nalways: usize,
) -> Result<Property, SetupError> {
    let state = raw.state.map(Test::State);
    let (kind, test) = match raw.kind {
        cmc_sys::CMC_INV => (PropertyKind::Invariant, state),
        cmc_sys::CMC_ACTION_PROP => (PropertyKind::Action, raw.action.map(Test::Action)),
        cmc_sys::CMC_WITNESS => (PropertyKind::Witness, state),
        cmc_sys::CMC_QUIESCENT => (PropertyKind::Quiescent, state),
        cmc_sys::CMC_EVENTUALLY => (PropertyKind::Eventually, state),
        other => return invalid(format!("the property {name} has the unknown kind {other}")),
    };
    let test = required(test, &format!("the function of the property {name}"))?;
    Ok(Property {
        name,
        kind,
        always: position < nalways,
        test,
    })
}
