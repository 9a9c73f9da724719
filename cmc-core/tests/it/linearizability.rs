//! The linearizability checker, against one that tries every order.

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::hash::{Hash, Hasher};

use cmc_core::linearizability::{Operation, check, check_answers};
use cmc_core::{Answer, Map, MapOf, MapOp, Register, RegisterOf, RegisterOp, Sequential};
use cmc_core::{ValueOp, ValueReply};
use fastrand::Rng;

type History<Request, Reply = u32> = Vec<Operation<Request, Reply>>;

/// The definition itself: any operation that was not refused may go next, unless another had its
/// result before it began.
fn brute_force<S: Sequential>(
    state: &S,
    left: &[&Operation<S::Request, Answer<S::Reply>>],
) -> bool {
    let done_at = |op: &&Operation<_, _>| match op.answer {
        Some((at, Answer::Done(_))) => Some(at),
        _ => None,
    };
    left.iter().all(|op| done_at(op).is_none())
        || (0..left.len()).any(|index| {
            let mut rest = left.to_vec();
            let next = rest.remove(index);
            let mut state = state.clone();
            let reply = state.apply(&next.request);
            let fits = match &next.answer {
                Some((_, Answer::Done(given))) => *given == reply,
                Some((_, Answer::Refused)) => false,
                Some((_, Answer::Unknown)) | None => true,
            };
            fits && rest
                .iter()
                .filter_map(done_at)
                .all(|at| at >= next.made_after)
                && brute_force(&state, &rest)
        })
}

/// How a run of a correct server goes.
struct Load {
    requests: usize,
    /// The most requests that wait to take effect.
    waiting: usize,
    /// The most that have taken effect and wait for their replies.
    replying: usize,
    /// One request in so many is never answered.
    lose_one_in: usize,
}

/// A linearizable history.
fn run<S: Sequential>(
    mut object: S,
    load: &Load,
    random: &mut Rng,
    request: impl Fn(&mut Rng) -> S::Request,
) -> History<S::Request, S::Reply> {
    let (mut history, mut waiting, mut replying) = (Vec::new(), Vec::new(), Vec::new());
    let mut replies = 0;
    while history.len() < load.requests || waiting.len() + replying.len() > 0 {
        match random.u8(..4) {
            0 | 1 if history.len() < load.requests && waiting.len() < load.waiting => {
                waiting.push(history.len());
                history.push(Operation {
                    node: 0,
                    id: history.len() as _,
                    request: request(random),
                    made_after: replies,
                    answer: None,
                });
            }
            2 if !waiting.is_empty() && replying.len() < load.replying => {
                let index = waiting.swap_remove(random.usize(..waiting.len()));
                let lost = random.usize(..load.lose_one_in) == 0;
                if !lost {
                    replying.push((index, object.apply(&history[index].request)));
                } else if random.bool() {
                    object.apply(&history[index].request);
                }
            }
            3 if !replying.is_empty() => {
                let (index, reply) = replying.swap_remove(random.usize(..replying.len()));
                history[index].answer = Some((replies, reply));
                replies += 1;
            }
            _ => {}
        }
    }
    history
}

/// `reference` is the same object as `object`, with no parts.
fn agrees_with_brute_force<S, R>(object: S, reference: R, request: impl Fn(&mut Rng) -> S::Request)
where
    S: Sequential<Request: Clone, Reply: Clone>,
    R: Sequential<Request = S::Request, Reply = S::Reply>,
{
    let mut verdicts = [0; 2];
    for seed in 0..10_000 {
        let mut random = Rng::with_seed(seed);
        let load = Load {
            requests: random.usize(..=8),
            waiting: random.usize(1..=4),
            replying: random.usize(1..=4),
            lose_one_in: random.usize(2..=8),
        };
        let history = run(reference.clone(), &load, &mut random, &request);
        let mut history =
            Vec::from_iter(history.into_iter().map(|op| op.map(|it| it, Answer::Done)));
        for (_, answer) in history.iter_mut().filter_map(|op| op.answer.as_mut()) {
            match random.u8(..12) {
                // The reply of another request, in another state.
                0..3 => {
                    let mut other = reference.clone();
                    for _ in 0..random.u8(..4) {
                        other.apply(&request(&mut random));
                    }
                    *answer = Answer::Done(other.apply(&request(&mut random)));
                }
                3 | 4 if seed % 2 == 0 => *answer = Answer::Refused,
                5 | 6 if seed % 2 == 0 => *answer = Answer::Unknown,
                _ => {}
            }
        }
        random.shuffle(&mut history);
        let expected = brute_force(&reference, &Vec::from_iter(&history));
        let verdict = check_answers(&object, history.clone());
        assert_eq!(verdict.is_ok(), expected, "{verdict:?} for {history:#?}");
        verdicts[usize::from(expected)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 1000), "{verdicts:?}");
}

