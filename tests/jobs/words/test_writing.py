"""Tests that notes, pages and documents give their sentences, once each."""

import gzip
import io
import zipfile

import docx
import pytest
from helpers import random_strings, run
from writings import message, read, saved

import seqling
from seqling.jobs.words.privacy.secrets import HIDDEN

SENTENCES = [
    "We don’t sail on Friday, because the harbour master says that the wind is too strong.",
    "Bring the café menu.",
]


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


def docx_with(body, namespace="http://schemas.openxmlformats.org/wordprocessingml/2006/main"):
    """Return the bytes of a Word document with this XML in its one paragraph."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        xml = f'<document xmlns="{namespace}"><body><p>{body}</p></body></document>'
        archive.writestr("word/document.xml", xml)
    return file.getvalue()


def runs(*texts):
    return "".join(f"<r><t>{text}</t></r>" for text in texts)


THAI = random_strings(60, alphabet="กขคงจ", lengths=(3, 4))
BOX = f"<txbxContent><p>{runs('Aside')}</p></txbxContent>"
TRACKED = (
    f"<moveFrom>{runs('Go. ')}</moveFrom><ins>{runs('Stay. ')}</ins><moveTo>{runs('Go.')}</moveTo>"
    "<del><r><delText>Old.</delText></r></del><r><rPr><vanish/></rPr><t>Unseen.</t></r>"
)
TREEBANK = (
    "# text = Vou ao cais.\n1\tVou" + "\t_" * 8 + "\n\n1\tSim" + "\t_" * 8 + "\n2\t!" + "\t_" * 8
)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            docx_with(
                f"{runs('We ')}<Choice>{BOX}</Choice><Fallback>{BOX}</Fallback>{runs('go.')}"
            ),
            ["We go.", "Aside"],
        ),
        (docx_with(TRACKED), ["Stay.", "Go."]),
        (docx_with(runs("Go."), "http://purl.oclc.org/ooxml/wordprocessingml/main"), ["Go."]),
        ("<html><ruby>港<rp>(</rp><rt>みなと</ruby>へ行く。", ["港へ行く。"]),
        (
            "1\n00:00:01,000 --> 00:00:02,000\n<i>We sail\nat dawn</i>\n\n"
            "2\n00:00:03,000 --> 00:00:04,000\nor noon.\n- Go\n",
            ["We sail at dawn or noon.", "Go"],
        ),
        ("WEBVTT\n\nNOTE x\n\nfirst\n00:01.000 --> 00:02.000\nWe sail.\n", ["We sail."]),
        (TREEBANK, ["Vou ao cais.", "Sim !"]),
        ("\n".join(f"ไป\u200b{word}" for word in THAI), [f"ไป\u200b{word}" for word in THAI]),
        ("<s> a <unk> b </s>", [f"a {HIDDEN} b"]),
    ],
    ids=range(9),
)
def test_a_files_kind_is_known_from_its_unpacked_content(tmp_path, content, expected):
    path = saved(tmp_path / "nameless", content)
    assert read(path) == expected
    assert read(saved(path, gzip.compress(path.read_bytes()))) == expected


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", r"{\rtf1 Some words.}", "an RTF document"),
        ("a.txt", "%PDF-1.4\nSome words.", "a PDF document"),
        ("a.txt", "<?xml version='1.0'?><sms body='Some words.'/>", "XML"),
        ("a.txt", "tea\t9\n" * 9, "a list of words"),
        ("a.txt", '{"size": 3}', "JSON, but not a chat"),
        ("a.csv", "Bo,Some words.\n" * 9, "a table"),
        ("a.py", "def f(x):\n    return g(x[0])\n", "code or data"),
        ("a.docx", docx_with(" " * 50_000_001), "limit of 50 MB"),
        ("a.docx", docx_with(runs("a" * 1_000_001)), "past the limit"),
    ],
    ids=range(9),
)
def test_what_is_not_prose_or_is_too_large_is_refused_by_name(tmp_path, name, content, cause):
    with pytest.raises(seqling.SeqlingError, match=f"{name}.*{cause}"):
        read(saved(tmp_path / name, content))


def test_a_repeated_paragraph_counts_once_but_a_short_phrase_is_a_habit():
    phrase = "See you soon."
    paragraph = "The safe is behind the clock. Tell nobody."
    assert read([phrase, paragraph] * 2).count(phrase) == 2
    assert len(read([paragraph] * 2)) == 2
    assert len(read(["The safe is behind the clock.", "", "Hello.", ""] * 2)) == 3


def test_a_folder_names_what_it_skips_and_says_what_it_left_out(tmp_path):
    read_names = ["door.lock.txt", "ch1.partial.txt"]
    skipped_names = [".hidden", "m.seqling.lock", "desktop.ini", "server.log"]
    for seed, name in enumerate(read_names + skipped_names):
        lines = [f"Line {word} here." for word in random_strings(9, seed)]
        (tmp_path / name).write_text("\n".join(lines))
    (tmp_path / "b.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    (tmp_path / "a.eml").write_bytes(bytes(message("Yes.\n\n> Tea?")))
    done = run("train", "words", tmp_path, "--dry-run")
    assert all(name in done.stdout for name in read_names)
    assert "quoted or forwarded lines (1)" in done.stdout
    assert all(name in done.stderr for name in [*skipped_names, "b.png"])
