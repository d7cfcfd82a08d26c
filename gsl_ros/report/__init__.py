"""Pictures, pages and map files of a result."""
