"""The shapes of the sample's world. Its extractors know them, as a pretrained network knows its classes."""

import numpy as np

WIDTH, HEIGHT, HORIZON = 200, 96, 36
INK, SKIN = (24, 24, 24), (255, 150, 150)
PERSON = "person"
CLUTTER = ("tree", "bench", "flag")
SHAPES = {
    PERSON: ".ooo. .ooo. .ooo. ##### ##### ##### .###. .###. .#.#. .#.#. .#.#.",
    "ball": "..###.. .#####. ####### ####### ####### .#####. ..###..",
    "kite": "...#... ..###.. ####### ..###.. ...#... ...#... ...#...",
    "box": "####### #.....# #.....# #.....# #.....# #.....# #######",
    "ladder": "#.....# ####### #.....# ####### #.....# ####### #.....#",
    "tree": "...#... ..###.. .#####. .#####. ####### ####### ...#...",
    "bench": "#...... #...... #...... ####### ####### #.....# #.....#",
    "flag": "####### ####### ####### #...... #...... #...... #......",
}


def stencil(name: str, scale: int, symbol: str = "#") -> np.ndarray:
    cells = np.array([[cell == symbol for cell in row] for row in SHAPES[name].split()])
    return cells.repeat(scale, axis=0).repeat(scale, axis=1)
