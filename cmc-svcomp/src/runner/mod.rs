//! Runs a law, many times in one process, and starts another process when one is lost.

mod draw;
mod outcome;
mod shared;

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use memmap2::MmapMut;
use rustix::process::Resource;
use zerocopy::FromBytes;

pub(crate) use draw::{Draw, Kind};
pub use outcome::Failure;
pub(crate) use outcome::Outcome;
pub(crate) use shared::{Comparison, MAX_DRAWS, MAX_RUNS, POOLS, Pool, SHARED_SIZE, flag, novelty};

use crate::error::{At, Error};
use crate::files::MIB;
use crate::process;
use outcome::OUT_OF_TIME;
use shared::{Run, SITES, Shared};

/// About what it costs to start a process under the sanitizer.
const START_TIME: Duration = Duration::from_millis(4);
const STACK_BYTES: u64 = 256 * MIB;
const SANITIZER_OPTIONS: &str = "detect_leaks=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0:\
    allocator_may_return_null=1:malloc_context_size=0:detect_odr_violation=0:verify_asan_link_order=0:\
    detect_stack_use_after_return=1:min_uar_stack_size_log=16:max_uar_stack_size_log=16:quarantine_size_mb=16";

/// A law linked with the runner.
pub(crate) struct Program {
    pub path: PathBuf,
    /// It has state that cannot be put back between runs.
    pub keeps_state: bool,
    /// The sanitizer keeps some of its frames aside, to see a use after return.
    pub uses_side_stack: bool,
    /// The library functions that it calls and the shim does not provide.
    pub calls_outside: Vec<String>,
}

/// How to make a run, apart from its tape.
#[derive(Clone, Copy, Default)]
pub(crate) struct Request {
    pub flags: u32,
    pub pool: usize,
    pub seed: u32,
    /// The byte that new heap blocks hold.
    pub fill: u8,
}

/// What a run may use.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    pub steps: u64,
    pub time: Duration,
}

impl Allowance {
    pub const MOST_STEPS: u64 = 1 << 50;

    pub fn unlimited_steps(time: Duration) -> Self {
        Self {
            steps: Self::MOST_STEPS,
            time,
        }
    }
}

/// A finished run.
pub(crate) struct Ran<'a> {
    pub request: Request,
    pub outcome: Outcome,
    pub novelty: u32,
    /// How many draws led to its first new state.
    pub state_draws: usize,
    /// Basic blocks and a share for draws and allocations: a clock that is the same on every machine.
    pub steps: u64,
    /// The steps until it last entered a block for the first time.
    pub varied_steps: u64,
    /// The time that went on it beyond its steps: on spinning until it was cut, or on starting a new process.
    pub lost_time: Duration,
    /// How many different blocks it ran, and a hash of which.
    pub breadth: u32,
    pub path: u32,
    pub tape: &'a [Draw],
    /// Only of a run that is new, fails or asks to keep them.
    pub draws: &'a [Draw],
    /// Only of a failure, or of what the audit saw.
    pub detail: &'a str,
}

pub(crate) struct Runner<'a> {
    program: &'a Program,
    scratch: &'a Path,
    stop: &'a AtomicBool,
    file: File,
    memory: MmapMut,
    process: Option<(Child, UnixStream)>,
    /// The runs of the batch that is being put together, and the draws on their tapes.
    queued: usize,
    taped: usize,
    past_cpu: Duration,
    symbolize: bool,
}

impl<'a> Runner<'a> {
    pub fn new(
        program: &'a Program,
        scratch: &'a Path,
        stop: &'a AtomicBool,
    ) -> Result<Self, Error> {
        let file = File::from(
            rustix::fs::memfd_create("cmc-law", rustix::fs::MemfdFlags::CLOEXEC)
                .map_err(Into::into)
                .at("memfd")?,
        );
        file.set_len(SHARED_SIZE as u64).at("memfd")?;
        // SAFETY: only the runner also maps this file. It writes only between a request and its answer,
        // while `exchange` holds `self` mutably, and any bytes are a valid `Shared`.
        let memory = unsafe { MmapMut::map_mut(&file) }.at("memfd")?;
        Ok(Self {
            program,
            scratch,
            stop,
            file,
            memory,
            process: None,
            queued: 0,
            taped: 0,
            past_cpu: Duration::ZERO,
            symbolize: false,
        })
    }

