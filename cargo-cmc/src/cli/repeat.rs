//! Writing the command that repeats one result.

use clap::parser::ValueSource;
use clap::{ArgMatches, Command};

use super::options::{BUILD, PACKAGES};
use super::overrides::BUDGETS;
use super::search_flags::SEARCH;

/// The heading of the flags that decide a mutant's outcome.
pub const MUTATED: &str = "Code and checks";

/// The typed flags that decide a result.
#[derive(Default)]
pub struct Repeat {
    packages: Vec<String>,
    build: Vec<String>,
    budgets: Vec<String>,
    /// The budgets, and the flags that choose the search.
    search: Vec<String>,
}

impl Repeat {
    pub fn new(command: &Command, matches: &ArgMatches) -> Self {
        let own = matches
            .subcommand()
            .and_then(|(name, matches)| Some((command.find_subcommand(name)?, matches)));
        let (own_command, own_matches) = own.unwrap_or((command, matches));
        Self {
            packages: typed(command, matches, &[PACKAGES]),
            build: typed(command, matches, &[BUILD]),
            budgets: typed(own_command, own_matches, &[BUDGETS]),
            search: typed(own_command, own_matches, &[BUDGETS, SEARCH, MUTATED]),
        }
    }

    /// Says that several packages are in play, so that a command must name its own.
    pub fn needs_package(&self, selected: usize) -> bool {
        !self.packages.is_empty() || selected > 1
    }

    /// `cargo cmc WORDS` with the flags that choose the build, quoted for a shell.
    pub fn command(&self, package: Option<&str>, words: &[&str]) -> String {
        let package = match package {
            Some(name) => vec!["-p", name],
            None => self.packages.iter().map(String::as_str).collect(),
        };
        let words =
            (words.iter().copied().chain(package)).chain(self.build.iter().map(String::as_str));
        let quote = |word: &str| match word
            .contains(|c: char| !c.is_alphanumeric() && !"-_./=,:+@".contains(c))
        {
            true => shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into),
            false => word.to_owned(),
        };
        words.fold("cargo cmc".to_owned(), |line, word| {
            line + " " + &quote(word)
        })
    }

    /// As `command`, and with the flags that override budgets.
    pub fn budget_command(&self, package: Option<&str>, words: &[&str]) -> String {
        self.command_with(package, words, &self.budgets)
    }

    /// As `budget_command`, and with the flags that choose the search.
    pub fn search_command(&self, package: Option<&str>, words: &[&str]) -> String {
        self.command_with(package, words, &self.search)
    }

    fn command_with(&self, package: Option<&str>, words: &[&str], flags: &[String]) -> String {
        let flags = flags.iter().map(String::as_str);
        self.command(package, &Vec::from_iter(words.iter().copied().chain(flags)))
    }

    /// The flags that override budgets and choose the search, as typed.
    pub fn search_flags(&self) -> &[String] {
        &self.search
    }
}

fn typed(command: &Command, matches: &ArgMatches, headings: &[&str]) -> Vec<String> {
    let mut words = Vec::new();
    for arg in command.get_arguments() {
        let id = arg.get_id().as_str();
        let wanted = arg
            .get_help_heading()
            .is_some_and(|heading| headings.contains(&heading));
        let Some(long) = arg.get_long().filter(|_| wanted) else {
            continue;
        };
        if matches.value_source(id) != Some(ValueSource::CommandLine) {
            continue;
        }
        for value in matches.get_raw(id).into_iter().flatten() {
            words.push(format!("--{long}"));
            if arg.get_action().takes_values() {
                words.push(value.to_string_lossy().into_owned());
            }
        }
    }
    words
}
