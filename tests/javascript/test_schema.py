"""js/src/schema.js declares all that Python writes, and `load` refuses an export that differs."""

import copy
import json
import subprocess

import onnx
import pytest
from helpers import FIXTURES, need_npm

import seqling
from benchmarks.parity import PACKAGE

MODELS = {
    "pairs": "format-2/stepping.seqling",  # None of its nullable groups is null.
    "couplets": "format-1/couplets.seqling",
    "words": "format-2/words.seqling",
    "chars": "format-1/items.seqling",
    "tags": "format-3/tags.seqling",
}
# The keys inside these tables are data, so any of them may be absent.
TABLES = {
    "lexicon", "replacements", "state", "pressed", "contractions", "roles",
    "casing.PLAIN", "casing.TURKIC_LOWER", "casing.TURKIC_UPPER", "casing.BARE",
}  # fmt: skip
OPTIONAL = {"couplets": {"lexicon", "lexicon_ignores_case"}}


def run_node(program, argument):
    """Run a module that has `input`, a copy of `argument`, and return the JSON that it prints."""
    opening = """import { json } from "node:stream/consumers";
        const input = await json(process.stdin);"""
    command = ["node", "--input-type=module", "-e", opening + program]
    printed = subprocess.check_output(command, input=json.dumps(argument).encode(), cwd=PACKAGE)
    return json.loads(printed)


class Export:
    """A fresh export of one job, from which copies with other metadata are made."""

    def __init__(self, job, folder):
        self.job = job
        self.folder = folder
        seqling.export(FIXTURES / MODELS[job], folder / "whole.onnx")
        self.graph = onnx.load(folder / "whole.onnx")
        self.entries = {entry.key: json.loads(entry.value) for entry in self.graph.metadata_props}

    def changed(self, path, *, to=None, remove=False):
        """Return a copy of the metadata entries with the key at `path` set or removed."""
        entries = copy.deepcopy(self.entries)
        *parents, last = path
        for group in entries.values():
            if path[0] not in group:
                continue
            for parent in parents:
                group = group[parent]
            if remove:
                del group[last]
            else:
                group[last] = to
        return entries

    def refusals(self, variants):
        """Return the message with which `load` refuses each variant of the metadata, or None."""
        files = [str(self.folder / f"{number}.onnx") for number in range(len(variants))]
        for file, entries in zip(files, variants, strict=True):
            texts = {key: json.dumps(entry) for key, entry in entries.items()}
            onnx.helper.set_model_props(self.graph, texts)
            onnx.save(self.graph, file)
        program = """import { load, SeqlingError } from "seqling";
            const messages = [];
            for (const file of input) {
                try {
                    await (await load(file)).release();
                    messages.push(null);
                } catch (error) {
                    if (!(error instanceof SeqlingError)) throw error;
                    messages.push(error.message);
                }
            }
            console.log(JSON.stringify(messages));"""
        return run_node(program, files)

    @property
    def merged(self):
        """The two entries as one object, which is what a schema describes."""
        return self.entries["seqling"] | self.entries["seqling.library"]


@pytest.fixture(scope="module", params=MODELS)
def export(request, tmp_path_factory):
    need_npm()
    return Export(request.param, tmp_path_factory.mktemp(request.param))


def key_paths(value, path=()):
    """Yield the path to every key at any depth. A list's first item stands for all of them."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield (*path, key)
            yield from key_paths(member, (*path, key))
    elif isinstance(value, list) and value:
        yield from key_paths(value[0], (*path, 0))


def dotted(path):
    return ".".join(map(str, path))


def required_paths(export):
    """Return the paths of the keys that every export of this job must have."""
    # A wrong version has a message of its own.
    exempt = {"version", *OPTIONAL.get(export.job, ())}
    return [
        path
        for path in key_paths(export.merged)
        if dotted(path) not in exempt
        and dotted(path[:-1]) not in TABLES
        and not dotted(path).startswith("lemmas.")  # Tables within a table.
    ]


def test_every_key_that_python_writes_is_declared(export):
    # The parser returns only declared keys, so an undeclared one is lost on the way.
    program = """import { parseMetadata } from "./src/schema.js";
        import { Pattern } from "./src/text.js";
        function asWritten(key, value) {
            if (value instanceof Map) return Object.fromEntries(value);
            return value instanceof Pattern ? { pattern: value.source } : value;
        }
        console.log(JSON.stringify(parseMetadata(input), asWritten));"""
    assert set(export.entries) == {"seqling", "seqling.library"}
    assert run_node(program, export.merged) == export.merged


def test_an_export_without_any_one_key_is_refused_by_that_name(export):
    paths = required_paths(export)
    messages = export.refusals([export.changed(path, remove=True) for path in paths])
    assert len(paths) > 20
    assert messages == [
        f'The key "{dotted(path)}" is missing in this export\'s metadata. Export the model again.'
        for path in paths
    ]


def test_a_value_of_the_wrong_kind_is_refused_by_its_key(export):
    paths = required_paths(export)
    # No key may hold a list of nulls, whether it is a list, a group or a single value.
    messages = export.refusals([export.changed(path, to=[None]) for path in paths])
    for path, message in zip(paths, messages, strict=True):
        assert message.startswith(f'The key "{dotted(path)}') and " is not " in message


def test_an_unknown_job_or_version_is_refused_and_an_unknown_key_is_ignored(export):
    job, version, no_version, extra_key = export.refusals(
        [
            export.changed(["job"], to="songs"),
            export.changed(["version"], to=3),
            export.changed(["version"], remove=True),
            export.changed(["programs", "added_later"], to=[1]),
        ]
    )
    assert 'The key "job" is not one of pairs, couplets, words, chars, tags' in job
    assert version == no_version and "another version" in version
    assert extra_key is None
