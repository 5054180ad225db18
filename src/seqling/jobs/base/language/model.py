"""Defines the methods that users call on both a words model and a chars model."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, overload

from seqling.jobs.base.model import Model
from seqling.jobs.base.protocols import Sampler


class LanguageModel(Model):
    """A model that continues a text."""

    @overload
    def generate(self, prompt: str = "", *, count: None = None, **options: Any) -> str: ...
    @overload
    def generate(self, prompt: str = "", *, count: int, **options: Any) -> list[str]: ...
    def generate(
        self, prompt: str = "", *, count: int | None = None, **options: Any
    ) -> str | list[str]:
        """Return the prompt and its continuation. With `count`, return a list of that many."""
        texts = self.sampler(count=count, **options).generate(prompt)
        return texts[0] if count is None else texts

    def stream(self, prompt: str = "", **options: Any) -> Iterator[Iterator[str]]:
        """Return each continuation as an iterator over its pieces, made as they are asked for."""
        return self.sampler(**options).stream(prompt)

    @abstractmethod
    def sampler(self, **options: Any) -> Sampler:
        """Check the options of `generate` once, for any number of calls."""
