//! Driving a core as a product does.
#![forbid(unsafe_code)]

use cmc_core::{Context, Core, Data, Event, Glue, Node, NodeId, Output};

/// Notes each step with what was then on its disk. It has no traits.
struct Diary(Vec<String>);

cmc_core::export!(Diary, heap);

impl Core for Diary {
    type Config = ();
    type Durable = String;
    type Message = ();
    type Record = String;
    /// What to write, and whether to block.
    type Request = Vec<(String, bool)>;
    type Reply = ();

    const STARTS: bool = true;

    fn init(_: &(), _: NodeId) -> Self {
        Self(Vec::new())
    }

    fn start(&mut self, cx: &mut Context<Self>) {
        self.0.push(format!("start {}", cx.choose(5)));
    }

    fn step(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        match event {
            Event::Request { request, .. } => {
                for (record, blocks) in request {
                    match blocks {
                        true => cx.persist_sync(record),
                        false => cx.persist(record),
                    }
                }
            }
            other => self.0.push(format!("{other:?} {}", cx.durable())),
        }
    }

    fn apply(_: &(), _: NodeId, disk: &mut String, record: &String) {
        *disk += record;
    }

    fn apply_torn(_: &(), _: NodeId, disk: &mut String, bytes: &[u8]) {
        *disk += &format!("<{} bytes>", bytes.len());
    }

    fn write_failed(&mut self, record: String, cx: &mut Context<Self>) {
        self.0.push(format!("lost {record}"));
        cx.set_timer_for(2, 150);
    }
}

#[derive(Default)]
struct Calls(Vec<String>);

impl Glue<Diary> for Calls {
    fn output(&mut self, output: Output<Diary>) {
        self.0.push(format!("{output:?}"));
    }

    fn choose(&mut self, n: usize) -> usize {
        n - 1
    }

    fn try_persist_sync(&mut self, record: &String) -> bool {
        self.0.push(format!("sync {record}"));
        record != "bad"
    }

    fn set_timer_for(&mut self, timer: u8, duration: u32) {
        self.0.push(format!("timer {timer} for {duration}"));
    }
}

fn write(records: &[(&str, bool)]) -> Event<Diary> {
    let request = Vec::from_iter(records.iter().map(|&(it, blocks)| (it.into(), blocks)));
    Event::Request { id: 0, request }
}

#[test]
fn a_new_node_starts_once_and_a_recovered_one_never() {
    let (mut node, mut glue) = (Node::<Diary>::new((), 0), Calls::default());
    node.step_with(Event::Timer(1), &mut glue);
    node.start(&mut glue);
    assert_eq!(node.state().0, ["start 4", "Timer(1) "]);

    let mut node = Node::<Diary>::recover_with((), 0, ["a".into()], &mut glue);
    node.start(&mut glue);
    assert_eq!(node.state().0, ["Restart a"]);
}

#[test]
fn a_blocking_write_applies_earlier_records_in_order_and_once() {
    let (mut node, mut glue) = (Node::<Diary>::new((), 0), Calls::default());
    node.step_with(write(&[("a", false), ("b", false)]), &mut glue);
    node.step_with(Event::Flushed("a".into()), &mut glue);
    node.step_with(write(&[("c", true), ("d", false)]), &mut glue);
    assert_eq!(glue.0[2..], ["sync c", "Persist(\"d\")"]);
    assert_eq!(node.durable(), "abc");
    node.step_with(Event::Flushed("b".into()), &mut glue);
    node.step_with(Event::Flushed("d".into()), &mut glue);
    let flushes = ["Flushed(\"b\") abc", "Flushed(\"d\") abcd"];
    assert_eq!(node.state().0[2..], flushes);

    // A restart loses what is pending.
    node.step_with(write(&[("e", false)]), &mut glue);
    node.step_with(Event::Restart, &mut glue);
    node.step_with(write(&[("f", true)]), &mut glue);
    assert_eq!(node.durable(), "abcdf");
}

#[test]
#[should_panic(expected = "needs `Node::step_with` and `Glue::choose`")]
fn a_closure_cannot_answer_a_choice() {
    Node::<Diary>::new((), 0).step(Event::Timer(0), |_| {});
}

#[test]
fn a_failed_write_is_never_applied() {
    let (mut node, mut glue) = (Node::<Diary>::new((), 0), Calls::default());
    let writes = [
        ("a", false),
        ("b", false),
        ("bad", true),
        ("c", false),
        ("d", true),
    ];
    node.step_with(write(&writes), &mut glue);
    assert_eq!(glue.0[2..], ["sync bad", "timer 2 for 150"]);
    node.write_failed("a".into(), &mut glue);
    node.step_with(write(&[("e", true)]), &mut glue);
    assert_eq!(node.state().0[1..], ["lost bad", "lost a"]);
    assert_eq!(node.durable(), "be");
}

#[test]
fn every_start_of_a_record_is_recovered_as_torn() {
    let whole = String::from("abc").to_bytes();
    for len in 1..whole.len() {
        let records = [&whole[..], &whole[..len]];
        let node = Node::<Diary>::recover_bytes((), 0, records, &mut Calls::default());
        assert_eq!(*node.durable(), format!("abc<{len} bytes>"));
    }
}
