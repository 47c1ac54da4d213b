"""Calling the problem: here or in workers, a batch at a time or as answers come."""
