// Fills in the heading, and moves between steps. The address always names the step shown.

const { steps, failure } = data.story;
const last = steps.length - 1;
const diagram = new Diagram(data.story);
let current = 0;

function show(number) {
  current = Math.min(Math.max(number, 0), last);
  diagram.show(current);
  showPanel(data, current);
  Object.assign(byId("position"), { href: stepLink(current), textContent: `Step ${current} of ${last}` });
  byId("first").disabled = byId("previous").disabled = current === 0;
  byId("last").disabled = byId("next").disabled = current === last;
}

// Replaces the address, so that Back leaves the page and does not undo each key.
function go(number) {
  show(number);
  history.replaceState(null, "", stepLink(current));
}

function showAddressed() {
  const named = /^#step-(\d+)$/.exec(location.hash);
  show(named ? Number(named[1]) : last);
}

function neighbour(direction, atThisNode) {
  let number = current + direction;
  while (atThisNode && number > 0 && number <= last && steps[number].node !== steps[current].node) {
    number += direction;
  }
  return number > last ? current : number;
}

const forward = (event) => neighbour(1, event.shiftKey);
const back = (event) => neighbour(-1, event.shiftKey);
const KEYS = new Map([
  ...["arrowdown", "arrowright", "j"].map((key) => [key, forward]),
  ...["arrowup", "arrowleft", "k"].map((key) => [key, back]),
  ["pagedown", () => current + 10],
  ["pageup", () => current - 10],
  ["home", () => 0],
  ["end", () => last],
  ["s", () => diagram.arrivals.get(current)?.start ?? current],
]);

addEventListener("keydown", (event) => {
  const target = KEYS.get(event.key.toLowerCase());
  if (!target || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  go(target(event));
});
addEventListener("hashchange", showAddressed);
byId("first").onclick = () => go(0);
byId("previous").onclick = () => go(current - 1);
byId("next").onclick = () => go(current + 1);
byId("last").onclick = () => go(last);

document.title = byId("title").textContent = data.title;
byId("title").classList.toggle("failed", failure !== null);
byId("why").textContent = [failure?.why, failure?.ending].filter(Boolean).join(" · ");
byId("subject").textContent = data.story.subject.join(" · ");
byId("command").textContent = data.command;
fitCards(data.story);
showAddressed();
