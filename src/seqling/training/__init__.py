"""One run, from its plan to a saved model. Only `backend` imports torch."""
