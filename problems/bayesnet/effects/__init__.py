"""The effect of a treatment on an outcome, estimated from a table and not from a graph."""

from problems.bayesnet.effects.estimation import effect
from problems.bayesnet.effects.page import Effect
from problems.bayesnet.effects.results import Contrast

__all__ = ["Contrast", "Effect", "effect"]
