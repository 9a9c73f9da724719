//! Integration tests, in one binary.

mod instructions;
mod linking;
mod manifest;
mod probes;
mod scan;
mod sources;
mod tools;
