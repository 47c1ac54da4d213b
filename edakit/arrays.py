"""Names for the arrays that pass between the parts."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Solutions: TypeAlias = NDArray[np.signedinteger[Any]]
"""One row a solution, one column a variable; each entry is the index of a label."""

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
Words: TypeAlias = NDArray[np.uint64]
