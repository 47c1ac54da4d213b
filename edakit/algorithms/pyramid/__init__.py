"""The parameter-less population pyramid, with its hill climber and that climber's moves."""
