#!/usr/bin/env python3
"""Draws docs/images/ratios.svg from the benchmark's output: chart.py REAL_DATA_TABLE GENERATED_TABLE"""

import sys
from fractions import Fraction
from math import log2
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
PEERS = ("parry", "geo", "obvhs", "Embree", "avian", "Box2D", "Box3D")
LEAST, MOST = 0.0625, 64
LEFT, RIGHT, TOP, STEP = 320, 830, 64, 24
MARKS = {
    "Real data": '<circle cx="{x}" cy="{y}" r="5" fill="#0072b2" fill-opacity="0.85"/>',
    "Generated scenes": '<circle cx="{x}" cy="{y}" r="4" fill="none" stroke="#d55e00" stroke-width="1.6"/>',
}


def read_rows(tables):
    """For each kind of work that has a peer, its marks and their ratios."""
    rows, (real, generated) = {}, (Path(table).read_text() for table in tables)
    for kind, table in zip(MARKS, (real, generated)):
        for line in table.splitlines():
            work, scene, _, peer, _, ratio, _ = (cell.strip() for cell in line[1:-1].split("|"))
            # Some generated scenes are in both runs.
            is_repeat = table is real and f"| {scene} |" in generated
            if peer.startswith(PEERS) and ratio.endswith("×") and not is_repeat and "idle" not in work:
                work = work.replace("`", "").replace("circle", "2D").replace(", ball", ", 3D").replace("capsule", "3D")
                work += ", unmerged" * scene.endswith("unmerged")
                library = peer.split()[0].rstrip(",").removesuffix("'s")
                rows.setdefault(f"{work} · {library}", []).append((kind, float(ratio[:-1])))
    return rows


def place(ratio):
    return round(LEFT + (RIGHT - LEFT) * log2(ratio / LEAST) / log2(MOST / LEAST), 1)


def text(x, y, words, anchor):
    return f'<text x="{x}" y="{y + 4}" text-anchor="{anchor}">{words}</text>'


def draw(rows):
    bottom = TOP + STEP * len(rows)
    yield f'<svg xmlns="http://www.w3.org/2000/svg" width="{RIGHT + 30}" height="{bottom + 40}" font-family="sans-serif" font-size="13">'
    yield '<rect width="100%" height="100%" fill="#fff"/>'
    for x, (name, mark) in zip((LEFT, LEFT + 110), MARKS.items()):
        yield mark.format(x=x, y=22) + text(x + 12, 22, name, "start")
    for ratio in (LEAST * 2**i for i in range(int(log2(MOST / LEAST)) + 1)):
        colour = "#777" if ratio == 1 else "#e2e2e2"
        yield f'<path d="M{place(ratio)} {TOP - 16}V{bottom - 8}" stroke="{colour}"/>'
        yield text(place(ratio), bottom + 2, f"{Fraction(ratio)}×", "middle")
    yield text((LEFT + RIGHT) / 2, bottom + 24, "The peer's time over ours, one mark for each input", "middle")
    for i, (name, marks) in enumerate(rows.items()):
        y = TOP + STEP * i
        yield text(LEFT - 14, y, name, "end") + f'<path d="M{LEFT} {y}H{RIGHT}" stroke="#f0f0f0"/>'
        yield from (MARKS[kind].format(x=place(ratio), y=y) for kind, ratio in dict.fromkeys(marks))
    yield "</svg>\n"


(DOCS / "images" / "ratios.svg").write_text("\n".join(draw(read_rows(sys.argv[1:]))))
