"""Lays out the profiler's panel: a headline, the frame-time graph, tables and counts."""

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from footlight.profiling.canvas import Atlas, Canvas, Quads, Rgba, shortened
from footlight.profiling.frames import CATEGORIES, FrameProfile, average, peaks


def _rgba(code: int, alpha: float = 1.0) -> Rgba:
    return (code >> 16) / 255, (code >> 8 & 255) / 255, (code & 255) / 255, alpha


BACKGROUND, WELL, RULE = _rgba(0x12151C, 0.93), _rgba(0, 0.35), _rgba(0xFFFFFF, 0.16)
TEXT, DIM = _rgba(0xF0F3F8), _rgba(0x9BA6B8)
COLORS = {
    "scripts": _rgba(0xF5B53F),
    "tasks": _rgba(0xF08650),
    "systems": _rgba(0x4FCB94),
    "passes": _rgba(0x55A8F7),
    "engine": _rgba(0xA995F2),
    "gc": _rgba(0xF5577A),
    "tools": _rgba(0x7D8799),
    "waiting": _rgba(0x353D4D),
    "spans": _rgba(0x5AD6DE),
}
SECTIONS = {
    "Scripts and tasks": ("scripts", "tasks"),
    "Spans": ("spans",),
    "Systems": ("systems",),
    "Passes": ("passes",),
    "Engine": ("engine", "gc", "tools", "waiting"),
}
PREFIXES = {"gc": "gc: ", "tools": "tools: ", "waiting": "waiting: "}
COUNTS = (
    *("entities", "scripts", "jobs"),
    *("visible", "lights", "views"),
    *("draw_calls", "triangles", "fixed_steps"),
)

GRAPH_FRAMES, BAR = 120, 3
PADDING, INNER = 12, GRAPH_FRAMES * BAR
WIDTH, RIGHT = INNER + 2 * PADDING, INNER + PADDING
GRAPH_TOP, GRAPH_HEIGHT = 46, 68
TABLES_TOP, HEADING, ROW, COLUMN = GRAPH_TOP + GRAPH_HEIGHT + 42, 23, 17, 50
FOOT = 14 + len(COUNTS) // 3 * ROW + 6
MIN_HEIGHT = TABLES_TOP + len(SECTIONS) * (HEADING + 2 * ROW) + FOOT
LARGE, NORMAL, SMALL = 22, 13, 12
MAX_ROWS = 10
NEGLIGIBLE_SECONDS = 5e-6
"""What would read 0.00 ms."""


class Row(NamedTuple):
    name: str
    category: str
    mean: float
    peak: float | None
    gpu: float | None


class Layout(NamedTuple):
    quads: Quads
    height: int
    graph_seconds: float
    """The frame time at the top of the graph."""


def lay_out(frames: Sequence[FrameProfile], atlas: Atlas, room: float) -> Layout:
    """Return all but the graph's bars, at most `room` high.

    Means are of the last second, and peaks of all the frames.
    """
    last_second = bisect([*accumulate(frame.seconds for frame in reversed(frames))], 1.0) + 1
    mean, canvas = average(frames[-last_second:]), Canvas(atlas)
    tables = {title: _rows(frames, mean, categories) for title, categories in SECTIONS.items()}
    tables = _fitted({title: rows for title, rows in tables.items() if rows}, room)
    height = _height([len(rows) for rows in tables.values()])
    canvas.rectangle(0, 0, WIDTH, height, BACKGROUND, 8)
    _headline(canvas, mean, max((frame.seconds for frame in frames), default=0.0))
    graph_seconds = _graph_seconds(frames)
    canvas.rectangle(PADDING, GRAPH_TOP, INNER, GRAPH_HEIGHT, WELL, 3)
    _legend(canvas, mean)
    y = TABLES_TOP
    for title, rows in tables.items():
        _table(canvas, y, title, rows, mean.seconds)
        y += HEADING + ROW * len(rows)
    _counts(canvas, y, mean)
    return Layout(canvas.quads(), height, graph_seconds)


