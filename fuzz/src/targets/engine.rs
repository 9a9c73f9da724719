//! What the engine, `cmc_main` and a product's glue read.

use std::ffi::OsStr;
use std::num::NonZero;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use cmc_core::{ArrayString, ArrayVec, Data};
use cmc_engine::replay::ReplayFile;
use cmc_engine::{Calls, Run, capi};

use super::from_windows;
use crate::arguments::Arguments;
use crate::{tlc, toy};

pub fn replay(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let read = text.parse::<ReplayFile>();
    if let Some(saved) = from_windows(&text) {
        assert_eq!(saved.parse(), read);
    }
    let file = match read {
        Ok(file) => file,
        Err(error) => return assert!((1..=text.lines().count().max(1)).contains(&error.line)),
    };
    let is_step = |line: &&str| line.split_whitespace().next() == Some("act");
    assert_eq!(file.steps.len(), text.lines().filter(is_step).count());

    let again: ReplayFile = file.to_string().parse().unwrap();
    assert_eq!(
        (again.setup(), again.fair_after),
        (file.setup(), file.fair_after)
    );
    assert_eq!(again.to_string(), file.to_string());

    if let Ok(run) = toy::MODEL.with(|model| Run::new(model, &file.setup()))
        && let Ok(resolved) = file.resolve(&run)
    {
        let left = resolved.blocked.map_or(0, |blocked| blocked.steps_left);
        assert_eq!(resolved.actions.len() + left, file.steps.len());
    }
}

pub fn tlc_cfg(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let read = tlc::parse(&text);
    if let Some(saved) = from_windows(&text) {
        assert_eq!(tlc::parse(&saved), read);
    }
    let Ok(file) = read else { return };
    for setting in &file.settings {
        // The engine splits the settings at commas, and each at its first `=`.
        let (key, value) = setting.split_once('=').unwrap();
        assert!(
            !key.is_empty() && !value.is_empty() && !setting.contains(','),
            "{setting}"
        );
    }
    let settings = file.settings.iter().map(|it| format!("CONSTANT {it}\n"));
    let names = file.properties.iter().map(|it| format!("INVARIANT {it}\n"));
    assert_eq!(
        tlc::parse(&settings.chain(names).collect::<String>()),
        Ok(file)
    );
}

/// A word a line.
pub fn arguments(input: &[u8]) {
    let words = || input.split(|&byte| byte == b'\n').map(OsStr::from_bytes);
    // That flag would open whatever file came next.
    if words().any(|word| word.as_bytes().starts_with(b"--tlc-cfg")) {
        return;
    }
    let setup = Arguments::parse(words()).and_then(|arguments| {
        arguments.search()?;
        toy::MODEL.with(|model| arguments.setup(model, None))
    });
    match setup.map(|setup| toy::MODEL.with(|model| Run::new(model, &setup))) {
        Ok(Ok(run)) => assert!(!run.properties().is_empty()),
        Ok(Err(error)) => assert!(!error.to_string().is_empty()),
        Err(error) => assert!(!error.is_empty()),
    }
}

/// A C caller's world, with the choices to take from it after it.
pub fn raw_world(input: &[u8]) {
    let mut actions = [0; 64];
    // SAFETY: each pointer is as `cmc.h` asks.
    unsafe {
        let run = toy::c_run();
        let (start, choices) = input.split_at(input.len().min(capi::cmc_world_size(run)));
        let mut world = start.to_vec();
        world.resize(capi::cmc_world_size(run), 0);
        for &choice in choices.iter().take(8).chain([&0]) {
            let count = capi::cmc_enabled(run, world.as_ptr(), actions.as_mut_ptr(), 64);
            if count <= 0 {
                break;
            }
            let before = world.clone();
            let action = actions[usize::from(choice) % count as usize];
            if capi::cmc_apply(run, world.as_mut_ptr(), action) != 0 {
                assert_eq!(world, before);
            }
        }
        capi::cmc_run_free(run);
    }
}

pub fn twin_batch(input: &[u8]) {
    thread_local! {
        static RUN: Run = toy::MODEL.with(|model| Run::new(model, &toy::setup()).unwrap());
    }
    let agrees = |bytes: &[u8]| {
        let calls = Calls::from_bytes(bytes.to_vec());
        RUN.with(|run| cmc_engine::repeat_calls(run, &calls, |_, _| {}))
            .is_none()
    };
    if agrees(input) && !input.is_empty() {
        assert!(!agrees(&input[..input.len() - 1]), "half a call passed");
    }
}

#[derive(Data, Debug, PartialEq)]
pub enum Datagram {
    Nothing,
    Flags(bool, Option<char>, Result<NonZero<u16>, i8>),
    Text { name: ArrayString<5>, age: Duration },
    Lists(ArrayVec<Option<u8>, 3>, [(usize, bool); 2]),
}

pub fn data(input: &[u8]) {
    match Datagram::decode(input) {
        Some(value) => {
            let mut bytes = [0xff; Datagram::SIZE];
            value.encode(&mut bytes);
            assert_eq!(Datagram::decode(&bytes), Some(value));
            // Only room that the value does not use may differ.
            assert!(
                bytes
                    .iter()
                    .zip(input)
                    .all(|(new, old)| new == old || *new == 0)
            );
        }
        None => assert!(input != [0; Datagram::SIZE]),
    }
}
