"""Tells from a folder's name or a label whether its mail was sent or received."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from seqling.jobs.words.writing.passages import Folder
from seqling.text.units import composed

# What mail programs call the folders. A name that is missing here only makes --author necessary.
_SENT = {
    *("sent", "sent items", "sent mail", "sent-mail", "sent messages", "gesendet"),
    *("gesendete elemente", "gesendete objekte", "envoyés", "éléments envoyés", "messages envoyés"),
    *("enviados", "enviado", "elementos enviados", "itens enviados", "inviati", "posta inviata"),
    *("verzonden", "verzonden items", "skickat", "sendt", "lähetetyt", "wysłane", "odeslané"),
    *("elküldött", "trimise", "gönderilmiş öğeler", "gönderilenler", "отправленные", "надіслані"),
    *("απεσταλμένα", "נשלח", "المرسلة", "terkirim", "đã gửi", "已发送", "已发邮件", "寄件備份"),
    *("送信済み", "送信済みアイテム", "보낸편지함", "보낸 편지함"),
}
_RECEIVED = {
    *("inbox", "trash", "posteingang", "boîte de réception", "bandeja de entrada", "recibidos"),
    *("caixa de entrada", "posta in arrivo", "postvak in", "входящие", "收件箱", "受信トレイ"),
}
_SPAM = {"spam", "junk", "junk e-mail", "junk email"}  # Spam may claim to come from its reader.
# The folders that Maildir and Apple Mail put between a mail folder and its messages.
_INNER_FOLDER = re.compile(r"cur|new|tmp|mbox|Messages|Data|\d+|[\dA-F-]{36}")
_MAILBOX_SUFFIX = re.compile(r"(?:-\d+)?(?:\.mbo?x)?(?:\.gz)?\Z")


def folder_of_file(path: PurePath, is_mailbox: bool) -> Folder:
    """Return the kind of mail folder that a mailbox is, or that a single message lies in."""
    parts = path.parts if is_mailbox else path.parent.parts
    name = next((part for part in reversed(parts) if not _INNER_FOLDER.fullmatch(part)), "")
    if name.isascii() and "&" in name:  # IMAP's form of UTF-7.
        name = name.replace("&", "+").replace(",", "/").encode().decode("utf-7", "replace")
    # A Maildir names a subfolder as in .INBOX.Sent.
    name = _MAILBOX_SUFFIX.sub("", composed(name).casefold()).rpartition(".")[2]
    return folder_of_labels([name])


def folder_of_labels(labels: Iterable[str]) -> Folder:
    """Return the kind of folder that a message with these labels is in."""
    names = {label.strip().casefold() for label in labels}
    if names & _SPAM:
        return "spam"
    if names & _SENT:
        return "sent"
    return "received" if names & _RECEIVED else "unknown"
