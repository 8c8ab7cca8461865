"""Generate the Python stubs from the contracts. Hatch runs this when the package is built.

As a script, it also writes a descriptor set to the path given, for `buf lint`.
"""

import sys
from importlib.resources import files
from pathlib import Path
from typing import Any

from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PROTOS = Path(__file__).parent
LIBS = PROTOS.parent / "libs"


def generate(*options: str) -> None:
    from google.longrunning import operations_proto_pb2

    operations = Path(str(operations_proto_pb2.__file__)).with_name("operations_proto.proto")
    status = protoc.main(
        [
            "protoc",
            f"-I{PROTOS}",
            # googleapis-common-protos ships this file under another name than it is imported by.
            f"-Igoogle/longrunning/operations.proto={operations}",
            f"-I{operations.parents[2]}",
            f"-I{files('grpc_tools') / '_proto'}",
            f"--python_out={LIBS}",
            f"--pyi_out={LIBS}",
            f"--grpc_python_out={LIBS}",
            *options,
            *sorted(str(path) for path in PROTOS.rglob("*.proto")),
        ]
    )
    if status:
        raise SystemExit("protoc failed")
    for module in LIBS.glob("intonaco/v1/*_pb2.py"):
        # The same messages, without the import of gRPC that a local run would wait for.
        text = module.read_text().replace(
            "import operations_pb2 as", "import operations_proto_pb2 as"
        )
        module.write_text(text)


class StubHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        generate()


if __name__ == "__main__":
    generate(f"--descriptor_set_out={sys.argv[1]}", "--include_imports", "--include_source_info")
