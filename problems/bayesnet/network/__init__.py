"""A network's graph and distributions, and what the data said of them."""
