"""Tokenisation, vocabularies and n-gram counts that several jobs share."""
