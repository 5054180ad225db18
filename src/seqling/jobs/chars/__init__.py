"""The chars job, which generates and scores running text, or whole items such as names."""
