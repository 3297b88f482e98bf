#!/usr/bin/env python3
"""Draws Cairn's total time beside its peers', from the output of bench-suite -json.

    plot.py suite.json [more.json ...] comparison.svg [--title TEXT]

A peer that did not run is drawn from its published time, if there is one, and named so.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

Row = dict[str, Any]

# By key in the JSON. The colours stay distinct for colour-blind readers.
SOLVERS = {
    "cairn": ("Cairn", "#0072b2"),
    "hypre": ("hypre BoomerAMG", "#e69f00"),
    "gamg": ("PETSc GAMG", "#999999"),
    "amgcl": ("AMGCL", "#009e73"),
}
# Of the space for one problem; the rest separates it from the next.
GROUP_HEIGHT = 0.8


def bar_of(row: Row, solver: str, is_measured: bool) -> tuple[float, str]:
    """The length of a bar in milliseconds, and the text beside it."""
    if not is_measured:
        seconds = row.get("published_seconds", {}).get(solver)
    elif row[solver]["solved"]:
        seconds = row[solver]["setup_seconds"] + row[solver]["solve_seconds"]
    else:
        return 0, "fails"
    if seconds is None:
        return 0, "no figure"
    length = 1e3 * seconds
    return length, f"{length:,.0f}" if length >= 100 else f"{length:.3g}"


def solvers_in(rows: list[Row]) -> list[str]:
    """Published times are used only if no peer ran, since the two come from different machines."""
    measured = [solver for solver in SOLVERS if solver in rows[0]]
    if measured != ["cairn"]:
        return measured
    published = {solver for row in rows for solver in row.get("published_seconds", {})}
    return measured + [solver for solver in SOLVERS if solver in published]


def draw(rows: list[Row], title: str) -> Figure:
    solvers = solvers_in(rows)
    figure = Figure(figsize=(8, 1.4 + 0.22 * len(rows) * len(solvers)), layout="constrained")
    axes = figure.subplots()
    height = GROUP_HEIGHT / len(solvers)
    for place, solver in enumerate(solvers):
        name, colour = SOLVERS[solver]
        is_measured = solver in rows[0]
        lengths, texts = zip(*(bar_of(row, solver, is_measured) for row in rows), strict=True)
        shift = (place - (len(solvers) - 1) / 2) * height
        bars = axes.barh(
            [index + shift for index in range(len(rows))],
            lengths,
            height,
            color=colour,
            label=name if is_measured else f"{name} (earlier run)",
        )
        axes.bar_label(bars, texts, padding=3, fontsize=8)
    names = [row["problem"] + (f", n = {row['n']}" if "n" in row else "") for row in rows]
    axes.set_yticks(range(len(rows)), names)
    axes.invert_yaxis()
    axes.margins(x=0.1, y=0.02)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("Setup + solve, ms (shorter is better)")
    axes.set_title(title)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measurements", type=Path, nargs="+")
    parser.add_argument("chart", type=Path)
    parser.add_argument("--title", default="", help="for example, the hardware")
    arguments = parser.parse_args()
    # Names stay plain text, and the same measurements give the same file.
    matplotlib.rcParams.update({"text.parse_math": False, "svg.hashsalt": "cairn"})
    try:
        runs = [json.loads(path.read_text(encoding="utf-8")) for path in arguments.measurements]
        rows = [row for run in runs for row in run["rows"]]
        draw(rows, arguments.title).savefig(arguments.chart, metadata={"Date": None})
    except OSError as error:
        parser.error(str(error))
    except (ValueError, LookupError, TypeError) as error:
        parser.error(f"cannot draw these measurements: {error!r}")


if __name__ == "__main__":
    main()
