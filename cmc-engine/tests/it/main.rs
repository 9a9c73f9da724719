//! Compares every search with a naive reference search, on seeded random cores and on
//! scripted ones.
//!
//! `CMC_SEEDS=FROM..TO` replaces the seeds of each test, to soak or to repeat one case.
//! `CMC_STATES=N` raises the size of the largest spaces.

mod abi;
mod agreement;
mod audit;
mod case;
mod edge_cases;
mod fair_runs;
mod guided;
mod liveness;
mod on_heap;
mod protocol;
mod questions;
mod races;
mod random;
mod reference;
mod rust_models;
mod script;
mod symbolic;
mod symmetry;
mod time;
mod vectors;
