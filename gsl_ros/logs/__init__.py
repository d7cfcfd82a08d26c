"""Reading and writing tables, bags and journals."""
