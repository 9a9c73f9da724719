//! Integration tests, in one binary.

mod instructions;
mod manifest;
mod probes;
mod scan;
mod tools;
