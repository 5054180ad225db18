"""Tests that mail gives its owner's sentences, and nobody else's."""

import gzip
import html
import mailbox
import random
import textwrap
from contextlib import closing

import pytest
from helpers import run, run_json
from writings import (
    ADA,
    BO,
    DIGITS,
    SCRIPTS,
    in_digits,
    mbox,
    message,
    random_words,
    read,
    saved,
)

import seqling
from seqling import limits

MINE = ["The wind is too strong for us to sail on Friday, the harbour master says.", "Bring tea."]
BODY = f"{textwrap.fill(MINE[0], 60)}\n\n{MINE[1]}\n"
THEIRS = (
    "THEIRS is the news that the doctor gave me when THEIRS came back, and THEIRS was not good.\n\n"
    "Keep THEIRS quiet."
)


def quoted(text, mark="> "):
    return textwrap.indent(text, mark, lambda _: True)


def random_layout(rng):
    """Return a reply or a forward of THEIRS, as a mail program in an unknown language writes it."""
    script, colon = rng.choice(SCRIPTS), rng.choice([":", " :", "\u00a0:", "："])

    def words(most):
        return random_words(rng, script, most)

    dates = ["05/03/2024", "5.3.24", "2024-03-05", "2024年3月5日", f"5 {words(1)} 2024"]
    date = rng.choice(dates) + rng.choice(["", " 15:04", f" {words(1)} 3.04"])
    date = in_digits(date, rng.choice(DIGITS))
    sender = rng.choice([BO, '"Bo" [mailto:bo@example.net]', "bo@example.net", "Bo"])
    parts = [words(2), date, sender, words(2)]
    if sender != "Bo" and rng.random() < 0.3:
        parts.remove(date)
    rng.shuffle(parts)
    attribution = textwrap.fill(" ".join(parts) + colon, rng.choice([60, 76, 200]))
    attribution = rng.choice(["{}", "\u202b{}\u202c"]).format(attribution)

    label = rng.choice(["{}{} {}", "*{}{}* {}", "  {}{}\t{}"])
    values = [sender, date, "Ada", words(4), ""][: rng.randint(3, 5)]
    headers = [label.format(words(2), colon, value) for value in values]
    header_block = rng.choice(["\n", "\n", "\n\n"]).join(headers)
    dashes = rng.choice("-_=—") * rng.randint(3, 30)
    rule = rng.choice([dashes, f"{dashes} {words(3)} {dashes}", f"{dashes}{words(2)}{dashes}"])
    gap = rng.choice(["\n", "\n\n"])
    theirs = rng.choice([THEIRS, quoted(THEIRS), quoted(THEIRS, "    "), quoted(THEIRS, "| ")])
    layouts = [
        f"{attribution}{gap}{theirs}",
        f"{header_block}\n\n{theirs}",
        f"{rule}{gap}{theirs}",
        f"{rule}\n{header_block}\n\n{theirs}",
        f"   ----- {words(2)} ----- {''.join(headers)}\n {theirs}",
        f"{words(3)}{colon}\n\n{quoted(header_block)}\n>\n> {THEIRS}",
        f"{words(3)}{colon}\n{quoted(THEIRS)}",
    ]
    return rng.choice(layouts)


@pytest.mark.parametrize("seed", range(10))
def test_no_made_up_layout_leaks_and_none_costs_the_owners_text(tmp_path, seed):
    rng = random.Random(seed)
    for _ in range(60):
        layout = random_layout(rng)
        text = BODY + rng.choice(["", "\n"]) + layout
        as_html = "<br>".join(map(html.escape, f"{MINE[0]}\n{MINE[1]}\n{layout}".split("\n")))
        mail = rng.choice([message(text), message("", html=as_html)])
        assert read(saved(tmp_path / "a.eml", mail)) == MINE, layout


@pytest.mark.parametrize(
    "ending",
    [
        f"\nOn 5 March 2024 at 15:04, Bo wrote: {THEIRS}",
        f"\n2024/3/5 {BO}\n\n{THEIRS}",
        f"\n>>> {BO} 3/5/2024 3:04 PM >>>\n{THEIRS}",
        f"\n>>> Bo 3/5/2024 3:04 PM >>>\n{THEIRS}",
        f"\n> On 5 March 2024, Bo wrote:\n>\n{THEIRS}",
        f"\n> Message du 05/03/24 15:04\n> De : Bo\n> A : Ada\n> Objet : thé\n\n{THEIRS}",
        f"\nFrom: {BO}\n\n{THEIRS}",
        f"\nFrom:\nBo\nSent:\nTuesday\nTo:\nAda\n\n{THEIRS}",
        "\n> THEIRS is a line that is so long that a mail program had to break it\nat THEIRS.\n",
        "\n-- \nTHEIRS Office\n",
        "\nSent from my telephone\n",
    ],
)
def test_other_signs_of_text_that_is_not_the_senders(tmp_path, ending):
    assert read(saved(tmp_path / "a.eml", message(BODY + ending))) == MINE


