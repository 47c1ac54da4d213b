"""Scoring every parent set of every variable, as an exact search needs.

The scores form an array of variables x 2^(variables - 1). Bit i of a column's number stands for
the ith variable other than the child. No set is skipped on the strength of a bound, so the array
is right for any score.
"""
