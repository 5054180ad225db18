"""What the words and chars jobs share. Both are language models, which continue a text."""