@pytest.mark.parametrize(
    "sign",
    ["Bo wrote:\n", "    ", "» ", "Bo Lund  05/03/2024 15:04\n\n", "On 5.3.24 Bo wrote...\n"],
)
@pytest.mark.parametrize("headers", [{"In_Reply_To": "<1@example.net>"}, {"Subject": "答复：茶"}])
def test_in_a_reply_a_doubtful_sign_is_enough(tmp_path, sign, headers):
    text = f"{BODY}\n{sign}{THEIRS}\n-- \nBo"
    assert read(saved(tmp_path / "a.eml", message(text, **headers))) == MINE
    assert "Keep THEIRS quiet." in read(saved(tmp_path / "a.eml", message(text)))


@pytest.mark.parametrize(
    "markup",
    [
        "<div class=x_gmail_quote>Bo:<div>THEIRS</div>THEIRS</div>",
        "<blockquote type=cite>THEIRS<blockquote>THEIRS</blockquote>THEIRS</blockquote>",
        "<div id=divRplyFwdMsg>Bo</div><p>THEIRS",
        "<hr><p>THEIRS",
        "<div class=quoteHeader>On 5 March 2024, Bo wrote:</div><div>THEIRS</div>",
        "<div style='border-left: 1px solid'>THEIRS<![x]></div>",
        "<div style='border:none;border-top:solid red'>Bo</div><p>THEIRS",
    ],
)
def test_the_html_part_shows_a_quotation_that_the_plain_part_does_not(tmp_path, markup):
    mail = message(f"{BODY}\nTHEIRS", html=f"<p>{MINE[0]}<p>{MINE[1]}{markup}")
    assert read(saved(tmp_path / "a.eml", mail)) == MINE


def test_answers_between_quotations_and_a_postscript_are_kept(tmp_path):
    text = (
        f"On 5 March 2024, {BO}\nwrote:\n> THEIRS?\nYes.\n>> THEIRS\n> THEIRS?\n\nNo.\n\n"
        "Best wishes,\nA. R.\n7 THEIRS Lane\n\nP.S. Bring tea.\n"
    )
    kept = " ".join(read(saved(tmp_path / "a.eml", message(text))))
    assert kept == "Yes. No. Best wishes, A. R. P.S. Bring tea."
    signed = message(f"{BODY}\nAda Reed | THEIRS Office\n\nTHEIRS is registered in Leith.")
    assert read(saved(tmp_path / "a.eml", signed)) == MINE


ORDINARY = [
    "Thanks for sending the draft of {}.",
    "Can we move the {} meeting to 10:30 on 5 March 2024?",
    "I need two things for {}:\n\n- the keys to the shed\n- a long ladder",
    "Note: the {} room is closed until 14.00 on 3/4/2024.",
    "The plan for {} is at https://example.org/plan, and the budget is 4,500 euros.",
    "Write to bo@example.net about {} before 12 May 2024.",
    "1. Book the hall for {}.\n2. Tell the others.",
    "From: Leith\nTo: {}",
    "She said -- and I agree -- that {} is *really* too far.",
    "I have two worries about {}: the cost, and the weather in the hills at that time of year.",
    "***Please*** do not forget {}!",
    "We walked from the station to {} and back again, which took far longer than anyone expected.",
]


def test_ordinary_mail_keeps_at_least_97_percent_of_the_owners_sentences(tmp_path):
    rng = random.Random(0)
    mails, places = [], []
    for number in range(300):
        paragraphs = ["Hi Bo,"]
        for template in rng.sample(ORDINARY, rng.randint(1, 5)):
            places.append(f"Place{len(places)}x")
            lines = template.format(places[-1]).split("\n")
            paragraphs.append("\n".join(textwrap.fill(line, 72) for line in lines))
        paragraphs.append(rng.choice(["Best,\nAda", "Ada", "-- \nAda Reed", "See you."]))
        is_reply = number % 2
        text = "\n\n".join([*paragraphs, random_layout(rng) * is_reply])
        mails.append(message(text, Subject="Re: Plans" if is_reply else "Plans"))
    kept = " ".join(read(saved(tmp_path / "a.mbox", mbox(*mails))))
    assert "THEIRS" not in kept
    assert sum(place in kept for place in places) >= 0.97 * len(places)


