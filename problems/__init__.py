"""Targets for edakit: structure learning, knapsacks, benchmarks, and the command line."""
