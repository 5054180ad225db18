"""Sizes past which seqling refuses. docs/files.md lists them for users."""

LINE_CHARACTERS = 1_000_000
# One side of a pair. Attention costs the product of the two lengths.
PAIR_CHARACTERS = 1_000
CHECKED_CHARACTERS = 200  # Each fault of a couplet takes a search of the whole line.
UNPACKED_BYTES = 500_000_000
VOCABULARY = 60_000
BEAM = 1_000
SEARCHED = 50_000  # An input's characters times the beam.
WEIGHTS = 100_000_000
MODEL_BYTES = 2_000_000_000

# One request to the server. docs/server.md lists these.
SERVED_BYTES = 1_000_000
SERVED_SECONDS = 10  # To send the headers, and again the body.
SERVED_ITEMS = 250
SERVED_CHARACTERS = 10_000
SERVED_BEAM = 32
SERVED_WORK = 100_000
SERVED_REQUESTS = 64
