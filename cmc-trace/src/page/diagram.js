// The message sequence diagram: a column for each node and a row for each step.

// A short trace is spread out, and a long one scrolls.
const ROW = Math.max(26, Math.min(44, Math.floor((innerHeight - 150) / (data.story.steps.length + 1))));
const GUTTER = 52;
const NARROWEST_LANE = 120;
const CHARACTER = 7;
// A long trace is drawn only around the rows in view.
const SPARE_ROWS = 120;

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const stroke = (d, more = "") => shape("path", { class: `stroke ${more}`, d });
const solid = (d) => shape("path", { class: "solid", d });
const ring = (r) => shape("circle", { class: "hollow", r });
const cross = () => stroke("M-4-4 4 4M4-4-4 4", "cross");
const placed = (x, y, ...parts) => shape("g", { transform: `translate(${x} ${y})` }, ...parts);

// Each kind of step has a shape of its own, so that colour never carries meaning alone.
const KINDS = {
  deliver: { name: "message", tone: "", mark: () => [shape("circle", { class: "solid", r: 3.5 })] },
  client: { name: "request", tone: "client", mark: () => [solid("M-5-6 7 0-5 6z")] },
  fire: { name: "timer", tone: "timer", mark: () => [ring(6.5), stroke("M0-3.5V0L2.5 2")] },
  wake: { name: "waiter", tone: "timer", mark: () => [solid("M0-6 6 0 0 6-6 0z")] },
  start: { name: "start", tone: "client", mark: () => [ring(5.5)] },
  flush: { name: "disk write", tone: "disk", mark: () => [solid("M-10-5H5V5H-10z")] },
  crash: { name: "crash", tone: "fault", mark: () => [solid("M3-11-8 2h6l-2 9L8-3H1z")] },
  drop: { name: "drop", tone: "fault", mark: () => [ring(7), cross()] },
  break: { name: "broken link", tone: "fault", mark: () => [cross()] },
  tear: { name: "torn write", tone: "fault", mark: () => [solid("M3-11-8 2h6l-2 9L8-3H1z"), stroke("M-9 9h5M4 9h5")] },
  fail: { name: "failed write", tone: "fault", mark: () => [stroke("M-10-5H5V5H-10zM-10 5 5-5")] },
  down: { name: "down", tone: "fault", mark: () => [solid("M-8-3H8V3H-8z")] },
  cut: { name: "cut link", tone: "fault", mark: () => [stroke("M-8 0h5M3 0h5M2-6-2 6")] },
  partition: { name: "partition", tone: "fault", mark: () => [stroke("M-3-8V8M3-8V8")] },
  heal: { name: "healed", tone: "client", mark: () => [stroke("M-6 0-2 5 6-5")] },
  dup: { name: "repeat", tone: "fault", mark: () => [ring(7), stroke("M-3.5 0h7M0-3.5v7")] },
  reset: { name: "reset", tone: "fault", mark: () => [ring(5.5), stroke("M-6 6 6-6")] },
};
const kindOf = (step) => KINDS[step.kind ?? "deliver"];

function shortened(text, room) {
  const characters = Array.from(text);
  return characters.length <= room ? text : characters.slice(0, room - 1).join("") + "…";
}

// Text on a plate, which keeps it legible where lines cross it.
function caption(text, x, y, room, towardsLeft) {
  const shown = shortened(text, Math.max(4, Math.floor(room / CHARACTER)));
  const width = Array.from(shown).length * CHARACTER + 6;
  return placed(
    towardsLeft ? x - width : x,
    y,
    shape("rect", { class: "plate", y: -8.5, width, height: 17, rx: 4 }),
    shape("text", { x: 3 }, shown),
  );
}

class Diagram {
  constructor(story) {
    this.story = story;
    this.scroller = byId("scroller");
    this.nodes = story.steps[0].nodes.length;
    this.last = story.steps.length - 1;
    this.arrivals = new Map(story.messages.filter((it) => !it.lost).map((it) => [it.end, it]));
    this.drawLegend();
    this.scroller.addEventListener("scroll", () => {
      const [top, bottom] = this.rowsInView();
      if (top < this.from || Math.min(bottom, this.last) > this.to) this.draw();
      this.drawLanes();
    });
    addEventListener("resize", () => this.draw());
  }

  x(node) {
    return GUTTER + (this.story.direct ? 24 : this.lane * (node + 0.3));
  }

  y(step) {
    return (step + 0.5) * ROW;
  }

  rowsInView() {
    const { scrollTop, clientHeight } = this.scroller;
    return [Math.floor(scrollTop / ROW), Math.ceil((scrollTop + clientHeight) / ROW)];
  }

