"""The parts that an EDA is composed of, beside its model."""
