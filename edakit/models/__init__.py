"""Distributions that are learned from good solutions, and sampled for new ones."""
