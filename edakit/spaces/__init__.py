"""What is searched, with one file for each kind of space.

To add a kind, subclass `Space` in a file of its own. A model names the kinds that it `serves`.
"""

from edakit.spaces.base import KeyedSpace, Space
from edakit.spaces.box import BoxSpace
from edakit.spaces.categorical import Binary, Categorical, LabelSpace
from edakit.spaces.mixed import Choice, Mixed
from edakit.spaces.numeric import Integer, Real
from edakit.spaces.permutation import Permutation
from edakit.spaces.simplex import Simplex
from edakit.spaces.subset import Subset

__all__ = [
    "Binary",
    "BoxSpace",
    "Categorical",
    "Choice",
    "Integer",
    "KeyedSpace",
    "LabelSpace",
    "Mixed",
    "Permutation",
    "Real",
    "Simplex",
    "Space",
    "Subset",
]
