"""The `seqling` command, with one module for each subcommand. No other package prints or exits."""
