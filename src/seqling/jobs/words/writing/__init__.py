"""Mail, notes, web pages, documents and chats -> the prose that their author wrote."""