fn register_op(random: &mut Rng, values: u32) -> RegisterOp {
    match random.u8(..5) {
        0 | 1 => RegisterOp::Read,
        2 | 3 => RegisterOp::Write(random.u32(..values)),
        _ => RegisterOp::Cas {
            expected: random.u32(..values),
            value: random.u32(..values),
        },
    }
}

#[test]
fn a_register_agrees_with_brute_force() {
    agrees_with_brute_force(Register(0), Register(0), |random| register_op(random, 3));
}

#[test]
fn a_map_agrees_with_brute_force_over_all_keys_at_once() {
    #[derive(Clone, Default, PartialEq, Eq, Hash)]
    struct WholeMap(BTreeMap<u32, Register>);

    impl Sequential for WholeMap {
        type Request = MapOp;
        type Reply = u32;

        fn apply(&mut self, request: &MapOp) -> u32 {
            self.0.entry(request.key).or_default().apply(&request.op)
        }
    }

    agrees_with_brute_force(Map::default(), WholeMap::default(), |random| MapOp {
        key: random.u32(..2),
        op: register_op(random, 3),
    });
}

fn value_op<V>(random: &mut Rng, value: impl Fn(&mut Rng) -> V) -> ValueOp<V> {
    match random.u8(..5) {
        0 | 1 => ValueOp::Read,
        2 | 3 => ValueOp::Write(value(random)),
        _ => ValueOp::Cas {
            expected: value(random),
            value: value(random),
        },
    }
}

/// These differ only after a long start.
fn text(random: &mut Rng) -> String {
    "long ".repeat(4) + ["", "a", "b"][random.usize(..3)]
}

#[test]
fn a_register_of_strings_agrees_with_brute_force() {
    let register = || RegisterOf(String::new());
    agrees_with_brute_force(register(), register(), |random| value_op(random, text));
}

#[test]
fn a_map_of_strings_agrees_with_brute_force_though_its_keys_share_hashes() {
    #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
    struct Key(String);

    impl Hash for Key {
        fn hash<H: Hasher>(&self, hasher: &mut H) {
            self.0.len().hash(hasher);
        }
    }

    #[derive(Clone, Default, PartialEq, Eq, Hash)]
    struct WholeMap(BTreeMap<Key, Option<String>>);

    impl Sequential for WholeMap {
        type Request = (Key, ValueOp<Option<String>>);
        type Reply = ValueReply<Option<String>>;

        fn apply(&mut self, (key, op): &Self::Request) -> Self::Reply {
            let held = self.0.entry(key.clone()).or_default();
            *held = match op.clone() {
                ValueOp::Read => return ValueReply::Value(held.clone()),
                ValueOp::Write(value) => value,
                ValueOp::Cas { expected, value } if expected == *held => value,
                ValueOp::Cas { .. } => return ValueReply::Mismatch,
            };
            ValueReply::Written
        }
    }

    agrees_with_brute_force(MapOf::default(), WholeMap::default(), |random| {
        let op = value_op(random, |random| random.bool().then(|| text(random)));
        (Key(text(random)), op)
    });
}

#[test]
fn a_queue_agrees_with_brute_force() {
    #[derive(Clone, Default, PartialEq, Eq, Hash)]
    struct Queue(VecDeque<u32>);

    impl Sequential for Queue {
        /// A push, or else a pop.
        type Request = Option<u32>;
        type Reply = u32;

        fn apply(&mut self, request: &Option<u32>) -> u32 {
            self.0.extend(request);
            match request {
                Some(_) => 0,
                None => self.0.pop_front().unwrap_or(0),
            }
        }
    }

    agrees_with_brute_force(Queue::default(), Queue::default(), |random| {
        random.bool().then(|| random.u32(1..3))
    });
}

