"""Loopback ports: choosing free ones, and asking whether a server on one is ready."""

import http.client
import socket
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress

import grpc
import psutil
from grpc_health.v1 import health_pb2, health_pb2_grpc

from intonaco.connection import CHANNEL_OPTIONS
from intonaco_io.errors import InputError

HOST = "127.0.0.1"


def choose_ports(wanted: Mapping[str, int], options: Mapping[str, str]) -> dict[str, int]:
    """A port for each name: the one wanted, or any where that is 0. `options` change them."""
    chosen = {}
    with ExitStack() as held:
        for name, port in sorted(wanted.items(), key=lambda item: -item[1]):
            try:
                chosen[name] = held.enter_context(socket.create_server((HOST, port))).getsockname()[
                    1
                ]
            except PermissionError as error:
                raise InputError(
                    f"port {port} needs special rights; choose another with {options[name]}"
                ) from error
            except OSError as error:
                raise InputError(
                    f"port {port}, for {name}, is taken by {_holder(port)}; "
                    f"stop that, or choose another with {options[name]}"
                ) from error
    return chosen


def accepts(port: int) -> bool:
    with suppress(OSError), socket.create_connection((HOST, port), timeout=1):
        return True
    return False


def answers_http(port: int, path: str) -> bool:
    with (
        suppress(OSError, http.client.HTTPException),
        closing(http.client.HTTPConnection(HOST, port, timeout=1)) as connection,
    ):
        connection.request("GET", path)
        return connection.getresponse().status == 200
    return False


def is_serving(port: int) -> bool:
    options = [*CHANNEL_OPTIONS, ("grpc.enable_http_proxy", 0)]
    if accepts(port):
        with suppress(grpc.RpcError), grpc.insecure_channel(f"{HOST}:{port}", options) as channel:
            answer = health_pb2_grpc.HealthStub(channel).Check(
                health_pb2.HealthCheckRequest(), timeout=1
            )
            return bool(answer.status == answer.SERVING)
    return False


def _holder(port: int) -> str:
    with suppress(psutil.Error):
        for each in psutil.net_connections("tcp"):
            if (
                each.status == psutil.CONN_LISTEN
                and each.laddr
                and each.laddr.port == port
                and each.pid
            ):
                return f"{psutil.Process(each.pid).name()} (process {each.pid})"
    return "another program"
