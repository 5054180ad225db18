"""Write a self-contained web page about how a model trained and how it does on a test file."""
