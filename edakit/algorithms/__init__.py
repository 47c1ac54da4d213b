"""The algorithms: each proposes solutions and learns from their fitness."""
