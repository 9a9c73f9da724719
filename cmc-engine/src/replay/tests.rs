use super::*;
use crate::{ActionKind, Net};

/// Format 1 as it was first written. People have such files, so this text never changes.
const FORMAT_1: &str = "\
# cmc replay v2
model raft
cfg terms=1,writers=2
env client=1 drop=0 dup=2 crash=1 net=12 persist=2 reply=8 mode=bag live=1000
format 1
package störage
core raft
entry small
check one crash
bug early-vote
properties ElectionSafety,Ends
violates Ends
determinism on
steps 3
act 0700000000000000 # CLIENT node 0
message 0101ff # RequestVote(term=1) #2
act 0101000000000002 # DELIVER 0->1 #2
# the fair run starts here
message empty
act 0100010000000000 # DELIVER 1->0 #0
";

const LIBCMC: &str = "\
# cmc replay v2
cfg 
env client=1 drop=0 dup=0 crash=0 net=8 persist=2 reply=8 mode=fifo live=1000
model toy
act 0700000000000000 # CLIENT node 0
# any remark
act 0101000000000000 # DELIVER 0->1 #0
";

fn parse(text: &str) -> Result<ReplayFile, SyntaxError> {
    text.parse()
}

#[test]
fn format_1_stays_readable() {
    let file = parse(FORMAT_1).unwrap();
    let setup = Setup {
        cfg: "terms=1,writers=2".into(),
        properties: Some(vec!["ElectionSafety".into(), "Ends".into()]),
        budgets: Budgets {
            dups: 2,
            crashes: 1,
            net: Net::Bag,
            net_cap: 12,
            ..Budgets::libcmc()
        },
        determinism: true,
        ..Setup::default()
    };
    assert_eq!(file.setup(), setup);
    assert_eq!(file.violates(), Some("Ends"));
    assert_eq!(file.fair_after, Some(2));
    let origin = &file.context.as_ref().unwrap().origin;
    assert_eq!(origin.check.as_deref(), Some("one crash"));
    let delivery = &file.steps[1];
    assert_eq!(delivery.action, Action::new(ActionKind::Deliver, 1, 0, 2));
    assert_eq!(delivery.message.as_ref().unwrap().body, [1, 1, 0xff]);
    assert_eq!(file.to_string(), FORMAT_1);
}

#[test]
fn libcmc_files_are_read() {
    let file = parse(LIBCMC).unwrap();
    assert_eq!((file.model.as_str(), &file.context), ("toy", &None));
    assert_eq!(file.setup().budgets, Budgets::libcmc());
    assert_eq!(file.steps.len(), 2);
}

#[test]
fn editors_change_nothing() {
    let saved = [
        FORMAT_1.replace('\n', "\r\n"),
        format!("\u{feff}{FORMAT_1}"),
        FORMAT_1.replace('\n', " \t\n\n"),
        FORMAT_1.replace("act ", "  act\t").replace("ff", "FF"),
        FORMAT_1.trim_end().to_owned(),
    ];
    for text in saved {
        assert_eq!(parse(&text), parse(FORMAT_1), "{text:?}");
    }
}

#[test]
fn damage_is_reported_by_line() {
    let cases = [
        ("v2", "v3", 1, "expected `# cmc replay v2`"),
        ("model raft\n", "", 19, "no `model` line"),
        ("model raft", "model", 2, "name is missing"),
        ("crash=1", "crash=256", 4, "from 0 to 255 for `crash`"),
        ("crash=1 ", "", 4, "lacks `crash=`"),
        ("crash=1", "crash=1 crash=2", 4, "given twice"),
        ("crash=1", "crash=1 fire=2", 4, "no item `fire`"),
        ("client=1", "client=0", 15, "budget of requests, which is 0"),
        ("mode=bag", "mode=udp", 4, "`fifo` or `bag`"),
        ("format 1", "format 2\nnovelty", 5, "update cargo-cmc"),
        ("format 1\n", "", 19, "no `format` line"),
        ("core raft", "core a\ncore b", 8, "line 7 is `core` too"),
        ("core raft", "<<<<<<< HEAD", 7, "starts `<<<<<<<`"),
        ("determinism on", "determinism 1", 13, "`on` or `off`"),
        ("steps 3", "steps 4", 14, "should have 4 steps and has 3"),
        ("act 07000", "act 0700", 15, "16 hexadecimal digits"),
        ("act 07000", "act 1f000", 15, "no action of the environment"),
        ("act 07000", "act 07080", 15, "no action of the environment"),
        ("act 07000", "act 07001", 15, "no action of the environment"),
        ("act 07", "message 00\nact 07", 16, "takes no message"),
        ("0101ff", "0101f", 16, "bytes in hexadecimal"),
        ("0101ff", "01\nmessage 02", 16, "`act` line must follow"),
        ("message empty\n", "", 19, "`message` line must come"),
    ];
    for (from, to, line, reason) in cases {
        let error = parse(&FORMAT_1.replacen(from, to, 1)).unwrap_err();
        assert!(error.reason.contains(reason), "{to:?}: {error}");
        assert_eq!(error.line, line, "{to:?}: {error}");
    }
}

#[test]
fn a_file_cut_short_never_reads_as_a_shorter_behaviour() {
    for end in (0..FORMAT_1.len()).filter(|&end| FORMAT_1.is_char_boundary(end)) {
        if let Ok(file) = parse(&FORMAT_1[..end]) {
            // Cut within libcmc's header, it has no steps, which no replay lets pass.
            let expected = if file.context.is_some() { 3 } else { 0 };
            assert_eq!(file.steps.len(), expected, "cut at {end}");
        }
    }
}

#[test]
fn a_file_without_end_is_refused() {
    let loaded = ReplayFile::load(Path::new("/dev/zero"));
    assert!(matches!(loaded, Err(FileError::TooLarge(_))));
}

#[test]
fn text_from_a_core_cannot_add_lines() {
    let mut file = parse(FORMAT_1).unwrap();
    file.steps[0].text = "a\nact 0800000000000000".into();
    assert_eq!(parse(&file.to_string()).unwrap().steps.len(), 3);
    file.cfg = "a=1\nb=2".into();
    let refusal = file.save(Path::new("unwritten.replay")).unwrap_err();
    assert!(refusal.to_string().contains("has a line break"));
}
