//! Typed cores and models, run by the real engine.

use cmc_core::{Action, ArrayVec, Context, Core, Data, Event, Map, MapOp, Model, NodeId};
use cmc_core::{Answer, RegisterOp, RequestId, Sequential, Settings, World};
use cmc_engine::{ENGINE_PROPERTY, Net, Test};

#[derive(Data, Settings, Debug, Default)]
struct Config {
    #[setting(range = ..=40)]
    extra_outputs: u8,
    panic_at: u8,
    /// Whether to answer before the count is on disk.
    hasty: bool,
}

#[derive(Data, Debug)]
struct Bulky(RequestId, ArrayVec<u8, 1013>);

fn cargo() -> impl Iterator<Item = u8> {
    (1..=255).cycle().take(1013)
}

/// Hands out tickets. A request goes through a timer, a wake, the network and the disk.
#[derive(Data, Debug)]
struct Desk {
    /// Never 0, so a state of zeros is none.
    next: std::num::NonZero<u8>,
    waiting: ArrayVec<RequestId, 2>,
    restarted: bool,
    reset_by: Option<NodeId>,
}

cmc_core::export!(Desk);

impl Core for Desk {
    type Config = Config;
    type Durable = u8;
    type Message = Bulky;
    type Record = (Bulky, u8);
    type Request = ();
    type Reply = u8;

    const MAX_OUTPUTS: usize = 30;

    fn init(_: &Config, _: NodeId) -> Self {
        Self {
            next: 1.try_into().unwrap(),
            waiting: ArrayVec::new(),
            restarted: false,
            reset_by: None,
        }
    }

    fn step(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        let config = cx.config();
        match event {
            Event::Request { id, .. } => {
                self.waiting.push(id);
                (0..config.extra_outputs).for_each(|_| cx.cancel_timer(3));
                cx.set_timer(3);
            }
            Event::Timer(timer) => cx.wake(timer + 1),
            Event::Wake(waiter) => {
                assert_eq!(waiter, 4);
                for id in self.waiting.drain(..) {
                    cx.send(1, Bulky(id, cargo().collect()));
                }
            }
            Event::Message { from: 0, message } => cx.send(0, message),
            Event::Message { message, .. } => {
                let ticket = self.next.get();
                assert!(ticket != config.panic_at, "no ticket {ticket} today");
                self.next = self.next.saturating_add(1);
                if config.hasty {
                    cx.reply(message.0, ticket);
                }
                cx.persist((message, ticket));
            }
            Event::Flushed((Bulky(id, carried), ticket)) => {
                assert!(carried.into_iter().eq(cargo()) && *cx.durable() == ticket);
                if !config.hasty {
                    cx.reply(id, ticket);
                }
            }
            Event::Restart => {
                self.next = self.next.saturating_add(*cx.durable());
                self.restarted = true;
            }
            Event::ConnectionReset(peer) => self.reset_by = Some(peer),
        }
    }

