//! Saying how far an incomplete search got, and what made its space so large.

use cmc_engine::{Growth, Limit, Search};

use crate::shell::counted;
use crate::worker::Explored;

const MOST_PARTS: usize = 5;
const MOST_FIELDS: usize = 4;

/// Why a search stopped.
pub fn cause(limit: Limit) -> &'static str {
    match limit {
        Limit::States => "stopped at `max-states`",
        Limit::Time => "stopped at `time`",
        Limit::Memory => "stopped at `--max-memory`",
        Limit::Depth => "stopped at the `--dfs` depth",
        Limit::Interrupted => "interrupted",
        Limit::Witnesses => "stopped at the last witness",
    }
}

/// The depth that is covered, and the parts of the world that took the most values.
pub fn explain(kind: &Search, limit: Limit, explored: &Explored) -> Vec<String> {
    let covered = match kind {
        Search::Exhaustive(_) => explored.report.counts.depth,
        Search::DepthFirst { bound } if limit == Limit::Depth => Some(*bound),
        _ => None,
    };
    let covered = covered.map(|depth| format!("every state up to depth {depth} was checked"));
    let mut lines: Vec<_> = covered.into_iter().collect();
    if !explored.report.growth.is_empty() {
        lines.push("what made the space grow:".to_owned());
    }
    for (index, part) in explored.report.growth.iter().enumerate().take(MOST_PARTS) {
        lines.push(match part {
            Growth::Node { node, values, .. } => {
                let fields = explored.varied_fields.get(index).into_iter().flatten();
                let fields = fields.take(MOST_FIELDS).map(ToString::to_string);
                let fields = fields.collect::<Vec<_>>().join(", ");
                let lead = if fields.is_empty() {
                    ""
                } else {
                    "; values by field: "
                };
                format!("  node {node}: {}{lead}{fields}", counted(*values, "state"))
            }
            Growth::Channel { src, dst, values } => {
                format!(
                    "  channel {src}->{dst}: {}",
                    counted(*values, "different content")
                )
            }
            Growth::Replies { values } => {
                format!("  replies: {}", counted(*values, "different log"))
            }
        });
    }
    lines
}
