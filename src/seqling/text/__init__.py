"""Text <-> symbols <-> ids, and counts of them: what several jobs use."""
