//! What a pass leaves out, or takes for granted.

use cmc_budgets::{Key, Role};
use cmc_engine::{Budgets, Disk, Net, PropertyKind, Timing};

use crate::plan::Subject;

/// The kinds of fault that the check's network has, and that its budgets leave out.
pub fn untried_faults(budgets: &Budgets) -> Vec<&'static str> {
    let impossible = match budgets.net {
        Net::Fifo => "dups",
        Net::Bag => "resets",
    };
    let unused = Key::with_role(Role::Amount).filter(|key| key.amount(budgets) == 0);
    let counted =
        (unused.map(|key| key.name)).filter(|name| !["clients", impossible].contains(name));
    let settings = [
        (budgets.disk == Disk::Ordered || budgets.crashes == 0).then_some("unordered disk"),
        (budgets.drift == 0).then_some("drift"),
    ];
    counted.chain(settings.into_iter().flatten()).collect()
}

/// On which schedules liveness was judged, if it was, and with every fair one, under which timing.
pub fn liveness(subject: &Subject, is_sample: bool) -> Option<(String, Option<Timing>)> {
    let (budgets, has_goal) = (
        subject.setup.budgets,
        subject.checks(PropertyKind::Eventually),
    );
    if is_sample {
        let line = "only on fair runs, in which messages come before timers";
        return has_goal.then(|| (line.to_owned(), None));
    }
    let assumption = match budgets.timing {
        Timing::Timely => "an untimed timer waits for the work under way",
        Timing::Any => "a timeout may always beat its answer",
    };
    let line = format!(
        "every fair schedule, with timing={}: {assumption}",
        budgets.timing
    );
    (has_goal || subject.checks(PropertyKind::Quiescent)).then_some((line, Some(budgets.timing)))
}
