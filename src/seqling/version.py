"""Names the version, for both distributions to read."""

VERSION = "0.3.0"
