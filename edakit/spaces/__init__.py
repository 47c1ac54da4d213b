"""What is searched, with one file for each kind of space.

To add a kind, subclass `Space` in a file of its own. A model names the kinds that it `serves`.
"""

from edakit.spaces.base import Space
from edakit.spaces.categorical import Binary, Categorical, LabelSpace

__all__ = ["Binary", "Categorical", "LabelSpace", "Space"]
