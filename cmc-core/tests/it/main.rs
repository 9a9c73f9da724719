//! Tests of `cmc-core`.

mod data;
mod linearizability;
mod node;
