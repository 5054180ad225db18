"""The one place that names the version. Both distributions read it."""

VERSION = "0.3.0"
