"""Learns one person's words on top of a model: `counts.py` holds them, and `layer.py` uses them."""
