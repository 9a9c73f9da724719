//! `cargo cmc list`: what would run.

use cmc_build::manifest::{Bug, Check, Language};
use cmc_build::{Error, Result};
use serde::Serialize;

use crate::cli::Sharding;
use crate::cores::BuiltCore;
use crate::laws::{self, Laws};
use crate::plan::{Dealer, checks_of, scope};
use crate::report;
use crate::session::Session;
use crate::shell::printable;
use crate::workspace::{Package, Workspace};

#[derive(clap::Args)]
pub struct Args {
    /// Count the slow checks as part of the run
    #[arg(long)]
    include_slow: bool,
    #[command(flatten)]
    sharding: Sharding,
}

/// One line of the list.
#[derive(Serialize)]
#[serde(tag = "reason", rename = "list")]
pub struct Item<'a> {
    pub kind: &'static str,
    pub package: &'a str,
    pub name: &'a str,
    pub slow: bool,
    pub details: String,
}

pub fn run(session: &Session, args: &Args) -> miette::Result<()> {
    let workspace = Workspace::open(session)?;
    let packages = &workspace.packages;
    let checks = packages
        .iter()
        .map(|package| checks(session, &workspace, package));
    let checks = checks.collect::<Result<Vec<_>>>()?;
    if packages
        .iter()
        .all(|it| it.manifest.cores.is_empty() && it.manifest.laws.is_empty())
    {
        return Err(Error::new("there is no core to list")
            .with_help("`cargo cmc init` adds one")
            .into());
    }

    // The order is that of `Plan`, so that each shard lists what it would run.
    let partition = args.sharding.partition();
    let mut dealer = Dealer::new(partition);
    let mut items = Vec::new();
    for package in packages {
        items.extend(package.manifest.cores.iter().map(|core| {
            Item {
                kind: "core",
                package: &package.name,
                name: &core.name,
                slow: false,
                details: if matches!(core.language, Language::C(_)) {
                    "C"
                } else {
                    "Rust"
                }
                .to_owned(),
            }
        }));
    }
    for (package, checks) in packages.iter().zip(&checks) {
        for check in checks {
            let listed = match check.slow && !args.include_slow {
                true => partition.count == 1,
                false => {
                    check.simulation.is_some() && check.shares_walks()
                        || dealer.owns(package, "check", &check.name)
                }
            };
            items.extend(listed.then(|| check_item(package, check)));
        }
    }
    for package in packages {
        let mut bugs: Vec<_> = package.manifest.bugs.iter().collect();
        bugs.sort_by_key(|bug| bug.core);
        bugs.retain(|bug| dealer.owns(package, "bug", &bug.name));
        items.extend(bugs.into_iter().map(|bug| bug_item(package, bug)));
    }
    let laws = Laws::of(&workspace)?;
    items.extend(
        laws::dealt(Laws::all(&laws), partition)
            .iter()
            .map(law_item),
    );
    let replays = packages.iter().map(crate::gates::replays::committed);
    let replays = replays.collect::<Result<Vec<_>>>()?;
    let mut dealer = Dealer::new(partition);
    for (package, files) in packages.iter().zip(&replays) {
        let own = files
            .iter()
            .filter(|(name, _)| dealer.owns(package, "replay", name));
        items.extend(own.map(|(name, _)| Item {
            kind: "replay",
            package: &package.name,
            name,
            slow: false,
            details: String::new(),
        }));
    }
    print(session, &items, packages.len() > 1);
    Ok(())
}

/// Builds only if the checks are not written down, and so come from the models' names.
fn checks(session: &Session, workspace: &Workspace, package: &Package) -> Result<Vec<Check>> {
    let mut checks = package.manifest.checks.clone();
    checks.sort_by_key(|check| check.core);
    if checks.is_empty() {
        for index in 0..package.manifest.cores.len() {
            checks.extend(checks_of(
                session,
                &BuiltCore::new(session, workspace, package, index)?,
            )?);
        }
    }
    Ok(checks)
}

fn check_item<'a>(package: &'a Package, check: &'a Check) -> Item<'a> {
    let cfg: Vec<_> = check
        .cfg
        .iter()
        .map(|(key, value)| format!("{key}={value}"))
        .collect();
    let scope = scope(Some(check.budgets.environment), &cfg.join(","));
    let mut details = format!("core {}, {scope}", package.manifest.cores[check.core].name);
    details.extend(check.simulation.map(|it| format!(", {} walks", it.walks)));
    details.extend(check.violates.as_ref().map(|it| format!(", violates {it}")));
    details.extend(check.slow.then_some(" (slow)"));
    Item {
        kind: "check",
        package: &package.name,
        name: &check.name,
        slow: check.slow,
        details,
    }
}

fn bug_item<'a>(package: &'a Package, bug: &'a Bug) -> Item<'a> {
    let mut details = format!("violates {}", bug.violates);
    details.extend(bug.check.as_ref().map(|check| format!(" in {check}")));
    Item {
        kind: "bug",
        package: &package.name,
        name: &bug.name,
        slow: false,
        details,
    }
}

fn law_item<'a>(law: &laws::Selected<'a>) -> Item<'a> {
    let broken = if law.is_broken { ", broken" } else { "" };
    Item {
        kind: "law",
        package: &law.package().name,
        name: law.name,
        slow: false,
        details: format!(
            "{}{broken} (when named, or with --laws)",
            printable(law.property)
        ),
    }
}

fn print(session: &Session, items: &[Item], name_packages: bool) {
    let width = |text: for<'a> fn(&Item<'a>) -> &'a str| {
        items
            .iter()
            .map(|it| text(it).chars().count())
            .max()
            .unwrap_or(0)
    };
    let (package_width, name_width) = (width(|it| it.package), width(|it| it.name));
    for item in items {
        let Item {
            kind,
            package,
            name,
            details,
            ..
        } = item;
        if session.reporter.is_json() {
            report::print_json(&session.shell, item);
        } else if name_packages {
            session.shell.out(format_args!(
                "{package:package_width$}  {kind:5}  {name:name_width$}  {details}"
            ));
        } else {
            session
                .shell
                .out(format_args!("{kind:5}  {name:name_width$}  {details}"));
        }
    }
}
