"""The parts of a score that covariances cannot give, and that take a pass over the rows."""
