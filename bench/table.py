"""A section's figures, printed as Markdown."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import geometric_mean

SUMMARIES: dict[str, Callable[[list[float]], float]] = {
    "geometric mean": geometric_mean,
    "least": min,
    "most": max,
}


@dataclass(frozen=True)
class Table:
    """Figures by row and then by column."""

    title: str
    figures: dict[str, dict[str, float]]

    def __str__(self) -> str:
        rows = dict(self.figures)
        columns = list(dict.fromkeys(column for row in rows.values() for column in row))
        full = [column for column in columns if all(column in row for row in rows.values())]
        for name, summary in SUMMARIES.items() if len(rows) > 1 else ():
            rows[name] = {it: summary([row[it] for row in self.figures.values()]) for it in full}
        lines = [["row", *columns]]
        lines += [[name, *(_cell(row.get(c)) for c in columns)] for name, row in rows.items()]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])])
        padded = (
            [name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])] for name, *cells in lines
        )
        return f"## {self.title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in padded)


def _cell(figure: float | None) -> str:
    if figure is None:
        return "-"
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.2f}"
