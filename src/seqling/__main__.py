"""Runs the command as `python -m seqling`, which is how torchrun starts it."""

from seqling.cli.main import main

main()
