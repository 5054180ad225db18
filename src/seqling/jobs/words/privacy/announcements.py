"""Finds the sentences that announce a secret which may look like any other word.

Nothing says which word of such a sentence is the secret, so none of it is learnt.
"""

from collections.abc import Iterable, Iterator

import regex

# Each is written in lower case, by language. A stem matches within a word too, as it must in
# compounds, before endings and in scripts without spaces.
_PASSWORD_STEMS = {
    "English": "pass ?word|pass-word|pass ?phrase|pass ?code|passwd",
    "Afrikaans": "wagwoord",
    "Albanian": "fjal[eë]kalim",
    "Amharic": "የይለፍ ?ቃ",
    "Arabic": "كلم[ةه] (?:ال)?(?:مرور|سر)|(?:رقم|رمز) (?:ال)?(?:سر|مرور)|باسو?ورد",
    "Armenian": "գաղտնաբառ",
    "Azerbaijani, Turkish": "[şs]ifre|şifrə|parola",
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
    "French": "(?:mots?|phrases?)[ -]de[ -]passe|code (?:secret|confidentiel|d.accès)|digicode",
    "Georgian": "პაროლ",
    "German": "passw[oö]rt|paßwort|kennw[oö]rt|geheimzahl|geheimnummer|zugangscode",
    "Greek": "κωδικ|συνθηματικ",
    "Gujarati": "પાસવર્ડ",
    "Hausa": "kalmar (?:sirri|wucewa)",
    "Hebrew": "סי?סמ[אהת]|קוד (?:ה)?סודי",
    "Hindi, Marathi, Nepali": "पासवर्ड|कूटशब्द",
    "Hungarian": "jelsz[oóa]|pin-?kód",
    "Icelandic": "lykilorð",
    "Italian": "parola d.ordine|codice segreto",
    "Japanese": "パスワード|パスコード|パスフレーズ|暗証|合言葉|ﾊﾟｽﾜｰﾄﾞ",
    "Kannada": "ಪಾಸ್.?ವರ್ಡ",
    "Korean": "비밀 ?번호|비번|암호|패스워드",
    "Latvian": r"\bparol[ei]\s+ir\b",
    "Lithuanian": "slaptažod",
    "Malayalam": "പാസ്.?വേ",
    "Persian": r"گذر.?واژه|پسورد|کلمه.? ?عبور|\bرمز",
    "Polish": r"\bhas[łl][oae]|\bhaśle",
    "Portuguese": r"\bsenhas?\b|palavras?[ -]passe",
    "Punjabi": "ਪਾਸਵਰਡ",
    "Romanian": r"\bparol[ăa]|\bparolei",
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

# These three are matched against a sentence in lower case.
PASSWORD = regex.compile(
    "|".join(_PASSWORD_STEMS.values())
    + rf"|(?<!{_LETTER})(?:{_ABBREVIATIONS})(?!{_LETTER})"
    # A mail address that is spelt out, such as "ann at example dot nl".
    + rf"|\b(?:{_AT_SIGN}) [\w.-]+ (?:{_DOT}) [a-z]{{2,3}}\b(?: ?[.,!?]|\Z)"
    + r"|\bat [\w.-]+ dot \w"
)
CODE_WORD = regex.compile(rf"\b(?:{_CODE_WORDS})\b")
# A sentence about a code or a key is a secret only if it also has something of this shape.
CODE_SHAPE = regex.compile(r"\d{3}|\p{Lu}{4}|\d\d?[ -]\d\d?[ -]\d")
# After any other ending, such as a colon or a question mark, the secret may be yet to come.
CLOSED = regex.compile(r"(?r)[.!。！।۔][^\p{L}\p{N}:：]*\Z")
LIST_ITEM = regex.compile(r"[-*•–]\s|\d\d?[.)]\s")


def mark_secret_sentences(sentences: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Yield each sentence of a text, with whether it announces a secret or may be the secret.

    An announcement with no full stop also covers the next sentence, and any list that follows.
    """
    is_awaited = False
    was_awaited = False
    for sentence in sentences:
        is_announcement = announces_secret(sentence)
        was_awaited = is_awaited or (was_awaited and bool(LIST_ITEM.match(sentence)))
        yield sentence, is_announcement or was_awaited
        is_awaited = is_announcement and not CLOSED.search(sentence)


def announces_secret(sentence: str) -> bool:
    """Return whether a sentence mentions a password or a PIN, or gives a code."""
    # The capital of Turkish i becomes two characters in lower case.
    lowered = sentence.replace("İ", "i").lower()
    if PASSWORD.search(lowered):
        return True
    return bool(CODE_WORD.search(lowered) and CODE_SHAPE.search(sentence))
