"""Reading and writing table files. Nothing is imported here, so that sending one record does not load polars."""