def graph(frames: Sequence[FrameProfile], atlas: Atlas, top_seconds: float) -> Quads:
    """Return a bar for each frame, stacked by category, newest at the right, and a scale."""
    scale, canvas = atlas.scale, Canvas(atlas)
    for share in 0.5, 1.0:
        y = GRAPH_TOP + GRAPH_HEIGHT * (1 - share)
        canvas.rectangle(PADDING, y, INNER, 1, RULE)
        seconds = top_seconds * share
        label = f"{seconds * 1e3:.{1 if seconds < 0.1 else 0}f} ms"
        canvas.rectangle(PADDING + 2, y + 3, 53, 15, BACKGROUND, 3)
        canvas.text(PADDING + 51, y + 15, label, SMALL, DIM, "right")
    tables = (getattr(frame, category) for frame in frames for category in CATEGORIES)
    times = np.array([sum(table.values()) for table in tables]).reshape(-1, len(CATEGORIES))
    stacked = np.pad(times.cumsum(axis=1), ((0, 0), (1, 0))) / top_seconds
    edges = np.round((GRAPH_TOP + GRAPH_HEIGHT * (1 - stacked.clip(0, 1))) * scale)
    sides = np.round((RIGHT + BAR * np.arange(-len(frames), 1)) * scale)[:, None]
    bars = np.zeros((*times.shape, 12), np.float32)
    bars[..., 0], bars[..., 2] = sides[:-1], np.diff(sides, axis=0)
    bars[..., 1], bars[..., 3] = edges[:, 1:], -np.diff(edges)
    bars[..., 4:8] = [COLORS[category] for category in CATEGORIES]
    return np.concatenate([bars[bars[..., 3] > 0], canvas.quads()])


def _graph_seconds(frames: Sequence[FrameProfile]) -> float:
    """Return 1/120 s, doubled until nearly all frames fit. A rare spike runs off the top."""
    times = sorted(frame.seconds for frame in frames) or [0.0]
    top = 1 / 120
    while top < 1.15 * times[len(times) * 9 // 10]:
        top *= 2
    return top


def _rows(
    frames: Sequence[FrameProfile], mean: FrameProfile, categories: Sequence[str]
) -> list[Row]:
    rows = []
    for category in categories:
        means, prefix = getattr(mean, category), PREFIXES.get(category, "")
        for name, peak in peaks(getattr(frame, category) for frame in frames).items():
            gpu = mean.gpu.get(name) if category == "passes" else None
            if max(peak, gpu or 0) >= NEGLIGIBLE_SECONDS:
                rows.append(Row(prefix + name, category, means.get(name, 0.0), peak, gpu))
    # A hitch is as worth a row as a steady cost, though its mean is small.
    return sorted(rows, key=lambda row: -max(row.mean, (row.peak or 0) / 10, row.gpu or 0))


def _height(lengths: Sequence[int]) -> int:
    return TABLES_TOP + sum(HEADING + ROW * length for length in lengths) + FOOT


def _fitted(tables: dict[str, list[Row]], room: float) -> dict[str, list[Row]]:
    """Shorten the longest tables until all fit, each then ending in a row for the rest."""
    lengths = {title: min(len(rows), MAX_ROWS) for title, rows in tables.items()}
    while _height([*lengths.values()]) > room and max(lengths.values(), default=0) > 2:
        lengths[max(reversed(lengths), key=lengths.__getitem__)] -= 1
    fitted = dict(tables)
    for title, rows in tables.items():
        if len(rows) > (length := lengths[title]):
            rest = rows[length - 1 :]
            mean, gpu = sum(row.mean for row in rest), sum(row.gpu or 0 for row in rest)
            others = Row(f"{len(rest)} more", rest[0].category, mean, None, gpu or None)
            fitted[title] = [*rows[: length - 1], others]
    return fitted


def _milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.{2 if seconds < 0.1 else 0}f}"


