"""What a table's families may use beyond lines, found from each variable's regression on all
others, as in CAM's neighbourhood selection (Bühlmann, Peters and Ernest 2014).

Every curve and product would make a search many times slower, and fill the memory on a wide table.
One that is let in without need costs only time.
"""
