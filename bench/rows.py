"""The workloads: rows of the tables that pin each model's counts."""

import argparse
import csv
import re
from dataclasses import dataclass
from pathlib import Path

from .tools import ROOT

CONFORMANCE = ROOT / "tests/conformance"
SHAPES = ROOT / "bench/models"
BUDGETS = ("clients", "drops", "dups", "crashes")


@dataclass(frozen=True)
class Row:
    """A command line for a model, and the counts that it must give."""

    model: str
    args: tuple[str, ...]
    distinct: int
    generated: int | None = None
    depth: int | None = None

    @property
    def files(self) -> list[Path]:
        """The model's sources and headers."""
        if self.model == "sets":
            return [ROOT / "libcmc/tests/c/sets.c"]
        single = SHAPES / f"{self.model}.c"
        if single.exists():
            return [single, SHAPES / "model.h"]
        folder = SHAPES if (SHAPES / self.model).exists() else CONFORMANCE
        return sorted((folder / self.model).glob("*.[ch]"))

    @property
    def sources(self) -> list[Path]:
        return [file for file in self.files if file.suffix == ".c"]

    @property
    def options(self) -> argparse.Namespace:
        """The flags that decide which states there are."""
        parser = argparse.ArgumentParser(allow_abbrev=False)
        parser.add_argument("--cfg", default="")
        parser.add_argument("--net", default="fifo")
        parser.add_argument("--timeouts")
        for budget in BUDGETS:
            parser.add_argument(f"--{budget}", type=int, default=int(budget == "clients"))
        return parser.parse_known_args(self.args)[0]

    @property
    def name(self) -> str:
        """Such as `paxos-crash` or `twophase3-2crash-drop`."""
        options = self.options
        faults = {"crash": options.crashes, "drop": options.drops, "dup": options.dups}
        parts = [f"{n if n > 1 else ''}{fault}" for fault, n in faults.items() if n]
        if self.model == "random":
            return self.model + "".join(re.findall(r"seed=(\d+)", options.cfg))
        pattern = "nodes" if self.model == "chain" else "participants|acceptors"
        size = "".join(re.findall(rf"(?:{pattern})=(\d+)", options.cfg))
        return "-".join([self.model + size, *parts])

    @property
    def invariants(self) -> list[str]:
        text = "".join(source.read_text() for source in self.sources)
        return re.findall(r"CMC_INVARIANT\((\w+)", text)


def _read(table: Path, tier: str = "bench") -> list[Row]:
    def pinned(value: str) -> int | None:
        return None if value == "-" else int(value)

    with table.open(newline="") as file:
        lines = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [
        Row(
            line["model"],
            tuple(line["args"].split()),
            int(line["distinct"]),
            pinned(line["generated"]),
            pinned(line["depth"]),
        )
        for line in lines
        if line["tier"] == tier
    ]


_BENCH = _read(CONFORMANCE / "expected.tsv")
_SHAPES = _read(SHAPES / "expected.tsv")

ACTORS = [row for row in _BENCH if row.model != "tcommit"]
DIRECT = [row for row in _BENCH if row.model == "tcommit"]
OTHER_SHAPES = [row for row in _SHAPES if row.model not in ("history", "fatlog", "sets", "noraft")]
FLAT_FORMS = [row for row in _SHAPES if row.model == "sets"]
LIBRARIES = [row for row in _SHAPES if row.model == "noraft"]
# Smaller than the other rows, which Spin does not finish in minutes under weak fairness.
LIVE = _read(SHAPES / "expected.tsv", "liveness")
NO_REPEATS = [row for row in _SHAPES if row.model in ("history", "fatlog")]
LARGE = _read(CONFORMANCE / "large.tsv") + _read(SHAPES / "expected.tsv", "large")
SYMMETRIC = _read(SHAPES / "expected.tsv", "symmetry")
# A package and one of its checks, which pins its own count if it has any.
EXAMPLES = [
    Row("tikv-raft-kv", ("failover",), 0),
    Row("omnipaxos-kv", ("failover",), 0),
    Row("register", ("two-readers-reordered",), 0),
]
ALL = EXAMPLES + _BENCH + _SHAPES + LARGE + SYMMETRIC + LIVE
