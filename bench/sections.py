"""What the benchmark reports. Times are CPU seconds on one worker, unless a column says not."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import geometric_mean

from .meter import Meter
from .peers.builds import BASELINE
from .rows import ACTORS, DIRECT, FLAT_FORMS, LARGE, LIBRARIES, LIVE, NO_REPEATS, OTHER_SHAPES, Row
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

    def measure(self, meter: Meter) -> Table:
        rows = meter.chosen(self.rows)
        return Table(self.title, {row.name: self.figures(meter, row) for row in rows})


def seconds(meter: Meter, row: Row) -> Figures:
    """The time of each checker that runs the row."""
    peers = [peer for peer in meter.peers if peer != "rumur" or row in DIRECT]
    return {OURS: meter.search(row).cpu_s} | {peer: meter.peer(row, peer).cpu_s for peer in peers}


def _baseline_rate(meter: Meter, model: str) -> float:
    """The baseline's states a second on a model's bench rows, to compare rows that it cannot run."""
    rows = [row for row in ACTORS if row.model == model]
    return geometric_mean(row.distinct / meter.peer(row).cpu_s for row in rows)


def _speed(meter: Meter, row: Row) -> Figures:
    times = seconds(meter, row)
    ratios = {f"x {peer}": time / times[OURS] for peer, time in times.items() if peer != OURS}
    return {"states": row.distinct} | {f"{name} s": time for name, time in times.items()} | ratios


def _no_repeats(meter: Meter, row: Row) -> Figures:
    cost = meter.search(row)
    return {
        "states/s": row.distinct / cost.cpu_s,
        f"x {BASELINE} on paxos": row.distinct / cost.cpu_s / _baseline_rate(meter, "paxos"),
        "bytes a state": cost.peak_bytes / row.distinct,
    }


def _memory(meter: Meter, row: Row) -> Figures:
    peak = meter.search(row).peak_bytes
    return {"peak MiB": peak / 2**20, "bytes a state": peak / row.distinct}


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
    times = {"explicit s": meter.search(row).cpu_s}
    if symbolic := meter.try_symbolic(row):
        times["symbolic s"] = symbolic.cpu_s
    auto = meter.search(row, engine="auto").cpu_s
    return times | {"auto s": auto, "auto / better": auto / min(times.values())}


def _large(meter: Meter, row: Row) -> Figures:
    cost = meter.search(row, engine="symbolic")
    return {
        "states": row.distinct,
        "s": cost.cpu_s,
        "peak MiB": cost.peak_bytes / 2**20,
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

SECTIONS = {
    "speed": Section("Actor models, all properties on", ACTORS, _speed),
    "direct": Section("Direct actions, against each peer's own model", DIRECT, _speed),
    "shapes": Section("Models of other shapes", OTHER_SHAPES, _speed),
    "no-repeats": Section("A model in which nothing repeats", NO_REPEATS, _no_repeats),
    "memory": Section("Memory at peak", ACTORS + DIRECT, _memory),
    "shapes-memory": Section("Memory at peak, other shapes", OTHER_SHAPES, _memory),
    "workers": Section("Two workers", ACTORS + DIRECT + OTHER_SHAPES + NO_REPEATS, _workers),
    "properties": Section("All properties against invariants", ACTORS + OTHER_SHAPES, _properties),
    "liveness": Section("Liveness, against Spin under weak fairness", LIVE, _liveness),
    "determinism": Section("The determinism gate", ACTORS, _determinism),
    "heaps": Section("One protocol, flat and with a heap", FLAT_FORMS, _heaps),
    "library": Section("A crate as it is published, by `cargo cmc`", LIBRARIES, _library),
    "simulation": Section("Simulation", ACTORS, _simulation),
    "engines": Section("The choice of engine", ACTORS + DIRECT, _engines),
    "large": Section("The symbolic search", LARGE, _large, by_default=False),
    "scaling": Section(
        "The explicit search as spaces grow, invariants alone",
        sorted(_GROWING, key=lambda row: (row.model, row.distinct)),
        _scaling,
        by_default=False,
    ),
}
