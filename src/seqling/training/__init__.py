"""Batches -> weights. The only package that imports torch."""
