"""What the tests of reading share: a way to read a file's sentences, and made-up mail and words."""

from email.message import EmailMessage

from seqling.jobs.words.options import WordOptions
from seqling.jobs.words.tokenize.tokenizer import UnicodeTokenizer
from seqling.jobs.words.writing.files import read_writings
from seqling.jobs.words.writing.sentences import sentences_to_learn
from seqling.reading.inputs import Inputs

ADA = "Ada Reed <ada@example.org>"
BO = "Bo Lund <bo@example.net>"
SCRIPTS = [
    "abcdefghijklmnopqrstuvwxyzäéø",
    "абвгдежзиклмнопрстуф",
    "αβγδεζηθικλμνξοπρστ",
    "ابتثجحخدذرزسشصضطعغفق",
    "אבגדהוזחטיכלמנסעפצקר",
    "कखगघचछजझटठडतथदनपफबािु",
    "กขคงจฉชซญดตถทนบปผ",
    "差出人送信日時宛先件名主题发收",
    "가나다라마바사아자차카타파하",
]
DIGITS = ["0123456789", "0123456789", "٠١٢٣٤٥٦٧٨٩", "۰۱۲۳۴۵۶۷۸۹", "०१२३४५६७८९"]


def read(data, **options):
    """Return the sentences that a model would learn from this data."""
    writings = read_writings(Inputs(data), None, WordOptions(**options))
    return sentences_to_learn(writings, UnicodeTokenizer(is_segmented=False)).learnt


def message(text, sender=ADA, html=None, **headers):
    """Return a mail with an attachment, and with a plain body, an HTML one, or both."""
    mail = EmailMessage()
    for name, value in {"From": sender, "Subject": "Plans", **headers}.items():
        mail[name.replace("_", "-")] = value
    mail.set_content(text or html, "plain" if text else "html", cte="quoted-printable")
    if text and html:
        mail.add_alternative(html, "html")
    mail.add_attachment(b"Attached words.", "text", "plain", filename="a.txt")
    return mail


def mbox(*messages):
    """Return the bytes of a mailbox with these messages."""
    separator = b"From - Tue Mar  5 15:04:05 2024\n"
    return b"".join(separator + bytes(mail) + b"\n" for mail in messages)


def saved(path, content):
    """Write text, bytes or a mail to a file, and return its path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else bytes(content))
    return path


def random_words(rng, script, most):
    """Return up to `most` made-up words in a script."""
    # The first letters of each script can start a word.
    words = (
        rng.choice(script[:9]) + "".join(rng.choices(script, k=rng.randint(1, 6)))
        for _ in range(rng.randint(1, most))
    )
    return " ".join(words)


def in_digits(text, digits):
    """Return a text with its digits in another script."""
    return text.translate(str.maketrans("0123456789", digits))
