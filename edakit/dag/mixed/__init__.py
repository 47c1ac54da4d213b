"""The scorer for tables that hold both categories and measurements, or ordered categories.

Each variable has a state, a number, or both (`parts.py`). States are scored by counting and
numbers by regression, mostly from one matrix of products (`embedding.py`).
"""
