// The panel beside the diagram: one step in words, and the world after it.

// Strings among `children` become text nodes, never markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const stepLink = (number) => `#step-${number}`;

function linkTo(number, text) {
  return Object.assign(element("a", "", text), { href: stepLink(number) });
}

function changedValue(before, after) {
  const parts = [before !== null && element("del", "", before), after !== null && element("ins", "", after)];
  return parts.every(Boolean) ? [parts[0], " → ", parts[1]] : parts.filter(Boolean);
}

function tableRow(name, content, changed) {
  const cell = element("td", "", ...content);
  if (!name) cell.colSpan = 2;
  return element("tr", changed ? "changed" : "", ...(name ? [element("th", "", name)] : []), cell);
}

// A state's rows by a key that is unique, as several may have one name or none.
function keyedRows(story, node) {
  const seen = new Map();
  return new Map(
    story.states[node.state].rows.map((position) => {
      const row = story.rows[position];
      seen.set(row.name, (seen.get(row.name) ?? 0) + 1);
      return [`${seen.get(row.name)} ${row.name}`, row];
    }),
  );
}

function nodeCard(story, number, index) {
  const step = story.steps[number];
  const node = step.nodes[index];
  const now = keyedRows(story, node);
  const before = keyedRows(story, story.steps[Math.max(0, number - 1)].nodes[index]);
  const table = element("table", "");
  for (const [key, { name, value }] of now) {
    const old = before.get(key)?.value ?? null;
    table.append(tableRow(name, old === value ? [value] : changedValue(old, value), old !== value));
  }
  for (const [key, { name, value }] of before) {
    if (!now.has(key)) table.append(tableRow(name, changedValue(value, null), true));
  }
  const acting = number > 0 && step.node === index;
  const heading = element("h3", "", story.direct ? "state" : `node ${index}`);
  return element("section", acting ? "node acting" : "node", heading, table, element("p", "note", node.pending));
}

function stepSummary({ story, title }, number) {
  const step = story.steps[number];
  const change = ({ name, before, after }) => element("li", "", name ? `${name}: ` : "", ...changedValue(before, after));
  const lines = [...step.changes.map(change), ...step.results.map((text) => element("li", "", text))];
  if (number > 0 && lines.length === 0) lines.push(element("li", "note", "its state does not change"));
  const parts = [element("h2", "", step.words), element("ul", "", ...lines)];
  if (step.time !== null) parts.push(element("p", "note", `At time ${step.time}.`));
  if (story.cycle_after !== null && number > story.cycle_after) {
    parts.push(element("p", "note", "Part of the cycle, which starts from ", linkTo(story.cycle_after, `step ${story.cycle_after}`), "."));
  } else if (story.fair_after !== null && number > story.fair_after) {
    parts.push(element("p", "note", `No fault or request happens after step ${story.fair_after}.`));
  }
  if (story.failure && number === story.steps.length - 1) {
    parts.push(element("p", "verdict", story.failure.why ? `${title}: ${story.failure.why}` : title));
  }
  return parts;
}

function environment(story, number) {
  const step = story.steps[number];
  const line = (text, at) => element("li", "", element("span", at === number ? "changed" : "", text), linkTo(at, `step ${at}`));
  const inFlight = step.network.map((at) => story.messages[at]);
  const writing = story.writes.filter((it) => it.start <= number && (it.end ?? Infinity) > number);
  const replies = story.replies.filter((it) => it.step <= number);
  const sections = {
    "In flight": inFlight.map((it) => line(`${it.src} → ${it.dst} ${it.text}`, it.start)),
    "Not yet on disk": writing.map((it) => line(`node ${it.src} ${it.text}`, it.start)),
    Replies: replies.map((it) => line(`node ${it.node}: ${it.text}`, it.step)),
    History: step.history === null ? [] : [element("li", "", step.history)],
    "Faults left": step.faults_left ? [element("li", "", step.faults_left)] : [],
    Warnings: story.warnings.map((text) => element("li", "", text)),
  };
  return Object.entries(sections)
    .filter(([, lines]) => lines.length > 0)
    .flatMap(([heading, lines]) => [element("h3", "", heading), element("ul", "", ...lines)]);
}

function showPanel(data, number) {
  const { story } = data;
  const cards = story.steps[number].nodes.map((_, index) => nodeCard(story, number, index));
  byId("step").replaceChildren(...stepSummary(data, number));
  byId("nodes").replaceChildren(...cards);
  byId("environment").replaceChildren(...environment(story, number));
  const focus = document.querySelector(".acting .changed") ?? document.querySelector(".node.acting");
  focus?.scrollIntoView({ block: "nearest" });
}

// As many cards share a row as the longest row of any state allows.
function fitCards({ rows }) {
  const longest = rows.reduce((most, { name, value }) => Math.max(most, name.length + value.length), 0);
  byId("nodes").style.setProperty("--card", `min(100%, ${Math.max(140, (longest + 2) * CHARACTER + 24)}px)`);
}
