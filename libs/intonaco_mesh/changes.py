"""The rules of the record that the gateway and the workers share."""

import hashlib
import re
from copy import deepcopy
from typing import Any

from intonaco import names
from intonaco.errors import NotFoundError
from intonaco.v1.catalogue_pb2 import Capture, Layer
from intonaco.v1.events_pb2 import ACTION_CREATED, ACTION_DELETED, ACTION_UPDATED
from intonaco.v1.log_pb2 import Change
from intonaco.workspace import IDENTITY
from intonaco_io.errors import InputError
from intonaco_mesh.ledger import Resources


def created(resource: Any) -> Change:
    return Change(
        name=resource.name, action=ACTION_CREATED, **{type(resource).__name__.lower(): resource}
    )


def updated(resource: Any) -> Change:
    change = created(resource)
    change.action = ACTION_UPDATED
    return change


def deleted(name: str) -> Change:
    return Change(name=name, action=ACTION_DELETED)


def existing(resources: Resources, name: str) -> Any:
    if name not in resources:
        raise NotFoundError(f"{name} does not exist")
    return resources[name]


def check_place(resources: Resources, artwork: str, surface: str, campaign: str) -> None:
    for name, kind in ((surface, "surface"), (campaign, "campaign")):
        if names.artwork_of(name, kind) != artwork:
            raise InputError(f"{name} is not part of {artwork}")
        existing(resources, name)


def layer_with_captures(resources: Resources, draft: Layer, response: Any) -> list[Change]:
    """File a result. Each input becomes a capture, once for a surface and a campaign."""
    artwork = names.artwork_of(draft.name, "layer")
    check_place(resources, artwork, draft.surface, draft.campaign)
    layer, provenance = deepcopy(draft), response.record.provenance
    response.record.layer = layer.name
    layer.response.Pack(response)
    layer.provenance.CopyFrom(provenance)
    layer.title = layer.title or _title(provenance)
    stated = layer.transform.matrix or response.record.transform.matrix
    layer.transform.matrix[:] = list(stated) or IDENTITY
    layer.ClearField("captures")

    captures = {}
    for source in provenance.inputs:
        identity = f"{source.artifact.sha256} {layer.surface} {layer.campaign}"
        name = f"{artwork}/captures/{hashlib.sha256(identity.encode()).hexdigest()[:20]}"
        captures[name] = Capture(
            name=name,
            title=source.artifact.file_name,
            surface=layer.surface,
            campaign=layer.campaign,
            artifact=source.artifact,
            kind=source.role.partition(".")[0],
            transform=source.transform if source.HasField("transform") else None,
        )
    layer.captures.extend(captures)
    return [
        created(layer),
        *(created(each) for name, each in captures.items() if name not in resources),
    ]


def _title(provenance: Any) -> str:
    """Such as "Map taps: north-wall.zip"."""
    words = " ".join(re.findall("[A-Z][a-z0-9]*", provenance.rpc.rpartition(".")[2])).capitalize()
    return f"{words}: {provenance.inputs[0].artifact.file_name}" if provenance.inputs else words
