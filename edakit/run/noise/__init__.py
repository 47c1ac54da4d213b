"""The policy for noise, of which the run itself knows nothing."""
