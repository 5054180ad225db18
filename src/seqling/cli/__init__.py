"""Arguments <-> the Python interface. The only package that prints or exits."""
