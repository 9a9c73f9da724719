//! Tests of `cmc-core`.

mod data;
mod linearizability;
