"""The order search that lists each variable's good parent sets, and then only looks them up."""
