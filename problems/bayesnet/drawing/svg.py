"""A scene as SVG. Names stay text, so a browser shows any script and can search them."""

from html import escape

from edakit.arrays import Floats
from problems.bayesnet.drawing.labels import FONT, FONT_SIZE
from problems.bayesnet.drawing.scene import (
    BOX_BORDER,
    BOX_FILL,
    CORNER,
    INK,
    MUTED,
    Box,
    Line,
    Scene,
)
from problems.bayesnet.edge_text import printable


def to_svg(scene: Scene) -> str:
    width, height = round(scene.width), round(scene.height)
    captions = (
        f'<text x="{x:.1f}" y="{y:.1f}" fill="{MUTED}">{_text(text)}</text>'
        for text, x, y in scene.captions
    )
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" role="img" aria-label="A Bayesian network" '
            f'font-family="{FONT}, Verdana, sans-serif" font-size="{FONT_SIZE:g}">',
            f'<rect width="{width}" height="{height}" fill="white"/>',
            *map(_line, scene.lines),
            *(_label(line) for line in scene.lines if line.label),
            *map(_box, scene.boxes),
            *captions,
            "</svg>\n",
        ]
    )


def _text(text: str) -> str:
    return escape(printable(text))


def _points(points: Floats) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points.tolist())


def _line(line: Line) -> str:
    path = f'd="M{_points(line.curve[:1])} C{_points(line.curve[1:])}" fill="none"'
    if line.head is None:
        shapes = f'<path {path} stroke-width="{line.width:.1f}" stroke-dasharray="7 4"/>'
    else:
        shapes = f'<path {path} stroke-width="{line.width:.1f}"/>'
        shapes += f'<polygon points="{_points(line.head)}" fill="{line.head_fill}"/>'
    if line.arc is None:
        return f'<g stroke="{line.colour}">{shapes}</g>'
    return (
        f'<g class="edge" data-parent="{line.arc[0]}" data-child="{line.arc[1]}" '
        f'stroke="{line.colour}" opacity="{line.opacity:.2f}">'
        f"<title>{_text(line.title)}</title>{shapes}</g>"
    )


def _label(line: Line) -> str:
    x, y = line.middle
    halo = 'stroke="white" stroke-width="5" paint-order="stroke"'
    return f'<text x="{x:.1f}" y="{y + 4.5:.1f}" text-anchor="middle" {halo}>{line.label}</text>'


def _box(box: Box) -> str:
    (left, top), (width, height) = box.centre - box.size / 2, box.size
    fills = {INK: "", MUTED: f' fill="{MUTED}"'}
    lines = "".join(
        f'<text x="{box.centre[0]:.1f}" y="{y:.1f}"{fills[ink]}>{_text(line)}</text>'
        for line, y, ink in zip(box.lines, box.baselines(), box.inks(), strict=True)
    )
    return (
        f'<g class="node" data-variable="{box.variable}" text-anchor="middle" fill="{INK}">'
        f'<title>{_text(box.title)}</title><rect x="{left:.1f}" y="{top:.1f}" width="{width:.1f}" '
        f'height="{height:.1f}" rx="{CORNER:g}" fill="{BOX_FILL}" stroke="{BOX_BORDER}"/>'
        f"{lines}</g>"
    )
