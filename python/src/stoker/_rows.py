"""Turns the JSON of `stoker results` into flat rows, as `pandas.DataFrame` takes them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

Row = dict[str, Any]
NOT_FINITE = ("nan", "inf", "infinity")


def of_tasks(rows: list[Row]) -> list[Row]:
    flat = []
    for row, params in zip(rows, _typed(rows, "params")):
        metrics = {name: _metric(value) for name, value in row.pop("metrics", {}).items()}
        if "value" in row:
            row["value"] = _metric(row["value"])
        users = {**params, **metrics}
        own = {f"stoker_{name}" if name in users else name: value for name, value in row.items()}
        first = next(iter(own))
        flat.append({first: own.pop(first), **users, **own})
    return flat


def of_groups(rows: list[Row]) -> list[Row]:
    return [
        {
            **group,
            "stoker_tasks" if "tasks" in group else "tasks": row["tasks"],
            **{
                f"{name}_{figure}": _metric(value)
                for name, figures in {"time": row["time"], **row["metrics"]}.items()
                for figure, value in figures.items()
            },
        }
        for row, group in zip(rows, _typed(rows, "group"))
    ]


def _typed(rows: list[Row], key: str) -> Iterator[Row]:
    """Takes these parameters out of each row. One whose values are all numbers comes as numbers."""
    given = [row.pop(key) for row in rows]
    texts = {name for params in given for name, value in params.items() if _number(str(value)) is None}
    return ({name: value if name in texts else _number(str(value)) for name, value in each.items()} for each in given)


def _number(text: str) -> float | None:
    """Text such as 007 is a name."""
    if re.fullmatch(r"-?(0|[1-9]\d*)", text):
        return int(text)
    return float(text) if re.fullmatch(r"-?(0|[1-9]\d*)?(\.\d+)?(?<=\d)([eE][-+]?\d+)?", text) else None


def _metric(value: object) -> object:
    """JSON has no number for these."""
    return float(value) if isinstance(value, str) and re.sub("^[+-]", "", value.lower()) in NOT_FINITE else value
