"""The sample data set: cartoon videos whose words can each be known from one source only.

"At night the red player kicks the ball on the beach":
- the place shows in the ground's colour, which is the environment;
- the colour shows on the player's shirt, and grey bystanders come and go;
- the object shows as a prop, which becomes a scene word, among clutter;
- the time shows in the sky during the first event only, so later sentences must remember it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vltint._base.files import atomic, write_json
from vltint._base.progress import bar
from vltint.data.cartoon import CLUTTER, HEIGHT, HORIZON, INK, PERSON, SKIN, WIDTH, stencil

PLACES = {"beach": (226, 204, 130), "lawn": (96, 176, 88), "snow": (240, 244, 250), "track": (190, 104, 76)}
COLOURS = {"red": (214, 30, 36), "blue": (28, 64, 210), "purple": (150, 40, 180), "teal": (0, 120, 124)}
ACTIONS = {"ball": "kicks", "kite": "flies", "box": "lifts", "ladder": "climbs"}
TIMES = {"dawn": (250, 214, 226), "noon": (130, 200, 250), "dusk": (250, 150, 50), "night": (70, 70, 130)}
OVERCAST = (196, 200, 204)
# Which part of the model each group of words tests.
PROBES: dict[str, Mapping] = {"environment": PLACES, "agents": COLOURS, "scene words": ACTIONS, "memory": TIMES}

_SECONDS, _EVENT_SECONDS, _RATE, _LANES = 12, 3, 2, 5


@dataclass(frozen=True)
class _Scene:
    sky: tuple[int, int, int]
    place: str
    colour: str
    prop: str


def draw_dataset(folder: Path, counts: Mapping[str, int], seed: int) -> None:
    for split, count in counts.items():
        annotations = {}
        for number in bar(range(count), f"draw {split}", "video"):
            name = f"{split}-{number:04d}"
            random = np.random.default_rng([seed, *name.encode()])
            annotations[name] = _draw_video(folder / "videos" / f"{name}.mp4", random)
        write_json(folder / f"{split}.json", annotations)


def _draw_video(path: Path, random: np.random.Generator) -> dict:
    time = random.choice(list(TIMES))
    scenes = [
        _Scene(
            OVERCAST if turn else TIMES[time],
            *(random.choice(list(group)) for group in (PLACES, COLOURS, ACTIONS)),
        )
        for turn in range(_SECONDS // _EVENT_SECONDS)
    ]
    write_video(path, (frame for scene in scenes for frame in _frames(scene, random)), _RATE)
    told = scenes[: random.integers(2, len(scenes) + 1)]
    return {
        "duration": _SECONDS,
        # An event reads one snippet past its end, so it ends a second early and never sees the next scene.
        "timestamps": [[_EVENT_SECONDS * turn + 0.1, _EVENT_SECONDS * (turn + 1) - 1.1] for turn in range(len(told))],
        "sentences": [
            f"At {time} the {s.colour} player {ACTIONS[s.prop]} the {s.prop} on the {s.place}." for s in told
        ],
    }


def _frames(scene: _Scene, random: np.random.Generator) -> Iterator[np.ndarray]:
    lane_width = WIDTH // _LANES
    player, prop, *free = random.permutation(_LANES) * lane_width
    for _ in range(_EVENT_SECONDS):
        bystanders = free[: random.integers(3)]
        clutter = random.choice(CLUTTER) if random.random() < 0.5 else None
        for _ in range(_RATE):
            frame = np.empty((HEIGHT, WIDTH, 3), np.uint8)
            frame[:HORIZON], frame[HORIZON:] = scene.sky, PLACES[scene.place]
            _person(frame, player + 2 * random.integers(2, 5), COLOURS[scene.colour], scale=4)
            for lane in bystanders:
                _person(frame, lane + 2 * random.integers(2, 5), (112, 112, 112), scale=3)
            _paint(frame, stencil(scene.prop, 4), prop + 4, INK)
            if clutter:
                _paint(frame, stencil(clutter, 4), free[-1] + 4, INK)
            yield frame


def _person(frame: np.ndarray, left: int, shirt: tuple[int, int, int], scale: int) -> None:
    for symbol, colour in (("o", SKIN), ("#", shirt)):
        _paint(frame, stencil(PERSON, scale, symbol), left, colour)


def _paint(frame: np.ndarray, shape: np.ndarray, left: int, colour: tuple[int, int, int]) -> None:
    bottom = HEIGHT - 10
    frame[bottom - shape.shape[0] : bottom, left : left + shape.shape[1]][shape] = colour


def write_video(path: Path, frames: Iterator[np.ndarray], rate: int) -> None:
    import av  # slow to import, and the tables need only this module's words

    with atomic(path) as partial, av.open(str(partial), "w", format="mp4") as container:
        # One thread, so that the same seed gives the same bytes on any number of cores.
        stream = container.add_stream("libx264", rate, {"crf": "14", "preset": "veryfast", "threads": "1"})
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
