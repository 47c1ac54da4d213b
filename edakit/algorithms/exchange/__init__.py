"""Searches by exchanges, which learn what each does to the value and to every constraint."""
