from PIL import Image

from intonaco import Client
from tests.imaging.test_decradle import PAINT, WOOD, film
from tests.mesh.test_analyses import contents


def test_a_radiograph_gives_the_same_files_here_and_in_the_mesh(client, artwork, tmp_path):
    Image.fromarray(film(PAINT + WOOD)).save(panel := tmp_path / "panel.png")
    Client("").image.decradle(panel, tmp_path / "found")
    members = tmp_path / "found" / "members.csv"
    Client("").image.decradle(panel, tmp_path / "local", members=members)
    response = client.image.decradle(panel, tmp_path / "mesh", members=members, artwork=artwork)
    assert len(response.members) == 4
    assert contents(tmp_path / "local") == contents(tmp_path / "mesh")
