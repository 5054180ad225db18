"""Serves models over HTTP, with a playground for the browser. This needs the `serve` extra.

A request passes through `guard.py`, is checked against `schemas.py`, is routed by `app.py`, and is
answered by `answers.py`. `server.py` listens for connections.
"""
