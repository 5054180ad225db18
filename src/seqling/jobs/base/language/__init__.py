"""What jobs that continue a text share."""
