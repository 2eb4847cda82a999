#!/usr/bin/env python3
"""Draws the rows that run.py wrote with --json: a mark for each case, a line for each peer."""

import argparse
import json
import math
import statistics
import sys
from pathlib import Path
from xml.etree import ElementTree

LEFT, WIDTH, TOP, PITCH = 230, 520, 52, 22
# The axis is logarithmic, so that half and twice the peer's speed lie equally far from it.
TICKS = [0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 8]
FASTER, SLOWER, INK, GRID = "#1f6fb5", "#c8501e", "#222222", "#d5d5d5"

Speeds = dict[str, list[tuple[str, float]]]


def read_speeds(path: Path) -> tuple[Speeds, str]:
    speeds: Speeds = {}
    rows = json.loads(path.read_text())
    for row in rows:
        line = speeds.setdefault(f"{row['suite']} against {row['peer']}", [])
        line.append((row["case"], row["peer_us"] / row["ours_us"]))
    return speeds, rows[0]["gpu"]


def place(speed: float) -> float:
    clamped = min(max(speed, TICKS[0]), TICKS[-1])
    return LEFT + WIDTH * math.log(clamped / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])


def add(
    parent: ElementTree.Element, tag: str, text: str = "", **attributes: float | str
) -> ElementTree.Element:
    spelled = {
        name.replace("_", "-"): value if isinstance(value, str) else f"{value:.5g}"
        for name, value in attributes.items()
    }
    element = ElementTree.SubElement(parent, tag, spelled)
    element.text = text or None
    return element


def draw(speeds: Speeds, gpu: str) -> ElementTree.Element:
    bottom = TOP + PITCH * len(speeds)
    size = {"width": str(LEFT + WIDTH + 70), "height": str(bottom + 30)}
    font = {"font-family": "sans-serif", "font-size": "12", "fill": INK}
    svg = ElementTree.Element("svg", {"xmlns": "http://www.w3.org/2000/svg", **size, **font})
    add(svg, "rect", width="100%", height="100%", fill="white")
    heading = f"The peer's time over ours, on an {gpu}. Dots are cases; bars are geometric means."
    add(svg, "text", heading, x=12, y=22, font_size=13)
    add(svg, "text", "mean", x=LEFT + WIDTH + 56, y=TOP - 6, text_anchor="end")
    for tick in TICKS:
        x = place(tick)
        add(svg, "line", x1=x, x2=x, y1=TOP, y2=bottom, stroke=INK if tick == 1 else GRID)
        add(svg, "text", f"{tick:g}", x=x, y=bottom + 16, text_anchor="middle")

    for index, (name, cases) in enumerate(speeds.items()):
        y = TOP + PITCH * (index + 0.5)
        add(svg, "text", name, x=LEFT - 12, y=y + 4, text_anchor="end")
        for case, speed in cases:
            colour = FASTER if speed >= 1 else SLOWER
            dot = add(svg, "circle", cx=place(speed), cy=y, r=4, fill=colour, fill_opacity=0.6)
            add(dot, "title", f"{case}: {speed:.2f}")
        mean = statistics.geometric_mean(speed for _, speed in cases)
        add(svg, "rect", x=place(mean) - 1, y=y - 8, width=2, height=16)
        add(svg, "text", f"{mean:.2f}", x=LEFT + WIDTH + 56, y=y + 4, text_anchor="end")
    return svg


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, metavar="FILE.json")
    parser.add_argument("output", type=Path, metavar="FILE.svg")
    options = parser.parse_args()
    try:
        svg = draw(*read_speeds(options.rows))
        ElementTree.indent(svg)
        options.output.write_text(ElementTree.tostring(svg, encoding="unicode") + "\n")
    except OSError as error:
        sys.exit(f"error: {error}")
    except (ValueError, LookupError, TypeError, ZeroDivisionError):
        sys.exit(f"error: {options.rows} does not hold the rows that run.py --json writes")


if __name__ == "__main__":
    main()
