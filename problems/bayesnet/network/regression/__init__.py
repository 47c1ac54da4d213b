"""Fitting sums of terms: a measurement's mean, spread and shape, and a softmax's log odds."""
