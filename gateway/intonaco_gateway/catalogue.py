"""CatalogueService: the same five methods, for each kind of resource."""

import asyncio
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from google.protobuf.empty_pb2 import Empty
from google.protobuf.field_mask_pb2 import FieldMask

from intonaco import names, registry
from intonaco.artifacts import check_file_name
from intonaco.errors import AlreadyExistsError, InUseError, StaleError
from intonaco.v1.catalogue_pb2 import Layer
from intonaco.v1.log_pb2 import Change
from intonaco.version import FORMAT_VERSION
from intonaco_gateway import paging, validation
from intonaco_io.errors import InputError
from intonaco_mesh import changes
from intonaco_mesh.guard import Context, hold_to
from intonaco_mesh.ledger import Decision, Resources, resource_of
from intonaco_mesh.record import Record
from intonaco_mesh.serving import Behaviours
from intonaco_mesh.submission import check_uploaded


def catalogue_behaviours(record: Record) -> Behaviours:
    behaviours: dict[str, Any] = {}
    for title in ("Artwork", "Surface", "Campaign", "Capture", "Layer"):
        kind = _Kind(record, title.lower())
        for verb in ("Create", "Get", "Update", "Delete"):
            behaviours[verb + title] = getattr(kind, verb.lower())
        behaviours[f"List{title}s"] = kind.page
    return behaviours


class _Kind:
    def __init__(self, record: Record, kind: str) -> None:
        self._record, self._kind = record, kind

    async def create(self, request: Any, context: Context) -> Any:
        kind, resource = self._kind, getattr(request, self._kind)
        id = names.check_id(getattr(request, f"{kind}_id") or names.new_id(), kind)
        for field in validation.OUTPUT_ONLY.intersection(resource.DESCRIPTOR.fields_by_name):
            resource.ClearField(field)
        parent = "" if kind == "artwork" else f"{names.artwork_of(request.parent, 'artwork')}/"
        resource.name = f"{parent}{kind}s/{id}"
        artwork = hold_to(context, names.artwork_of(resource.name, kind))
        validation.check_fields(resource)
        if kind == "capture":
            await check_uploaded(self._record, artwork, [resource.artifact])
        response = await self._result_in(resource, artwork) if kind == "layer" else None

        def decide(resources: Resources) -> list[Change]:
            if resource.name in resources:
                raise AlreadyExistsError(f"{resource.name} already exists")
            if parent:
                changes.existing(resources, artwork)
            if kind == "layer":
                return changes.layer_with_captures(resources, resource, response)
            if kind == "capture":
                changes.check_place(resources, artwork, resource.surface, resource.campaign)
            return [changes.created(resource)]

        return await self._stored(artwork, decide)

    async def get(self, request: Any, context: Context) -> Any:
        artwork = hold_to(context, names.artwork_of(request.name, self._kind))
        return await self._record.get(artwork, request.name)

    async def update(self, request: Any, context: Context) -> Any:
        sent = getattr(request, self._kind)
        artwork = hold_to(context, names.artwork_of(sent.name, self._kind))

        def decide(resources: Resources) -> list[Change]:
            resource = deepcopy(_unchanged(resources, sent.name, sent.etag))
            fields = validation.fields_to_update(resource, sent, list(request.update_mask.paths))
            FieldMask(paths=fields).MergeMessage(sent, resource, True, True)
            validation.check_fields(resource)
            return [changes.updated(resource)]

        return await self._stored(artwork, decide)

    async def page(self, request: Any, context: Context) -> Any:
        if self._kind == "artwork":
            hold_to(context, "all artworks")
            items: Any = self._artworks(paging.resume_after(request.page_token, "artworks/"))
        else:
            artwork = hold_to(context, names.artwork_of(request.parent, "artwork"))
            items = await paging.following(self._record, artwork, self._kind, request.page_token)
        page, token = await asyncio.to_thread(paging.take_page, items, request.page_size)
        response = registry.message_class(f"intonaco.v1.List{self._kind.title()}sResponse")
        return response(**{f"{self._kind}s": page, "next_page_token": token})

    async def delete(self, request: Any, context: Context) -> Empty:
        name = request.name
        artwork = hold_to(context, names.artwork_of(name, self._kind))

        def decide(resources: Resources) -> list[Change]:
            _unchanged(resources, name, request.etag)
            dependants = [
                other
                for other, resource in resources.items()
                if other != name and (name == artwork or name in _rests_on(resource))
            ]
            if dependants and not request.force:
                raise InUseError(
                    f"{name} is needed by {len(dependants)} resources, such as {dependants[0]}; "
                    "with force (--force), those are deleted too"
                )
            return [changes.deleted(each) for each in (name, *dependants)]

        await self._record.commit(artwork, decide)
        return Empty()

    async def _stored(self, artwork: str, decide: Decision) -> Any:
        """Commit, and give back the first resource as stored, with its etag and times."""
        commit = await self._record.commit(artwork, decide)
        assert commit is not None
        return resource_of(commit.changes[0])

    def _artworks(self, after: str) -> Iterator[Any]:
        ledger = self._record.ledger
        for name in ledger.artworks(after):
            if artwork := ledger.view(name, lambda resources: resources.get(name)):  # noqa: B023
                yield artwork

    async def _result_in(self, layer: Layer, artwork: str) -> Any:
        response = registry.unpack(layer.response)
        if (
            not hasattr(response, "record")
            or not 0 < response.record.format_version <= FORMAT_VERSION
        ):
            raise InputError(
                "a layer's response must be that of an analysis of this or an older version"
            )
        record = response.record
        for file in record.files:
            check_file_name(file.file_name)
        inputs = [source.artifact for source in record.provenance.inputs]
        await check_uploaded(self._record, artwork, [*record.files, *inputs])
        return response


def _unchanged(resources: Resources, name: str, etag: str) -> Any:
    resource = changes.existing(resources, name)
    if etag and etag != resource.etag:
        raise StaleError(f"{name} has been changed since it was read; read it again")
    return resource


def _rests_on(resource: Any) -> list[str]:
    return [
        getattr(resource, "surface", ""),
        getattr(resource, "campaign", ""),
        *getattr(resource, "captures", ()),
    ]
