//! Links C programs against `libcmc.a`, as users do, and runs them.

mod api;
mod command_line;
mod conformance;
mod damage;
mod differences;
mod heaps;
mod late;
mod limits;
mod lone;
mod manual;
mod misbehaving;
mod program;
mod shapes;
mod statics;
mod symbolic;
mod tlc;
mod vectors;
