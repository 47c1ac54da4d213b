"""One model of a column of numbers, which scoring and fitting share."""

from edakit.dag.columns.basis import KNOT_COST, Basis, standardise
from edakit.dag.columns.warp import Warp, interpolate, locate

__all__ = ["KNOT_COST", "Basis", "Warp", "interpolate", "locate", "standardise"]
