"""Text -> answers, one class for each job."""
