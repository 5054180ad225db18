"""Decides who owns the mail and the chats, and removes what anyone else wrote."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import regex

from seqling.errors import OptionError
from seqling.jobs.words.privacy.announcements import announces_secret, mentions_password
from seqling.jobs.words.writing.passages import Author, Passage, Writing
from seqling.text import prose
from seqling.text.units import composed

log = logging.getLogger(__name__)
EVERYONE = "all"  # As --author.
_MAX_LISTED_AUTHORS = 8
_ANSWERS_TO_A_QUESTION = 3
# Text is compared by its clauses, so that a pasted one is found after "Bo says:" or in quotes.
_CLAUSE_END = regex.compile(r"(?<=[.!?؟:]\s|[。！？।：\"“”«»„「」])")
_NOT_A_LETTER = regex.compile(r"[^\p{L}\p{N}]+")
# Two people may well write the same clause, if it has fewer letters than this.
_MIN_COPIED_LETTERS = 20
_LETTERS_PER_CHINESE_CHARACTER = 3


def keep_owners_messages(writings: list[Writing], author: str | None) -> None:
    """Remove every message but those of `author`, or else of the owner, if it is clear who that is.

    Text that the owner copied from a removed message goes too.
    """
    messages = [passage for writing in writings for passage in writing.passages if passage.author]
    if not messages:
        return
    counts = Counter(message.author for message in messages if message.author)
    owners = _authors_named(author, counts) if author else _evident_owners(messages, counts)
    if counts.keys() - owners:
        log.info("author: %s", _listed(Counter({owner: counts[owner] for owner in owners})))

    others = [message for message in messages if not _is_by(message, owners)]
    their_clauses = {key for message in others for key in _clause_keys(message)}
    for writing in writings:
        if not writing.is_mail:
            _remove_answers_about_passwords(writing, owners)
        kept = [passage for passage in writing.passages if _is_by(passage, owners)]
        writing.left_out["other people's messages"] += len(writing.passages) - len(kept)
        if writing.passages and not kept and not writing.is_mail:
            log.warning(
                "--author names nobody in %s, so all of it is left out.", writing.account.name
            )
        writing.passages = kept
        for passage in kept if their_clauses else ():
            _remove_copied_text(passage, their_clauses, writing.left_out)


def _is_by(passage: Passage, owners: set[Author]) -> bool:
    return passage.author is None or (passage.author in owners and passage.folder != "spam")


def _remove_answers_about_passwords(chat: Writing, owners: set[Author]) -> None:
    """Empty the owner's next few messages after another person mentions a password."""
    awaited_count = 0
    for message in chat.passages:
        if not _is_by(message, owners):
            if any(map(mentions_password, chain.from_iterable(message.blocks))):
                awaited_count = _ANSWERS_TO_A_QUESTION
        elif awaited_count:
            awaited_count -= 1
            message.blocks = []
            chat.left_out["messages about passwords"] += 1


def _authors_named(query: str, counts: Counter[Author]) -> set[Author]:
    """Return the authors with this exact name or address, or with any of several between commas."""
    names = [query] if _authors_with(query, counts) else query.split(",")
    owners: set[Author] = set()
    for name in names:
        if not (found := _authors_with(name, counts)):
            remedy = "No message names its author."
            if listed := _listed(counts):
                remedy = f"Give a whole name or address. Choose from {listed}."
            raise OptionError(
                f"--author is {name.strip()!r}, who wrote none of this. {remedy}", "author"
            )
        owners |= found
    return owners


def _authors_with(name: str, authors: Iterable[Author]) -> set[Author]:
    key = " ".join(composed(name).casefold().split())
    return {
        author
        for author in authors
        if key and key in (author.address, author.name.casefold(), _in_full(author).casefold())
    }


def _in_full(author: Author) -> str:
    return f"{author.name} <{author.address}>" if all(author) else author.identity


def _evident_owners(messages: Sequence[Passage], counts: Counter[Author]) -> set[Author]:
    """Return the only author, or the sender of a Sent folder. Refuse if there is neither."""
    known = [message for message in messages if message.author and message.author.identity]
    sent = [message for message in known if message.folder == "sent"]
    candidates = sent or [message for message in known if message.folder == "unknown"]
    authors = Counter(message.author for message in candidates if message.author)
    if authors:
        [(commonest, _)] = authors.most_common(1)
        # One person may write under several names, and in a Sent folder from several addresses.
        aliases = {
            author
            for author in authors
            if author.identity == commonest.identity
            or (author.name and author.name == commonest.name and (sent or not author.address))
        }
        identities = {alias.identity for alias in aliases}
        owners = {author for author in counts if author.identity in identities}
        if sent:
            is_majority = sum(authors[alias] for alias in aliases) > authors.total() / 2
            speakers = {author for author in counts if author.name and not author.address}
            is_clear = is_majority and not speakers - authors.keys()
        else:
            is_clear = owners == {author for author in counts if author.identity}
        if is_clear:
            return owners
    remedy = "They do not say who wrote them. To keep them all"
    if known:
        remedy = (
            f"They are by {_listed(counts)}. If you are among those, give your name or address as "
            "--author. To keep everyone's words"
        )
    raise OptionError(
        f"It is not clear which of these messages are yours. {remedy}, give --author {EVERYONE}, "
        "or --public if they are nobody's secret.",
        "author",
    )


def _listed(counts: Counter[Author]) -> str:
    """Return the commonest authors, each with the number of their messages."""
    known = [(author, count) for author, count in counts.most_common() if author.identity]
    names = [f"{_in_full(author)} ({count:,})" for author, count in known[:_MAX_LISTED_AUTHORS]]
    if len(known) > _MAX_LISTED_AUTHORS:
        names.append(f"and {len(known) - _MAX_LISTED_AUTHORS:,} more")
    return ", ".join(names)


def _clause_keys(passage: Passage) -> Iterator[int]:
    for block in passage.blocks:
        for paragraph in block:
            yield from filter(None, map(_key_of, _CLAUSE_END.split(paragraph)))


def _key_of(clause: str) -> int | None:
    """Return a hash of a clause's letters, or None if it is too short to show copying."""
    letters = _NOT_A_LETTER.sub("", clause.casefold())
    weight = _LETTERS_PER_CHINESE_CHARACTER if prose.is_unspaced(letters) else 1
    return hash(letters) if weight * len(letters) >= _MIN_COPIED_LETTERS else None


def _remove_copied_text(passage: Passage, their_clauses: set[int], left_out: Counter[str]) -> None:
    """Remove the clauses that someone else wrote too, and any paragraph that is mostly such."""
    for block in passage.blocks:
        for index, paragraph in enumerate(block):
            clauses = _CLAUSE_END.split(paragraph)
            rest = "".join(clause for clause in clauses if _key_of(clause) not in their_clauses)
            if len(rest) < len(paragraph):
                # What is left of an announcement might no longer be known for one.
                is_safe = len(rest) > len(paragraph) / 2 and not announces_secret(paragraph)
                block[index] = rest if is_safe else ""
                left_out["passages that someone else also wrote"] += 1
