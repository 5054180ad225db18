"""Defines the server's routes.

Models work on a few threads, so that the event loop stays free to refuse requests. The docstring
of each route is its description in /openapi.json.
"""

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
from seqling.exporting.site import playground_files
from seqling.jobs.base.model import Model
from seqling.results import Explanation, Verdict
from seqling.serving import schemas
from seqling.serving.answers import Answers, Piece, Pieces, with_field_names
from seqling.serving.guard import Guard, Load, Refusal
from seqling.version import VERSION

ResultT = TypeVar("ResultT")
_THREADS = 4
# A generation gives its thread up this often, and learns whether its client is still there.
_TURN_SECONDS = 0.02
_CLIENT_CLOSED_REQUEST = 499  # The status that nginx gives.
_MAX_FIELD_CHARACTERS = 100
_JSON_LINES = "application/x-ndjson"
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}


def make_app(models: Mapping[str, Model], allowed_hosts: frozenset[str] | None) -> ASGIApp:
    """Return the application that serves these models, inside its `Guard`."""
    app = FastAPI(
        title="seqling",
        version=VERSION,
        docs_url=None,  # These two pages load scripts from the internet.
        redoc_url=None,
        responses={"4XX": {"model": schemas.Refused, "description": "Refused"}},
    )
    answers = Answers(models)
    load = Load()
    free_threads = Semaphore(_THREADS)

    async def in_thread(client: Request, work: Callable[..., ResultT], *arguments: Any) -> ResultT:
        """Wait for a free thread, and call `work` on it unless the client has left by then."""
        async with free_threads:
            if await client.is_disconnected():
                raise Refusal(_CLIENT_CLOSED_REQUEST, None, "The client has left.")
            return await to_thread.run_sync(work, *arguments)

    @app.get("/health")
    async def health() -> schemas.Health:
        """Show that the server is up, with the number of requests under way."""
        return schemas.Health(status="ok", requests=load.requests)

    @app.get("/models")
    async def list_models() -> schemas.Models:
        """List the models, each with its name and its job."""
        return answers.list_models()

    @app.post("/predict", response_model_exclude_unset=True)
    async def predict(body: schemas.PredictRequest, client: Request) -> schemas.Predictions:
        """Answer each input, in order. A blank one has no outputs."""
        predictor = answers.prepare_predict(body)
        return await in_thread(client, answers.predict, predictor, body.inputs)

    @app.post("/score")
    async def score(body: schemas.ScoreRequest, client: Request) -> schemas.Scores:
        """Give each input's log-probability, in order."""
        model = answers.prepare_score(body)
        return await in_thread(client, answers.score, model, body.inputs)

    @app.post("/suggest")
    async def suggest(body: schemas.SuggestRequest, client: Request) -> schemas.Suggestions:
        """Suggest the next word, or complete one."""
        return await in_thread(client, answers.suggest, body)

    @app.post("/check")
    async def check(body: schemas.CheckRequest, client: Request) -> Verdict:
        """Name the faults of a couplet, and offer replacements."""
        return await in_thread(client, answers.check, body)

    @app.post("/explain")
    async def explain(body: schemas.ExplainRequest, client: Request) -> Explanation:
        """Split an input and an answer into symbols, with their attention or their tones."""
        return await in_thread(client, answers.explain, body)

    @app.post(
        "/generate",
        response_class=StreamingResponse,
        responses={200: {"content": {_JSON_LINES: {}}}},
    )
    async def generate(body: schemas.GenerateRequest, client: Request) -> Response:
        """Stream JSON lines: `{"index", "text"}` for each piece, then `{"done"}` or `{"error"}`."""
        pieces = await in_thread(client, answers.generate, body)

        async def lines() -> AsyncIterator[str]:
            is_over = False
            with suppress(Refusal):  # The client has left, so there is nobody to tell.
                while not is_over:
                    text, is_over = await in_thread(client, _generate_for_one_turn, pieces)
                    yield text

        return StreamingResponse(lines(), media_type=_JSON_LINES)

    _add_playground(app)
    for error_class in (Refusal, RequestValidationError, HTTPException):
        app.add_exception_handler(error_class, _refuse)
    return Guard(app, load, allowed_hosts)


def _generate_for_one_turn(pieces: Pieces) -> tuple[str, bool]:
    """Generate for a moment. Return the lines to send, and whether they are the last."""
    deadline = time.monotonic() + _TURN_SECONDS
    new_pieces: list[Piece] = []
    last_message: Mapping[str, object] | None = None
    try:
        for piece in pieces:
            if piece is not None:
                new_pieces.append(piece)
            if time.monotonic() > deadline:
                break
        else:
            last_message = {"done": True}
    except ModelError as error:
        last_message = {"error": with_field_names(error)}

    messages: list[Mapping[str, object]] = [
        {"index": index, "text": "".join(piece.text for piece in text_pieces)}
        for index, text_pieces in groupby(new_pieces, key=lambda piece: piece.text_index)
    ]
    if last_message is not None:
        messages.append(last_message)
    lines = "".join(json.dumps(message) + "\n" for message in messages)
    return lines, last_message is not None


def _add_playground(app: FastAPI) -> None:
    """Add a route for each file of the playground, so that no request ever names a path."""

    def make_route(content: bytes, media_type: str) -> Callable[[], Any]:
        async def send() -> Response:
            return Response(content, media_type=media_type)

        return send

    index = (files("seqling") / "playground" / "index.html").read_bytes()
    for name, content in {"": index, **playground_files()}.items():
        route = make_route(content, _MEDIA_TYPES[name.rpartition(".")[-1] or "html"])
        app.add_api_route(f"/{name}", route, include_in_schema=False)


async def _refuse(_: Request, error: Exception) -> Response:
    """Answer FastAPI's errors in the same form as seqling's own refusals."""
    if isinstance(error, RequestValidationError):
        return _validation_refusal(error).response()
    if isinstance(error, HTTPException):
        field = "body" if error.status_code == 400 else None
        return Refusal(error.status_code, field, f"{error.detail}. See /openapi.json.").response()
    assert isinstance(error, Refusal)
    return error.response()


def _validation_refusal(error: RequestValidationError) -> Refusal:
    """Return a refusal for one fault of a body that does not fit its schema."""
    faults = error.errors()
    # A misspelt field is both an unknown field and a missing one. The first helps the client more.
    unknown_fields = [fault for fault in faults if fault["type"] == "extra_forbidden"]
    fault = (unknown_fields or faults)[0]
    field = ""
    if fault["type"] != "json_invalid":
        path_in_body = fault["loc"][1:]  # Such as ("inputs", 2), after "body".
        field = ".".join(map(str, path_in_body))[:_MAX_FIELD_CHARACTERS]
    return Refusal(422, field or "body", f"{fault['msg']}.")
