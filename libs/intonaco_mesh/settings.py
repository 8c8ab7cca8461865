"""A mesh process's settings, from INTONACO_* environment variables. No secret has a default."""

from typing import Annotated, Literal, Self

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from intonaco_io.errors import InputError

Token = Annotated[SecretStr, Field(min_length=16)]


class MeshSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="INTONACO_")

    listen: str = "127.0.0.1:7421"
    mesh_token: Token  # what the gateway shows to services
    nats_url: str = "nats://127.0.0.1:4222"
    nats_token: SecretStr
    s3_endpoint: str = "127.0.0.1:9000"
    s3_tls: bool = False
    s3_region: str = "us-east-1"
    s3_bucket: str = "intonaco"
    s3_access_key: SecretStr
    s3_secret_key: SecretStr
    otlp_endpoint: str | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    ack_wait_s: float = Field(10, ge=1)  # a silent worker's job goes to another after this
    most_attempts: int = Field(3, ge=1)

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()  # type: ignore[call-arg]
        except ValidationError as error:
            # Pydantic's own text would quote the values, secrets included.
            causes = (
                f"INTONACO_{each['loc'][0]}".upper() + f": {each['msg']}" for each in error.errors()
            )
            raise InputError("; ".join(causes)) from None
        except SettingsError as error:
            raise InputError(str(error)) from None


class GatewaySettings(MeshSettings):
    listen: str = "127.0.0.1:7420"
    token: Token  # what clients show to the gateway
    services: dict[str, str] = Field(default_factory=dict)  # each service's address, by name
