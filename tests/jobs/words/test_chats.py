"""Tests that a chat gives one speaker's messages, whatever its language and layout."""

import html
import json
import random
from contextlib import suppress

import docx
import pytest
from helpers import prose, random_strings
from writings import DIGITS, SCRIPTS, in_digits, random_words, read, saved

import seqling
from seqling.jobs.words.privacy.secrets import HIDDEN

LAYOUTS = [
    "{stamp} - {name}: {text}",
    "[{stamp}] {name}: {text}",
    "\u200e[{stamp}] \u202a{name}\u202c: {text}",
    "({stamp}) {name}：{text}",
    "{stamp}, {name} : {text}",
    "{stamp}\t{name}\t{text}",
    "{stamp} | {name} | {text}",
    "[{stamp}] {name}> {text}",
    "[{name}] [{stamp}] {text}",
    "{name} ({stamp}): {text}",
    "[{stamp}] {name}\n{text}\n",
    "{name}, [{stamp}]\n{text}\n",
]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_made_up_layout_leaks(layout, seed):
    rng = random.Random(f"{layout} {seed}")
    script, digits = rng.choice(SCRIPTS), rng.choice(DIGITS)
    word = random_words(rng, script, 1)
    owner, *others = [f"{random_words(rng, script, 2)}{letter}" for letter in ("x", "y", "z99")]
    others += ["+44 7700 900123"] * layout.startswith(("{stamp} -", "[{stamp}]"))
    date = rng.choice(
        ["{}/3/24, ", "{}.3.2024 ", "2024. 3. {}. ", "2024年3月{}日 ", f"{{}} {word} 2024 ", ""]
    )
    time = rng.choice(["15:{}", "3:{} PM", f"{word} 3:{{}}", f"3:{{}} {word}", "15:{}:07"])
    lines, mine = [random_words(rng, script, 5)] * rng.randint(0, 1), []
    for number in range(12):
        name = [owner, rng.choice(others)][number % 2]
        marker = "Mine" if name == owner else "THEIRS"
        texts = [f"{marker} {random_words(rng, script, 3)}" for _ in range(rng.choice([1, 1, 6]))]
        texts[-1] += rng.choice(["", ": at 10:30"])
        stamp = in_digits(date.format(number + 1) + time.format(10 + number), digits)
        lines += layout.format(stamp=stamp, name=name, text="\n".join(texts)).split("\n")
        mine += texts * (name == owner)
    with pytest.raises(seqling.SeqlingError, match="not clear which"):
        read(lines)
    assert read(lines, author=owner) == mine, "\n".join(lines)


@pytest.mark.parametrize(
    "layout",
    [
        "1/2/24, 9:05 PM - {}: {}",
        "Feb 1, 2024 9:05 p.m. - {}: {}",
        "1.2.2024 klo 21.05 - {}: {}",
        "[21:05] <{}> {}",
        "<{}> {}",
        "2024-02-01 21:05:07 {}\n{}",
        "{} — 01/02/2024 9:05 PM\n{}",
    ],
)
def test_a_chat_gives_its_messages_and_a_speaker_can_be_chosen(tmp_path, layout):
    said = [("Ada", "see you at the quay"), ("Bo", "Fine: good."), ("Ada", "<Media omitted>")] * 2
    saved(tmp_path / "a.log", "\n".join(layout.format(speaker, text) for speaker, text in said))
    assert read(tmp_path, public=True) == ["see you at the quay", "Fine: good."] * 2
    assert read(tmp_path, author="bo") == ["Fine: good."] * 2
    with pytest.raises(seqling.SeqlingError, match=r"Choose from Ada \(2\), Bo \(2\)"):
        read(tmp_path, author="Cy")


def test_prose_with_numbers_is_no_chat():
    openings = zip(range(10, 40), random_strings(30), prose(30), strict=True)
    verses = [f"3:{number} {word} {word} {word} {word}, {line}" for number, word, line in openings]
    diary = [part for line in prose(30) for part in ("5 March 2024, 10:30", line, "")]
    days = ["Monday", "Tuesday", "Friday"]
    diary += [
        part
        for day, line in enumerate(prose(9))
        for part in (f"{days[day % 3]} {day} May, 21:30", line)
    ]
    notes = ["Date: 4 March 2024", "Subject: Tea", "- 10:00 Train: out", "- 12:00 Train: back"]
    for lines in (verses, diary, notes + prose(30), ["On 5 March 2024 he said: no.", *prose(30)]):
        assert read(lines) == read(lines, public=True)
        assert all(line in " ".join(read(lines)) for line in prose(3))