def _count(number: float) -> str:
    if number >= 1e6:
        return f"{number / 1e6:.1f}M"
    return f"{number:,.0f}" if number >= 10 else f"{round(number, 1):g}"


def _headline(canvas: Canvas, mean: FrameProfile, worst: float) -> None:
    x = PADDING + canvas.text(PADDING, 33, f"{mean.seconds * 1e3:.1f}", LARGE, TEXT)
    canvas.text(x + 4, 33, "ms", NORMAL, DIM)
    figures = {
        "fps": f"{1 / mean.seconds:.0f}" if mean.seconds else "-",
        "CPU": _milliseconds(mean.cpu_seconds),
        "GPU": _milliseconds(mean.gpu_seconds) if mean.gpu else "-",
        "worst": _milliseconds(worst),
    }
    for column, (name, figure) in enumerate(reversed(figures.items())):
        canvas.text(RIGHT - 58 * column, 20, name, SMALL, DIM, "right")
        canvas.text(RIGHT - 58 * column, 36, figure, NORMAL, TEXT, "right")


def _legend(canvas: Canvas, mean: FrameProfile) -> None:
    for number, category in enumerate(CATEGORIES):
        line, column = divmod(number, 4)
        x, y = PADDING + column * INNER / 4, GRAPH_TOP + GRAPH_HEIGHT + 19 + line * ROW
        total = sum(getattr(mean, category).values()) * 1e3
        canvas.rectangle(x, y - 8, 8, 8, COLORS[category], 2)
        x += 16 + canvas.text(x + 12, y, category, SMALL, DIM)
        figure = f"{total:.{1 if total < 99.9 else 0}f}"
        canvas.text(x, y, figure, SMALL, TEXT)


def _table(canvas: Canvas, y: float, title: str, rows: Sequence[Row], seconds: float) -> None:
    """Behind each row is a bar, as long as its share of the frame's `seconds`."""
    columns = ["peak", "mean", *(["GPU"] if any(row.gpu for row in rows) else [])]
    canvas.rectangle(PADDING, y + 2, INNER, 1, RULE)
    canvas.text(PADDING, y + 18, title, NORMAL, COLORS[SECTIONS[title][0]])
    for column, heading in enumerate(columns):
        canvas.text(RIGHT - COLUMN * column, y + 18, heading, SMALL, DIM, "right")
    for number, row in enumerate(rows):
        top, color = y + HEADING + number * ROW, COLORS[row.category]
        share = min(row.mean / seconds, 1.0) if seconds else 0.0
        canvas.rectangle(PADDING, top + 1, INNER * share, ROW - 2, (*color[:3], 0.24), 2)
        canvas.rectangle(PADDING, top + 1, 2, ROW - 2, color)
        name = shortened(row.name, NORMAL, INNER - COLUMN * len(columns) - 6)
        canvas.text(PADDING + 8, top + 13, name, NORMAL, DIM if row.peak is None else TEXT)
        for column, time in enumerate((row.peak, row.mean, row.gpu)):
            if time is not None:
                x, shade = RIGHT - COLUMN * column, TEXT if column else DIM
                canvas.text(x, top + 13, _milliseconds(time), NORMAL, shade, "right")


def _counts(canvas: Canvas, y: float, mean: FrameProfile) -> None:
    canvas.rectangle(PADDING, y + 4, INNER, 1, RULE)
    for number, name in enumerate(COUNTS):
        line, column = divmod(number, 3)
        x, baseline = PADDING + column * INNER / 3, y + 22 + line * ROW
        x += 5 + canvas.text(x, baseline, name.replace("_", " "), SMALL, DIM)
        figure = _count(mean.counts.get(name, 0))
        canvas.text(x, baseline, figure, NORMAL, TEXT)