def test_an_author_is_an_exact_name_or_address(tmp_path):
    senders = [ADA, ADA, "Mary Ada <mary.ada@example.org>", '"Lund, Bo" <bo@example.net>', ""]
    mails = [message(f"Mail {number}.", sender) for number, sender in enumerate(senders)]
    path = saved(tmp_path / "a.mbox", mbox(*mails))
    for author in ("ada@example.org", "ADA REED", ADA):
        assert read(path, author=author) == ["Mail 0.", "Mail 1."]
    assert read(path, author="Lund, Bo") == ["Mail 3."]
    assert read(path, author="Mary Ada, bo@example.net") == ["Mail 2.", "Mail 3."]
    assert len(read(path, public=True)) == 5
    with pytest.raises(seqling.SeqlingError, match="'Ada', who wrote none"):
        read(path, author="Ada")
    with pytest.raises(seqling.SeqlingError, match=r"by Ada Reed <.*> \(2\).* as --author"):
        read(path)


def test_a_sent_folder_or_label_shows_the_owner(tmp_path):
    mine, theirs = message(BODY), [message(f"THEIRS {number}.", BO) for number in range(3)]
    saved(tmp_path / "thunderbird" / "Sent", mbox(mine))
    saved(tmp_path / "thunderbird" / "Sent.msf", "// THEIRS index")
    saved(tmp_path / "thunderbird" / "Inbox", mbox(*theirs))

    with closing(mailbox.Maildir(tmp_path / "maildir")) as inbox:
        inbox.add(theirs[0])
        inbox.add_folder("Gesendet").add(mine)

    for folder, mail in (("Sent Messages", mine), ("INBOX", theirs[0])):
        data = tmp_path / "apple" / f"{folder}.mbox" / "Data"
        notes = b"<?xml version='1.0'?><plist>THEIRS</plist>"
        saved(data / "Messages" / "1.emlx", b"%d\n%s%s" % (len(bytes(mail)), bytes(mail), notes))
        saved(data / "Attachments" / "1" / "a.txt", "THEIRS.")

    spam = message("THEIRS.", BO, X_Gmail_Labels="Spam")
    saved(tmp_path / "takeout.mbox", mbox(spam, message(BODY, X_Gmail_Labels="Opened,Sent"), spam))
    for path in tmp_path.iterdir():
        assert read(path) == MINE, path
    with pytest.raises(seqling.SeqlingError, match="not clear"):
        read(tmp_path / "thunderbird" / "Inbox")


def test_a_greeting_is_no_sign_but_a_recipients_name_before_a_colon_is(tmp_path):
    reply = message(f"Hola Bo:\n\n{BODY}", To=BO, Subject="Re: Plans")
    assert read(saved(tmp_path / "a.eml", reply)) == ["Hola Bo:", *MINE]
    thread = f"{BODY}\nBo escribió:\n{THEIRS}\n\nOn 5 March 2024, Cy wrote:\n> Older."
    assert read(saved(tmp_path / "a.eml", message(thread, To=BO))) == MINE


def test_only_the_first_text_of_a_mixed_message_is_read(tmp_path):
    mail = message(BODY)
    mail.add_attachment("<p>THEIRS<hr>", "html", disposition="inline")
    assert read(saved(tmp_path / "a.eml", mail)) == MINE


def test_delivered_forged_or_unreadable_mail_does_not_make_its_sender_the_owner(tmp_path):
    delivered = message(THEIRS, BO, Delivered_To="ada@example.org")
    unreadable = f"From: {ADA}\nSubject: x\n\n".encode() + b"Caf\xe9."
    for box in (mbox(delivered), mbox(unreadable, message(THEIRS, BO))):
        with pytest.raises(seqling.SeqlingError, match="not clear"):
            read(saved(tmp_path / "a.mbox", box))
    forged = mbox(message(BODY, X_Gmail_Labels="Sent"), message(THEIRS, X_Gmail_Labels="Spam"))
    assert read(saved(tmp_path / "a.mbox", forged)) == MINE


