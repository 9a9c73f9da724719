//! The state machine that the log drives.

use std::collections::BTreeMap;

use cmc_core::Data;

#[derive(Data, Debug)]
pub enum Request {
    Get(String),
    Put(String, String),
}

#[derive(Data, Debug)]
pub enum Reply {
    Value(Option<String>),
    Stored,
    NotLeader,
}

#[derive(Default)]
pub struct Store(BTreeMap<String, String>);

impl Store {
    pub fn execute(&mut self, request: Request) -> Reply {
        match request {
            Request::Get(key) => Reply::Value(self.0.get(&key).cloned()),
            Request::Put(key, value) => {
                self.0.insert(key, value);
                Reply::Stored
            }
        }
    }
}