    fn shared(&self) -> &Shared {
        Shared::ref_from_bytes(&self.memory).expect("the map has the size and alignment of Shared")
    }

    fn shared_mut(&mut self) -> &mut Shared {
        Shared::mut_from_bytes(&mut self.memory)
            .expect("the map has the size and alignment of Shared")
    }

    /// The CPU time that all of its processes have used.
    pub fn cpu(&self) -> Duration {
        self.past_cpu + Duration::from_micros(self.shared().cpu_micros)
    }

    pub fn pool_mut(&mut self, index: usize) -> &mut Pool {
        &mut self.shared_mut().pools[index]
    }

    /// Whether guided runs have seen the left operand at `site` below, equal to and above the right.
    pub fn orders_seen(&self, site: u32) -> [bool; 3] {
        [1, 2, 3].map(|order| self.shared().seen[(site as usize + order) % SITES] != 0)
    }

    /// The comparisons logged by the last batch, oldest first, each with the kind of its operands.
    pub fn comparisons(&self) -> Vec<(Kind, Comparison)> {
        let Shared {
            comparisons,
            comparison_count,
            ..
        } = self.shared();
        let count = *comparison_count as usize;
        let ring = (count.saturating_sub(comparisons.len())..count)
            .map(|index| comparisons[index % comparisons.len()]);
        ring.map(|comparison| (Kind::numbered(comparison.kind), comparison))
            .collect()
    }

    /// How many runs the batch has.
    pub fn queued(&self) -> usize {
        self.queued
    }

    /// Whether one more run of any length fits the batch.
    pub fn has_room(&self) -> bool {
        self.queued < MAX_RUNS && self.taped <= MAX_DRAWS
    }

    /// Adds a run to the batch, which must have room.
    pub fn queue(&mut self, tape: &[Draw], request: Request) {
        let (index, start) = (self.queued, self.taped);
        let tape = &tape[..tape.len().min(MAX_DRAWS)];
        let Request {
            flags,
            pool,
            seed,
            fill,
        } = request;
        self.symbolize |= flags & flag::PRINT_STACK != 0;
        let shared = self.shared_mut();
        shared.tapes[start..start + tape.len()].copy_from_slice(tape);
        shared.runs[index] = Run {
            tape_start: start as u32,
            tape_length: tape.len() as u32,
            flags,
            pool: pool as u32,
            seed,
            fill: fill.into(),
            ..Run::default()
        };
        (self.queued, self.taped) = (index + 1, start + tape.len());
    }