def test_a_mail_about_a_password_or_in_answer_to_a_question_about_one_is_left_out(tmp_path):
    answers = [message("THEIRS.", Subject="The PIN"), message("THEIRS.\n\n> Hi. Which password?")]
    assert read(saved(tmp_path / "a.mbox", mbox(message(BODY), *answers))) == MINE


def test_text_that_someone_else_wrote_too_is_left_out(tmp_path):
    news = "The doctor says that THEIRS will need an operation."
    pasted = [
        f"{BODY}\n{textwrap.fill(news, 40)} THEIRS.",
        f'We should visit her soon, I think, now that she writes: "{news}"',
    ]
    mails = [message(f"{news} THEIRS.", BO), *map(message, pasted)]
    kept = " ".join(read(saved(tmp_path / "a.mbox", mbox(*mails)), author=ADA))
    assert "THEIRS" not in kept and all(sentence in kept for sentence in [*MINE, "We should"])


def test_a_mailbox_reads_the_same_gzipped_piped_in_utf_16_or_as_lines(tmp_path, served):
    box = mbox(message(BODY), message(THEIRS, BO))
    forms = [gzip.compress(box), box.replace(b"\n", b"\r\n"), box.decode().encode("utf-16")]
    for form in [*forms, box.replace(b"\n", b"\r")]:
        assert read(saved(tmp_path / "box", form), author=ADA) == MINE
    assert read(box.decode().splitlines(), author=ADA) == MINE
    learn = ["learn", served["typist"], "--personal", tmp_path / "me"]
    assert "not clear" in run(*learn, stdin=box, status=1).stderr
    for form in (box, gzip.compress(box)):
        assert run_json(*learn, "--author", ADA, stdin=form)[0]["sentences"] == len(MINE)
    assert b"theirs" not in (tmp_path / "me").read_bytes().lower()


def test_a_large_mailbox_splits_the_same_wherever_its_blocks_end(tmp_path, monkeypatch):
    mails = [message(f"Mail {number}.\nFrom here on, too.") for number in range(40)]
    path = saved(tmp_path / "a.mbox", mbox(*mails))
    whole = read(path)
    assert len(whole) == 41  # The repeated sentence counts once.
    for size in range(400, 460):
        monkeypatch.setattr("seqling.reading.lines._BLOCK_BYTES", size)
        assert read(path) == whole


@pytest.mark.parametrize(
    ("content_type", "body", "expected"),
    [
        ("; charset=gb2312", "我们去镕城".encode("gbk"), "我们去镕城"),
        ("; charset=iso-8859-1", "It’s “ours”".encode("cp1252"), "It’s “ours”"),
        ("; charset=ks_c_5601-1987", "똠방각하".encode("cp949"), "똠방각하"),
        ("", "Süße Träume".encode(), "Süße Träume"),
        ("; format=flowed; delsp=yes", b"the har \nbour", "the harbour"),
        ("; format=Flowed", b"the \nHarbour\n> THEIRS \n> THEIRS", "the Harbour"),
        ("; charset=us-ascii", "It’s ours".encode("cp1252"), "It’s ours"),
        ("; charset=gb2312", "好😀".encode("gb18030"), "好😀"),
        ("; charset=utf-7", b"Go+2AA-.", "Go."),
        ("", b">From Monday on", "From Monday on"),
    ],
)
def test_a_body_is_decoded_as_its_sender_meant(tmp_path, content_type, body, expected):
    headers = f"From: {ADA}\nContent-Type: text/plain{content_type}\n\n"
    assert read(saved(tmp_path / "a.eml", headers.encode() + body)) == [expected]


def test_a_message_past_a_limit_is_skipped_and_counted(tmp_path):
    start = f"From: {ADA}\nSubject: x\n"
    nested = "".join(
        f"Content-Type: multipart/mixed; boundary=b{depth}\n\n--b{depth}\n" for depth in range(3000)
    )
    bad = [
        f"From: {'(' * 3000}\nSubject: x\n\nTHEIRS",
        f"{start}{nested}\nTHEIRS",
        f"{start}\n{'THEIRS ' * limits.LINE_CHARACTERS}",
        f"{start}Content-Type: text/plain; charset=none\n\nTHEIRS",
    ]
    good = [message(f"This is mail {number}.") for number in range(10)]
    path = saved(tmp_path / "a.mbox", mbox(*map(str.encode, bad), *good))
    preview = run_json("train", "words", path, "--dry-run")[0]
    assert preview["examples"] == 10 and all(
        count in preview["left out"] for count in ("too deep a nesting (3)", "decoded (1)")
    )
