//! JUnit, GitHub's annotations, shards and `merge`.

use crate::project::{CRASH, FORGETS, Project, Ran, has};

/// A pass, a violation whose reason is hard to quote, a search cut short and an error.
fn mixed() -> Project {
    let project = Project::tickets(
        "[package.metadata.cmc.checks]\n\
         passes = {}\n\
         fails = { clients = 2, cfg = { stride = 0 } }\n\
         cut = { clients = 3, max-states = 2 }\n\
         broken = { model = \"absent\" }\n",
    );
    project.replace(
        "tests/model.c",
        "ticket %u was given twice",
        r"<b>%u%% & | \033[31m\n::warning::x ##[error]y",
    );
    project
}

#[test]
fn junit_has_a_case_for_each_result() {
    let project = mixed();
    project
        .run("check --color always --junit reports/junit.xml")
        .exits(3);
    let xml = project.read("reports/junit.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let cases = document
        .descendants()
        .filter(|node| node.has_tag_name("testcase"));
    let cases: Vec<_> = cases
        .map(|case| {
            format!(
                "{} {}",
                case.attribute("name").unwrap(),
                case.first_element_child().unwrap().tag_name().name()
            )
        })
        .collect();
    assert_eq!(
        cases,
        [
            "office system-out",
            "broken error",
            "cut error",
            "fails failure",
            "passes system-out"
        ]
    );
    assert!(
        document
            .descendants()
            .any(|node| node.text().is_some_and(|text| text.contains("<b>0% &")))
    );
    assert!(!xml.contains('\x1b'));

    project.replace("Cargo.toml", "clients", "cleints");
    project.run("check --junit reports/junit.xml").exits(3);
    assert!(project.read("reports/junit.xml").contains("errors=\"1\""));
}

#[test]
fn no_early_exit_leaves_an_earlier_report() {
    let project = Project::tickets("");
    let over_earlier = |args: &str| {
        project.write("junit.xml", "an earlier pass");
        project.write("target/cmc/lcov.info", "an earlier pass");
        let ran = project.json(&format!("{args} --coverage --junit junit.xml"));
        assert!(!project.path("target/cmc/lcov.info").exists(), "{args}");
        ran
    };
    let is_reported = |args: &str, cause: &str| {
        let ran = over_earlier(args).exits(3);
        assert_eq!(ran.event("summary")["errors"], 1);
        let junit = project.read("junit.xml");
        assert!(
            junit.contains("errors=\"1\"") && junit.contains(cause),
            "{junit}"
        );
    };
    is_reported("check --cleints 2", "--cleints");
    is_reported("chekc --junit=other.xml", "chekc");
    is_reported("--clients 2 check", "must come after");
    is_reported("check --github sometimes --target-dir", "sometimes");
    over_earlier("check --help").exits(0);
    assert!(!project.path("junit.xml").exists());
    project.write("Cargo.toml", "not a manifest");
    is_reported("check", "Cargo.toml");
}

#[test]
fn github_gets_annotations_and_a_summary() {
    let project = mixed();
    project.write("summary.md", "earlier\n");
    let on_github = |args: &str| {
        let mut command = project.command(args);
        command
            .env("GITHUB_ACTIONS", "true")
            .env("GITHUB_WORKSPACE", project.path(""));
        Ran::of(
            command
                .env("GITHUB_STEP_SUMMARY", project.path("summary.md"))
                .current_dir(project.path("src")),
        )
        .exits(3)
    };
    let ran = on_github("check");
    let lines = || ran.stdout.lines().chain(ran.stderr.lines());
    let commands: Vec<_> = lines()
        .filter(|line| line.trim_start().starts_with("::"))
        .collect();
    assert!(lines().all(|line| !line.contains("##[") || commands.contains(&line)));
    assert_eq!(commands.len(), 3, "{commands:#?}");
    assert!(
        commands[1]
            .starts_with("::error file=Cargo.toml,line=13,title=check fails::Unique is violated")
    );
    assert!(commands[1].contains("%0A<b>0%25 &"));
    assert!(commands[2].starts_with("::warning file=Cargo.toml,line=14,"));

    let summary = project.read("summary.md");
    assert!(
        summary.starts_with("earlier\n") && summary.contains("&lt;b&gt;0% &amp; \\|"),
        "{summary}"
    );
    assert_eq!(
        on_github("check --message-format json")
            .says(r"#\u0023[error]")
            .events("check")
            .len(),
        4
    );
    on_github("check --github never").never_says("::error");
}

#[test]
fn a_core_in_a_submodule_is_checked_and_annotated_by_its_path_in_the_repository() {
    if !has("git") {
        return;
    }
    let project = Project::empty();
    project.add_tickets("upstream", "tickets", CRASH);
    project.shell(
        "git='git -c user.name=a -c user.email=a@example.invalid -c protocol.file.allow=always'
         (cd upstream && git init -q && git add . && $git commit -qm core) &&
         git init -q checkout && cd checkout && $git submodule -q add ../upstream vendor/core",
    );
    let manifest = project
        .read("upstream/Cargo.toml")
        .replace("[\"", "[\"vendor/core/");
    project.write("checkout/Cargo.toml", manifest + "[workspace]\n");
    project.write("checkout/src/lib.rs", "");
    let on_github = || {
        let mut command = project.command("--github always --manifest-path checkout/Cargo.toml");
        Ran::of(command.env("GITHUB_WORKSPACE", project.path("")))
    };
    on_github().exits(0);
    let impure = "static int received; s->spare[0] = received++;";
    project.replace(
        "checkout/vendor/core/src/core.c",
        "/* on receive */",
        impure,
    );
    on_github()
        .exits(1)
        .says("::error file=vendor/core/src/core.c,line=31,");
    project.shell("cd checkout && git submodule -q deinit -f vendor/core");
    on_github().exits(3).says("cannot find `vendor/core/");
}

fn shard(project: &Project, partition: &str, file: &str) -> Ran {
    let ran = project.json(&format!("--partition {partition}"));
    project.write(file, &ran.stdout);
    ran
}

#[test]
fn shards_are_disjoint_and_complete() {
    let checks = (0..5).map(|n| format!("[package.metadata.cmc.checks.c{n}]\n"));
    let project = Project::tickets(
        &[
            &checks.collect::<String>(),
            CRASH,
            FORGETS,
            "check = \"crash\"",
        ]
        .concat(),
    );
    for scheme in ["hash", "slice"] {
        let mut all = Vec::new();
        for index in 1..=3 {
            let partition = format!("{scheme}:{index}/3");
            let ran = shard(&project, &partition, &format!("{index}.json")).exits(0);
            let mut own = [ran.names("check"), ran.names("bug"), vec!["office".into()]].concat();
            own.sort();
            assert_eq!(
                own,
                project
                    .json(&format!("list --partition {partition}"))
                    .names("list")
            );
            all.extend(own.into_iter().filter(|name| name != "office"));
        }
        all.sort();
        assert_eq!(all, ["c0", "c1", "c2", "c3", "c4", "crash", "forgets"]);
        assert_eq!(
            project
                .json("merge 3.json 1.json 2.json")
                .exits(0)
                .event("summary")["passed"],
            8
        );
    }
    assert!(
        shard(&project, "slice:50/50", "empty.json")
            .exits(0)
            .events("check")
            .is_empty()
    );
}

#[test]
fn merge_refuses_anything_but_the_whole_of_one_run() {
    let project = Project::tickets(CRASH);
    shard(&project, "slice:1/2", "1.json");
    let second = shard(&project, "slice:2/2", "2.json").stdout;
    project.run("merge 1.json 2.json").exits(0);
    project.run("merge 1.json").exits(3).says("missing: 2/2");
    project
        .run("merge 1.json 1.json")
        .exits(3)
        .says("both shard");
    project
        .run("merge 1.json absent.json")
        .exits(3)
        .says("absent.json");

    let (events, summary) = second.trim_end().rsplit_once('\n').unwrap();
    for (text, message) in [
        ("", "did not finish"),
        (events, "did not finish"),
        (summary, "its shard wrote"),
    ] {
        project.write("cut.json", text);
        project.run("merge 1.json cut.json").exits(3).says(message);
    }
    project.write(
        "saved.json",
        format!("\u{feff}{}\r\n", second.replace('\n', "\r\n")),
    );
    project.run("merge 1.json saved.json").exits(0);

    project.replace("src/core.c", "s->issued = s->stored;", "");
    shard(&project, "slice:1/2", "1.json").exits(1);
    project
        .run("merge 1.json 2.json")
        .exits(3)
        .says("not shards of one run");
    shard(&project, "slice:2/2", "2.json").exits(0);
    project
        .run("merge 1.json 2.json --junit all.xml")
        .exits(1)
        .says("Unique is violated");
    assert!(project.read("all.xml").contains("<failure"));
}

#[test]
fn the_shards_of_a_simulation_take_the_walks_of_the_whole() {
    let project = Project::tickets(
        &[
            CRASH,
            "exhaustive = false\nwalks = 101\ndepth = 7\nseed = 5\n",
        ]
        .concat(),
    );
    let merged = || {
        for index in 1..=3 {
            shard(
                &project,
                &format!("hash:{index}/3"),
                &format!("{index}.json"),
            )
            .exits(0);
        }
        project.json("merge 1.json 2.json 3.json")
    };
    let (whole, joined) = (
        project.json("check").event("check"),
        merged().exits(0).event("check"),
    );
    assert_eq!(
        (&joined["walks"], &joined["generated"]),
        (&101.into(), &whole["generated"])
    );
    assert!(whole["cut_walks"] != 0 && joined["cut_walks"] == whole["cut_walks"]);
    assert!(
        joined["message"]
            .as_str()
            .unwrap()
            .contains("cut at `depth`")
    );

    project.replace("Cargo.toml", "clients = 2", "clients = 0");
    merged().exits(1).says("no shard's walks reached Given");
}

#[test]
fn a_quiescent_property_that_no_shard_evaluated_is_incomplete() {
    let project = Project::tickets(&[CRASH, "exhaustive = false\ndepth = 2\n"].concat());
    project.replace("tests/model.c", "CMC_WITNESS_PROP", "CMC_QUIESCENT_PROP");
    project.run("check").exits(2);
    shard(&project, "hash:1/2", "1.json").exits(0);
    shard(&project, "hash:2/2", "2.json").exits(0);
    let merged = project.json("merge 1.json 2.json").exits(2).event("check");
    assert_eq!(merged["verdict"], "incomplete");
    assert_eq!(merged["unevaluated"][0], "Given");
}

#[test]
fn a_replay_that_its_own_shard_lacks_fails_the_merge() {
    let project = Project::tickets(&[CRASH, FORGETS].concat());
    shard(&project, "slice:1/2", "1.json").exits(0);
    project
        .run("check --bug forgets --trace-out tests/replays/forgets.replay")
        .exits(1);
    let second = shard(&project, "slice:2/2", "2.json").exits(0);
    assert!(second.events("replay").is_empty());
    project
        .run("merge 1.json 2.json")
        .exits(3)
        .says("not shards of one run");
}