  show(current) {
    this.current = current;
    const { scroller } = this;
    byId("extent").style.height = `${(this.last + 2) * ROW}px`;
    const margin = Math.min(4 * ROW, scroller.clientHeight / 2);
    const lowest = this.y(current) + margin - scroller.clientHeight;
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, lowest), this.y(current) - margin);
    this.draw();
  }

  draw() {
    const [top, bottom] = this.rowsInView();
    this.from = Math.max(0, top - SPARE_ROWS);
    this.to = Math.min(this.last, bottom + SPARE_ROWS);
    this.lane = Math.max(NARROWEST_LANE, (this.scroller.clientWidth - GUTTER) / (this.nodes + 0.3));
    this.width = Math.floor(GUTTER + this.lane * (this.nodes + 0.3));

    const rows = Array.from({ length: this.to - this.from + 1 }, (_, at) => this.from + at);
    const inView = (it) => it.start <= this.to && (it.end ?? this.last) >= this.from;
    const messages = this.story.messages.filter(inView);
    messages.sort((a, b) => this.isNow(a) - this.isNow(b));
    const [upper, height] = [this.from * ROW, (rows.length + 1) * ROW];
    const lifeline = (_, node) => shape("path", { class: "lifeline", d: `M${this.x(node)} ${upper}v${height}` });
    const drawing = shape(
      "g",
      { class: "drawing" },
      ...Array.from({ length: this.nodes }, lifeline),
      ...this.story.writes.filter(inView).map((it) => this.write(it)),
      ...messages.map((it) => this.message(it)),
      ...rows.filter((number) => this.story.steps[number].headings.length > 0).map((number) => this.divider(number)),
      ...rows.slice(this.from === 0 ? 1 : 0).map((number) => this.event(number)),
    );
    const svg = byId("diagram");
    svg.setAttribute("viewBox", `0 ${upper} ${this.width} ${height}`);
    Object.assign(svg.style, { top: `${upper}px`, width: `${this.width}px`, height: `${height}px` });
    svg.replaceChildren(...rows.map((number) => this.row(number)), drawing);
    this.drawLanes();
  }

  drawLanes() {
    const step = this.story.steps[this.current];
    const heading = (_, node) => {
      const acting = this.current > 0 && step.node === node;
      const made = element("span", acting ? "acting" : "", this.story.direct ? "action" : `node ${node}`);
      made.style.left = `${this.x(node) - this.scroller.scrollLeft}px`;
      return made;
    };
    byId("lanes").replaceChildren(...Array.from({ length: this.nodes }, heading));
  }

  drawLegend() {
    const entry = (name, tone, ...mark) => {
      const icon = shape("svg", { viewBox: "-12 -11 24 22", width: 22, height: 20 }, shape("g", { class: tone }, ...mark));
      return element("span", "", icon, name);
    };
    const { steps, messages, writes } = this.story;
    const used = new Set(steps.map((step) => step.kind));
    if (writes.length > 0) used.add("flush");
    const entries = Object.entries(KINDS)
      .filter(([kind]) => used.has(kind))
      .map(([, { name, tone, mark }]) => entry(name, tone, ...mark()));
    if ([...messages, ...writes].some((it) => it.lost)) entries.push(entry("lost", "fault", cross()));
    if (messages.some((it) => it.end === null)) {
      entries.push(entry("never delivered", "message open", stroke("M-11 0h14", "path"), placed(7, 0, ring(2.5))));
    }
    if (this.story.cycle_after !== null) {
      entries.push(entry("cycle", "", shape("rect", { class: "cycle", x: -2, y: -9, width: 5, height: 18 })));
    }
    byId("legend").replaceChildren(...entries);
  }

  // The link to a step, as wide as the diagram.
  row(number) {
    const { steps, failure, fair_after: fairAfter, cycle_after: cycleAfter } = this.story;
    const classes = ["band"];
    if (fairAfter !== null && number > fairAfter) classes.push("fair");
    if (failure && number === this.last) classes.push("failed");
    if (number === this.current) classes.push("now");
    const link = shape(
      "a",
      { href: stepLink(number), tabindex: -1 },
      shape("title", {}, steps[number].words),
      shape("rect", { class: classes.join(" "), y: number * ROW, width: this.width, height: ROW }),
      shape("text", { class: "number", x: GUTTER - 12, y: this.y(number) }, String(number)),
    );
    if (cycleAfter !== null && number > cycleAfter) {
      link.append(shape("rect", { class: "cycle", y: number * ROW, width: 5, height: ROW }));
    }
    return link;
  }

  // What begins with a step, on a line above it.
  divider(number) {
    const { steps, fair_after: fairAfter, cycle_after: cycleAfter } = this.story;
    const isNewPart = [fairAfter, cycleAfter].includes(number - 1);
    return shape(
      "g",
      { class: "divider" },
      stroke(`M0 ${number * ROW}h${this.width}`, isNewPart ? "" : "tick"),
      caption(`↓ ${steps[number].headings.join("; ")}`, this.width - 4, number * ROW, this.width - GUTTER, true),
    );
  }

  // A row has one event, so its caption may run over other lanes. It takes the side away from an
  // arriving message, unless there is too little room there.
  event(number) {
    const step = this.story.steps[number];
    const { tone, mark } = kindOf(step);
    const [x, y] = [this.x(step.node), this.y(number)];
    const replies = this.story.replies.filter((it) => it.step === number).map((it) => it.text);
    const [left, right] = [x - GUTTER - 20, this.width - x - 24];
    // The arrow's other end may be far out of view.
    const sender = this.arrivals.get(number)?.src;
    const label = sender === undefined ? step.label : `${sender}→ ${step.label}`;
    const needed = label.length * CHARACTER;
    const fromRight = sender > step.node;
    const towardsLeft = needed > right ? left > right : fromRight && needed <= left;
    const room = Math.min(towardsLeft ? left : right, this.story.direct ? Infinity : 48 * CHARACTER);
    const side = towardsLeft ? -1 : 1;
    const parts = [placed(x, y, ...mark()), caption(label, x + 13 * side, y, room, towardsLeft)];
    if (replies.length > 0) {
      const text = `reply ${replies.join(", ")}`;
      const used = Math.min(needed, room) + 12;
      const [other, beyond] = [towardsLeft ? right : left, (towardsLeft ? left : right) - used];
      const reply =
        other >= Math.min(text.length * CHARACTER, beyond)
          ? caption(text, x - 13 * side, y, other, !towardsLeft)
          : caption(text, x + (13 + used) * side, y, beyond, towardsLeft);
      parts.push(shape("g", { class: "client" }, reply));
    }
    return shape("g", { class: `event ${tone} ${number === this.current ? "now" : ""}` }, ...parts);
  }

  isNow(flight) {
    return flight.start === this.current || flight.end === this.current;
  }

  message(message) {
    const { src, dst, start, end, lost } = message;
    const [x, y] = [this.x(src), this.y(start)];
    const classes = ["message", lost && "lost", end === null && "open", this.isNow(message) && "now"];
    const group = (...parts) => shape("g", { class: classes.filter(Boolean).join(" ") }, ...parts);
    const heading = Math.sign(dst - src) || 1;
    if (end === null) {
      // A stub: drawn to the last row, messages that nothing came of would bury those that matter.
      const reach = heading * (26 + 12 * Math.abs(dst - src));
      const drop = ROW * 0.55;
      return group(stroke(`M${x} ${y}l${reach} ${drop}`, "path"), placed(x + reach, y + drop, ring(2.5)));
    }
    if (lost) {
      const endX = src === dst ? x + 24 : this.x(dst) - heading * this.lane * 0.3;
      const endY = this.y(end) + (end === start ? ROW : -ROW) * 0.5;
      return group(stroke(`M${x} ${y}L${endX} ${endY}`, "path"), placed(endX, endY, cross()));
    }
    const [endX, endY] = [this.x(dst), this.y(end)];
    const [fromX, fromY] = src === dst ? [x + 30, endY - ROW] : [x, y];
    const d = src === dst ? `M${x} ${y}C${fromX} ${y + ROW} ${fromX} ${fromY} ${endX} ${endY}` : `M${x} ${y}L${endX} ${endY}`;
    const angle = (Math.atan2(endY - fromY, endX - fromX) * 180) / Math.PI;
    const head = shape("g", { transform: `rotate(${angle})` }, solid("M-3 0-13-3.6V3.6z"));
    return group(stroke(d, "path"), placed(endX, endY, head));
  }

  // A bar beside the lifeline, for as long as the record is not yet durable.
  write({ src, start, end, lost }) {
    const x = this.x(src) - 8;
    const bottom = end === null ? this.y(this.last + 1) : this.y(end) - (lost ? 14 : 0);
    const parts = [stroke(`M${x} ${this.y(start)}V${bottom}`, "path")];
    if (lost) parts.push(shape("g", { class: "fault" }, placed(x, bottom, cross())));
    return shape("g", { class: "disk" }, ...parts);
  }
}