fn operation(
    node: u8,
    request: RegisterOp,
    made_after: usize,
    answer: Option<(usize, u32)>,
) -> Operation<RegisterOp, u32> {
    Operation {
        node,
        id: 0,
        request,
        made_after,
        answer,
    }
}

#[test]
fn a_stale_read_is_explained() {
    let history = vec![
        operation(0, RegisterOp::Write(1), 0, Some((0, 0))),
        operation(1, RegisterOp::Write(2), 1, Some((1, 0))),
        operation(2, RegisterOp::Read, 2, Some((2, 1))),
        operation(3, RegisterOp::Write(3), 0, None),
        operation(4, RegisterOp::Write(4), 3, None),
    ];
    assert_eq!(
        check(&Register(0), history).unwrap_err(),
        "node 2 answered Read with 1, but any order of the requests gives 2 or 3. \
         Before it was asked, latest first: node 1 answered Write(2) with 0; \
         node 0 answered Write(1) with 0. Meanwhile: node 3 had not answered Write(3)."
    );
}

#[test]
fn an_unknown_write_may_land_late_and_a_refused_one_never() {
    let verdict = |meaning: Answer<u32>| {
        let history = [
            operation(0, RegisterOp::Write(1), 0, Some((0, 0))).map(|it| it, |_| meaning),
            operation(1, RegisterOp::Read, 1, Some((1, 0))).map(|it| it, Answer::Done),
            operation(1, RegisterOp::Read, 2, Some((2, 1))).map(|it| it, Answer::Done),
        ];
        check_answers(&Register(0), history.into())
    };
    assert_eq!(verdict(Answer::Unknown), Ok(()));
    assert!(verdict(Answer::Done(0)).is_err());
    assert_eq!(
        verdict(Answer::Refused).unwrap_err(),
        "node 1 answered Read with 1, but any order of the requests gives 0. Before it was asked, \
         latest first: node 1 answered Read with 0; node 0 refused Write(1)."
    );
}

thread_local!(static APPLIED: Cell<u64> = const { Cell::new(0) });

/// A register that counts the checker's work.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Counted(Register);

impl Sequential for Counted {
    type Request = RegisterOp;
    type Reply = u32;

    fn apply(&mut self, request: &RegisterOp) -> u32 {
        APPLIED.set(APPLIED.get() + 1);
        self.0.apply(request)
    }
}

/// The verdict, and how many requests were performed to reach it.
fn work(history: History<RegisterOp>) -> (bool, u64) {
    APPLIED.set(0);
    (check(&Counted::default(), history).is_ok(), APPLIED.get())
}

/// The most work that one of 30 histories takes, with its last reply left right or made wrong.
fn most_work(requests: usize, waiting: usize, linearizable: bool) -> u64 {
    let load = Load {
        requests,
        waiting,
        replying: 3,
        lose_one_in: 10,
    };
    let works = (0..30).map(|seed| {
        let random = &mut Rng::with_seed(seed);
        let mut history = run(Register(0), &load, random, |random| register_op(random, 10));
        if !linearizable {
            let last = history.iter_mut().filter_map(|op| op.answer.as_mut()).max();
            last.expect("some request is answered").1 = 99;
        }
        let (verdict, work) = work(history);
        assert_eq!(verdict, linearizable);
        work
    });
    works.max().expect("there are 30")
}

#[test]
fn long_and_crowded_histories_take_little_work() {
    assert!(most_work(8, 8, true) < 500);
    assert!(most_work(24, 24, true) < 20_000);
    assert!(most_work(250, 4, true) < 100_000);
}

#[test]
fn a_failure_at_the_very_end_takes_bounded_work() {
    assert!(most_work(8, 8, false) < 2_000);
    assert!(most_work(24, 8, false) < 500_000);
    assert!(most_work(60, 3, false) < 500_000);
}

#[test]
fn many_pending_writes_do_not_slow_a_failure() {
    let mut history =
        Vec::from_iter((1..=100).map(|n| operation(0, RegisterOp::Write(n), 0, None)));
    history.push(operation(1, RegisterOp::Read, 0, Some((0, 101))));
    let (linearizable, work) = work(history);
    assert!(!linearizable && work < 50_000, "{work}");
}
