"""Models of `Binary` and `Categorical` spaces."""
