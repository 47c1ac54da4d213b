"""The default structure learner: an EDA whose graphs are improved by a search over orders.

`algorithm` composes the EDA, and `problem` is what it works on. That joins `encoding` (graphs as
bits), a local search (`listed/` where families are counted, else `refitted/`) and `stopping`.
On a table of few variables, `exact/` finds the optimum instead.
"""
