"""EBNA's model, and the two ways to find its arcs."""
