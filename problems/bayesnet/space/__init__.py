"""What is searched: the graphs that the constraints allow, written as bits."""
