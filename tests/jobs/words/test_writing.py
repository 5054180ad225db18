"""Mail, notes, pages, documents and chats give their author's own sentences, once each."""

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
from seqling.jobs.words.tokenize.bounds import UnicodeBounds
from seqling.jobs.words.writing.files import read_writings
from seqling.jobs.words.writing.repeats import said_once
from seqling.reading.inputs import Inputs

OWN = [
    "We don’t sail on Friday, because the harbour master says that the wind is too strong.",
    "Bring the café menu.",
]
BODY = f"{textwrap.fill(OWN[0], 70)}\n\n{OWN[1]}\n"
ENDINGS = [
    "\nOn 4 Mar 2024, Bo Lund\n<bo@example.org> wrote:\n> I have a secret\n> illness.\n",
    "\nAm 4. März 2024 schrieb Bo Lund:\n\n> Ein Geheimnis.\n",
    "\n-- \nAda Reed | Harbour Office\n",
    "\n---------- Forwarded message ---------\nFrom: Bo\n\nA secret.\n",
    "\nFrom: Bo Lund\nSent: Monday\nSubject: x\n\nA secret.\n",
]


def read(path, author=None):
    return said_once(read_writings(Inputs(path), None, author), UnicodeBounds(False))


def message(text, sender="Ada <ada@example.org>", html=None):
    own = EmailMessage()
    own["From"], own["Subject"] = sender, "Plans"
    own.set_content(text or html, "plain" if text else "html", cte="quoted-printable")
    if text and html:
        own.add_alternative(html, "html")
    own.add_attachment(b"Attached words.", "text", "plain", filename="a.txt")
    return own


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_mail_gives_only_its_own_words(tmp_path, ending):
    (tmp_path / "a.eml").write_bytes(bytes(message(BODY + ending, html=f"<p>{BODY} Twin.</p>")))
    assert read(tmp_path) == OWN


@pytest.mark.parametrize("kind", [mailbox.mbox, mailbox.Maildir])
def test_a_mailbox_gives_its_owners_messages_and_repeats_count_once(tmp_path, kind, caplog):
    html = f"<div>{OWN[1]}</div><div class=gmail_quote>Bo wrote:<div>Theirs.</div></div><p>Thanks!"
    with closing(kind(tmp_path / "box")) as box:
        for own in (message(BODY), message("", html=html), message("Not mine.", "bo@example.org")):
            box.add(own)
    assert sorted(read(tmp_path / "box")) == sorted([*OWN, "Thanks!"])
    assert "Only ada@example.org" in caplog.text
    assert read(tmp_path / "box", author="bo") == ["Not mine."]


def test_notes_pages_and_documents_give_their_prose(tmp_path):
    markdown = f"---\ntitle: x\n---\n- [x] {OWN[0].replace('Friday', '[**Friday**](f.md)')}\n\n"
    (tmp_path / "a.md").write_text(
        f"{markdown}```\nx = 1\n```\n> Said.\n\n|a|\n|-|\n|b|\n\n{OWN[1]}"
    )
    page = (
        f"<html><title>T</title><style>p{{}}</style><nav>Home</nav><p>{OWN[0]}<script>x()</script>"
    )
    (tmp_path / "a.html").write_text(f"{page}<p>Bring the <b>caf</b>&eacute;\n menu.")
    document = docx.Document()
    document.add_paragraph(OWN[0])
    document.add_paragraph("Bring the ca").add_run("fé menu.").bold = True
    document.save(tmp_path / "a.docx")
    assert [read(path) for path in sorted(tmp_path.iterdir())] == [OWN] * 3


@pytest.mark.parametrize(
    "layout", ["1/2/24, 9:05 PM - {}: {}", "[01.02.24, 21:05:07] {}: {}", "[21:05] <{}> {}"]
)
def test_a_chat_gives_its_messages_and_a_speaker_can_be_chosen(tmp_path, layout):
    said = [("Ada", "see you at the quay"), ("Bo", "Fine: good."), ("Ada", "<Media omitted>")] * 2
    (path := tmp_path / "chat.txt").write_text("\n".join(layout.format(*own) for own in said))
    assert read(path) == ["see you at the quay", "Fine: good."] * 2
    assert read(path, author="bo") == ["Fine: good."] * 2
    with pytest.raises(seqling.SeqlingError, match=r"Choose from Ada \(2\), Bo \(2\)"):
        read(path, author="Cy")


def test_a_json_chat_markers_and_word_counts(tmp_path):
    listed = [
        {"from": "Ada", "text": ["Go ", {"type": "bold", "text": "now"}]},
        {"from": "Bo", "text": ""},
    ]
    (tmp_path / "result.json").write_text(json.dumps({"messages": listed}))
    assert read(tmp_path) == ["Go now"]
    assert read(["<s> a <unk> b </s>"]) == [f"a {HIDDEN} b"]
    with pytest.raises(seqling.SeqlingError, match="a list of words with counts"):
        read([f"{word}\t{n}" for n, word in enumerate(random_strings(9))])


def test_a_repeated_paragraph_counts_once_but_a_short_phrase_is_a_habit():
    assert (
        read(["See you soon.", "The safe is behind the clock. Tell nobody."] * 2).count(
            "See you soon."
        )
        == 2
    )
    assert len(read(["The safe is behind the clock. Tell nobody."] * 2)) == 2
    assert len(read(["The safe is behind the clock.", "", "Hello.", ""] * 2)) == 3


def test_a_folder_names_what_it_skips_and_says_what_it_left_out(tmp_path):
    for number, name in enumerate(
        ("door.lock.txt", "ch1.partial.txt", ".hidden", "m.seqling.lock")
    ):
        (tmp_path / name).write_text(
            "\n".join(f"Line {own} here." for own in random_strings(9, number))
        )
    (tmp_path / "b.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    (tmp_path / "a.eml").write_bytes(bytes(message(BODY + ENDINGS[0])))
    done = run("train", "words", tmp_path, "--dry-run")
    assert all(
        name in done.stdout for name in ("door.lock.txt", "ch1.partial.txt", "quotations (1)")
    )
    assert all(name in done.stderr for name in (".hidden", "m.seqling.lock", "b.png"))
