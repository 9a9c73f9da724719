use cmc_engine::ActionKind::{Client, Crash, Deliver, Drop, Dup, Flush};
use cmc_engine::{Budgets, Net};
use cmc_trace::Detail;

use crate::support::{Core, installed, round_the_ring, text};

fn faults(net: Net) -> Budgets {
    Budgets {
        crashes: 1,
        drops: 1,
        dups: u8::from(net == Net::Bag),
        net,
        ..Budgets::libcmc()
    }
}

const ELECTION: &str = include_str!("election.txt");

#[test]
fn a_core_with_no_hook_gets_field_names_from_any_compiler() {
    let moves = [
        (Client, 0),
        (Deliver, 1),
        (Deliver, 2),
        (Flush, 1),
        (Crash, 2),
        (Deliver, 0),
    ];
    let mut compilers = vec!["cc -O2 -g", "cc -O0 -gdwarf-4"];
    if installed("clang") {
        compilers.extend(["clang -O2 -gdwarf-5", "clang -O0 -gdwarf-4"]);
    }
    for compile in compilers {
        let story = Core::build("votes.c", compile, faults(Net::Fifo)).tell(&moves);
        assert_eq!(text(&story, Detail::Changes), ELECTION, "{compile}");
    }
}

#[test]
fn bytes_stay_bytes_where_the_type_is_in_doubt() {
    for (core, compile) in [("roles.c", "cc -O2 -g"), ("roles.c", "cc -O2")] {
        let story =
            Core::build(core, compile, Budgets::libcmc()).tell(&[(Client, 0), (Deliver, 1)]);
        let text = text(&story, Detail::Changes);
        assert!(text.contains("sends [01 01 00] to node 1"), "{text}");
        assert!(text.contains("byte: [0 0] -> [1 0]"), "{text}");
    }
}

#[test]
fn each_message_is_followed_to_its_end() {
    let fates = |net, moves| {
        let story = Core::build("votes.c", "cc -g", faults(net)).tell(moves);
        let fates: Vec<_> = story
            .messages
            .iter()
            .map(|it| (it.dst, it.start, it.end, it.lost))
            .collect();
        (fates, text(&story, Detail::Changes))
    };
    let (bag, text) = fates(Net::Bag, &[(Client, 0), (Dup, 1), (Drop, 2), (Deliver, 1)]);
    assert_eq!(
        bag,
        [
            (1, 1, Some(4), false),
            (2, 1, Some(3), true),
            (1, 1, None, false)
        ]
    );
    assert!(
        text.contains("3  the network loses MSG_ASK{ask={term=300 last=0}} from node 0 to node 2"),
        "{text}"
    );

    let (fifo, text) = fates(Net::Fifo, &[(Client, 0), (Drop, 1), (Client, 1)]);
    assert_eq!(fifo[0], (1, 1, Some(2), true));
    assert_eq!(fifo[3], (0, 3, Some(3), true));
    assert!(
        text.contains("2  the connection between nodes 0 and 1 breaks"),
        "{text}"
    );
    assert!(
        text.contains("from node 1 to node 0 is lost, as their connection is broken"),
        "{text}"
    );
}

#[test]
fn a_hook_is_shown_as_harmless_text_and_hides_no_change() {
    let core = Core::build("markup.c", "cc -g", Budgets::libcmc());
    let story = core.tell(&[(Client, 0), (Client, 4)]);
    assert_eq!(story.steps[1].changes[0].to_string(), "count: 0 -> 1");
    assert_eq!(story.steps[2].changes[0].to_string(), "hidden: 0 -> 1");
    let every_state = text(&story, Detail::EveryState);
    assert_eq!(
        every_state
            .matches("| node 3: </script><b>bold</b>\\x1bc count=0\n")
            .count(),
        3
    );
}

#[test]
fn a_hook_that_crashes_is_named_and_replaced() {
    let core = Core::build("markup.c", "cc -g -DBROKEN_HOOK", Budgets::libcmc());
    let text = text(&core.tell(&round_the_ring(2)), Detail::Changes);
    assert!(text.contains("| node 1: count=2 hidden=0"), "{text}");
    assert!(
        text.lines()
            .last()
            .unwrap()
            .starts_with("warning: the describe hook crashed"),
        "{text}"
    );
}
