"""Scores of Bayesian networks.

A score is plain Python. It turns the size of a table into a `Rule`: the prior of the fit, and what
a parameter and an edge cost. To add one, write a class like those of `standard.py` and pass an
object of it as `score=`. Listing it in `SCORES` gives it a name, in Python and on the command line.

A score of a form that no `Rule` expresses, or one for another kind of column, needs a compiled
scorer: see `edakit.dag.scorer`.
"""
