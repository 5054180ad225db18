"""A run as a whole: its clock, its state, and the files that let it survive."""
