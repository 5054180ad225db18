"""A model and a test file -> one self-contained web page."""
