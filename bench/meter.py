"""Takes each measurement once per run of the benchmark, and checks its counts."""

import json
import re
import sys
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from .drawn import MOST_STATES, drawn_rows
from .peers.builds import BASELINE, PEERS, spin_under_weak_fairness
from .rows import SHAPES, Row
from .tools import CACHE, CC, ROOT, TARGET, BenchError, Command, Cost, measure, run

COUNTS = {
    "distinct": r"(?m)^\d+ states generated, (\d+) distinct states found",
    "generated": r"(?m)^(\d+) states generated, ",
    "depth": r"(?m)^The depth of the complete state graph search is (\d+)\.",
}
ENGINE = r"(?m)^Engine: (\w+)"
WALKS = 500_000


def _count(cost: Cost, pattern: str) -> str:
    found = re.search(pattern, cost.output)
    return found[1] if found else "nothing"


def _require(right: bool, what: str, cost: Cost) -> None:
    if not right:
        raise BenchError(f"{what}; it printed:\n{cost.output[-2000:]}")


def _checks(cost: Cost) -> list[dict[str, int]]:
    """The events of `cargo cmc` that report a check."""
    lines = [json.loads(line) for line in cost.output.splitlines() if line.startswith("{")]
    return [line for line in lines if line["reason"] == "check"]


