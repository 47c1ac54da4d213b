"""Algorithms that are made of other algorithms."""
