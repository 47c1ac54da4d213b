"""The default solver. `guided` steers it, and each other module is one of its steps."""
