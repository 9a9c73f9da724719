//! What `cmc_main` prints. Scripts written for libcmc match these lines.

use std::io::{Result, Write};

use cmc_engine::{Engine, Limit, Model, Report, Run, Search, Verdict, Violation};

pub fn properties(model: &Model, out: &mut impl Write) -> Result<()> {
    for property in model.properties() {
        writeln!(
            out,
            "{}{}",
            property.name,
            if property.always { " (always)" } else { "" }
        )?;
    }
    out.flush()
}

pub fn heading(run: &Run, search: &Search, out: &mut impl Write) -> Result<()> {
    let mode = match search {
        Search::DepthFirst { .. } => "depth-first search",
        Search::Simulate { .. } => "random simulation",
        Search::Replay(_) => "replay",
        _ => "breadth-first search",
    };
    let (name, cfg, size) = (run.model().name(), &run.setup().cfg, run.world_size());
    let gate = if run.setup().determinism {
        ", determinism gate on"
    } else {
        ""
    };
    writeln!(
        out,
        "cmc: model {name}, cfg \"{cfg}\", {mode}, world {size} bytes{gate}"
    )?;
    out.flush()
}

pub fn verdict(
    run: &Run,
    search: &Search,
    report: &Report,
    quiet: bool,
    out: &mut impl Write,
) -> Result<()> {
    const INCOMPLETE: &str = "INCOMPLETE (no violation found):";
    let (walks, depth) = (report.walks, report.counts.depth.unwrap_or(0));
    match (&report.verdict, search) {
        (Verdict::Violation(found), _) => violation(run, found, quiet, out),
        (Verdict::Error(error), _) => writeln!(out, "ERROR: {error}"),
        (Verdict::Incomplete(Limit::Depth), Search::DepthFirst { bound }) => {
            writeln!(out, "{INCOMPLETE} depth bound {bound} reached")
        }
        (Verdict::Incomplete(Limit::Time), Search::Simulate { .. }) => {
            writeln!(out, "{INCOMPLETE} time limit after {walks} walks")
        }
        (Verdict::Incomplete(limit), _) => writeln!(out, "{INCOMPLETE} {limit}"),
        (Verdict::Pass, Search::DepthFirst { bound }) => {
            writeln!(
                out,
                "Depth-first search completed within depth {bound}. No error has been found."
            )
        }
        (Verdict::Pass, Search::Simulate { .. }) => {
            writeln!(out, "No error found in {walks} walks (not exhaustive).")?;
            match report.cut_walks {
                0 => Ok(()),
                cut => writeln!(out, "Not covered: {cut} walks were cut at depth {depth}."),
            }
        }
        (Verdict::Pass, Search::Replay(_)) => writeln!(
            out,
            "Replay completed: {depth} states, no property violated."
        ),
        (Verdict::Pass, _) => writeln!(out, "Model checking completed. No error has been found."),
    }
}

fn violation(run: &Run, violation: &Violation, quiet: bool, out: &mut impl Write) -> Result<()> {
    let kind = violation.kind.title();
    writeln!(out, "Error: {kind} {} is violated.", violation.property)?;
    for line in violation.reason().lines() {
        writeln!(out, "  {line}")?;
    }
    if let Some(actions) = violation.trace.as_ref().filter(|_| !quiet) {
        writeln!(out, "Error: The behaviour that leads there is:")?;
        cmc_engine::print_trace(run, actions, violation.fair_from, violation.stall, out)?;
    }
    Ok(())
}

pub fn figures(run: &Run, report: &Report, out: &mut impl Write) -> Result<()> {
    for name in &report.unevaluated {
        writeln!(
            out,
            "Not covered: {name} was never evaluated, since no state was quiescent."
        )?;
    }
    for witness in &report.witnesses {
        writeln!(
            out,
            "Witness {}: {}reached",
            witness.name,
            if witness.reached { "" } else { "NOT " }
        )?;
    }
    for witness in &report.witnesses {
        if let Some(depth) = witness.depth {
            writeln!(out, "  {} first reached at depth {depth}", witness.name)?;
        }
    }
    for kind in &report.coverage {
        let (text, number) = (
            cmc_engine::describe_action(run, kind.sample),
            kind.sample.kind_number(),
        );
        writeln!(
            out,
            "coverage: {text} (kind {number}): {}:{}",
            kind.new, kind.generated
        )?;
    }
    if let Some(engine) = report.engine {
        writeln!(
            out,
            "Engine: {}",
            if engine == Engine::Symbolic {
                "symbolic"
            } else {
                "explicit"
            }
        )?;
    }
    writeln!(out, "{}", report.counts)?;
    if let Some(depth) = report.counts.depth {
        writeln!(
            out,
            "The depth of the complete state graph search is {depth}."
        )?;
    }
    writeln!(
        out,
        "Finished in {:.2}s",
        report.counts.elapsed.as_secs_f64()
    )?;
    out.flush()
}
