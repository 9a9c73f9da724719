//! Rust cores with heaps, run by the real engine.

mod adapter;
mod flat;
mod heap;
mod identity;
mod surroundings;
mod values;
