"""The Python client."""

import os
from typing import TYPE_CHECKING, Self

from intonaco.analyses import Runner
from intonaco.damage import Damage
from intonaco.imaging import Imaging
from intonaco.restoration import Restoration
from intonaco.spectra import Spectra, Xrf
from intonaco.taps import Taps
from intonaco_io.errors import InputError

if TYPE_CHECKING:
    from intonaco.remote import Gateway


class Client:
    """Runs analyses in this process or, given a server, through its gateway.

    `server` is HOST:PORT, and defaults to $INTONACO_SERVER; "" means this process whatever that
    says. `token` defaults to $INTONACO_TOKEN, and then to that of this user's `intonaco up`.
    """

    def __init__(self, server: str | None = None, token: str | None = None) -> None:
        server = os.environ.get("INTONACO_SERVER") if server is None else server
        self._gateway: Gateway | None = None
        if server:
            from intonaco import remote  # gRPC is slow to import, and a local run needs none of it

            self._gateway = remote.Gateway(server, token or os.environ.get("INTONACO_TOKEN"))
        runner = Runner(self._gateway)
        self.taps, self.damage, self.restore = Taps(runner), Damage(runner), Restoration(runner)
        self.spectra, self.xrf = Spectra(runner), Xrf(runner)
        self.image = Imaging(runner)

    @property
    def has_server(self) -> bool:
        return self._gateway is not None

    @property
    def gateway(self) -> Gateway:
        """The catalogue, the artifacts and the Operations."""
        if self._gateway is None:
            raise InputError(
                "this needs a server: give --server or set INTONACO_SERVER (see `intonaco up`)"
            )
        return self._gateway

    def close(self) -> None:
        if self._gateway is not None:
            self._gateway.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
