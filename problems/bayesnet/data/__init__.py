"""Tables: from a file or a frame to typed columns, and the decisions made on the way."""
