"""A real server on loopback."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
from helpers import flags, random_model, random_strings, run, run_json, serving

from seqling import limits
from seqling.ids import END

JSON_HEADERS = {"content-type": "application/json"}
LONG_GENERATION = {"model": "letters", "length": 10_000, "count": 10}


@pytest.fixture(scope="module")
def client(server):
    with httpx.Client(base_url=server, trust_env=False, timeout=60) as http_client:
        yield http_client


def close_to(value):
    """Return a JSON value in which each float equals any other that is near it."""
    if isinstance(value, dict):
        return {key: close_to(item) for key, item in value.items()}
    if isinstance(value, list):
        return [close_to(item) for item in value]
    return pytest.approx(value, abs=1e-4) if isinstance(value, float) else value


def wait_for_load(client, expected, seconds=20):
    """Wait until so many requests are under way, and return how many there are in the end."""
    deadline = time.monotonic() + seconds
    while True:
        count = client.get("health").json()["requests"]
        if count == expected or time.monotonic() >= deadline:
            return count
        time.sleep(0.01)


def post(client, path, **body):
    return client.post(path, json=body).json()


def test_answers_equal_the_command_lines_and_blank_items_keep_their_place(client, served):
    texts = ["abc", "", "gfQ", "  ", "é"]
    results = post(client, "predict", model="speller", inputs=texts, nbest=2)["results"]
    assert results == close_to(run_json("predict", served["speller"], *texts, "--nbest=2"))
    assert [bool(result["outputs"]) for result in results] == [True, False, True, False, True]

    results = post(client, "predict", model="poet", inputs=["春风"], pattern="?月")["results"]
    assert results == close_to(run_json("predict", served["poet"], "春风", "--pattern=?月"))

    for name, texts in (("speller", ["ab\tA B", "", "c\tD"]), ("typist", ["the cat", ""])):
        results = post(client, "score", model=name, inputs=texts)["results"]
        assert results == close_to(run_json("score", served[name], *texts))

    reply = post(client, "suggest", text="the c", n=2)
    assert [reply] == close_to(run_json("suggest", served["typist"], "the c", "-n", 2))


@pytest.mark.parametrize("name", ["letters", "typist"])
def test_a_stream_adds_up_to_the_command_lines_text(client, served, name):
    options = {"prompt": "the", "length": 300, "count": 2, "seed": 4}
    reply = client.post("generate", json={"model": name, **options})
    *pieces, last = map(json.loads, reply.iter_lines())
    texts = ["".join(piece["text"] for piece in pieces if piece["index"] == i) for i in (0, 1)]
    printed = run_json("generate", served[name], *flags(options))
    assert texts == [result["continuation"] for result in printed]
    assert last == {"done": True}


def test_the_models_and_the_description_are_listed(client):
    jobs = {model["name"]: model["job"] for model in client.get("models").json()["models"]}
    assert jobs == {"speller": "pairs", "poet": "couplets", "typist": "words", "letters": "chars"}
    openapi = client.get("openapi.json").json()
    assert {"/predict", "/suggest", "/generate", "/score", "/health"} <= set(openapi["paths"])
    assert "block" not in openapi["components"]["schemas"]["GenerateRequest"]["properties"]


def test_attention_follows_the_letters(client):
    explanation = post(client, "explain", model="speller", input="gab", output="G A B")
    assert (explanation["source"], explanation["target"]) == ([*"gab"], [*"GAB"])
    assert [sum(row) for row in explanation["attention"]] == pytest.approx([1] * 4, abs=0.01)
    peaks = [row.index(max(row)) for row in explanation["attention"]]
    assert peaks == sorted(peaks) and peaks[0] < peaks[-1]


@pytest.mark.parametrize(
    ("path", "body", "status", "field"),
    [
        ("predict", {"model": "speller"}, 422, "inputs"),
        ("predict", {"model": "speller", "input": ["a"]}, 422, "input"),
        ("predict", {"inputs": ["a"]}, 422, "model"),
        ("predict", {"model": "../speller.seqling", "inputs": ["a"]}, 404, "model"),
        ("predict", {"model": "letters", "inputs": ["a"]}, 422, "model"),
        ("predict", {"model": "speller", "inputs": ["a", 3]}, 422, "inputs.1"),
        ("predict", {"model": "speller", "inputs": ["a", "\ud800"]}, 422, "inputs.1"),
        ("predict", {"model": "speller", "inputs": ["a", "", "a\tb"]}, 422, "inputs.2"),
        ("predict", {"model": "speller", "inputs": ["a" * 1001]}, 422, "inputs.0"),
        ("predict", {"model": "speller", "inputs": ["a"] * 251}, 422, "inputs"),
        ("predict", {"model": "speller", "inputs": ["a" * 900] * 30}, 422, "inputs"),
        ("predict", {"model": "speller", "inputs": ["a"], "beam": 33}, 422, "beam"),
        ("predict", {"model": "speller", "inputs": ["a"], "beam": "2"}, 422, "beam"),
        (
            "predict",
            {"model": "speller", "inputs": ["a"], "strict_tones": True},
            422,
            "strict_tones",
        ),
        ("predict", {"model": "speller", "inputs": ["a"], "lexicon": "x.tsv"}, 422, "lexicon"),
        ("predict", {"model": "poet", "inputs": ["春风"], "pattern": "??月"}, 422, "pattern"),
        ("score", {"model": "speller", "inputs": ["no tab"]}, 422, "inputs.0"),
        ("suggest", {"text": "a", "n": 0}, 422, "n"),
        ("suggest", {"text": "a" * 10_001}, 422, "text"),
        ("suggest", {"text": "a", "block": "words.txt"}, 422, "block"),
        ("generate", {"model": "typist", "block": "words.txt"}, 422, "block"),
        ("generate", {"model": "letters", "temperature": float("nan")}, 422, "temperature"),
        ("generate", {"model": "letters", "length": 10_001}, 422, "length"),
        ("generate", {**LONG_GENERATION, "count": 11}, 422, "count"),
        ("explain", {"model": "speller", "input": " ", "output": "A"}, 422, "input"),
        ("predict", b"{oops", 422, "body"),
        ("predict", b"\xff\xfe\xfd", 400, "body"),
        ("predict", [], 422, "body"),
        ("predict", b" " * (limits.SERVED_BYTES + 1), 413, "body"),
    ],
    ids=lambda value: ascii(value)[:50],
)
def test_a_bad_request_is_refused_naming_the_field(client, path, body, status, field):
    content = body if isinstance(body, bytes) else json.dumps(body)
    reply = client.post(path, content=content, headers=JSON_HEADERS)
    assert (reply.status_code, reply.json()["field"]) == (status, field)
    assert reply.json()["error"].startswith(f"{field}: ") and "--" not in reply.text


def test_a_body_with_no_stated_length_is_cut_off_too(client):
    chunks = (b" " * 100_000 for _ in range(11))
    assert client.post("predict", content=chunks, headers=JSON_HEADERS).status_code == 413


def test_other_hosts_origins_and_forms_are_refused(client, server):
    body = {"model": "speller", "inputs": ["a"]}
    for headers, status in (
        ({"host": "example.test"}, 403),
        ({"host": "localhost.example.test:80"}, 403),
        ({"origin": "http://example.test"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
        ({"content-type": "text/plain"}, 415),
        ({"origin": server.rstrip("/")}, 200),
        ({"host": "localhost:8000"}, 200),
        ({"host": "[::1]:8000"}, 200),
    ):
        reply = client.post("predict", json=body, headers=headers)
        assert reply.status_code == status, headers
        assert "access-control-allow-origin" not in reply.headers
    assert client.get("docs").status_code == client.get("app.py").status_code == 404


def test_long_generations_block_nobody_and_end_when_their_clients_leave(client):
    with ExitStack() as streams:
        replies = [
            streams.enter_context(client.stream("POST", "generate", json=LONG_GENERATION))
            for _ in range(8)
        ]
        # These are kept, since dropping one would close its connection.
        line_iterators = [reply.iter_lines() for reply in replies]
        assert all("text" in json.loads(next(lines)) for lines in line_iterators)
        assert client.post("predict", json={"model": "speller", "inputs": ["ab"]}).is_success
        assert wait_for_load(client, 8) == 8
    # Left to run, they would take minutes.
    assert wait_for_load(client, 0, seconds=5) == 0


def test_a_search_for_new_items_that_finds_none_ends_when_its_client_leaves(tmp_path):
    # The model never ends an item, so each of 2,000 tries would take 10,000 steps.
    model = random_model("chars", 0, text={"read_as": "items"})
    model.contents.members[0]["output.bias"][END] = -500
    model.save(tmp_path / "m")
    with serving(tmp_path / "m") as (url, _), httpx.Client(base_url=url, trust_env=False) as client:
        with client.stream("POST", "generate", json={"length": 10_000}):
            assert wait_for_load(client, 1) == 1
        assert wait_for_load(client, 0, seconds=5) == 0


def test_past_the_queue_limit_a_request_is_refused_at_once(client):
    start = b"POST /score HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n"
    with ExitStack() as waiting:
        for _ in range(limits.SERVED_REQUESTS):
            connection = socket.create_connection(("127.0.0.1", client.base_url.port))
            waiting.enter_context(connection)
            connection.sendall(start + b"content-length: 10\r\n\r\n")
        assert wait_for_load(client, limits.SERVED_REQUESTS) == limits.SERVED_REQUESTS
        assert client.post("suggest", json={"text": ""}).status_code == 429
    assert wait_for_load(client, 0) == 0


def test_clients_at_once_each_get_their_own_answers(client, served):
    words = random_strings(200, alphabet="abcdefg")
    expected = run("predict", served["speller"], *words).stdout.splitlines()

    def ask(word):
        [result] = post(client, "predict", model="speller", inputs=[word])["results"]
        return result["outputs"][0]["text"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, words)) == expected


def test_no_text_is_logged_and_a_busy_port_is_named(served):
    with serving(served["speller"], served["typist"]) as (url, process):
        port = httpx.URL(url).port
        refused = run("serve", served["typist"], "--port", port, status=1)
        assert "another --host or --port" in refused.stderr
        with httpx.Client(base_url=url, trust_env=False) as client:
            assert client.post("generate?secret", json={"prompt": "secret"}).is_success
            assert client.post("predict", json={"inputs": ["secret"]}).is_success
            assert client.post("predict", json={"inputs": ["secret\t1"]}).is_client_error
        process.terminate()
        assert process.communicate(timeout=20) == ("", "")
    refused = run("serve", served["speller"], served["speller"], status=1)
    assert "both be named speller" in refused.stderr


def test_a_connection_whose_headers_never_end_is_closed(server):
    with socket.create_connection(("127.0.0.1", httpx.URL(server).port)) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n")
        connection.settimeout(6 * limits.SERVED_SECONDS)
        assert connection.recv(1) == b""


def test_a_tagger_answers_as_the_command_does(tagger, name_finder):
    texts = ["Dr. Fazo Wave kami du kami.", "", "le  kami."]
    with (
        serving(tagger, name_finder) as (url, _),
        httpx.Client(base_url=url, trust_env=False) as client,
    ):
        for path in (tagger, name_finder):
            for options, given in (({}, []), ({"tokenized": True}, ["--tokenized"])):
                results = post(client, "predict", model=path.stem, inputs=texts, **options)[
                    "results"
                ]
                assert results == close_to(run_json("predict", path, *texts, *given))
        assert (
            post(client, "predict", model="tagger", inputs=texts, labels="ner")["field"] == "labels"
        )
        assert post(client, "explain", model="tagger", input="a", output="b")["field"] == "input"
