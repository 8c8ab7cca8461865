"""The RPC that joins tiles."""

import numpy as np

from intonaco.scales import check_scale, frame_picture
from intonaco.v1 import registration_pb2 as pb
from intonaco.workspace import Workspace
from intonaco_imaging.handlers.aligning import transform_of
from intonaco_imaging.mosaic.blending import blend, even_gains
from intonaco_imaging.mosaic.layout import lay_out
from intonaco_imaging.mosaic.seams import find_seams
from intonaco_imaging.registration.pyramid import Pyramid
from intonaco_imaging.registration.registering import LEAST_SIDE_PX
from intonaco_imaging.registration.warps import corners, projected
from intonaco_imaging.showing import write_outlines
from intonaco_io.errors import InputError
from intonaco_io.rasters import Picture
from intonaco_io.threads import on_one_thread

_MOST_TILES, _MOST_TILES_IN_MEMORY = 400, 16
_OVERVIEWS_PX = 40_000_000  # of all tiles together


@on_one_thread
def join_mosaic(request: pb.JoinMosaicRequest, workspace: Workspace) -> pb.JoinMosaicResponse:
    check_scale(request)
    workspace.model = "mosaic/1"
    tiles = _tiles(request, workspace)
    pyramids = [Pyramid(tile, min(1_000_000, _OVERVIEWS_PX // len(tiles))) for tile in tiles]
    seams, rough = find_seams(pyramids, workspace.stage(0.1, 0.6, "matching the tiles"))
    layout = lay_out([it.size for it in pyramids], seams, rough)
    errors_px = [layout.seam_error_px(seam) for seam in seams]
    worst_px, worst = max(zip(errors_px, seams, strict=True), key=lambda it: it[0])
    worst_names = f"{tiles[worst.first].name} and {tiles[worst.second].name}"
    if worst_px > max(3, pyramids[worst.first].side / 100):
        raise InputError(
            f"the mosaic failed: no flat layout fits all its seams, and {worst_names} "
            f"would be {worst_px:.0f} px apart"
        )

    brightest = max(tiles, key=lambda tile: tile.tones.white)
    mosaic = brightest.blank(layout.width, layout.height, None)
    response = pb.JoinMosaicResponse(
        frame=frame_picture(request, mosaic, [], workspace),
        mosaic_file=f"mosaic{tiles[0].lossless_suffix}",
        seam_error_px=round(float(np.median(errors_px)), 2),
        notes=_notes(tiles),
    )
    if worst_px > 1:
        response.notes.append(
            f"{worst_names} meet within {worst_px:.1f} px: lines may double there."
        )
    gains = None if request.keep_tones else even_gains(pyramids, seams, layout)
    blend(tiles, layout, gains, mosaic, workspace.stage(0.6, 0.85, "blending"))
    workspace.report(0.85, "writing the result")
    mosaic.save(workspace.write(response.mosaic_file))

    outlines = []
    for at, (file, matrix) in enumerate(zip(request.tiles, layout.matrices, strict=True)):
        own = [
            error for error, it in zip(errors_px, seams, strict=True) if at in (it.first, it.second)
        ]
        response.tiles.add(
            file_name=file.file_name,
            homography=transform_of(matrix),
            neighbour_count=len(own),
            seam_error_px=round(max(own), 2),
        )
        outlines.append((file.file_name, projected(matrix, corners(*pyramids[at].size))))
        if mosaic.frame:
            workspace.place(
                file, transform_of(np.reshape(mosaic.frame.matrix, (3, 3)) @ matrix).matrix
            )
    write_outlines(workspace.write("layout.png"), mosaic, outlines)
    return response


def _notes(tiles: list[Picture]) -> list[str]:
    """Each kind once, whichever tile and numbers it names."""
    kinds: dict[str, str] = {}
    for tile in tiles:
        for note in tile.notes:
            kinds.setdefault("".join(filter(str.isalpha, note.removeprefix(tile.name))), note)
    return list(kinds.values())


def _tiles(request: pb.JoinMosaicRequest, workspace: Workspace) -> list[Picture]:
    if not 2 <= len(request.tiles) <= _MOST_TILES:
        raise InputError(f"a mosaic takes 2 to {_MOST_TILES} tiles, not {len(request.tiles)}")
    tiles: list[Picture] = []
    names: dict[str, str] = {}
    for file in request.tiles:
        if file.sha256 in names:
            raise InputError(f"{file.file_name}: is the same picture as {names[file.sha256]}")
        names[file.sha256] = file.file_name
        tiles.append(tile := workspace.picture(file))
        if min(tile.width, tile.height) < LEAST_SIDE_PX:
            raise InputError(f"{tile.name}: is under {LEAST_SIDE_PX} pixels across")
        if (tile.bands, tile.dtype) != (tiles[0].bands, tiles[0].dtype):
            raise InputError(
                f"{tile.name}: has {tile.bands} bands of {tile.bit_depth} bits, but "
                f"{tiles[0].name} has {tiles[0].bands} of {tiles[0].bit_depth}"
            )
        if len(request.tiles) > _MOST_TILES_IN_MEMORY:
            tile.leave_memory()
    return tiles
