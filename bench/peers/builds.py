"""Builds each peer for a row. A direct-action row runs the peer's own model of the protocol."""

import platform
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..rows import DIRECT, LIBRARIES, Row
from ..tools import CACHE, CC, Command, cached, run
from .sizing import sized

HERE = Path(__file__).parent
SPIN_DEPTH = 10000
FAIR_DEPTH = 1_000_000
SPIN_FLAGS = ("-DSAFETY", "-DNOREDUCE", "-DNOFAIR", "-DNOBOUNDCHECK", "-DNOCLAIM")


@dataclass(frozen=True)
class Peer:
    """A command, and a pattern that finds the count of states in a clean run's output."""

    command: Command
    pattern: str


def _managers(row: Row) -> int:
    return int(row.options.cfg.removeprefix("rms="))


def _program(peer: str, row: Row, tool: str, build: Callable[[Path], object]) -> Path:
    """The file `checker` that `build` leaves, kept until a source or the tool changes."""
    sources = [
        file for file in (HERE / peer).rglob("*.*") if "target" not in file.relative_to(HERE).parts
    ]
    model = row.options if row in DIRECT else sized(row).folder.name
    inputs = [CC, tool, model, Path(__file__), *sorted(sources)]
    return cached(f"{peer}-{row.name}", inputs, build) / "checker"


def spin(row: Row) -> Peer:
    def build(folder: Path) -> None:
        cc: Command = CC
        if row in DIRECT:
            shutil.copy(HERE / "spin/tcommit.pml", folder)
            run(["spin", f"-DN={_managers(row)}", "-a", "tcommit.pml"], folder)
        else:
            model = sized(row)
            shutil.copy(HERE / "spin/core.pml", folder)
            options = range(1, model.sizes["MAX_ENABLED"] - 1)
            (folder / "options.pml").write_text("".join(f"OPTION({k})\n" for k in options))
            run(["spin", "-a", "core.pml"], folder)
            # Spin's byte-by-byte masking (off with NOCOMP) is slow on a long vector.
            limits = [f"-DMAX_DEPTH={SPIN_DEPTH}", f"-DVECTORSZ={model.sizes['WORLD_BYTES'] + 64}"]
            cc = [*model.cc, "-DNOCOMP", "-DMURMUR", *limits, *model.objects]
        run([*cc, *SPIN_FLAGS, "pan.c", "-o", "checker"], folder)

    checker = _program("spin", row, run(["spin", "-V"]), build)
    # -b makes a search that outgrows -m an error instead of a smaller count.
    command = [checker, "-n", "-b", f"-m{SPIN_DEPTH}", f"-w{row.distinct.bit_length()}"]
    return Peer(command, r"(?s)errors: 0\n.*?(\S+) states, stored")


def _processes(row: Row) -> list[str]:
    """The processes of `fair.pml`, each with an option for each action that it can have at once."""
    sizes = sized(row).sizes
    deliveries = 1 if row.options.net == "fifo" else sizes["NET_SLOTS"]
    other_work = 1 + sizes["WAKE_BITS"] + sizes["NODES"]
    counts = ([deliveries] * sizes["NODES"] + [sizes["TIMER_BITS"], other_work]) * sizes["NODES"]
    bodies = [
        "".join(f"OPTION({process}, {k})\n" for k in range(count))
        for process, count in enumerate([*counts, sizes["MAX_ENABLED"]])
    ]
    bodies[-1] += ":: c_code { ; }\n"
    return [
        f"active proctype p{process}() {{ do\n{body}od }}\n"
        for process, body in enumerate(bodies)
        if body
    ]


def spin_under_weak_fairness(row: Row) -> Peer:
    def build(folder: Path) -> None:
        model, processes = sized(row), _processes(row)
        shutil.copy(HERE / "spin/fair.pml", folder)
        (folder / "processes.pml").write_text("".join(processes))
        run(["spin", "-a", "fair.pml"], folder)
        vector = model.sizes["WORLD_BYTES"] + 8 * len(processes) + 64
        limits = [f"-DNFAIR={len(processes) // 4 + 2}", f"-DVECTORSZ={vector}"]
        flags = ["-DNOREDUCE", "-DNOBOUNDCHECK", "-DMURMUR", *limits]
        run([*model.cc, *flags, *model.objects, "pan.c", "-o", "checker"], folder)

    checker = _program("spin", row, run(["spin", "-V"]) + "weak fairness", build)
    sizes = [f"-m{FAIR_DEPTH}", f"-w{row.distinct.bit_length() + 1}"]
    return Peer(
        [checker, "-a", "-f", "-n", "-b", *sizes], r"(?s)errors: 0\n.*?(\S+) states, stored"
    )


def rumur(row: Row) -> Peer:
    """Rumur cannot call C, so it runs only the direct-action row."""

    def build(folder: Path) -> None:
        text = (HERE / "rumur/tcommit.m").read_text()
        (folder / "model.m").write_text(text.replace("N: 3;", f"N: {_managers(row)};"))
        flags = ["--threads=1", "--deadlock-detection=off", "--counterexample-trace=off"]
        sizes = ["--pointer-bits=48", f"--set-capacity={16 * row.distinct}"]
        run(["rumur", *flags, *sizes, "-o", "model.c", "model.m"], folder)
        wide_atomics = ["-mcx16"] if platform.machine() == "x86_64" else []
        run([*CC, "-O3", *wide_atomics, "model.c", "-lpthread", "-o", "checker"], folder)

    checker = _program("rumur", row, run(["rumur", "--version"]), build)
    return Peer([checker], r"(\d+) states, \d+ rules fired in")


def _build_stateright(binary: str, link: Command = (), env: dict[str, str] | None = None) -> Path:
    target = CACHE / "stateright"
    cargo = ["cargo", "rustc", "--locked", "--release", "--target-dir", str(target)]
    run([*cargo, "--bin", binary, "--", *link], HERE / "stateright", env)
    return target / "release" / binary


def stateright(search: str, row: Row) -> Peer:
    pattern = r"distinct=(\d+)"
    if row in LIBRARIES:
        budgets = [*row.options.timeouts.split(","), row.options.clients]
        return Peer([_build_stateright(row.model), search, *budgets], pattern)

    def build(folder: Path) -> None:
        binary, link, env = "tcommit", [], {}
        if row not in DIRECT:
            model, binary = sized(row), "cmc_core"
            link = [f"-Clink-arg={word}" for word in (*model.objects, "-lc")]
            env["WORLD_WORDS"] = str((model.sizes["WORLD_BYTES"] + 7) // 8)
            env["MAX_ENABLED"] = str(model.sizes["MAX_ENABLED"])
        shutil.copy(_build_stateright(binary, link, env), folder / "checker")

    checker = _program("stateright", row, run(["rustc", "-V"]), build)
    size = [_managers(row)] if row in DIRECT else []
    return Peer([checker, search, *size], pattern)


BASELINE = "stateright-dfs"
PEERS: dict[str, Callable[[Row], Peer]] = {
    BASELINE: partial(stateright, "dfs"),
    "stateright-bfs": partial(stateright, "bfs"),
    "spin": spin,
    "rumur": rumur,
}
