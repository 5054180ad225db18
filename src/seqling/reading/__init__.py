"""Files, as people save them -> examples."""
