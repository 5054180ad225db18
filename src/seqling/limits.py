"""The sizes past which seqling refuses an input. docs/files.md lists them for users."""

# The characters in one line of any input.
LINE_CHARACTERS = 1_000_000
# The characters in a pair's source, in its target, or in one item of a list. Attention costs the
# product of the source and target lengths.
PAIR_CHARACTERS = 1_000
# The characters in a line given to `check`. Each fault of a couplet takes a search of the line.
CHECKED_CHARACTERS = 200
# The bytes in a data file that is read whole, after any gzip or zip is unpacked.
UNPACKED_BYTES = 500_000_000
# The bytes in the XML of a Word document, which takes a second for each 15 MB or so.
DOCUMENT_BYTES = 50_000_000
# The bytes that are read of one message in a mailbox. A mailbox itself may have any size.
MESSAGE_BYTES = 10_000_000
# The symbols in a new model's source vocabulary, and in its target vocabulary.
VOCABULARY = 60_000
# The words of a --word-list that are kept.
LISTED_WORDS = 500_000
# The beam size, and the number of answers to one input (--nbest).
BEAM = 1_000
# The cost of one search: an input's characters times the beam size.
SEARCH_WORK = 50_000
# The weights in a model that is about to be trained, over all the members of an ensemble.
WEIGHTS = 100_000_000
# The bytes in a model file that is about to be loaded.
MODEL_BYTES = 2_000_000_000

# The limits below are the server's. docs/server.md lists them for users.

# The bytes in a request's body.
SERVED_BYTES = 1_000_000
# The seconds that a client has to send the headers, and again to send the body.
SERVED_SECONDS = 10
# The inputs in one request, and the samples or suggestions that it may ask for.
SERVED_ITEMS = 250
# The characters in one text of a request, and the length of a text to generate.
SERVED_CHARACTERS = 10_000
# The beam size, and the number of answers to one input.
SERVED_BEAM = 32
# The cost of one request: characters times beam size to predict or score, count times length to
# generate, and source symbols times target symbols to explain.
SERVED_WORK = 100_000
# The requests that are under way or waiting at one time.
SERVED_REQUESTS = 64
