"""The models of subsets and of weights, whose every sample is valid."""
