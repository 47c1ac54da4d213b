"""A user's own table of items. `item_table.py` puts the parts together."""
