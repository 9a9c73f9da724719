"""Draws protocols from a seed, and scales each until its space is worth timing."""

import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count

from .rows import Row

# Between these, a row takes long enough to time and fits every peer.
FEWEST_STATES, MOST_STATES = 1_500_000, 12_000_000
MOST_ENERGY = 24
CAPS = ("--net-cap", "48", "--persist-cap", "8")
FAULTS = (
    (),
    ("--drops", "1"),
    ("--crashes", "1"),
    ("--crashes", "1", "--drops", "1"),
    ("--net", "bag"),
    ("--net", "bag", "--drops", "1"),
    ("--net", "bag", "--dups", "1"),
)


def _scaled(seed: int) -> Iterator[Row]:
    """One protocol, with ever more energy. The counts are not known yet."""
    dice = random.Random(seed)
    nodes = dice.choice([2, 3, 3, 3, 4, 4, 5, 6])
    settings = {
        "seed": seed,
        "nodes": nodes,
        "starters": dice.randint(2, min(nodes, 4)),
        "phases": dice.choice([2, 3, 5, 8, 16]),
        "letters": dice.choice([1, 2, 3]),
        "forks": dice.choice([1, 2, 4, 6]),
        "writes": dice.choice([0, 2, 4]),
        "votes": dice.choice([0, 1]),
    }
    cfg = ",".join(f"{key}={value}" for key, value in settings.items())
    rest = ("--all-props", *dice.choice(FAULTS), *CAPS)
    for energy in range(1, MOST_ENERGY):
        yield Row("random", ("--model", "random", "--cfg", f"{cfg},energy={energy}", *rest), 0)


def drawn_rows(first_seed: int, states: Callable[[Row], int | None]) -> Iterator[Row]:
    """A row for each seed that has one of the right size. `states` counts up to MOST_STATES."""
    for seed in count(first_seed):
        for row in _scaled(seed):
            distinct = states(row)
            if distinct is None:
                break
            if distinct >= FEWEST_STATES:
                yield replace(row, distinct=distinct)
                break
