use std::process::Command;

use cmc_engine::{Budgets, PropertyKind};
use cmc_trace::Failure;
use serde_json::{Value, json};

use crate::support::{Core, installed, round_the_ring};

/// Opens `page` at `fragment` in Chromium, runs `script`, and returns what it returns.
fn browse(page: &str, fragment: &str, script: &str) -> Value {
    let probe = format!(
        r#"<script>
        const press = (key, shiftKey) => dispatchEvent(new KeyboardEvent("keydown", {{key, shiftKey}}));
        const texts = (selector) => Array.from(document.querySelectorAll(selector), (it) => it.textContent);
        (async () => {{ {script} }})().catch(String).then((found) => {{
            document.body.remove();
            document.documentElement.append(Object.assign(document.createElement("xmp"), {{
                textContent: JSON.stringify(found),
            }}));
        }});
        </script></body>"#
    );
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.html");
    std::fs::write(&path, page.replace("</body>", &probe)).unwrap();
    let output = Command::new("chromium")
        .args([
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-background-networking",
        ])
        .args([
            "--window-size=1400,900",
            "--virtual-time-budget=5000",
            "--dump-dom",
        ])
        .arg(format!(
            "--user-data-dir={}",
            folder.path().join("profile").display()
        ))
        .arg(format!("file://{}{fragment}", path.display()))
        .output()
        .unwrap();
    let dom = String::from_utf8(output.stdout).unwrap();
    let found = dom
        .split_once("<xmp>")
        .and_then(|(_, rest)| rest.split_once("</xmp>"));
    let stderr = String::from_utf8_lossy(&output.stderr);
    serde_json::from_str(found.unwrap_or_else(|| panic!("no result: {stderr}")).0).unwrap()
}

#[test]
fn the_page_steps_by_key_and_link_and_keeps_text_as_text() {
    if !installed("chromium") {
        return;
    }
    let core = Core::build("markup.c", "cc -g", Budgets::libcmc());
    let mut story = core.tell(&round_the_ring(10_000));
    story.failure = Some(Failure {
        stall: None,
        ending: None,
        property: "<u>Safe</u>".into(),
        kind: PropertyKind::Invariant,
        why: "<img src=x onerror=document.body.remove()>".into(),
    });
    let script = r##"
        const found = { opened: texts("#position, h2, .changed del, .changed ins"), visited: [] };
        for (const [key, shift] of [["ArrowDown"], ["ArrowUp", true], ["s"], ["Home"], ["k"], ["End"]]) {
            press(key, shift);
            found.visited.push(location.hash);
        }
        found.failure = texts("h1, #why, #command");
        found.verdicts = texts(".verdict").length;
        const followed = new Promise((done) => addEventListener("hashchange", done));
        document.querySelector("#diagram a[href='#step-9998'] rect").dispatchEvent(new MouseEvent("click", { bubbles: true }));
        await followed;
        found.clicked = texts("#position, .acting h3");
        found.markup = texts("b, i, u, img").length;
        found.fetched = performance.getEntriesByType("resource").length;
        found.drawsFewRows = texts(".band").length < 400;
        return found;"##;
    let expected = json!({
        "opened": ["Step 12 of 10000", "node 1 receives <!--<script><i>&amp;12 from node 0", "7", "12"],
        "visited": ["#step-13", "#step-8", "#step-7", "#step-0", "#step-0", "#step-10000"],
        "failure": [
            "Invariant <u>Safe</u> is violated",
            "<img src=x onerror=document.body.remove()>",
            "cargo cmc replay '<b>.replay'",
        ],
        "verdicts": 1,
        "clicked": ["Step 9998 of 10000", "node 2"],
        "markup": 0,
        "fetched": 0,
        "drawsFewRows": true,
    });
    let page = story.page("cargo cmc replay '<b>.replay'");
    assert_eq!(browse(&page, "#step-12", script), expected);
}

#[test]
fn the_page_marks_a_cycle_and_gives_times() {
    if !installed("chromium") {
        return;
    }
    let mut story = Core::build("markup.c", "cc -g", Budgets::libcmc()).tell(&round_the_ring(5));
    story.cycle_after = Some(3);
    story.steps[4].headings = vec!["a cycle".into(), "at time 7".into()];
    (story.steps[5].time, story.steps[5].history) = (Some("7".into()), Some("[2a]".into()));
    let script = r##"return [texts("#diagram .cycle").length, texts(".divider"),
        texts("#step p.note"), texts("#environment li").at(-1)];"##;
    let notes = ["At time 7.", "Part of the cycle, which starts from step 3."];
    let expected = json!([2, ["↓ a cycle; at time 7"], notes, "[2a]"]);
    assert_eq!(browse(&story.page(""), "", script), expected);
}
