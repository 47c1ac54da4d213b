"""The default structure learner: PBIL with repeated search, and an order search to improve."""
