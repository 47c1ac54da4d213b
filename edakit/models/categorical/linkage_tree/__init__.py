"""The linkage tree, and the distances between variables that it clusters."""
