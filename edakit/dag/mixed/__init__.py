"""The scorer for every table that has measurements, ordered states or skipped questions.

Each variable is a few columns of numbers (`variables.py`). Runs of columns are terms: lines, and
the curves and products that the data calls for (`screening.py`). Their covariances are worked out
once (`design.py`), and a family is scored by choosing among its parents' terms (`selection.py`).
"""
