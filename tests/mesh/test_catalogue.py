import hashlib
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pytest

from benchmarks.running import INTONACO
from intonaco import errors
from intonaco.artifacts import describe
from intonaco.v1.catalogue_pb2 import Artwork, Campaign, Capture, Surface
from intonaco.v1.result_pb2 import Artifact
from intonaco_mesh import changes
from intonaco_mesh.ledger import Ledger
from tests.mesh.probing import bucket_of


@pytest.fixture
def capture(client, artwork, tmp_path):
    (tmp_path / "wall.jpg").write_bytes(os.urandom(5_000_000))  # more than one message holds
    artifact = client.gateway.artifacts.upload(artwork, tmp_path / "wall.jpg")
    place = {"surface": f"{artwork}/surfaces/wall", "campaign": f"{artwork}/campaigns/spring"}
    return client.gateway.captures.create(Capture(artifact=artifact, **place), parent=artwork)


def test_an_update_changes_only_its_fields_and_refuses_a_stale_etag(client, artwork):
    artworks, text = client.gateway.artworks, 'Ἁγία Σοφία 敦煌 "<b>\n=1+1'
    seen = artworks.update(Artwork(name=artwork, title=text, location="Rome"))
    artworks.update(Artwork(name=artwork, artist="ignored", etag=seen.etag), ["location"])
    now = artworks.get(artwork)
    assert (now.title, now.location, now.artist, now.create_time) == (
        text,
        "",
        "",
        seen.create_time,
    )
    with pytest.raises(errors.StaleError):
        artworks.update(seen)
    with pytest.raises(errors.StaleError):
        artworks.delete(artwork, etag=seen.etag, force=True)


def test_pages_give_each_resource_once_while_others_are_deleted(client, artwork):
    surfaces, ids = client.gateway.surfaces, ["s", "s-1", "s0", "s1", "t"]
    for id in ids:
        surfaces.create(Surface(), id, parent=artwork)
        client.gateway.artworks.create(Artwork(), f"{artwork.removeprefix('artworks/')}{id}")
    listed = []
    for surface in surfaces.list(artwork, page_size=2):
        listed.append(surface.name.rpartition("/")[2])
        surfaces.delete(surface.name)
    assert listed == [*ids, "wall"]
    names = [each.name for each in client.gateway.artworks.list(page_size=1)]
    assert sorted(name.removeprefix(artwork) for name in names if name.startswith(artwork)) == [
        "",
        *ids,
    ]


def test_what_others_rest_on_is_deleted_only_by_force(client, artwork, capture):
    gateway = client.gateway
    with pytest.raises(errors.InUseError, match=capture.name):
        gateway.surfaces.delete(capture.surface)
    gateway.surfaces.delete(capture.surface, force=True)
    assert not list(gateway.captures.list(artwork))
    gateway.artworks.delete(artwork, force=True)
    with pytest.raises(errors.NotFoundError):
        gateway.campaigns.get(capture.campaign)
    assert artwork not in [each.name for each in gateway.artworks.list()]
    assert not gateway.artifacts.exists(artwork, capture.artifact.sha256)


def test_mistakes_are_refused_by_kind(client, artwork, capture):
    gateway = client.gateway
    with pytest.raises(errors.AlreadyExistsError):
        gateway.surfaces.create(Surface(), "wall", parent=artwork)
    with pytest.raises(errors.NotFoundError):
        gateway.surfaces.create(Surface(), "wall", parent="artworks/none")
    for id in ("../x", "a.b", "a b", "*", "A", "a\n"):
        with pytest.raises(errors.InputError, match="lower-case letters"):
            gateway.artworks.create(Artwork(), id)
    with pytest.raises(errors.InputError, match="YYYY-MM-DD"):
        gateway.campaigns.create(Campaign(start_date="01/02/2027"), parent=artwork)
    with pytest.raises(errors.InputError, match="artifact cannot be changed"):
        gateway.captures.update(Capture(name=capture.name, artifact=Artifact(sha256="0" * 64)))
    with pytest.raises(errors.InputError, match="is not part of"):
        gateway.captures.create(
            Capture(artifact=capture.artifact, surface="artworks/other/surfaces/wall"),
            parent=artwork,
        )


def test_a_file_comes_back_whole_and_only_from_its_own_artwork(client, artwork, capture, tmp_path):
    client.gateway.artifacts.download(artwork, capture.artifact, tmp_path / "copy")
    assert hashlib.sha256((tmp_path / "copy").read_bytes()).hexdigest() == capture.artifact.sha256
    other = client.gateway.artworks.create(Artwork()).name
    with pytest.raises(errors.NotFoundError):
        client.gateway.artifacts.download(other, capture.artifact, tmp_path / "other")


def test_bytes_that_miss_their_hash_are_neither_stored_nor_delivered(
    mesh, client, artwork, capture, tmp_path
):
    (path := tmp_path / "a").write_bytes(b"right")
    announced = describe(path)
    path.write_bytes(b"wrong")
    with pytest.raises(errors.CorruptError):
        client.gateway.artifacts.upload(artwork, path, announced)
    assert not client.gateway.artifacts.exists(artwork, announced.sha256)

    with bucket_of(mesh) as bucket:
        bucket.put_artifact(artwork, capture.artifact, path)
    with pytest.raises(errors.CorruptError):
        client.gateway.pull(capture.name, tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())


def test_writers_that_race_lose_no_commit(mesh, artwork):
    def count_up(resources):
        resource = deepcopy(resources[artwork])
        resource.notes += "x"
        return [changes.updated(resource)]

    def write(_):
        with bucket_of(mesh) as bucket:
            ledger = Ledger(bucket)
            return [ledger.commit(artwork, count_up, lambda: None).sequence for _ in range(10)]

    with ThreadPoolExecutor(4) as threads:
        assert sorted(n for part in threads.map(write, range(4)) for n in part) == list(
            range(4, 44)
        )
    with mesh.client() as client:
        assert client.gateway.artworks.get(artwork).notes == "x" * 40


def test_a_commit_of_a_newer_format_is_refused_not_misread(mesh, client, artwork):
    with bucket_of(mesh) as bucket:
        key = f"{artwork}/log/000000000004.json"
        assert bucket.create(key, b'{"format_version": 2}')
        with pytest.raises(errors.IntonacoError, match="newer Intonaco"):
            client.gateway.artworks.get(artwork)
        bucket.remove(key)


def test_the_command_line_reaches_the_catalogue(mesh, artwork):
    def catalogue(*words):
        command = [INTONACO, "catalogue", *words]
        return subprocess.run(
            command, env=mesh.environment, capture_output=True, text=True, check=True
        ).stdout

    name = f"{artwork}/surfaces/vault"
    catalogue("create", name, "curved=true", "width_mm=2400")
    catalogue("update", name, "title=The vault")
    shown = json.loads(catalogue("get", name))
    assert (shown["curved"], shown["width_mm"]) == (True, 2400)
    assert f"{name}  The vault" in catalogue("list", f"{artwork}/surfaces")
    catalogue("delete", name)
    assert name not in catalogue("list", f"{artwork}/surfaces")
