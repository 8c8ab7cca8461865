"""Pages of resources in order of name. A token holds the last name, so edits shift nothing."""

import base64
from collections.abc import Iterable
from typing import Any

from intonaco.connection import MOST_MESSAGE_BYTES
from intonaco_io.errors import InputError
from intonaco_mesh import changes
from intonaco_mesh.ledger import Resources
from intonaco_mesh.record import Record


def resume_after(page_token: str, prefix: str) -> str:
    try:
        name = base64.urlsafe_b64decode(page_token).decode()
    except ValueError:
        name = ""
    if page_token and not name.startswith(prefix):
        raise InputError("the page_token is not one that this list gave")
    return name


async def following(record: Record, artwork: str, kind: str, page_token: str) -> list[Any]:
    """An artwork's resources of one kind, from where the token left off."""
    prefix = f"{artwork}/{kind}s/"

    def look(resources: Resources) -> list[Any]:
        changes.existing(resources, artwork)
        after = resume_after(page_token, prefix)
        wanted = (name for name in resources if name.startswith(prefix) and name > after)
        return [resources[name] for name in sorted(wanted)]

    return await record.view(artwork, look)


def take_page(items: Iterable[Any], page_size: int) -> tuple[list[Any], str]:
    if page_size < 0:
        raise InputError("page_size cannot be negative")
    page: list[Any] = []
    room = MOST_MESSAGE_BYTES // 5  # within the 4 MiB that other gRPC clients allow by default
    for item in items:
        room -= item.ByteSize()
        if len(page) == min(page_size or 50, 500) or (page and room < 0):
            return page, base64.urlsafe_b64encode(page[-1].name.encode()).decode()
        page.append(item)
    return page, ""
