"""Trains a model, from planning the run to saving the file. Only `backend` imports torch."""