@dataclass
class Meter:
    """The user's choices, and the measurements so far."""

    row_prefixes: list[str]
    peers: list[str]
    runs: int
    given_library: Path | None
    given_tool: Path | None
    seed: int
    draws: int
    _costs: dict[tuple[object, ...], Cost] = field(default_factory=dict)
    _programs: dict[str, Path] = field(default_factory=dict)

    def chosen(self, rows: list[Row]) -> list[Row]:
        return [row for row in rows if row.name.startswith(tuple(self.row_prefixes))]

    @cached_property
    def drawn(self) -> list[Row]:
        """The random protocols. The peers check the counts that libcmc.a gives for them."""

        def states(row: Row) -> int | None:
            cost = measure([self._program(row), *row.args, "--max-states", MOST_STATES])
            return int(_count(cost, COUNTS["distinct"])) if cost.status == 0 else None

        is_wanted = any("random".startswith(it[:6]) for it in self.row_prefixes)
        return list(islice(drawn_rows(self.seed, states), self.draws if is_wanted else 0))

    @cached_property
    def _library(self) -> Path:
        if self.given_library:
            return self.given_library.resolve()
        run(["cargo", "build", "--release", "-p", "libcmc", "--target-dir", TARGET])
        return TARGET / "release/libcmc.a"

    @cached_property
    def _tool(self) -> Path:
        if self.given_tool:
            return self.given_tool.resolve()
        run(["cargo", "build", "--release", "-p", "cargo-cmc", "--target-dir", TARGET])
        return TARGET / "release/cargo-cmc"

    def _program(self, row: Row) -> Path:
        if row.model not in self._programs:
            program = CACHE / "cmc" / row.model
            program.parent.mkdir(parents=True, exist_ok=True)
            run([*CC, "-DBUG=0", *row.sources, self._library, "-o", program])
            self._programs[row.model] = program
        return self._programs[row.model]

    def _measure(self, label: str, command: Command) -> Cost:
        key = tuple(command)
        if key not in self._costs:
            costs = (measure(command) for _ in range(self.runs))
            self._costs[key] = best = min(costs, key=lambda cost: cost.cpu_s)
            print(f"{label}: {best.cpu_s:.2f} s, {best.peak_bytes >> 20} MiB", file=sys.stderr)
        return self._costs[key]

    def search(
        self,
        row: Row,
        *flags: str,
        engine: str = "explicit",
        workers: int = 1,
        only: list[str] | None = None,
    ) -> Cost:
        """An exhaustive search by libcmc.a, of the row's properties or `only` those named."""
        args = [arg for arg in row.args if not (only and arg == "--all-props")]
        extra = ["--engine", engine, "--workers", str(workers), *flags]
        extra += ["--inv", ",".join(only)] if only else []
        label = " ".join([row.name, *extra])
        cost = self._measure(label, [self._program(row), *args, *extra])
        _require(cost.status == 0, f"{label} did not pass", cost)
        ran = _count(cost, ENGINE)
        _require(engine in ("auto", ran), f"{label} ran the {ran} search", cost)
        for name, pattern in COUNTS.items():
            expected, found = getattr(row, name), _count(cost, pattern)
            right = expected is None or found == str(expected)
            _require(right, f"{label} gave {name} {found}, not {expected}", cost)
        return cost

    def check(self, row: Row, engine: str = "auto") -> Cost:
        """The whole of `cargo cmc check` on a package that is already built, with its gates."""
        package = ["--manifest-path", SHAPES / row.model / "Cargo.toml", "--locked"]
        command = [self._tool, "check", *package, "--target-dir", CACHE / row.model]
        run([*command, "--timeouts", "0"])
        command += [*row.args, "--engine", engine, "--workers", "1", "--quiet"]
        cost = self._measure(
            f"{row.name} cargo cmc {engine}", [*command, "--message-format", "json"]
        )
        _require(cost.status == 0, f"{row.name} did not pass", cost)
        found = [[line[name] for name in COUNTS] for line in _checks(cost)]
        expected = [getattr(row, name) for name in COUNTS]
        _require(found == [expected], f"{row.name} gave {found}, not {expected}", cost)
        return cost

    def example(self, package: str, check: str) -> tuple[int, Cost]:
        """The states and the cost of one check of an example that is already built."""
        command = [self._tool, "check", check, "--manifest-path", ROOT / "Cargo.toml", "--locked"]
        command += ["-p", package, "--target-dir", CACHE / "examples", "--workers", "1", "--quiet"]
        measure([*command, "--max-states", "1"])
        cost = self._measure(f"{package} {check}", [*command, "--message-format", "json"])
        _require(cost.status == 0, f"{package} {check} did not pass", cost)
        return _checks(cost)[0]["distinct"], cost

    def try_symbolic(self, row: Row) -> Cost | None:
        """The symbolic search, unless it refuses the row or takes far longer than the explicit."""
        patience = 1 + 4 * self.search(row).wall_s
        flags = ["--engine", "symbolic", "--workers", "1", "--time", f"{patience:.1f}"]
        cost = self._measure(f"{row.name} symbolic", [self._program(row), *row.args, *flags])
        if cost.status in (2, 3) or _count(cost, ENGINE) != "symbolic":
            return None
        right = cost.status == 0 and _count(cost, COUNTS["distinct"]) == str(row.distinct)
        _require(right, f"the symbolic search is wrong on {row.name}", cost)
        return cost

    def orbits(self, row: Row) -> tuple[int, Cost]:
        """How many there are, and the cost of a search under symmetry on one worker."""
        command = [self._program(row), *row.args, "--symmetry", "--workers", "1"]
        cost = self._measure(f"{row.name} symmetry", command)
        _require(cost.status == 0, f"{row.name} did not pass under symmetry", cost)
        return int(_count(cost, COUNTS["distinct"])), cost

    def steps_per_second(self, row: Row) -> float:
        """Of uniform random walks, on one worker."""
        flags = ["--simulate", "--walks", str(WALKS), "--workers", "1"]
        cost = self._measure(f"{row.name} walks", [self._program(row), *row.args, *flags])
        # Walks may well miss a witness.
        right = cost.status == 0 or "Error: Witness" in cost.output
        _require(right, f"walks failed on {row.name}", cost)
        return int(_count(cost, COUNTS["generated"])) / cost.cpu_s

    def fair_spin(self, row: Row) -> Cost:
        """Spin's search for weakly fair cycles. It may store a world twice."""
        peer, label = spin_under_weak_fairness(row), f"{row.name} spin, weak fairness"
        cost = self._measure(label, peer.command)
        found = _count(cost, peer.pattern)
        right = cost.status == 0 and found != "nothing" and float(found) >= row.distinct
        _require(right, f"{label} did not pass on all states", cost)
        return cost

    def peer(self, row: Row, name: str = BASELINE) -> Cost:
        peer, label = PEERS[name](row), f"{row.name} {name}"
        cost = self._measure(label, peer.command)
        found = _count(cost, peer.pattern)
        # Spin prints eight significant digits.
        right = cost.status == 0 and found in (str(row.distinct), f"{row.distinct:.8g}")
        _require(right, f"{label} found {found} states, not {row.distinct}", cost)
        return cost
