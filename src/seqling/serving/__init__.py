"""Models over HTTP, and the playground. It needs the `serve` extra."""
