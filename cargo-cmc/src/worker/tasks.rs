//! Listing and scanning a library's models, and searching one.

use std::cell::LazyCell;

use cmc_engine::{HeapOptions, Limits, PropertyKind, Report, Search, Setup};
use cmc_trace::{Layouts, VariedField, varied_fields};
use serde::{Deserialize, Serialize};

use super::purity::{ScannedModels, require_agreement_on_heap, scan_models};
use super::{Host, Task, rust_fields};

/// Lists the models.
#[derive(Serialize, Deserialize)]
pub struct Describe;

/// What only a built model can tell.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelFacts {
    /// Its name in the table given to `cmc_main`.
    pub name: String,
    /// The name that it gives itself, which replay files go by.
    pub own_name: String,
    /// Whether it lists its own actions, so that budgets mean nothing to it.
    pub is_direct: bool,
    pub properties: Vec<PropertyFacts>,
    /// What its `CmcCore` says, which adds to the manifest.
    pub heap: HeapOptions,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PropertyFacts {
    pub name: String,
    pub kind: PropertyKind,
    /// Whether it is checked whichever others are selected.
    pub always: bool,
}

impl Task for Describe {
    const NAME: &'static str = "describe";
    type Answer = Vec<ModelFacts>;

    fn perform(self, host: &Host) -> Result<Self::Answer, String> {
        super::later_calls::require_none()?;
        require_agreement_on_heap(&host.programs.library, host.models)?;
        let models = host.models.iter().zip(host.models.heaps());
        let facts = models.map(|((name, model), heap)| ModelFacts {
            heap: heap.clone(),
            name: name.to_owned(),
            own_name: model.name().to_owned(),
            is_direct: model.is_direct(),
            properties: (model.properties().iter())
                .map(|it| PropertyFacts {
                    name: it.name.clone(),
                    kind: it.kind,
                    always: it.always,
                })
                .collect(),
        });
        Ok(facts.collect())
    }
}

/// Scans the steps and hooks of every model, and its default cfg.
#[derive(Serialize, Deserialize)]
pub struct ScanModels;

impl Task for ScanModels {
    const NAME: &'static str = "scan-models";
    type Answer = ScannedModels;

    fn perform(self, host: &Host) -> Result<ScannedModels, String> {
        scan_models(&host.programs.library, host.models)
    }
}

/// One search.
#[derive(Clone, Serialize, Deserialize)]
pub struct Explore {
    pub model: String,
    pub setup: Setup,
    pub search: Search,
    pub limits: Limits,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Explored {
    pub report: Report,
    /// For each of `report.growth`, the fields that varied most, with how many values each took.
    pub varied_fields: Vec<Vec<VariedField>>,
}

impl Task for Explore {
    const NAME: &'static str = "explore";
    type Answer = Explored;

    fn perform(self, host: &Host) -> Result<Explored, String> {
        let run = host.run(&self.model, &self.setup)?;
        let report = host.search(&self.model, &run, &self.search, &self.limits);
        let fields = LazyCell::new(|| {
            rust_fields::read(host, &self.model)
                .unwrap_or_else(|| Layouts::read(host.library(), &run).state_fields())
        });
        let varied = |part| varied_fields(part, &fields);
        let varied_fields = report.growth.iter().map(varied).collect();
        Ok(Explored {
            report,
            varied_fields,
        })
    }
}
