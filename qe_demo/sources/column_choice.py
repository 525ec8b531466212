"""Which column of a label table names the items, and which holds their labels."""

from pathlib import Path

from qe_demo.errors import ChoiceNeeded, UserError
from qe_demo.sources.headings import heads_labels, heads_names, label_rank
from qe_demo.sources.label_tables import Cells, Table
from qe_demo.sources.names import NameIndex, folded
from qe_demo.wording import some


def name_column(path: Path, columns: list[Cells], index: NameIndex) -> Cells | None:
    """The column that names the items. Numbers in any column may look like numeric names."""
    choices = [c for c in columns if c.found and not heads_labels(c.heading or "")]
    for saved in [c for c in choices if c.is_saved_index]:
        rivals = [c for c in columns if not c.is_saved_index]
        if len(rivals) > 1 and any(
            heads_names(c.heading or "") or (c in choices and 2 * c.found > saved.found)
            for c in rivals
        ):
            choices.remove(saved)
    most = max((column.found for column in choices), default=0)
    choices = [column for column in choices if 2 * column.found > most]
    for is_likelier in (
        lambda c: heads_names(c.heading or ""),
        lambda c: c.found == sum(map(bool, c.items)),  # names no item twice
        lambda c: not set(c.cells).isdisjoint(index.names),  # spells them as they are
    ):
        choices = list(filter(is_likelier, choices)) or choices
    if not choices:
        return None
    chosen = choices[0]
    if rival := next((column for column in choices if column.items != chosen.items), None):
        raise UserError(
            f"{path}: both {chosen} and {rival} could name the items, and they disagree. "
            "Keep one of them, and head it 'name'."
        )
    counts_rows = chosen.cells == [*map(str, range(len(chosen.cells)))]
    if chosen.is_saved_index and counts_rows and chosen.cells != index.names[: len(chosen.cells)]:
        raise UserError(
            f"{path}: {chosen} only counts the rows. If these numbers are the items' names, "
            "head it 'name'; if not, add a column of names."
        )
    return chosen


def likeliest_labels(path: Path, columns: list[Cells], names: Cells) -> Cells:
    """The column headed as labels, or else the only one that is left beside the names."""
    for column in columns:
        if column.heading == "" and column.position > names.position and not column.is_saved_index:
            name = next(n for n, cell in zip(names.cells, column.cells, strict=True) if cell)
            raise UserError(f"{path}: the row of {name!r} has more cells than headings.")
    choices = [column for column in columns if not column.is_saved_index]
    if not choices:
        raise UserError(f"{path} has names, but no column of labels beside them.")
    ranks = {c: rank for c in choices if (rank := label_rank(c.heading or "")) is not None}
    likeliest = [column for column, rank in ranks.items() if rank == min(ranks.values())]
    if not likeliest:
        ids = [column for column in choices if column.position == 0 and column.counts_rows]
        likeliest = [c for c in choices if not c.holds_splits and c not in ids] or choices
    # Such as class_id and class_name. The names are the better ones to show.
    pairs = set(zip(*(column.cells for column in likeliest), strict=True))
    agree = ranks and all(len(set(column.cells)) == len(pairs) for column in likeliest)
    if len(likeliest) > 1 and not agree:
        problem = f"{path} needs exactly one column of labels, and has {some(map(str, choices))}."
        raise ChoiceNeeded(problem, "label_column", [column.title for column in choices])
    return min(likeliest, key=lambda column: column.holds_numbers)


def check_filled(path: Path, table: Table, others: list[Cells], label_column: str | None) -> None:
    """Where the column of labels is empty, another must not take its place unasked."""
    headed = [heading for heading in table.headings if heads_labels(heading)]
    if headed and others and not label_column and not any(c.heading in headed for c in others):
        problem = f"In {path}, {headed[0]!r} is empty for every item."
        raise ChoiceNeeded(problem, "label_column", [column.title for column in others])


def titled(path: Path, columns: list[Cells], title: str) -> Cells:
    """By its heading, or by its place from 1."""
    for is_meant in (
        lambda column: column.title == title,
        lambda column: folded(column.title) == folded(title),
        lambda column: title in (str(column.position + 1), f"column {column.position + 1}"),
    ):
        if column := next(filter(is_meant, columns), None):
            return column
    choices = [column.title for column in columns if not column.is_saved_index]
    raise ChoiceNeeded(f"{path} has no labels under {title!r}.", "label_column", choices)
