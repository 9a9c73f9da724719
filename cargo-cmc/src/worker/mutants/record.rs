//! Recording the calls that the shipping code is given, and finding which concern each mutant.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::sync::Mutex;

use cmc_engine::{Calls, Controls, Difference, Recording, Report, Twin};
use serde::{Deserialize, Serialize};

use super::Test;
use crate::worker::{Host, Task};

/// Past this many bytes, a search is about as quick as making its calls again.
const RECORDING_LIMIT: usize = 512 << 20;

/// Runs a test on the shipping code, and writes its recording.
#[derive(Serialize, Deserialize)]
pub struct Record(pub Test);

#[derive(Clone, Serialize, Deserialize)]
pub struct Baseline {
    pub report: Report,
    /// See [`cmc_engine::Run::outline`].
    pub outline: u64,
    /// Whether the recording has every call.
    pub is_whole: bool,
}

/// Writes down each batch on its way to the twin.
struct Recorder<'a> {
    /// With the bytes that were meant for it.
    file: Mutex<(File, usize)>,
    twin: Option<&'a dyn Twin>,
}

impl Twin for Recorder<'_> {
    fn first_difference(
        &self,
        calls: &Calls,
        while_waiting: &dyn Fn(),
    ) -> Result<Option<Difference>, String> {
        let mut held = self.file.lock().unwrap_or_else(|it| it.into_inner());
        let (file, bytes) = &mut *held;
        *bytes += calls.as_bytes().len();
        if *bytes <= RECORDING_LIMIT {
            (file.write_all(calls.as_bytes()))
                .map_err(|it| format!("cannot record the steps: {it}"))?;
        }
        drop(held);
        (self.twin).map_or(Ok(None), |twin| twin.first_difference(calls, while_waiting))
    }
}

impl Task for Record {
    const NAME: &'static str = "record";
    type Answer = Baseline;

    fn perform(self, host: &Host) -> Result<Baseline, String> {
        let test = self.0;
        let run = host.run(&test.model, &test.setup)?;
        let file =
            File::create(&test.recording).map_err(|it| format!("cannot record the steps: {it}"))?;
        host.with_controls(&test.model, &run, |controls| {
            let recorder = Recorder {
                file: Mutex::new((file, 0)),
                twin: controls.twin,
            };
            let twin = Some(&recorder as &dyn Twin);
            Ok(Baseline {
                report: (test.work).perform(&run, &test.limits, Controls { twin, ..controls })?,
                outline: run.outline(),
                is_whole: recorder.file.lock().is_ok_and(|it| it.1 <= RECORDING_LIMIT),
            })
        })
    }
}

/// Some bytes of a recording.
pub type Parts = Vec<Range<usize>>;

/// Makes the recorded calls on a library of mutants, with none selected. It fails unless that is
/// pure and behaves as the shipping code did.
#[derive(Serialize, Deserialize)]
pub struct Survey {
    pub tests: Vec<Test>,
    pub mutants: u32,
}

impl Task for Survey {
    const NAME: &'static str = "survey";
    /// For each test and then each mutant, the calls that come to its code.
    type Answer = Vec<Vec<Parts>>;

    fn perform(self, host: &Host) -> Result<Self::Answer, String> {
        let survey = |(index, test): (usize, &Test)| {
            let run = match index {
                0 => host.run(&test.model, &test.setup)?,
                _ => host.run_unscanned(&test.model, &test.setup)?,
            };
            Recording(&test.map_recording()?).survey(&run, self.mutants)
        };
        self.tests.iter().enumerate().map(survey).collect()
    }
}
