"""A re-ranker is a frozen dataclass of its settings, with one function.

This module also has every name that writing one takes: see docs/add-a-method.md.
"""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass, fields, replace
from numbers import Integral
from typing import Any, ClassVar, Self

from qe_demo.errors import UserError
from qe_demo.rerank.first_stage import PLAIN, SHORTLIST, SPACES, FirstStage
from qe_demo.rerank.result import Result
from qe_demo.rerank.rounds import Round
from qe_demo.rerank.settings import Grid, Setting, setting
from qe_demo.search.ranking import Ranking

__all__ = ["SHORTLIST", "FirstStage", "Method", "Ranking", "Result", "setting"]

Query = FirstStage  # methods written from the manual of version 0.1 import it by this name


def space_setting(default: str) -> Any:
    return setting(
        default,
        "Space",
        "Where vectors are compared: as given, or as learned from the collection.",
        choices=SPACES,
    )


@dataclass(frozen=True)
class Method(ABC):
    """A re-ranker. Subclass it, declare settings with `setting`, and write `rerank`."""

    needs_local_features: ClassVar[bool] = False
    takes_feedback: ClassVar[bool] = False
    grid: ClassVar[Grid] = {}  # what tuning tries; by default, values around the settings

    # Keyword-only, so that a method's own settings come first.
    _: KW_ONLY
    space: str = space_setting(PLAIN)

    def __post_init__(self) -> None:
        for field in fields(self):
            if declared := field.metadata.get(Setting):
                declared.check(field.name, getattr(self, field.name), field.default)

    @property
    def settings(self) -> dict[str, Setting]:
        return {f.name: f.metadata[Setting] for f in fields(self) if Setting in f.metadata}

    @property
    def settings_in_order(self) -> list[str]:
        """Choices first, since the defaults of the numbers may depend on them."""
        return sorted(self.settings, key=lambda name: not self.settings[name].choices)

    def with_settings(self, **settings: Any) -> Self:
        """A copy with these settings changed, and any others whose default depends on them."""
        if unknown := settings.keys() - self.settings.keys():
            offered = ", ".join(self.settings) or "none"
            raise UserError(f"This method has no setting {min(unknown)!r}. It has: {offered}.")
        return replace(self, **settings) if settings else self

    @property
    def depth(self) -> int:
        """How many first-stage results it reads. It may be given more, but must not use them."""
        return SHORTLIST

    @property
    def is_thread_safe(self) -> bool:
        """Whether several queries may be re-ranked at once. Only ours are known to allow it."""
        return type(self).__module__.startswith("qe_demo.")

    @abstractmethod
    def rerank(self, stage: FirstStage) -> Ranking | Result:
        """The items that the method has a score for, best first."""

    def trace(self, stage: FirstStage) -> tuple[Round, ...]:
        """The rounds of a method that diffuses over pivots. The last one gives its ranking."""
        return ()

    def rank(self, stage: FirstStage, top: int | None) -> Ranking:
        """The best `top` items, or all. Those without a score follow in first-stage order."""
        if self.needs_local_features:
            if stage.index and stage.index.has_local_features and not stage.has_features:
                return stage.first.top(top)  # no texture, but found by its other descriptor
            _ = stage.features  # raises if the collection has none
        if (stage.right or stage.wrong) and not self.takes_feedback:
            raise UserError("Only the methods that diffuse over pivots take feedback.")
        stage = stage.in_space(self.space).but(top=top)
        scored = self.rerank(stage) if len(stage.first.ids) else stage.first
        return stage.completed(Ranking(scored.ids, scored.scores))


@dataclass(frozen=True)
class Baseline(Method):
    def rerank(self, stage: FirstStage) -> Ranking:
        return stage.first


def checked_top(top: int | None) -> int | None:
    if top is not None and (isinstance(top, bool) or not isinstance(top, Integral) or top < 1):
        raise UserError(f"top must be a whole number from 1, not {top!r}.")
    return top and int(top)
