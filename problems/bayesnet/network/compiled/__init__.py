"""A network as kernels read it, for answering questions and for filling blanks."""
