from intonaco import Client
from tests.imaging.test_xray_separation import BACK, BACK_XRAY, FRONT, FRONT_XRAY, levels, write
from tests.mesh.test_analyses import contents


def test_a_panel_gives_the_same_files_here_and_in_the_mesh(client, artwork, tmp_path):
    write(xray := tmp_path / "xray.png", levels(FRONT_XRAY + BACK_XRAY))
    write(front := tmp_path / "front.png", FRONT)
    write(back := tmp_path / "back.png", BACK[:, ::-1])
    Client("").image.separate(xray, tmp_path / "local", front=front, back=back)
    response = client.image.separate(
        xray, tmp_path / "mesh", front=front, back=back, artwork=artwork
    )
    assert contents(tmp_path / "local") == contents(tmp_path / "mesh")
    inputs = client.gateway.layers.get(response.record.layer).provenance.inputs
    assert [it.role for it in inputs] == ["xray", "front", "back"]
