"""Write the couplets job's table of tones and scripts: python tools/character_table.py

Mandarin readings are pypinyin's. Classical ones are the Guangyun's (廣韻), from tshet-uinh: the
Pingshui rhymes (平水韵) merge its rhymes and keep its tones. The scripts are OpenCC's. Importing
these would take longer than the rest of a first answer, and an export could not carry them.
"""

import json
import subprocess
import tempfile
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path

import opencc
from pypinyin.phrases_dict import phrases_dict
from pypinyin.pinyin_dict import pinyin_dict
from tshet_uinh import 資料 as guangyun

from seqling.jobs.couplets.characters import (
    CODE_POINTS,
    MAX_PHRASE_LENGTH,
    TABLE_PATH,
    convert_by_longest_match,
)

# The two tone classes. Negating one gives the other.
LEVEL = 1
OBLIQUE = -1
NEUTRAL = 0
LEVEL_MARKS = {"\u0304", "\u0301"}  # Pinyin's first and second tones.
OBLIQUE_MARKS = {"\u030c", "\u0300"}  # The third and fourth.
# Verse reads these either way, though Mandarin has kept one class.
READ_BOTH_WAYS = "看望忘听醒过凭叹思吹论令胜任骑誉闻乘禁疏治污供要评探纵漫撞莹粗拖娆圈呆睁教观"
# Their second tone comes only from the word that follows.
SHIFTING = "一不"
# Entering tones that Mandarin made level, in characters or forms that the Guangyun lacks.
ENTERING = (
    "吃喝捏搁拙剥泼胳膊瞎贴叠跌脖鸭挖刮拨摸擦撒咳疙搭啄茁桌昨橘菊凸秃屉噎蝶碟峡匣颊茄迭捌拆刹撇着折"
)
# Dictionaries list the reading of modern prose first. These take the other far more often in
# couplets, going by the tones that they face at stressed places.
USUALLY = {
    LEVEL: "为為爲长長更弹彈干乾铺鋪差圈娆嬈拖粗呆睁睜颇頗筒興",
    OBLIQUE: "探擂壳殼萎蠡曲甸塞阙闕葛勒脊杠帖",
}
# Their other reading is a name or a rare word, which would only excuse a wrong tone.
ALWAYS = {LEVEL: "衣熏", OBLIQUE: "盛丽麗氏朴樸渐漸汗炮仔委"}
# The Guangyun has these shapes only for other words.
NEW_WORDS = "份咬够夠莉棵妈媽慌"

Forms = dict[str, list[str]]  # The forms in the other script, the usual one first.


def opencc_table(name: str) -> Forms:
    """Return one of OpenCC's conversion dictionaries, such as "STCharacters"."""
    root = Path(opencc.__file__).parent / "clib"
    binary_table = root / "share" / "opencc" / f"{name}.ocd2"
    with tempfile.TemporaryDirectory() as folder:
        text_table = Path(folder) / "table"
        command = [root / "bin" / "opencc_dict", "-i", binary_table, "-o", text_table]
        subprocess.run([*command, "-f", "ocd2", "-t", "text"], check=True)
        rows = map(str.split, text_table.read_text(encoding="utf-8").splitlines())
        return {key: forms for key, *forms in rows if not key.startswith("#")}


def is_covered(text: str) -> bool:
    """Return whether every character is in the range of code points that the table covers."""
    return all(ord(character) in CODE_POINTS for character in text)


def conversions(character_forms: Forms, phrase_forms: Forms) -> dict[str, str]:
    """Return each character's usual form, and the phrases that shorter entries convert wrongly."""
    entries = {}
    for character, (form, *_) in character_forms.items():
        if form != character and is_covered(character + form):
            entries[character] = form
    short_phrases = [phrase for phrase in phrase_forms if len(phrase) <= MAX_PHRASE_LENGTH]
    for phrase in sorted(short_phrases, key=len):
        form, *_ = phrase_forms[phrase]
        is_usable = is_covered(phrase + form) and len(form) == len(phrase)
        if is_usable and convert_by_longest_match(phrase, entries) != form:
            entries[phrase] = form
    return entries


def tone_class(syllable: str) -> int:
    """Return the tone class of a pinyin syllable, from its accent."""
    marks = set(unicodedata.normalize("NFD", syllable))
    if marks & LEVEL_MARKS:
        return LEVEL
    if marks & OBLIQUE_MARKS:
        return OBLIQUE
    return NEUTRAL


