"""Filling the blanks of the table that a network is fitted to, by stochastic EM."""
