"""Tests that a chat gives one speaker's messages, whatever its language and layout."""

import json
import random

import pytest
from helpers import prose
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
    owner, *others = [f"{random_words(rng, script, 2)}{letter}" for letter in "xyz"]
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
    verses = [f"3:{number} {line}" for number, line in enumerate(prose(30), 10)]
    diary = [part for line in prose(30) for part in ("5 March 2024, 10:30", line, "")]
    for lines in (verses, diary, ["On 5 March 2024 he said: no.", *prose(30)]):
        assert read(lines) == read(lines, public=True)
        assert all(line in " ".join(read(lines)) for line in prose(3))


def test_a_chat_or_mail_that_does_not_show_who_wrote_what_is_refused(tmp_path):
    said = [(("Ada", "Bo")[number % 2], line) for number, line in enumerate(prose(8))]
    page = "".join(f"<div>15:04</div><div>{name}</div><div>{line}</div>" for name, line in said)
    mail = "Von: Bo <bo@example.net>\nAn: Ada\nBetreff: Tee\n\nEin Geheimnis."
    for path in (saved(tmp_path / "a.html", page), saved(tmp_path / "a.txt", mail)):
        with pytest.raises(seqling.SeqlingError, match="who wrote what is not clear"):
            read(path)
        assert read(path, public=True)


def test_json_chats_give_only_the_authors_own_words(tmp_path):
    def as_messenger_writes(text):
        return text.encode().decode("latin-1")

    styled = ["Go ", {"type": "bold", "text": "now"}, {"type": "blockquote", "text": "THEIRS"}]
    telegram = [
        {"from": "Zoë", "text": styled},
        {"from": "Zoë", "text": "THEIRS", "forwarded_from": "Bo"},
        {"from": "Bo", "text": "THEIRS: what is the password?"},
        {"from": "Zoë", "text": "THEIRS"},
        {"text": "THEIRS"},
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
