"""Rows in time: the clock that orders them, and the columns that it adds to their table."""
