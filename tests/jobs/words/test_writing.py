"""Tests that mail, notes, pages, documents and chats give their author's sentences, once each."""

import json
import mailbox
import textwrap
from contextlib import closing
from email.message import EmailMessage

import docx
import pytest
from helpers import random_strings, run

import seqling
from seqling.jobs.words.privacy.secrets import HIDDEN
from seqling.jobs.words.tokenize.tokenizer import UnicodeTokenizer
from seqling.jobs.words.writing.files import read_writings
from seqling.jobs.words.writing.repeats import sentences_without_repeats
from seqling.reading.inputs import Inputs

SENTENCES = [
    "We don’t sail on Friday, because the harbour master says that the wind is too strong.",
    "Bring the café menu.",
]
BODY = f"{textwrap.fill(SENTENCES[0], 70)}\n\n{SENTENCES[1]}\n"
# What may follow the sender's text: quotations, a signature and forwarded messages.
ENDINGS = [
    "\nOn 4 Mar 2024, Bo Lund\n<bo@example.org> wrote:\n> I have a secret\n> illness.\n",
    "\nAm 4. März 2024 schrieb Bo Lund:\n\n> Ein Geheimnis.\n",
    "\n-- \nAda Reed | Harbour Office\n",
    "\n---------- Forwarded message ---------\nFrom: Bo\n\nA secret.\n",
    "\nFrom: Bo Lund\nSent: Monday\nSubject: x\n\nA secret.\n",
]


def read(path, author=None):
    writings = read_writings(Inputs(path), encoding=None, author=author)
    return sentences_without_repeats(writings, UnicodeTokenizer(is_segmented=False))


def message(text, sender="Ada <ada@example.org>", html=None):
    """Return a mail with an attachment, and with a plain body, an HTML one, or both."""
    mail = EmailMessage()
    mail["From"] = sender
    mail["Subject"] = "Plans"
    mail.set_content(text or html, "plain" if text else "html", cte="quoted-printable")
    if text and html:
        mail.add_alternative(html, "html")
    mail.add_attachment(b"Attached words.", "text", "plain", filename="a.txt")
    return mail


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_mail_gives_only_its_own_words(tmp_path, ending):
    (tmp_path / "a.eml").write_bytes(bytes(message(BODY + ending, html=f"<p>{BODY} Twin.</p>")))
    assert read(tmp_path) == SENTENCES


@pytest.mark.parametrize("mailbox_class", [mailbox.mbox, mailbox.Maildir])
def test_a_mailbox_gives_its_owners_messages_and_repeats_count_once(
    tmp_path, mailbox_class, caplog
):
    quotation = "<div class=gmail_quote>Bo wrote:<div>Theirs.</div></div>"
    html = f"<div>{SENTENCES[1]}</div>{quotation}<p>Thanks!"
    with closing(mailbox_class(tmp_path / "box")) as box:
        box.add(message(BODY))
        box.add(message("", html=html))
        box.add(message("Not mine.", "bo@example.org"))
    assert sorted(read(tmp_path / "box")) == sorted([*SENTENCES, "Thanks!"])
    assert "Only the mail from ada@example.org" in caplog.text
    assert read(tmp_path / "box", author="bo") == ["Not mine."]


def test_notes_pages_and_documents_give_their_prose(tmp_path):
    first, second = SENTENCES
    with_link = first.replace("Friday", "[**Friday**](f.md)")
    front_matter = "---\ntitle: x\n---\n"
    code_quote_and_table = "```\nx = 1\n```\n> Said.\n\n|a|\n|-|\n|b|\n\n"
    markdown = f"{front_matter}- [x] {with_link}\n\n{code_quote_and_table}{second}"
    (tmp_path / "a.md").write_text(markdown)

    page = f"<html><title>T</title><style>p{{}}</style><nav>Home</nav><p>{first}"
    page += "<script>x()</script><p>Bring the <b>caf</b>&eacute;\n menu."
    (tmp_path / "a.html").write_text(page)

    document = docx.Document()
    document.add_paragraph(first)
    document.add_paragraph("Bring the ca").add_run("fé menu.").bold = True
    document.save(tmp_path / "a.docx")
    assert [read(path) for path in sorted(tmp_path.iterdir())] == [SENTENCES] * 3


@pytest.mark.parametrize(
    "layout", ["1/2/24, 9:05 PM - {}: {}", "[01.02.24, 21:05:07] {}: {}", "[21:05] <{}> {}"]
)
def test_a_chat_gives_its_messages_and_a_speaker_can_be_chosen(tmp_path, layout):
    said = [("Ada", "see you at the quay"), ("Bo", "Fine: good."), ("Ada", "<Media omitted>")] * 2
    path = tmp_path / "chat.txt"
    path.write_text("\n".join(layout.format(speaker, text) for speaker, text in said))
    assert read(path) == ["see you at the quay", "Fine: good."] * 2
    assert read(path, author="bo") == ["Fine: good."] * 2
    with pytest.raises(seqling.SeqlingError, match=r"Choose from Ada \(2\), Bo \(2\)"):
        read(path, author="Cy")


def test_a_json_chat_markers_and_word_counts(tmp_path):
    messages = [
        {"from": "Ada", "text": ["Go ", {"type": "bold", "text": "now"}]},
        {"from": "Bo", "text": ""},
    ]
    (tmp_path / "result.json").write_text(json.dumps({"messages": messages}))
    assert read(tmp_path) == ["Go now"]
    assert read(["<s> a <unk> b </s>"]) == [f"a {HIDDEN} b"]
    with pytest.raises(seqling.SeqlingError, match="a list of words with counts"):
        read([f"{word}\t{count}" for count, word in enumerate(random_strings(9))])


def test_a_repeated_paragraph_counts_once_but_a_short_phrase_is_a_habit():
    phrase = "See you soon."
    paragraph = "The safe is behind the clock. Tell nobody."
    assert read([phrase, paragraph] * 2).count(phrase) == 2
    assert len(read([paragraph] * 2)) == 2
    assert len(read(["The safe is behind the clock.", "", "Hello.", ""] * 2)) == 3


def test_a_folder_names_what_it_skips_and_says_what_it_left_out(tmp_path):
    read_names = ["door.lock.txt", "ch1.partial.txt"]
    skipped_names = [".hidden", "m.seqling.lock"]
    for seed, name in enumerate(read_names + skipped_names):
        lines = [f"Line {word} here." for word in random_strings(9, seed)]
        (tmp_path / name).write_text("\n".join(lines))
    (tmp_path / "b.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    (tmp_path / "a.eml").write_bytes(bytes(message(BODY + ENDINGS[0])))
    done = run("train", "words", tmp_path, "--dry-run")
    assert all(name in done.stdout for name in read_names)
    assert "quotations (1)" in done.stdout
    assert all(name in done.stderr for name in [*skipped_names, "b.png"])