@pytest.mark.parametrize(
    "layout",
    [
        "Mar 05, 2024  3:{minute}:00 PM\n{name}\n{text}\n",
        "{name}\n{text}\nMar 05, 2024 3:{minute}:00pm",
        "Mar 5, 2024, 9:{minute}:00 AM Eastern Time: {name}: {text}",
        "[Wednesday, September 5, 2024 3:{minute} PM] {name}: {text}",
        "04/03/2024,09:{minute}:00,{name},+447700900120,{text}",
        "<<< {name} 4 March 2024 at 09:{minute}:00 CET: {text}",
        "09:{minute} {name} {text}",
        "{name} — 05/03/2024 15:{minute}\n{text}",
    ],
)
@pytest.mark.parametrize("suffix", [".txt", ".html", ".docx"])
def test_an_unfamiliar_chat_is_read_or_refused_but_never_leaks(tmp_path, layout, suffix):
    said = [("Ada", "Mine {}."), ("bo99", "THEIRS {}.")] * 5
    lines = "\n".join(
        layout.format(minute=minute, name=name, text=text.format(minute))
        for minute, (name, text) in enumerate(said, 10)
    ).split("\n")
    document = docx.Document()
    for line in lines:
        document.add_paragraph(line)
    document.save(tmp_path / "a.docx")
    saved(tmp_path / "a.html", "<p>".join(map(html.escape, lines)))
    saved(tmp_path / "a.txt", "\n".join(lines))
    path = tmp_path / f"a{suffix}"
    with pytest.raises(seqling.SeqlingError, match="not clear"):
        read(path)
    with suppress(seqling.SeqlingError):
        assert "THEIRS" not in " ".join(read(path, author="Ada"))
    assert "THEIRS" in " ".join(read(path, author="all"))


@pytest.mark.parametrize(
    "mail",
    [
        "Von: Bo <bo@example.net>\nAn: Ada\nBetreff: Tee",
        "Von:\tBo\nGesendet:\t5. März 2024 15:04\nAn:\tAda\nBetreff:\tTee",
        "Yes.\n\nOn 5 March 2024, Bo <bo@example.net> wrote:",
    ],
)
def test_a_mail_that_was_saved_as_text_is_refused(mail):
    with pytest.raises(seqling.SeqlingError, match="seems to hold a mail"):
        read([*mail.split("\n"), "", "A secret."])


def test_subtitles_that_name_their_speakers_are_a_chat():
    cues = ["<v Ada>Mine.</v>", "Bo: THEIRS.", "THEIRS."]
    lines = "\n\n".join(f"00:01.000 --> 00:02.000\n{cue}" for cue in cues).split("\n")
    assert read(lines, author="Ada") == ["Mine."]


def test_repetitive_subtitles_are_no_chat_unless_names_take_turns():
    def subtitles(*first_lines):
        cues = (f"00:01.000 --> 00:02.000\n{line}\non the table." for line in first_lines * 9)
        return "\n\n".join(cues).split("\n")

    sentences = read(subtitles("I left the keys", "I found it"))
    assert set(sentences) == {"I left the keys on the table.", "I found it on the table."}
    with pytest.raises(seqling.SeqlingError, match="seems to hold a chat"):
        read(subtitles("Ada King", "Bo"))


def test_what_the_owner_pastes_into_a_chat_is_left_out():
    texts = ["Mine.", "[3/3, 8:15 PM] Cy: THEIRS", "Look.\nFrom: Cy\nTo: Ada\nSent: today\nTHEIRS"]
    chat = "\n".join(f"1/2/24, 9:05 PM - Ada: {text}\n1/2/24, 9:06 PM - Bo: Oh." for text in texts)
    assert read(chat.split("\n"), author="Ada") == ["Mine.", "Look."]


def test_json_chats_give_only_the_authors_own_words(tmp_path):
    def as_messenger_writes(text):
        return text.encode().decode("latin-1")

    styled = ["Go ", {"type": "bold", "text": "now"}, {"type": "blockquote", "text": "THEIRS"}]
    telegram = [
        {"from": "Zoë", "text": styled},
        {"from": "Zoë", "text": "THEIRS", "forwarded_from": None},
        {"from": "Bo", "text": "THEIRS: what is the password?"},
        {"text": "THEIRS"},
        {"from": "Zoë", "text": "THEIRS"},
    ]
    chats = [
        {"chats": {"list": [{"name": "Bo", "messages": telegram}]}},
        [
            {
                "user": "U1",
                "user_profile": {"real_name": "Zoë"},
                "text": "&gt; THEIRS\nA &amp; <@U2>",
            }
        ],
        [
            {
                "sender_name": as_messenger_writes("Zoë"),
                "timestamp_ms": 1,
                "content": as_messenger_writes("Olé"),
            }
        ],
        [{"author": {"name": "Zoë"}, "content": "Yes", "reply_to": {"content": "THEIRS"}}],
        [{"who": "Bo", "text": "THEIRS"}],
    ]
    for number, chat in enumerate(chats):
        saved(tmp_path / f"{number}.json", json.dumps(chat))
    assert read(tmp_path, author="Zoë") == [f"Go now{HIDDEN}", f"A & {HIDDEN}", "Olé", "Yes"]
    with pytest.raises(seqling.SeqlingError, match="do not say who wrote them"):
        read(tmp_path / "4.json")
