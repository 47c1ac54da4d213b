"""Pictures of a network: `arrange` makes a scene, which `to_svg` or `to_png` paints."""

from problems.bayesnet.drawing.png import to_png
from problems.bayesnet.drawing.scene import Scene, arrange
from problems.bayesnet.drawing.svg import to_svg

__all__ = ["Scene", "arrange", "to_png", "to_svg"]
