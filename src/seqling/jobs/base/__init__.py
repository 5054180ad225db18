"""What every job implements, and what several share."""
