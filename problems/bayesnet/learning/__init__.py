"""Structure learning as a problem, the papers' algorithms for it, and the bootstrap."""
