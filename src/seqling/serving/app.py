"""The routes. Models work on a few threads, so that the event loop stays free to refuse."""

import json
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from importlib.resources import files
from itertools import groupby
from typing import Any, TypeVar

from anyio import Semaphore, to_thread
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import StreamingResponse
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from seqling.errors import ModelError
from seqling.jobs.base.model import Model
from seqling.results import Explanation, Verdict
from seqling.serving import schemas
from seqling.serving.answers import Answers, Pieces, in_fields
from seqling.serving.guard import Guard, Load, Refusal
from seqling.version import VERSION

Result = TypeVar("Result")
_THREADS = 4
# A generation gives its thread up this often, and learns whether its client is still there.
_TURN_SECONDS = 0.02
_LINES = "application/x-ndjson"
_PLAYGROUND = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


def make_app(models: Mapping[str, Model], hosts: frozenset[str] | None) -> ASGIApp:
    app = FastAPI(
        title="seqling",
        version=VERSION,
        docs_url=None,  # These two pages load scripts from the internet.
        redoc_url=None,
        responses={"4XX": {"model": schemas.Refused, "description": "Refused"}},
    )
    answers, load, turns = Answers(models), Load(), Semaphore(_THREADS)

    async def in_turn(client: Request, work: Callable[..., Result], *arguments: Any) -> Result:
        async with turns:
            if await client.is_disconnected():
                raise Refusal(499, None, "The client has left.")
            return await to_thread.run_sync(work, *arguments)

    @app.get("/health")
    async def health() -> schemas.Health:
        return schemas.Health(status="ok", requests=load.requests)

    @app.get("/models")
    async def list_models() -> schemas.Models:
        return answers.listed()

    @app.post("/predict", response_model_exclude_unset=True)
    async def predict(body: schemas.PredictRequest, client: Request) -> schemas.Predictions:
        """Answer each input, in order. A blank one has no outputs."""
        return await in_turn(client, answers.predict, answers.check_predict(body), body.inputs)

    @app.post("/score")
    async def score(body: schemas.ScoreRequest, client: Request) -> schemas.Scores:
        """Give each input's log-probability, in order."""
        return await in_turn(client, answers.score, answers.check_score(body), body.inputs)

    @app.post("/suggest")
    async def suggest(body: schemas.SuggestRequest, client: Request) -> schemas.Suggestions:
        """Suggest the next word, or complete one."""
        return await in_turn(client, answers.suggest, body)

    @app.post("/check")
    async def check(body: schemas.CheckRequest, client: Request) -> Verdict:
        """Name the faults of a couplet, and offer replacements."""
        return await in_turn(client, answers.check, body)

    @app.post("/explain")
    async def explain(body: schemas.ExplainRequest, client: Request) -> Explanation:
        """Split an input and an answer into symbols, with their attention or their tones."""
        return await in_turn(client, answers.explain, body)

    @app.post(
        "/generate", response_class=StreamingResponse, responses={200: {"content": {_LINES: {}}}}
    )
    async def generate(body: schemas.GenerateRequest, client: Request) -> Response:
        """Stream JSON lines: `{"index", "text"}` for each piece, then `{"done"}` or `{"error"}`."""
        pieces = await in_turn(client, answers.generate, body)

        async def lines() -> AsyncIterator[str]:
            is_over = False
            with suppress(Refusal):
                while not is_over:
                    text, is_over = await in_turn(client, _one_turn, pieces)
                    yield text

        return StreamingResponse(lines(), media_type=_LINES)

    _add_playground(app)
    for kind in (Refusal, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refuse)
    return Guard(app, load, hosts)


def _one_turn(pieces: Pieces) -> tuple[str, bool]:
    """Generate for a moment. Return the lines to send, and whether they are the last."""
    deadline = time.monotonic() + _TURN_SECONDS
    made: list[tuple[int, str]] = []
    closing: list[Mapping[str, object]] = []
    try:
        for piece in pieces:
            if piece:
                made.append(piece)
            if time.monotonic() > deadline:
                break
        else:
            closing = [{"done": True}]
    except ModelError as error:
        closing = [{"error": in_fields(error)}]
    joined = [
        {"index": index, "text": "".join(text for _, text in own)}
        for index, own in groupby(made, key=lambda piece: piece[0])
    ]
    return "".join(json.dumps(line) + "\n" for line in [*joined, *closing]), bool(closing)


def _add_playground(app: FastAPI) -> None:
    """Each file is read now and gets its own route, so no request ever names a path."""

    def route(content: bytes, kind: str) -> Callable[[], Any]:
        async def send() -> Response:
            return Response(content, media_type=kind)

        return send

    for file in (files("seqling") / "playground").iterdir():
        if kind := _PLAYGROUND.get("." + file.name.rpartition(".")[2]):
            path = "/" + file.name.removeprefix("index.html")
            app.add_api_route(path, route(file.read_bytes(), kind), include_in_schema=False)


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        # A misspelt field is also a missing one, and its spelling is the news.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        place = [] if fault["type"] == "json_invalid" else fault["loc"][1:]
        error = Refusal(422, ".".join(map(str, place))[:100] or "body", f"{fault['msg']}.")
    elif isinstance(error, HTTPException):
        field = "body" if error.status_code == 400 else None
        error = Refusal(error.status_code, field, f"{error.detail}. See /openapi.json.")
    assert isinstance(error, Refusal)
    return error.response()
