"""What the pairs and couplets jobs share. Both answer a source with a target."""
