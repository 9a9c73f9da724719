//! End-to-end tests: each runs the command on a package in a scratch folder.

mod bad_input;
mod bugs;
mod check;
mod ci;
mod configuration;
mod generated;
<<<<<<< HEAD
mod heaps;
=======
mod heap_rust;
>>>>>>> a693eae (wip)
mod interruption;
mod known_bugs;
mod linearizability;
mod manual;
mod models;
mod new;
mod product;
mod project;
mod purity;
mod ready_made;
mod rebuilds;
mod replace;
mod replays;
mod rust;
mod selection;
mod shipping;
mod svcomp;
mod twin;
mod verdicts;
