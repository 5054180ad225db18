"""Reads mail, notes, web pages, documents and chats, and keeps the prose that their owner wrote.

Where it is in doubt whose words a text is, it leaves the text out.

1. `files.py` decides each file's kind, and calls its reader. Every reader returns a `Writing`
   (passages.py). `replies.py` finds what a mail's sender did not write.
2. `authors.py` decides who the owner is, and removes everyone else's messages.
3. `sentences.py` turns the writings into sentences, less copies and those about passwords.
"""
