"""Times libcmc.a beside other model checkers, checks every count, and prints the ratios."""

import argparse
import sys
from pathlib import Path

from .chart import write_chart
from .meter import Meter
from .peers.builds import PEERS
from .rows import ALL, Row
from .sections import SECTIONS, seconds
from .tools import CACHE, BenchError

CHARTED = ("speed", "direct", "shapes")


def parse_arguments() -> argparse.Namespace:
    usual = [name for name, section in SECTIONS.items() if section.by_default]
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", default=usual, metavar="SECTION", help="see --list")
    add("--list", action="store_true", help="name the sections and their rows")
    add("--row", action="append", metavar="PREFIX", help="only rows whose name starts so")
    add("--peer", action="append", choices=[*PEERS, "none"], help="only these, where it can be")
    add("--seed", type=int, default=1, metavar="N", help="of the first random protocol")
    add("--draws", type=int, default=8, metavar="N", help="how many random protocols")
    add("--runs", type=int, default=1, metavar="N", help="keep the fastest of N runs")
    add("--lib", type=Path, metavar="FILE", help="a libcmc.a, instead of building one")
    add("--tool", type=Path, metavar="FILE", help="a cargo-cmc, instead of building one")
    add("--chart", type=Path, default=CACHE / "speed.svg", metavar="FILE", help="where it goes")
    arguments = parser.parse_args()
    for section in arguments.sections:
        if section not in SECTIONS:
            parser.error(f"no section {section}; there are {', '.join(SECTIONS)}")
    for prefix in arguments.row or []:
        if not prefix.startswith("random") and not any(row.name.startswith(prefix) for row in ALL):
            parser.error(f"no row starts with {prefix}; see --list")
    if arguments.runs < 1:
        parser.error("--runs is at least 1")
    return arguments


def rates(meter: Meter, row: Row) -> dict[str, float]:
    return {name: row.distinct / time / 1e6 for name, time in seconds(meter, row).items()}


def main() -> None:
    arguments = parse_arguments()
    if arguments.list:
        for name, section in SECTIONS.items():
            note = "" if section.by_default else " (only when named)"
            print(f"{name}: {section.title}{note}\n   ", *(row.name for row in section.rows))
        return
    peers = [peer for peer in PEERS if peer in (arguments.peer or PEERS)]
    given = (arguments.lib, arguments.tool, arguments.seed, arguments.draws)
    meter = Meter(arguments.row or [""], peers, arguments.runs, *given)
    names = [name for name in arguments.sections if SECTIONS[name].chosen(meter)]
    if not names:
        raise BenchError("those sections have none of those rows; see --list")
    for name in names:
        print(SECTIONS[name].measure(meter), flush=True)
    charted = [row for name in names if name in CHARTED for row in SECTIONS[name].rows]
    if groups := {row.name: rates(meter, row) for row in meter.chosen(charted)}:
        write_chart(arguments.chart, "Millions of states a CPU second, on one thread", groups)
        print(f"chart: {arguments.chart}", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"error: {error}")
