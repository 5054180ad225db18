"""Reads mail, notes, web pages, documents and chats, and keeps the prose that their author wrote.

`files.py` chooses a reader for each file, and every reader returns a `Writing` (passages.py).
`repeats.py` then turns the writings into sentences.
"""
