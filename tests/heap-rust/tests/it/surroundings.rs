//! What a heap core may use of its process, and what is reported.

use std::cell::RefCell;
use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{mem, thread, time::Instant};

use cmc_core::{Context, Core, Data, Event, Model, NodeId, Settings};
use cmc_engine::{ENGINE_PROPERTY, Test};

#[derive(Data, Settings, Debug, Default)]
struct Config {
    /// The first letter of what the second request does.
    deed: char,
}

static REQUESTS: AtomicU32 = AtomicU32::new(0);

thread_local!(static IDS: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) });

/// Answers each request with how many it has had since it started, by three counts.
#[derive(Default)]
struct Doer {
    requests: u32,
    resets: u32,
}

cmc_core::export!(Doer, heap);

impl Core for Doer {
    type Config = Config;
    type Durable = ();
    type Message = ();
    type Record = ();
    type Request = ();
    type Reply = [u32; 3];

    fn init(_: &Config, _: NodeId) -> Self {
        Self::default()
    }

    fn step(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        let id = match event {
            Event::Request { id, .. } => id,
            Event::ConnectionReset(_) => return self.resets += 1,
            _ => return,
        };
        self.requests += 1;
        match cx.config().deed {
            's' => {
                IDS.with_borrow_mut(|ids| ids.push(id));
                let local = IDS.with_borrow(Vec::len) as u32;
                cx.reply(
                    id,
                    [self.requests, REQUESTS.fetch_add(1, Relaxed) + 1, local],
                );
            }
            _ if id == 0 => {}
            'r' => {
                log::warn!("request {id} is rolling");
                cx.reply(id, [rand::random_range(1..=6); 3]);
            }
            'l' => mem::forget(black_box(vec![1_u8; 40])),
            't' => thread::spawn(|| {}).join().unwrap(),
            'c' => _ = black_box(Instant::now()),
            'p' => panic!("request {id} is one too many"),
            _ => {}
        }
    }

    fn apply(_: &Config, _: NodeId, _: &mut (), _: &()) {}
}

fn doer() -> Model<Doer> {
    Model::<Doer>::new("doer", |_| 2).witness("AskedTwice", |world| world.requests(0) == 2)
}

fn doing(deed: &str, model: Model<Doer>) -> Test {
    Test::new(model)
        .cfg(&format!("deed={}", &deed[..1]))
        .clients(2)
}

#[test]
fn each_node_has_its_own_statics_and_thread_locals_until_it_crashes() {
    let model = doer()
        .invariant("CountsAgree", |world| {
            world.replies().all(|(_, [a, b, c])| a == b && b == c)
        })
        .witness("CountsToTwo", |world| {
            world.replies().any(|it| it.1[0] == 2)
        });
    doing("statics", model).crashes(1).assert_passes();
}

#[test]
fn a_generator_and_a_logger_need_no_work() {
    let model = doer().witness("Rolled", |world| {
        world
            .replies()
            .any(|(_, [roll, ..])| (1..=6).contains(&roll))
    });
    doing("random", model).assert_passes();
}

/// The reason is given, with the shortest trace: two requests to one node.
#[track_caller]
fn is_reported(deed: &str, reason: &str) -> String {
    let violation = doing(deed, doer()).assert_violates(ENGINE_PROPERTY);
    assert!(violation.why.contains(reason), "{}", violation.why);
    assert_eq!(violation.trace_len(), 3, "{}", violation.why);
    violation.why
}

#[test]
fn a_leak_is_reported_unless_it_is_allowed() {
    is_reported("leak", "leak");
    doing("leak", doer().allow_leaks()).assert_passes();
}

#[test]
fn a_thread_is_reported() {
    is_reported("thread", "pthread_");
}

#[test]
fn a_clock_is_reported() {
    is_reported("clock", "clock_gettime");
}

#[test]
fn a_panic_is_reported_with_its_place() {
    let why = is_reported("panic", "request 1 is one too many");
    assert!(why.contains(file!()), "{why}");
}

#[test]
fn a_field_that_steers_nothing_can_be_ignored() {
    let states = |model| {
        doing("nothing", model)
            .crashes(1)
            .assert_passes()
            .counts
            .distinct
    };
    assert!(states(doer().ignore(&["Doer.resets"])) < states(doer()));
}

#[test]
fn a_field_that_steers_cannot_be_ignored() {
    let model = doer().ignore(&["Doer.requests"]);
    doing("statics", model)
        .crashes(1)
        .assert_violates(ENGINE_PROPERTY);
}

#[test]
#[should_panic(expected = "asked 2 times")]
fn a_trace_shows_the_line_that_the_model_gives() {
    let model = doer()
        .describe(|node| format!("asked {} times", node.requests))
        .invariant("P", |world| world.state(0).requests < 2);
    doing("nothing", model).assert_passes();
}
