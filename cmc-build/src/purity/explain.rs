//! Traces each fault back to a line that the user wrote, and words it.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::debug_info::{DebugInfo, Frame, Line};
use super::finding::{Finding, Rule, distinct};
use super::program::{Origin, Program, Site, demangle};
use super::walk::{Fault, Subject, Walk};

/// Where the compilers' and the system's own sources are, by their debug information.
const SYSTEM_SOURCES: [&str; 4] = ["/rustc/", "/rust/deps/", "/usr/include/", "/usr/lib/"];
/// Rust's own crates. These only choose where to point, and never decide what is pure.
const SYSTEM_CRATES: [&str; 4] = ["core::", "alloc::", "std::", "hashbrown::"];

struct Explainer<'a> {
    program: &'a Program,
    walk: &'a Walk,
    debug_info: Vec<OnceCell<Option<DebugInfo>>>,
}

pub(super) fn findings(program: &Program, walk: &Walk) -> Vec<Finding> {
    let explainer = Explainer {
        program,
        walk,
        debug_info: program.units.iter().map(|_| OnceCell::new()).collect(),
    };
    // The walk is breadth first, so the first fault behind a call is the nearest.
    let mut blamed_calls = HashSet::new();
    distinct(walk.faults.iter().filter_map(|fault| {
        let (finding, call) = explainer.explain(fault);
        call.is_none_or(|call| blamed_calls.insert((finding.rule, call)))
            .then_some(finding)
    }))
}

impl Explainer<'_> {
    /// The finding, and if the fault is in another's code, the user's function that leads there.
    fn explain(&self, fault: &Fault) -> (Finding, Option<String>) {
        let finding = |unit: usize, subject: String, line: Option<Line>| Finding {
            rule: fault.rule,
            message: format!("{subject} {}", fault.deed),
            line: line.as_ref().map(|line| line.number),
            file: Some(line.map_or_else(|| self.program.units[unit].path.clone(), |l| l.file)),
            call_path: Vec::new(),
            help: fault.help.clone(),
        };
        match fault.subject {
            Subject::Section(site) => {
                let name = &self.program.units[site.unit].sections[site.section].name;
                let subject = format!("the section `{name}`");
                (finding(site.unit, subject, None), None)
            }
            Subject::Definition(id) => {
                let name = &self.program.symbol(id).name;
                let declared = self
                    .debug_info(id.0)
                    .and_then(|info| info.variable(name, self.program.site_of(id)));
                let (name, line) = declared.unzip();
                let name = name.unwrap_or_else(|| demangle(&self.program.symbol(id).name));
                (finding(id.0, format!("`{name}`"), line), None)
            }
            Subject::Use(site) => {
                let frames = self.frames_to(site);
                let last = frames.len() - 1;
                let blamed = blame(&frames);
                let (unit, frame) = &frames[blamed];
                let subject = match frames.get(blamed + 1) {
                    None => format!("`{}`", frame.function),
                    Some((_, next)) => {
                        let verb = if blamed + 1 == last {
                            ""
                        } else {
                            " in the end"
                        };
                        format!(
                            "`{}` calls `{}`, which{verb}",
                            frame.function, next.function
                        )
                    }
                };
                let mut finding = finding(*unit, subject, frame.line.clone());
                // The way on through a library's insides tells its user nothing, unless a function
                // on it can be replaced.
                let is_replaceable = self.program.is_split();
                if is_replaceable && blamed + 1 < last {
                    finding.message += &format!(", in `{}`", frames[last].1.function);
                }
                if last > 0 {
                    let path =
                        frames
                            .iter()
                            .take(if is_replaceable { last + 1 } else { blamed + 2 });
                    finding.call_path = path.map(|(_, frame)| frame.function.clone()).collect();
                }
                // Whatever `std` does wrong, what there is to mend is the call of it.
                if self.program.origins[site.unit] == Origin::Toolchain {
                    finding.rule = Rule::Call;
                }
                let call = (blamed < last && frame.line.is_none()).then(|| frame.function.clone());
                (finding, call)
            }
        }
    }

    fn debug_info(&self, unit: usize) -> Option<&DebugInfo> {
        let load = || DebugInfo::load(&self.program.units[unit]);
        let is_users = self.program.origins[unit] != Origin::Toolchain;
        is_users.then(|| self.debug_info[unit].get_or_init(load).as_ref())?
    }

    /// The functions from an entry point to `site`, inlined ones too, each with its unit.
    fn frames_to(&self, site: Site) -> Vec<(usize, Frame)> {
        let mut sites = vec![site];
        let mut seen = HashSet::from([self.program.start_of(site)]);
        while let Some(caller) = sites.last().and_then(|&site| self.caller(site))
            && seen.insert(self.program.start_of(caller))
        {
            sites.push(caller);
        }

        let mut frames = Vec::new();
        for &at in sites.iter().rev() {
            let known = self.debug_info(at.unit).map(|info| info.frames(at));
            let mut here = known.unwrap_or_default();
            if here.is_empty() {
                let section = &self.program.units[at.unit].sections[at.section];
                let name = self.program.name_at(at);
                // A nameless constant on the way, such as a vtable, tells the reader nothing.
                let function = name.or_else(|| (at == site).then(|| section.name.clone()));
                here.extend(function.map(|function| {
                    let start = Some(self.program.start_of(at));
                    let info = self.debug_info(at.unit);
                    let declared = info.and_then(|info| info.variable(&function, start));
                    let line = declared.map(|(_, line)| line);
                    Frame { function, line }
                }));
            }
            frames.extend(here.into_iter().map(|frame| (at.unit, frame)));
        }
        // gcc splits a function, and may then inline the part in the rest.
        frames.reverse();
        frames.dedup_by(|a, b| a.1.function == b.1.function);
        frames.reverse();
        frames
    }

    fn caller(&self, site: Site) -> Option<Site> {
        if self.program.origins[site.unit] == Origin::Core && !self.program.is_split() {
            self.walk.callers.get(&self.program.start_of(site)).copied()
        } else {
            *self.walk.reached_from.get(&self.program.piece_of(site))?
        }
    }
}

/// The last frame in code that the user can change.
fn blame(frames: &[(usize, Frame)]) -> usize {
    let is_users = |frame: &Frame| {
        let function = frame.function.trim_start_matches(['<', '&']);
        let file = frame.line.as_ref().map(|line| line.file.to_string_lossy());
        match file {
            Some(file) => {
                !SYSTEM_SOURCES.iter().any(|root| file.starts_with(root))
                    && !file.contains("/lib/rustlib/src/")
                    && !file.contains("/registry/src/")
            }
            None => !SYSTEM_CRATES.iter().any(|name| function.starts_with(name)),
        }
    };
    let with_line = |(_, frame): &(usize, Frame)| frame.line.is_some() && is_users(frame);
    let leading = frames.iter().take_while(|(_, frame)| is_users(frame));
    let without_lines = leading.count().saturating_sub(1);
    frames.iter().rposition(with_line).unwrap_or(without_lines)
}
