"""What jobs that answer a source with a target share."""