def mandarin_classes(to_simplified: dict[str, str]) -> dict[str, list[int]]:
    """Return each character's usual tone class, then the other if one in 25 of its words has it."""
    word_counts = defaultdict(Counter)  # For each character, how many words give it each class.
    for phrase, readings in phrases_dict.items():
        for character, (syllable, *_) in zip(phrase, readings, strict=False):
            word_counts[character][tone_class(syllable)] += 1
    classes_by_character = {}
    for code in CODE_POINTS:
        character = chr(code)
        syllables = pinyin_dict.get(code, "").split(",")
        listed_classes = [tone for tone in map(tone_class, syllables) if tone != NEUTRAL]
        if not listed_classes:
            continue
        usual = listed_classes[0]
        other = -usual
        counts = word_counts[to_simplified.get(character, character)]
        is_other_common = other in listed_classes and counts[other] >= max(counts.total() / 25, 1)
        has_both = is_other_common and character not in SHIFTING
        classes_by_character[character] = [usual, other] if has_both else [usual]
    return classes_by_character


def classical_classes(
    character: str, traditional_forms: list[str], modern_classes: list[int], simplified: str
) -> list[int]:
    """Return a character's tone classes in classical verse, the usual one first.

    The Guangyun has many readings that verse never uses. Those that live on in Mandarin are kept.
    """
    if character in NEW_WORDS:
        return modern_classes
    entries = [entry for form in traditional_forms for entry in guangyun.query字頭(form)]
    tones = {entry.音韻地位.聲 for entry in entries}
    if not tones and simplified in ENTERING:
        tones = {"入"}
    book_classes = {LEVEL if tone == "平" else OBLIQUE for tone in tones}
    if len(book_classes) == 1:
        classes = [*book_classes]
    elif "入" in tones and simplified in ENTERING:
        classes = [OBLIQUE]
    else:
        classes = modern_classes or sorted(book_classes)
    if simplified in READ_BOTH_WAYS:
        usual = classes[0]
        return [usual, -usual]
    return classes


def lean(character: str, classes: list[int]) -> int:
    """Return twice a character's only tone class, its usual class if it has both, or else 0."""
    if len(classes) < 2:
        return 2 * sum(classes)
    for tone in classes:
        if character in ALWAYS[tone]:
            return 2 * tone
        if character in USUALLY[tone]:
            return tone
    return classes[0]


def characters_by_lean(traditional_forms: Forms, to_simplified: dict[str, str]) -> dict[str, str]:
    """Return the characters grouped by their classical and modern leans, as in "-2 2"."""
    mandarin = mandarin_classes(to_simplified)
    groups = defaultdict(str)
    for character in map(chr, CODE_POINTS):
        simplified = to_simplified.get(character, character)
        forms = traditional_forms.get(character, [character])
        # The rhyme book may keep a reading under another shape of the same character: 為 under 爲.
        variant_forms = traditional_forms.get(simplified, [])
        if len(variant_forms) == 1:
            forms = forms + variant_forms
        modern = mandarin.get(character, [])
        classical = classical_classes(character, forms, modern, simplified)
        if classical:
            groups[f"{lean(character, classical)} {lean(character, modern)}"] += character
    return dict(sorted(groups.items()))


def only_in_one_script(character_forms: Forms) -> str:
    """Return the characters that never stay the same in the other script."""
    return "".join(
        character
        for character, forms in character_forms.items()
        if character not in forms and is_covered(character)
    )


def build_table() -> dict[str, object]:
    """Return the contents of characters.json."""
    traditional_forms = opencc_table("STCharacters")
    simplified_forms = opencc_table("TSCharacters")
    to_simplified = conversions(simplified_forms, opencc_table("TSPhrases"))
    to_traditional = conversions(traditional_forms, opencc_table("STPhrases"))
    return {
        "leans": characters_by_lean(traditional_forms, to_simplified),
        "only_simplified": only_in_one_script(traditional_forms),
        "only_traditional": only_in_one_script(simplified_forms),
        "to_simplified": " ".join(text + form for text, form in to_simplified.items()),
        "to_traditional": " ".join(text + form for text, form in to_traditional.items()),
    }


if __name__ == "__main__":
    content = json.dumps(build_table(), ensure_ascii=False, indent=1)
    TABLE_PATH.write_text(content + "\n", encoding="utf-8")
