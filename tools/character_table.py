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

from seqling.jobs.couplets.characters import CODES, TABLE, longest_matches

LEVEL, OBLIQUE = 1, -1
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

Forms = dict[str, list[str]]


def opencc_table(name: str) -> Forms:
    root = Path(opencc.__file__).parent / "clib"
    with tempfile.TemporaryDirectory() as folder:
        source, text = root / "share" / "opencc" / f"{name}.ocd2", Path(folder) / "table"
        command = [root / "bin" / "opencc_dict", "-i", source, "-o", text]
        subprocess.run([*command, "-f", "ocd2", "-t", "text"], check=True)
        rows = map(str.split, text.read_text(encoding="utf-8").splitlines())
        return {key: forms for key, *forms in rows if key[0] != "#"}


def conversions(characters: Forms, phrases: Forms) -> dict[str, str]:
    """Each character's usual form, and the phrases that shorter entries would convert wrongly."""
    found = {own: forms[0] for own, forms in characters.items() if forms[0] != own}
    found = {own: form for own, form in found.items() if ord(own) in CODES and ord(form) in CODES}
    for phrase in sorted((own for own in phrases if len(own) <= 4), key=len):
        form = phrases[phrase][0]
        is_plain = all(ord(own) in CODES for own in phrase + form) and len(form) == len(phrase)
        if is_plain and longest_matches(phrase, found) != form:
            found[phrase] = form
    return found


def class_of(syllable: str) -> int:
    marks = set(unicodedata.normalize("NFD", syllable))
    return LEVEL if marks & {"\u0304", "\u0301"} else OBLIQUE if marks & {"\u030c", "\u0300"} else 0


def mandarin(simplified: dict[str, str]) -> dict[str, list[int]]:
    """Each character's usual class, then the other if one in 25 of its words has it."""
    in_words = defaultdict(Counter)
    for phrase, syllables in phrases_dict.items():
        for character, (first, *_) in zip(phrase, syllables, strict=False):
            in_words[character][class_of(first)] += 1
    found = {}
    for code in CODES:
        own = chr(code)
        if listed := [c for s in pinyin_dict.get(code, "").split(",") if (c := class_of(s))]:
            uses, other = in_words[simplified.get(own, own)], -listed[0]
            is_common = other in listed and uses[other] >= max(uses.total() / 25, 1)
            found[own] = [listed[0], *[other] * (is_common and own not in SHIFTING)]
    return found


def classical(own: str, forms: list[str], spoken: list[int], plain: str) -> list[int]:
    """The Guangyun has many readings that verse never uses. Those that live on are kept."""
    if own in NEW_WORDS:
        return spoken
    tones = {entry.音韻地位.聲 for form in forms for entry in guangyun.query字頭(form)}
    tones = tones or ({"入"} if plain in ENTERING else set())
    classes = {LEVEL if tone == "平" else OBLIQUE for tone in tones}
    if len(classes) == 1:
        found = [*classes]
    elif "入" in tones and plain in ENTERING:
        found = [OBLIQUE]
    else:
        found = spoken or sorted(classes)
    return [found[0], -found[0]] if plain in READ_BOTH_WAYS else found


def lean(own: str, classes: list[int]) -> int:
    if len(classes) < 2:
        return 2 * sum(classes)
    for tone in classes:
        if own in ALWAYS[tone]:
            return 2 * tone
        if own in USUALLY[tone]:
            return tone
    return classes[0]


def table() -> dict[str, object]:
    forms, plain_forms = opencc_table("STCharacters"), opencc_table("TSCharacters")
    simplified = conversions(plain_forms, opencc_table("TSPhrases"))
    spoken, groups = mandarin(simplified), defaultdict(str)
    for own in map(chr, CODES):
        modern = spoken.get(own, [])
        plain = simplified.get(own, own)
        # The rhyme book may keep a reading under another shape of the same character: 為 under 爲.
        twins = shapes if len(shapes := forms.get(plain, [])) == 1 else []
        old = classical(own, [*forms.get(own, [own]), *twins], modern, plain)
        if old:
            groups[f"{lean(own, old)} {lean(own, modern)}"] += own
    return {
        "leans": dict(sorted(groups.items())),
        "only_simplified": "".join(
            c for c, own in forms.items() if c not in own and ord(c) in CODES
        ),
        "only_traditional": "".join(
            c for c, own in plain_forms.items() if c not in own and ord(c) in CODES
        ),
        "to_simplified": " ".join(key + form for key, form in simplified.items()),
        "to_traditional": " ".join(
            key + form for key, form in conversions(forms, opencc_table("STPhrases")).items()
        ),
    }


if __name__ == "__main__":
    TABLE.write_text(json.dumps(table(), ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