    /// Makes the queued runs in order, and shows each to `each`. The rest are dropped after a failure, and once
    /// `allowance.time` has gone on the batch. Returns how many were made.
    pub fn run(&mut self, allowance: Allowance, mut each: impl FnMut(Ran)) -> Result<usize, Error> {
        let (count, program) = (self.queued, self.program);
        (self.queued, self.taped) = (0, 0);
        if count == 0 {
            return Ok(0);
        }
        let shared = self.shared_mut();
        shared.step_limit = allowance.steps;
        shared.millis_limit = allowance.time.as_millis().min(u32::MAX as u128 / 2) as u32;
        shared.stack_limit = allowance.steps.saturating_mul(64).clamp(MIB, STACK_BYTES) as u32;
        shared.fork_each_run = program.keeps_state.into();
        shared.uses_side_stack = program.uses_side_stack.into();
        (
            shared.next_run,
            shared.run_count,
            shared.comparison_count,
            shared.detail[0],
        ) = (0, count as u32, 0, 0);
        self.exchange()?;

        let shared = self.shared();
        let detail = String::from_utf8_lossy(
            shared
                .detail
                .split(|&byte| byte == 0)
                .next()
                .unwrap_or_default(),
        );
        let made = count.min(shared.next_run as usize);
        for (index, run) in shared.runs[..made].iter().enumerate() {
            let outcome = Outcome::numbered(run.outcome);
            let is_kept = run.novelty != 0
                || run.flags & flag::KEEP_DRAWS != 0
                || matches!(outcome, Outcome::Failed(_) | Outcome::Undefined);
            let range = |start: u32, length: u32| start as usize..start as usize + length as usize;
            each(Ran {
                request: Request {
                    flags: run.flags,
                    pool: run.pool as usize % POOLS,
                    seed: run.seed,
                    fill: run.fill as u8,
                },
                outcome,
                novelty: run.novelty,
                varied_steps: run.varied_steps.into(),
                state_draws: run.state_draws as usize,
                steps: run.steps.min(allowance.steps),
                lost_time: match run.outcome {
                    OUT_OF_TIME => allowance.time,
                    _ if self.process.is_none() && index + 1 == made => START_TIME,
                    _ => Duration::ZERO,
                },
                breadth: run.breadth,
                path: run.path,
                tape: shared
                    .tapes
                    .get(range(run.tape_start, run.tape_length))
                    .unwrap_or_default(),
                draws: shared
                    .drawn
                    .get(range(run.drawn_start, run.drawn_length))
                    .filter(|_| is_kept)
                    .unwrap_or_default(),
                detail: &detail,
            });
        }
        Ok(made)
    }

    /// What the sanitizer has printed.
    pub fn printed(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.scratch.join("stderr")).unwrap_or_default())
            .into_owned()
    }

    /// Has the batch made, as far as the process lives.
    fn exchange(&mut self) -> Result<(), Error> {
        let is_fresh = self.process.is_none();
        let (_, socket) = match &mut self.process {
            Some(process) => process,
            None => self.process.insert(self.start()?),
        };
        let mut answer = socket.write(&[0]).and_then(|_| socket.read(&mut [0]));
        let is_waiting = |error: &std::io::Error| {
            matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
        };
        while answer.as_ref().is_err_and(is_waiting) && !self.stop.load(Ordering::Relaxed) {
            answer = socket.read(&mut [0]);
        }
        if !matches!(answer, Ok(1)) {
            self.end_process();
            if is_fresh && self.shared().next_run == 0 && !self.stop.load(Ordering::Relaxed) {
                let printed = self.printed();
                let why = printed
                    .lines()
                    .find(|line| line.contains(char::is_alphabetic))
                    .unwrap_or("it gave no message");
                return Err(Error::Other(format!("its process does not start: {why}")));
            }
        }
        Ok(())
    }

    fn start(&self) -> Result<(Child, UnixStream), Error> {
        let path = &self.program.path;
        let (ours, theirs) = UnixStream::pair().at(path)?;
        ours.set_read_timeout(Some(Duration::from_millis(100)))
            .at(path)?;
        let mut command = Command::new(path);
        process::limit(
            &mut command,
            [
                (Resource::Stack, STACK_BYTES),
                (Resource::Fsize, MIB),
                (Resource::Nofile, 64),
            ],
        )
        .env_clear()
        .env(
            "ASAN_OPTIONS",
            format!("{SANITIZER_OPTIONS}:symbolize={}", u8::from(self.symbolize)),
        )
        .current_dir(self.scratch)
        .process_group(0)
        .stdin(OwnedFd::from(theirs))
        .stdout(self.file.try_clone().at(path)?)
        .stderr(File::create(self.scratch.join("stderr")).at(self.scratch)?);
        Ok((command.spawn().at(path)?, ours))
    }

    fn end_process(&mut self) {
        if let Some((mut child, _)) = self.process.take() {
            _ = rustix::process::kill_process_group(
                rustix::process::Pid::from_child(&child),
                rustix::process::Signal::KILL,
            );
            _ = child.wait();
            // A process that crashed has reported nothing.
            self.past_cpu = self.cpu().max(self.past_cpu + START_TIME);
            self.shared_mut().cpu_micros = 0;
        }
    }
}

impl Drop for Runner<'_> {
    fn drop(&mut self) {
        self.end_process();
    }
}
