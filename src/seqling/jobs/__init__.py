"""One folder for each job, the table that lists them, and what they share."""
