"""What a resource's fields may hold, and which of them a caller may change."""

import math
from datetime import date
from typing import Any

from intonaco_io.errors import InputError

OUTPUT_ONLY = {"name", "etag", "create_time", "update_time", "provenance", "captures"}
FIXED = {"surface", "campaign", "artifact", "response"}


def check_fields(resource: Any) -> None:
    for field, value in resource.ListFields():
        if isinstance(value, str) and len(value) > (
            limit := 20_000 if field.name == "notes" else 1000
        ):
            raise InputError(f"{field.name} is longer than {limit:,} characters")
        if field.name.endswith("_mm") and not 0 <= value < math.inf:
            raise InputError(f"{field.name} is {value}, which is not a length")
        if field.name.endswith("_date") and not _is_date(value):
            raise InputError(f"{field.name} is {value!r}, which is not a date as YYYY-MM-DD")
        if field.name == "transform" and not (
            len(value.matrix) == 9 and math.isfinite(sum(value.matrix))
        ):
            raise InputError("a transform is nine numbers: a 3 x 3 matrix, row by row")
    if "" < getattr(resource, "end_date", "") < getattr(resource, "start_date", ""):
        raise InputError("the campaign ends before it starts")


def fields_to_update(current: Any, sent: Any, mask: list[str]) -> list[str]:
    fields = mask or [field.name for field, _ in sent.ListFields()]
    for name in fields:
        if name not in sent.DESCRIPTOR.fields_by_name:
            raise InputError(f"{type(sent).__name__} has no field {name!r}")
        if name in FIXED and getattr(sent, name) != getattr(current, name):
            raise InputError(f"{name} cannot be changed")
    return [name for name in fields if name not in OUTPUT_ONLY | FIXED]


def _is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False
