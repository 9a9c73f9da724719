//! A story as text for a terminal.

use std::fmt::{self, Display, Formatter};

use anstyle::{AnsiColor, Style};
use cmc_engine::{ActionKind, Stall};

use crate::story::{State, Step, Story};

const NUMBER: Style = AnsiColor::Cyan.on_default().bold();
const WORDS: Style = Style::new().bold();
const FAULT: Style = AnsiColor::Red.on_default().bold();
const CHANGE: Style = AnsiColor::Yellow.on_default();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const HEADING: Style = AnsiColor::Cyan.on_default();

/// Changes share a line while they fit in this many columns.
const LINE_WIDTH: usize = 88;
/// A fair run that uses up its steps may have a thousand. This many show how it goes.
const FAIR_STEPS_SHOWN: usize = 30;
/// Every state would otherwise repeat the whole reply log.
const REPLIES_SHOWN: usize = 16;

/// How much to say about each step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Only what changed, and then the last state.
    Changes,
    /// What changed, and the whole state.
    EveryState,
}

impl Story {
    /// The steps, in lines styled with ANSI escapes.
    pub fn terminal(&self, detail: Detail) -> impl Display {
        Terminal {
            story: self,
            detail,
            margin: self.steps.len().to_string().len() + 3,
        }
    }
}

/// For each node, the last state that was shown and its text. A step changes only one.
type Texts = Vec<Option<(usize, String)>>;

struct Terminal<'a> {
    story: &'a Story,
    detail: Detail,
    /// The width of the column of step numbers.
    margin: usize,
}

impl Display for Terminal<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Story {
            steps, fair_after, ..
        } = self.story;
        let last = steps.len().saturating_sub(1);
        let failure = self.story.failure.as_ref();
        let is_endless = failure.is_some_and(|it| it.stall == Some(Stall::OutOfSteps));
        let (first, shown) = match (self.detail, fair_after) {
            (Detail::EveryState, _) => (0, last),
            (Detail::Changes, Some(fair)) if is_endless => (1, last.min(fair + FAIR_STEPS_SHOWN)),
            (Detail::Changes, _) => (1, last),
        };
        let mut texts = Texts::new();
        for (number, step) in steps.iter().enumerate().take(shown + 1).skip(first) {
            for heading in &step.headings {
                self.heading(f, format_args!("{heading}:"))?;
            }
            self.step(f, number, step)?;
            if self.detail == Detail::EveryState {
                self.world(f, number, &mut texts)?;
            }
        }
        if shown < last {
            self.heading(f, format_args!("and so on, up to step {last}"))?;
        }
        if self.detail == Detail::Changes && !steps.is_empty() {
            let which = if last == 0 { "initial" } else { "last" };
            self.heading(f, format_args!("the {which} state:"))?;
            self.world(f, last, &mut texts)?;
        }
        if let Some(failure) = failure {
            if let Some(ending) = &failure.ending {
                self.heading(f, ending)?;
            }
            let colon = if failure.why.is_empty() { "" } else { ": " };
            let (margin, why) = (self.margin, &failure.why);
            writeln!(f, "{:margin$}  {FAULT}{failure}{FAULT:#}{colon}{why}", "")?;
        }
        for warning in &self.story.warnings {
            writeln!(f, "{WARNING}warning{WARNING:#}: {warning}")?;
        }
        Ok(())
    }
}

impl Terminal<'_> {
    fn heading(&self, f: &mut Formatter<'_>, text: impl Display) -> fmt::Result {
        writeln!(f, "{:1$}  {HEADING}{text}{HEADING:#}", "", self.margin)
    }

    fn line(&self, f: &mut Formatter<'_>, text: impl Display) -> fmt::Result {
        writeln!(f, "{:1$}    {text}", "", self.margin)
    }

    fn step(&self, f: &mut Formatter<'_>, number: usize, step: &Step) -> fmt::Result {
        let is_fault = step.kind.is_some_and(ActionKind::is_fault);
        let style = if is_fault { FAULT } else { WORDS };
        let (margin, words) = (self.margin, &step.words);
        writeln!(
            f,
            "{NUMBER}{number:margin$}{NUMBER:#}  {style}{words}{style:#}"
        )?;
        let mut lines: Vec<String> = Vec::new();
        for change in step.changes.iter().map(ToString::to_string) {
            match lines.last_mut() {
                Some(line) if line.len() + change.len() < LINE_WIDTH => {
                    line.extend([", ", &change]);
                }
                _ => lines.push(change),
            }
        }
        for line in lines {
            self.line(f, format_args!("{CHANGE}{line}{CHANGE:#}"))?;
        }
        step.results.iter().try_for_each(|text| self.line(f, text))
    }

    fn world(&self, f: &mut Formatter<'_>, number: usize, texts: &mut Texts) -> fmt::Result {
        let story = self.story;
        let step = &story.steps[number];
        texts.resize(step.nodes.len(), None);
        for (index, (node, shown)) in step.nodes.iter().zip(texts).enumerate() {
            shown.take_if(|(state, _)| *state != node.state);
            let describe = || (node.state, self.state(&story.states[node.state]));
            let (_, state) = shown.get_or_insert_with(describe);
            let pending = &node.pending;
            let then = if pending.is_empty() { "" } else { "; " };
            if story.direct {
                self.line(f, format_args!("| {state}{then}{pending}"))?;
            } else {
                self.line(f, format_args!("| node {index}: {state}{then}{pending}"))?;
            }
        }
        for message in step.network.iter().map(|&at| &story.messages[at]) {
            let (src, dst, text) = (message.src, message.dst, &message.text);
            self.line(f, format_args!("| in flight {src}->{dst}: {text}"))?;
        }
        if let Some(history) = &step.history {
            self.line(f, format_args!("| history: {history}"))?;
        }
        let given = story.replies.partition_point(|reply| reply.step <= number);
        let earlier = given.saturating_sub(REPLIES_SHOWN);
        if given > 0 {
            let recent = story.replies[earlier..given].iter();
            let recent = recent.map(|reply| format!("{} from node {}", reply.text, reply.node));
            let earlier = (earlier > 0).then(|| format!("{earlier} earlier"));
            let replies: Vec<_> = earlier.into_iter().chain(recent).collect();
            self.line(f, format_args!("| replies: {}", replies.join(", ")))?;
        }
        Ok(())
    }

    fn state(&self, state: &State) -> String {
        state.description.clone().unwrap_or_else(|| {
            let mut text = String::new();
            for row in state.rows.iter().map(|&row| &self.story.rows[row]) {
                let space = if text.is_empty() { "" } else { " " };
                let sign = if row.name.is_empty() { "" } else { "=" };
                text.extend([space, &row.name, sign, &row.value]);
            }
            text
        })
    }
}
