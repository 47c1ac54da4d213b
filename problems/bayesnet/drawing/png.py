"""A scene as PNG, painted by matplotlib."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from problems.bayesnet.drawing.labels import FONT_SIZE, fonts_for
from problems.bayesnet.drawing.scene import BOX_BORDER, BOX_FILL, CORNER, MUTED, Scene

SCALE = 2.0
MAX_PIXELS = 40_000_000


@contextmanager
def plain_style(text: str, notices: list[str]) -> Iterator[None]:
    """Fonts that have this text's characters, and no markup. `notices` is told of those lacking."""
    from matplotlib import style

    families, missing = fonts_for(text)
    if missing:
        notices.append(
            f"no installed font has {''.join(sorted(missing)[:20])!r}, so the PNG shows boxes "
            "for them; SVG and HTML keep them as text"
        )
    settings = {"font.family": families, "font.size": FONT_SIZE, "text.parse_math": False}
    settings |= {"svg.fonttype": "none", "svg.hashsalt": "edakit"}
    with style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def to_png(scene: Scene, notices: list[str]) -> bytes:
    """The file's bytes."""
    from matplotlib.figure import Figure

    scale = min(SCALE, math.sqrt(MAX_PIXELS / (scene.width * scene.height)))
    with plain_style("".join(line for box in scene.boxes for line in box.lines), notices):
        # at 72 to the inch, a unit of the scene is a typographic point
        figure = Figure(figsize=(scene.width / 72, scene.height / 72), dpi=72 * scale)
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, scene.width), ylim=(scene.height, 0))
        axes.set_axis_off()
        _paint(scene, axes)
        content = io.BytesIO()
        figure.savefig(content, format="png")
    return content.getvalue()


def _paint(scene: Scene, axes: Any) -> None:
    from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
    from matplotlib.path import Path

    for line in scene.lines:
        path = Path(line.curve, [Path.MOVETO] + [Path.CURVE4] * (len(line.curve) - 1))
        dashes = (0, (7 / line.width, 4 / line.width)) if line.head is None else "solid"
        paint: dict[str, Any] = {"edgecolor": line.colour, "alpha": line.opacity}
        axes.add_artist(
            PathPatch(path, fill=False, linewidth=line.width, linestyle=dashes, **paint)
        )
        if line.head is not None:
            axes.add_artist(Polygon(line.head, facecolor=line.head_fill, **paint))
        if line.label:
            backing = {"facecolor": "white", "linewidth": 0, "pad": 1}
            axes.text(*line.middle, line.label, ha="center", va="center", bbox=backing)
    for box in scene.boxes:
        (left, top), (width, height) = box.centre - box.size / 2, box.size
        shape = f"round,pad=0,rounding_size={CORNER}"
        paint = {"facecolor": BOX_FILL, "edgecolor": BOX_BORDER}
        axes.add_artist(FancyBboxPatch((left, top), width, height, shape, **paint))
        for text, y, ink in zip(box.lines, box.baselines(), box.inks(), strict=True):
            axes.text(box.centre[0], y, text, color=ink, horizontalalignment="center")
    for caption in scene.captions:
        axes.text(caption.x, caption.y, caption.text, color=MUTED)
