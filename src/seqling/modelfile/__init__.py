"""Defines what a model holds, and reads and writes its file. docs/format.md describes the file."""
