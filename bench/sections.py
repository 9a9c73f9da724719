"""What the benchmark reports. Times are CPU seconds on one worker, unless a column says not."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import geometric_mean

from .meter import Meter
from .peers.builds import BASELINE
from .rows import (
    ACTORS,
    DIRECT,
    EXAMPLES,
    FLAT_FORMS,
    LARGE,
    LIBRARIES,
    LIVE,
    NO_REPEATS,
    OTHER_SHAPES,
    SYMMETRIC,
    Row,
)
from .table import Table

Figures = dict[str, float]
OURS = "cmc"


@dataclass(frozen=True)
class Section:
    """A table with one line for each of its rows."""

    title: str
    rows: list[Row]
    figures: Callable[[Meter, Row], Figures]
    by_default: bool = True
    has_drawn_rows: bool = False

    def chosen(self, meter: Meter) -> list[Row]:
        return meter.chosen(self.rows + (meter.drawn if self.has_drawn_rows else []))

    def measure(self, meter: Meter) -> Table:
        return Table(self.title, {row.name: self.figures(meter, row) for row in self.chosen(meter)})


def seconds(meter: Meter, row: Row) -> Figures:
    """The time of each checker that runs the row."""
    peers = [peer for peer in meter.peers if peer != "rumur" or row in DIRECT]
    return {OURS: meter.search(row).cpu_s} | {peer: meter.peer(row, peer).cpu_s for peer in peers}


def _baseline_rate(meter: Meter, model: str) -> float:
    """The baseline's states a second on a model's bench rows, to compare rows that it cannot run."""
    rows = [row for row in ACTORS + OTHER_SHAPES + LIBRARIES if row.model == model]
    return geometric_mean(row.distinct / meter.peer(row).cpu_s for row in rows)


def _speed(meter: Meter, row: Row) -> Figures:
    times = seconds(meter, row)
    ratios = {f"x {peer}": time / times[OURS] for peer, time in times.items() if peer != OURS}
    return {"states": row.distinct} | {f"{name} s": time for name, time in times.items()} | ratios


def _headline(meter: Meter, row: Row) -> Figures:
    peer = meter.peer(row).cpu_s
    ours = meter.check(row) if row in LIBRARIES else meter.search(row, engine="auto")
    figures = {"states": row.distinct, f"{BASELINE} s": peer, "x default": peer / ours.cpu_s}
    explicit = meter.check(row, "explicit") if row in LIBRARIES else meter.search(row)
    figures["x explicit"] = peer / explicit.cpu_s
    return figures | {"bytes a state": explicit.peak_bytes / row.distinct}


def _symmetry(meter: Meter, row: Row) -> Figures:
    plain, (orbits, reduced) = meter.search(row), meter.orbits(row)
    figures = {"states": row.distinct, "orbits": orbits, "s": plain.cpu_s}
    return figures | {"with symmetry, s": reduced.cpu_s, "speed-up": plain.cpu_s / reduced.cpu_s}


def _example(meter: Meter, row: Row) -> Figures:
    states, cost = meter.example(row.model, row.args[0])
    rate = states / cost.cpu_s
    ratio = rate / _baseline_rate(meter, "noraft")
    return {"states": states, "s": cost.cpu_s, f"x {BASELINE} on noraft": ratio}


def _no_repeats(meter: Meter, row: Row) -> Figures:
    cost = meter.search(row)
    return {
        "states/s": row.distinct / cost.cpu_s,
        f"x {BASELINE} on paxos": row.distinct / cost.cpu_s / _baseline_rate(meter, "paxos"),
        "bytes a state": cost.peak_bytes / row.distinct,
    }


def _workers(meter: Meter, row: Row) -> Figures:
    one, two = meter.search(row).wall_s, meter.search(row, workers=2).wall_s
    return {"one, wall s": one, "two, wall s": two, "speed-up": one / two}


def _properties(meter: Meter, row: Row) -> Figures:
    few, every = meter.search(row, only=row.invariants), meter.search(row)
    times = {"invariants s": few.cpu_s, "all s": every.cpu_s, "cost": every.cpu_s / few.cpu_s}
    return times | {"cost in memory": every.peak_bytes / few.peak_bytes}


def _liveness(meter: Meter, row: Row) -> Figures:
    ours, spin = meter.search(row, "--timing", "any").cpu_s, meter.fair_spin(row).cpu_s
    return {"states": row.distinct, f"{OURS} s": ours, "spin s": spin, "x spin": spin / ours}


def _determinism(meter: Meter, row: Row) -> Figures:
    off, on = meter.search(row).cpu_s, meter.search(row, "--det").cpu_s
    return {"off s": off, "on s": on, "cost": on / off}


def _heaps(meter: Meter, row: Row) -> Figures:
    flat = meter.search(row, "--det").cpu_s
    args = tuple("heap" if arg == "flat" else arg for arg in row.args)
    figures = {"flat s": flat}
    for form in ("list", "array", "static"):
        heap = meter.search(replace(row, args=args), "--det", "--cfg", f"form={form}").cpu_s
        figures |= {f"{form} s": heap, f"{form} / flat": heap / flat}
    return figures


def _library(meter: Meter, row: Row) -> Figures:
    ours, peer = meter.check(row).cpu_s, meter.peer(row).cpu_s
    times = {f"{OURS} s": ours, f"{BASELINE} s": peer}
    return {"states": row.distinct} | times | {f"x {BASELINE}": peer / ours}


def _simulation(meter: Meter, row: Row) -> Figures:
    rate, peer_rate = meter.steps_per_second(row), row.distinct / meter.peer(row).cpu_s
    return {"steps/s": rate, f"x {BASELINE} states/s": rate / peer_rate}


def _engines(meter: Meter, row: Row) -> Figures:
    costs = {"explicit s": meter.search(row)}
    if symbolic := meter.try_symbolic(row):
        costs["symbolic s"] = symbolic
    auto, better = meter.search(row, engine="auto"), min(costs.values(), key=lambda it: it.cpu_s)
    figures = {name: cost.cpu_s for name, cost in costs.items()} | {"auto s": auto.cpu_s}
    figures["auto / better"] = auto.cpu_s / better.cpu_s
    return figures | {"in memory": auto.peak_bytes / better.peak_bytes}


def _large(meter: Meter, row: Row) -> Figures:
    cost, auto = (meter.search(row, engine=engine) for engine in ("symbolic", "auto"))
    return {
        "states": row.distinct,
        "s": cost.cpu_s,
        "peak MiB": cost.peak_bytes / 2**20,
        "auto / symbolic": auto.cpu_s / cost.cpu_s,
        "in memory": auto.peak_bytes / cost.peak_bytes,
        f"x {BASELINE} states/s": row.distinct / cost.cpu_s / _baseline_rate(meter, row.model),
    }


def _scaling(meter: Meter, row: Row) -> Figures:
    cost = meter.search(row, only=row.invariants)
    return {
        "states": row.distinct,
        "ns a state": cost.cpu_s * 1e9 / row.distinct,
        "bytes a state": cost.peak_bytes / row.distinct,
    }


_GROWING = [row for row in ACTORS if row.model in {large.model for large in LARGE}]
_GROWING += [row for row in LARGE if row.distinct < 200_000_000]

_ACTOR_ROWS = ACTORS + OTHER_SHAPES

SECTIONS = {
    "headline": Section(
        "Every row that the baseline can run",
        _ACTOR_ROWS + DIRECT + LIBRARIES,
        _headline,
        has_drawn_rows=True,
    ),
    "speed": Section("Actor models, all properties on", ACTORS, _speed),
    "direct": Section("Direct actions, against each peer's own model", DIRECT, _speed),
    "shapes": Section("Models of other shapes", OTHER_SHAPES, _speed),
    "no-repeats": Section("A model in which nothing repeats", NO_REPEATS, _no_repeats),
    "workers": Section("Two workers", ACTORS + DIRECT + OTHER_SHAPES + NO_REPEATS, _workers),
    "properties": Section("All properties against invariants", ACTORS + OTHER_SHAPES, _properties),
    "liveness": Section("Liveness, against Spin under weak fairness", LIVE, _liveness),
    "determinism": Section("The determinism gate", ACTORS, _determinism),
    "heaps": Section("One protocol, flat and with a heap", FLAT_FORMS, _heaps),
    "library": Section("A crate as it is published, by `cargo cmc`", LIBRARIES, _library),
    "examples": Section("The examples that check libraries", EXAMPLES, _example),
    "symmetry": Section("Symmetry", SYMMETRIC, _symmetry, by_default=False),
    "simulation": Section("Simulation", ACTORS, _simulation),
    "engines": Section("The choice of engine", _ACTOR_ROWS, _engines, has_drawn_rows=True),
    "large": Section("The symbolic search", LARGE, _large, by_default=False),
    "scaling": Section(
        "The explicit search as spaces grow, invariants alone",
        sorted(_GROWING, key=lambda row: (row.model, row.distinct)),
        _scaling,
        by_default=False,
    ),
}
