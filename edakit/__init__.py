"""Estimation-of-distribution algorithms."""
