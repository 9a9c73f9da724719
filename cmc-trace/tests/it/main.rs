//! Tells behaviours of small C cores, and reads the result as a user would.

mod growth;
mod page;
mod support;
mod terminal;
