"""The one family of errors that a user can cause, and can mend."""

from collections.abc import Iterable

from qe_demo.wording import some


class UserError(Exception):
    """Bad input. The message is one line that names the cause."""


class ChoiceNeeded(UserError):
    """A file holds several candidates, and an option of `index` must pick one.

    Attributes:
        problem: What is open, without the advice for the command line.
        option: The keyword, such as "array" or "label_column".
        choices: The values that it can take.
    """

    def __init__(self, problem: str, option: str, choices: Iterable[str]) -> None:
        self.problem, self.option, self.choices = problem, option, list(choices)
        super().__init__(problem, option, self.choices)

    def __str__(self) -> str:
        flag = self.option.replace("_", "-")
        return f"{self.problem} Choose with --{flag}: {some(map(repr, self.choices), 20)}."


def missing_extra(extra: str, needed_for: str) -> UserError:
    return UserError(
        f'{needed_for} needs the "{extra}" extra. Install qe-demo again with [{extra}] added; '
        f'in a clone, that is: pip install ".[{extra}]"'
    )


class NothingToMatchError(UserError):
    """A query photo, or its box, holds no detail to search with."""

    def __init__(self, message: str = "") -> None:
        super().__init__(
            message or "The query has nothing to match: choose a photo or box with more detail."
        )


class BrokenCollectionError(UserError):
    """The folder is ours, but cannot be used. Indexing again mends it."""
