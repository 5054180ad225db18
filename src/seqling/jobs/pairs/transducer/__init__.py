"""The neural transducer that users know as "stepping": its actions, alignments and n-grams."""
