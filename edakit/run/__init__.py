"""Running an algorithm: ask and tell, evaluation, limits, checkpoints and the result."""
