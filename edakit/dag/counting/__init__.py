"""The scorer for tables of categories, which counts rows."""
