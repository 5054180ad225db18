"""Finds the sentences that announce a secret which may look like any other word.

Nothing says which word of such a sentence is the secret, so none of it is learnt.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import regex

# Each is written in lower case, by language. A stem matches within a word too, as it must in
# compounds, before endings and in scripts without spaces.
_PASSWORD_STEMS = {
    "English": r"pass?[ -]?word|pass ?phrase|pass ?code|passwd|\b(?:pass|login|p/w) ?[:=]|\bp/w\b"
    r"|(?:recovery|seed) phrase|(?:wi-?fi|door|alarm|access) (?:code|key|pass)|\bpass wi-?fi",
    "Afrikaans": "wagwoord",
    "Albanian": "fjal[eë]kalim",
    "Amharic": "የይለፍ ?ቃ",
    "Arabic": "كلم[ةه] (?:ال)?(?:مرور|سر)|(?:رقم|رمز) (?:ال)?(?:سر|مرور)|باسو?ورد",
    "Armenian": "գաղտնաբառ",
    "Azerbaijani, Turkish": r"[şs]ifre|şifrə|parola(?:m|n|s[ıi]|y[ıi]| ?:)|\Aparola\b",
    "Basque": "pasahitz",
    "Bengali": "পাসও(?:য়|য়)ার্ড",
    "Bosnian, Croatian, Serbian": r"lozin[kc]|zapork|šifr|лозин[кц]|шифр",
    "Bulgarian, Russian, Ukrainian": "парол|п[иі]н-?код",
    "Burmese": "စကားဝှက်",
    "Catalan": "contrasenya",
    "Chinese": "密[码碼]|口令|[验驗][证證][码碼]",
    "Czech, Slovak": r"\bhesl",
    "Danish, Norwegian": "adgangskode|kodeord|passord|pin-?kod",
    "Dutch": "wachtwoord|paswoord|pincode|toegangscode",
    "Estonian": "parool|salasõna",
    "Filipino, Indonesian, Malay": r"\bsandi(?:nya|ku|mu)?\b|kata ?(?:sandi|laluan)",
    "Finnish": "salasan|tunnusluku|pin-?kood",
    "French": "(?:mots?|phrases?)[ -]de[ -]passe|code (?:secret|confidentiel|d.accès)|digicode"
    "|clé wi-?fi",
    "Georgian": "პაროლ",
    "German": "passw[oö]rt|paßwort|kennw[oö]rt|geheimzahl|geheimnummer"
    "|zugangs(?:code|daten)|(?:wlan|netzwerk)-?schlüssel",
    "Greek": "κωδικ|συνθηματικ",
    "Gujarati": "પાસવર્ડ",
    "Hausa": "kalmar (?:sirri|wucewa)",
    "Hebrew": "סי?סמ[אהת]|קוד (?:ה)?סודי",
    "Hindi, Marathi, Nepali": "पासवर्ड|कूटशब्द",
    "Hungarian": "jelsz[oóa]|pin-?kód",
    "Icelandic": "lykilorð",
    "Italian": "parola d.ordine|codice segreto",
    "Japanese": "パスワード|パスコード|パスフレーズ|暗証|合言葉",
    "Kannada": "ಪಾಸ್.?ವರ್ಡ",
    "Korean": "비밀 ?번호|비번|암호|패스워드",
    "Latvian": r"\bparol[ei]\s+ir\b",
    "Lithuanian": "slaptažod",
    "Malayalam": "പാസ്.?വേ",
    "Persian": r"گذر.?واژه|پسورد|کلمه.? ?عبور|\bرمز",
    "Polish": r"\bhas[łl][oae]|\bhaśle",
    "Portuguese": r"\bsenhas?\b|palavras?[ -]passe",
    "Punjabi": "ਪਾਸਵਰਡ",
    "Romanian": r"\bparol(?:ă|ei)|\bparola (?:este|mea|ta|de|pentru|nou|la wi)",
    "Slovene": r"\bgesl[oaeu]",
    "Spanish": r"contrase[ñn]a|\bclaves?\b",
    "Swahili": "nenosiri|nywila|neno la siri",
    "Swedish": "lösenord",
    "Tamil": "கடவுச்.?சொ",
    "Telugu": "పాస్.?వర్డ",
    "Thai": "รหัส|พาสเวิร์ด",
    "Urdu": "پاس.?ورڈ",
    "Vietnamese": "m[ậa]t (?:kh[ẩa]u|mã)",
    "Welsh": "cyfrinair",
}
# These match only as words of their own, though Chinese may stand right beside them.
_ABBREVIATIONS = "pin|pins|pwd?|mdp|nip|puk|пин|пін|पिन|পিন|پین"
_CODE_WORDS = "codes?|key|token|otp|combination|código|codice|kode?|kód|код"
_LETTER = r"[a-zà-žа-яіё\u0600-\u09ff]"
_AT_SIGN = "at|arroba|arobase|chiocciola|собака|apenstaartje|małpa"
_DOT = "dot|punto|ponto|point|punkt|punt|kropka|точка"

# These three are matched against a sentence in its plain form.
PASSWORD = regex.compile(
    "|".join(_PASSWORD_STEMS.values()) + rf"|(?<!{_LETTER})(?:{_ABBREVIATIONS})(?!{_LETTER})"
)
SPELT_ADDRESS = regex.compile(  # Such as "ann at example dot nl".
    rf"\b(?:{_AT_SIGN}) [\w.-]+ (?:{_DOT}) [a-z]{{2,3}}\b(?: ?[.,!?]|\Z)|\bat [\w.-]+ dot \w"
)
CODE_WORD = regex.compile(rf"\b(?:{_CODE_WORDS})\b")
# A sentence about a code or a key is a secret only if it also has something of this shape.
CODE_SHAPE = regex.compile(r"\d{3}|\p{Lu}{4}|\d\d?[ -]\d\d?[ -]\d")
# After any other ending, such as a colon or a question mark, the secret may be yet to come.
CLOSED = regex.compile(r"(?r)[.!。！।۔][^\p{L}\p{N}:：]{0,9}\Z")
# The start of an item in a list, or a sentence of one word.
LIST_ITEM = regex.compile(r"[-*•–]\s|\d\d?[.)]\s|[!-~]*[^\s.!?]\Z|[^:.!?]{1,30}:\s\S+\Z")
_INVISIBLE = regex.compile(r"\p{Cf}")


def without_secret_sentences(paragraphs: Iterable[Sequence[str]]) -> list[str]:
    """Return the sentences of these paragraphs that neither announce a secret nor may be one."""
    paragraphs = list(paragraphs)
    return [
        sentence
        for sentences, marks in zip(paragraphs, mark_secret_sentences(paragraphs), strict=True)
        for sentence, is_secret in zip(sentences, marks, strict=True)
        if not is_secret
    ]


def mark_secret_sentences(paragraphs: Iterable[Sequence[str]]) -> Iterator[list[bool]]:
    """Yield, for the sentences of each paragraph, whether each announces a secret or may be one.

    A mention of a password also covers the next sentence in its paragraph, and any list after that.
    If it has no full stop, the next sentence is covered even in another paragraph.
    """
    is_awaited = False  # The next sentence may be the secret.
    is_near = False  # It may be, if it is an item in a list.
    for sentences in paragraphs:
        marks = []
        for position, sentence in enumerate(sentences, 1):
            is_covered = is_awaited or (is_near and bool(LIST_ITEM.match(sentence)))
            plain = _plain_form(sentence)
            is_mention = _has_password_word(plain)
            marks.append(is_covered or is_mention or _gives_code_or_address(sentence, plain))
            is_awaited = is_mention and (position < len(sentences) or not CLOSED.search(sentence))
            is_near = is_covered or is_mention
        yield marks


def mentions_password(text: str) -> bool:
    """Return whether a text has the word password or PIN, in any language that is listed."""
    return _has_password_word(_plain_form(text))


def _has_password_word(plain: str) -> bool:
    return any(map(_may_start_mention, plain.split())) and bool(PASSWORD.search(plain))


@lru_cache(maxsize=1 << 17)
def _may_start_mention(word: str) -> bool:
    """Return whether PASSWORD may match from within a word. The cache spares most searches."""
    match = PASSWORD.search(f"{word} ", partial=True)
    return bool(match and match.start() < len(word))


def announces_secret(sentence: str) -> bool:
    """Return whether a sentence mentions a password, or gives a code or a spelt-out address."""
    plain = _plain_form(sentence)
    return _has_password_word(plain) or _gives_code_or_address(sentence, plain)


def _gives_code_or_address(sentence: str, plain: str) -> bool:
    gives_code = CODE_WORD.search(plain) and CODE_SHAPE.search(sentence)
    return bool(gives_code or SPELT_ADDRESS.search(plain))


def _plain_form(text: str) -> str:
    """Return a text in lower case, without wide letters, odd spaces or invisible marks."""
    if not text.isascii():
        # The capital of Turkish i would become two characters.
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).replace("İ", "i")
    return text.lower()