    fn apply(_: &Config, _: NodeId, durable: &mut u8, record: &(Bulky, u8)) {
        *durable = record.1;
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Tickets(u8);

impl Sequential for Tickets {
    type Request = ();
    type Reply = u8;

    fn apply(&mut self, _: &()) -> u8 {
        self.0 += 1;
        self.0
    }
}

fn without_log() -> Model<Desk> {
    Model::<Desk>::new("desk", |_| 2)
        .clients(|_, node| node == 0)
        .invariant("Linearizable", |world| world.linearizable(Tickets(0)))
}

fn desk() -> Model<Desk> {
    without_log().requests(|_, _, _| ())
}

fn all_answered(world: &World<Desk>) -> bool {
    world.replies().len() == world.requests(0)
}

#[test]
fn every_event_and_output_crosses_the_border_with_a_kibibyte() {
    assert_eq!(<(Bulky, u8)>::SIZE, 1024);
    let model = desk()
        .witness("Both", |world| world.replies().eq([(0, 1), (0, 2)]))
        .witness("Restarted", |world| {
            world.states().any(|desk| desk.restarted)
        })
        .witness("Reset", |world| world.state(0).reset_by == Some(1));
    Test::new(model).clients(2).crashes(1).assert_passes();
}

#[test]
fn a_ticket_given_twice_is_not_linearizable() {
    let test = Test::new(desk()).cfg("hasty=true").clients(2);
    test.assert_passes();
    let violation = test.crashes(1).assert_violates("Linearizable");
    let start = "node 0 answered () with 1, but any order of the requests gives 2.";
    assert!(violation.why.starts_with(start), "{}", violation.why);
}

#[test]
fn a_node_that_is_not_crashable_never_crashes() {
    let model = desk()
        .crashable(|_, node| node == 1)
        .invariant("Steady", |world| !world.state(0).restarted)
        .witness("OtherRestarted", |world| world.state(1).restarted);
    Test::new(model)
        .cfg("hasty=true")
        .clients(2)
        .crashes(2)
        .assert_passes();
}

#[test]
fn answering_twice_breaks_an_engine_rule() {
    Test::new(desk())
        .net(Net::Bag)
        .dups(1)
        .assert_violates(ENGINE_PROPERTY);
}

#[test]
fn linearizability_without_a_request_log_does_not_pass() {
    let violation = Test::new(without_log()).assert_violates(ENGINE_PROPERTY);
    assert!(
        violation.why.contains("Model::requests"),
        "{}",
        violation.why
    );
}

#[test]
fn outputs_are_limited_as_the_core_says() {
    Test::new(desk()).cfg("extra-outputs=29").assert_passes();
    let violation = Test::new(desk())
        .cfg("extra_outputs=30")
        .assert_violates(ENGINE_PROPERTY);
    assert!(violation.why.contains("outputs"), "{}", violation.why);
}

#[test]
#[should_panic(expected = "extra-outputs")]
fn a_setting_out_of_range_is_refused() {
    Test::new(desk()).cfg("extra-outputs=41").assert_passes();
}

#[test]
fn a_panic_in_a_step_is_a_violation_with_its_message_and_trace() {
    let violation = Test::new(desk())
        .cfg("panic-at=1")
        .assert_violates(ENGINE_PROPERTY);
    let why = &violation.why;
    assert!(
        why.contains("no ticket 1 today") && why.contains(file!()),
        "{why}"
    );
    assert_eq!(violation.trace_len(), 6);
}

#[test]
fn a_panic_in_any_kind_of_property_is_a_violation() {
    fn broken(world: &World<Desk>) -> bool {
        world.state(2).restarted
    }
    for model in [
        desk().invariant("P", broken),
        desk().witness("P", broken),
        desk().quiescent("P", broken),
        desk().eventually("P", broken),
        desk().action("P", |before, _, _| broken(before)),
    ] {
        let why = Test::new(model).assert_violates(ENGINE_PROPERTY).why;
        assert!(
            why.contains("no such node") && why.contains(file!()),
            "{why}"
        );
    }
}

#[test]
fn quiescent_and_eventually_properties_hold_until_a_message_is_lost() {
    for model in [
        desk().quiescent("P", all_answered),
        desk().eventually("P", all_answered),
    ] {
        let test = Test::new(model);
        test.assert_passes();
        test.drops(1).assert_violates("P");
    }
}

#[test]
fn an_action_property_is_told_the_action() {
    let model = desk().action("P", |before, action, after| match action {
        Action::Flush(0) => Err(format!("{} to {}", before.durable(0), after.durable(0))),
        Action::Request(0) | Action::Fire(0, 3) | Action::Wake(0, 4) => Ok(()),
        Action::Deliver { from, to } if from + to == 1 => Ok(()),
        other => Err(format!("unexpected {other:?}")),
    });
    assert_eq!(Test::new(model).assert_violates("P").why, "0 to 1");
}

#[test]
fn properties_that_are_always_checked_need_no_selecting() {
    let model = || desk().invariant("Never", |_| false);
    let only = |model: Model<Desk>| Test::new(model.invariant("P", |_| true)).properties(&["P"]);
    only(model()).assert_passes();
    only(model().always_checked()).assert_violates("Never");
}

#[test]
fn a_long_reason_is_cut_between_characters() {
    let model = desk().invariant("P", |_| Err("é".repeat(300)));
    assert_eq!(
        Test::new(model).assert_violates("P").why,
        "é".repeat(254) + "..."
    );
}

#[test]
#[should_panic(expected = "Desk { next: 1, waiting: [0]")]
fn a_failed_assertion_shows_the_trace_with_debug() {
    Test::new(desk().invariant("P", |world| world.requests(0) == 0)).assert_passes();
}

/// Two registers, of which each node keeps its own copy.
#[derive(Data, Debug)]
struct Unshared([u32; 2]);

cmc_core::export!(Unshared);

impl Core for Unshared {
    type Config = ();
    type Durable = ();
    type Message = ();
    type Record = ();
    type Request = MapOp;
    type Reply = u32;

    fn init(_: &(), _: NodeId) -> Self {
        Self([0; 2])
    }

    fn step(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        if let Event::Request { id, request } = event {
            let value = &mut self.0[request.key as usize];
            match request.op {
                RegisterOp::Write(new) => (*value, ()) = (new, cx.reply(id, 0)),
                _ => cx.reply(id, *value),
            }
        }
    }

    fn apply(_: &(), _: NodeId, _: &mut (), _: &()) {}
}

#[test]
fn a_map_is_linearizable_while_each_key_has_one_home() {
    fn op(key: NodeId, id: RequestId) -> MapOp {
        let op = [RegisterOp::Write(7), RegisterOp::Read][id as usize];
        MapOp {
            key: key.into(),
            op,
        }
    }
    let model = || {
        Model::<Unshared>::new("map", |_| 2)
            .invariant("P", |world| world.linearizable(Map::default()))
    };
    Test::new(model().requests(|_, node, id| op(node, id)))
        .clients(2)
        .assert_passes();
    Test::new(model().requests(|_, node, _| op(1, node.into()))).assert_violates("P");
}

#[test]
fn a_write_that_is_said_to_be_refused_must_have_no_effect() {
    fn check(world: &World<Unshared>, write: Answer<u32>) -> Result<(), String> {
        let meaning = |reply| match reply {
            0 => write,
            value => Answer::Done(value),
        };
        world.linearizable_as(Map::default(), |op| op, meaning)
    }
    let model = || {
        Model::<Unshared>::new("map", |_| 1).requests(|_, _, id| MapOp {
            key: 0,
            op: [RegisterOp::Write(7), RegisterOp::Read][id as usize],
        })
    };
    let unknown = model().invariant("P", |world| check(world, Answer::Unknown));
    Test::new(unknown).clients(2).assert_passes();
    let refused = model().invariant("P", |world| check(world, Answer::Refused));
    let why = Test::new(refused).clients(2).assert_violates("P").why;
    assert!(why.contains("node 0 refused"), "{why}");
}

#[test]
#[should_panic(expected = "must make them with `Model::requests`")]
fn requests_with_data_must_be_given() {
    _ = Test::new(Model::<Unshared>::new("map", |_| 1));
}

/// Jugs of 3 and 5 litres.
#[derive(Data, Debug)]
struct Jugs([u8; 2]);

#[derive(Data, Debug)]
enum Move {
    Fill(bool),
    Empty(bool),
    PourFrom(bool),
}

cmc_core::export!(Jugs);

impl Core for Jugs {
    type Config = ();
    type Durable = ();
    type Message = ();
    type Record = ();
    type Request = Move;
    type Reply = ();

    fn init(_: &(), _: NodeId) -> Self {
        Self([0; 2])
    }

    fn step(&mut self, event: Event<Self>, _: &mut Context<Self>) {
        let (Event::Request { request, .. }, Self(litres)) = (event, self) else {
            unreachable!("a direct model has only actions");
        };
        let capacity = |jug| [3, 5][usize::from(jug)];
        match request {
            Move::Fill(jug) => litres[usize::from(jug)] = capacity(jug),
            Move::Empty(jug) => litres[usize::from(jug)] = 0,
            Move::PourFrom(jug) => {
                let (from, to) = (usize::from(jug), usize::from(!jug));
                let poured = litres[from].min(capacity(!jug) - litres[to]);
                litres[from] -= poured;
                litres[to] += poured;
            }
        }
    }

    fn apply(_: &(), _: NodeId, _: &mut (), _: &()) {}
}

#[test]
fn a_direct_model_has_typed_actions() {
    let jugs = || {
        Model::<Jugs>::direct("jugs", |_, _, offer| {
            for jug in [false, true] {
                for make in [Move::Fill, Move::Empty, Move::PourFrom] {
                    offer(make(jug));
                }
            }
        })
    };
    let pouring_spills_nothing = jugs().action("P", |before, action, after| {
        let total = |world: &World<Jugs>| world.state(0).0.iter().sum::<u8>();
        !matches!(action, Action::Direct(Move::PourFrom(_))) || total(before) == total(after)
    });
    let counts = Test::new(pouring_spills_nothing).assert_passes().counts;
    assert_eq!((counts.distinct, counts.generated), (16, 97));
    let never_four = jugs().invariant("P", |world| world.state(0).0[1] != 4);
    assert_eq!(Test::new(never_four).assert_violates("P").trace_len(), 7);
}

/// Rolls a die at the start. Asked, it writes the roll with a blocking write, and then replies.
#[derive(Data, Debug)]
struct Die(Option<u8>);

/// Longer than an event's `len` can say.
type Long = ArrayVec<u8, 66_000>;

cmc_core::export!(Die);

impl Core for Die {
    type Config = ();
    type Durable = Option<u8>;
    type Message = ();
    type Record = Long;
    type Request = ();
    type Reply = (u64, u8);

    const STARTS: bool = true;

    fn init(_: &(), _: NodeId) -> Self {
        Self(None)
    }

    fn start(&mut self, cx: &mut Context<Self>) {
        self.0 = Some(cx.choose(3) as u8);
    }

    fn step(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        match (event, self.0) {
            (Event::Request { id, .. }, Some(roll)) => {
                cx.persist_sync(Long::from([roll; _]));
                cx.reply(id, (u64::MAX, roll));
            }
            (event, _) => assert!(!matches!(event, Event::Flushed(_))),
        }
    }

    fn apply(_: &(), _: NodeId, durable: &mut Option<u8>, record: &Long) {
        *durable = record.last().copied();
    }
}

fn die() -> Model<Die> {
    Model::<Die>::new("die", |_| 1).witness("RolledLast", |world| {
        world.replies().eq([(0, (u64::MAX, 2))])
    })
}

#[test]
fn a_start_chooses_and_a_blocking_write_holds_back_a_wide_reply() {
    let model = die()
        .invariant("AnswersAreDurable", |world| {
            (world.replies()).all(|(_, (_, roll))| world.durable(0) == Some(roll))
        })
        .action("OnlyTheStartRolls", |before, action, after| {
            let has_rolled = before.state(0).0.is_none() && after.state(0).0.is_some();
            has_rolled == matches!(action, Action::Start(0))
        });
    Test::new(model).crashes(1).assert_passes();
    // Before the start, and for each roll: started, blocked and answered.
    assert_eq!(Test::new(die()).assert_passes().counts.distinct, 1 + 3 * 3);
}

#[test]
#[should_panic(expected = "rolled Some(1)")]
fn a_model_can_describe_its_nodes() {
    let model = die().describe(|die| format!("rolled {:?}", die.0));
    Test::new(model.invariant("P", |world| world.state(0).0 != Some(1))).assert_passes();
}
