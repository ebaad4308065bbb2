"""Everything that can be configured. Each setting is also a `MARGINLINE_*` variable."""

from pathlib import Path
from typing import Annotated, Literal, Self

import platformdirs
from pydantic import Field, SecretStr, field_validator, model_validator
from pydantic_core import PydanticUseDefault
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from marginline.limits import MB, Limits
from marginline.machine import cores, memory_bytes


def _default_workers() -> int:
    """One a core, from 2 to 4, as far as there is a gigabyte for each."""
    gigabytes = max(round(memory_bytes() / (1024 * MB)), 1)
    return min(max(cores(), 2), 4, gigabytes)


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(
        env_prefix="MARGINLINE_", env_ignore_empty=True, hide_input_in_errors=True
    )

    host: str = Field("127.0.0.1", description="Address to listen on")
    port: int = Field(8000, ge=0, le=65535, description="Port to listen on")
    data_dir: Path = Field(
        default_factory=lambda: platformdirs.user_data_path("marginline"),
        description="Folder of the SQLite database",
    )
    in_memory: bool = Field(False, description="Store nothing on disk")
    database_url: SecretStr | None = Field(None, description="PostgreSQL, in place of SQLite")
    ray_address: str | None = Field(None, description="A Ray cluster, in place of local workers")
    workers: int = Field(default_factory=_default_workers, gt=0, description="Training processes")

    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="`info` logs every request"
    )

    api_key: SecretStr | None = Field(None, description="Key for every route")
    read_key: SecretStr | None = Field(None, description="Key for front ends, which cannot write")
    cors_origins: Annotated[tuple[str, ...], NoDecode] = Field(
        (), description="Other origins whose pages may call the server, separated by commas"
    )

    time_limit: float = Field(3600, gt=0, description="Default and most seconds for a job")
    quick_time_limit: float = Field(
        120, gt=0, description="Seconds for a preview, picture, parse or large prediction"
    )
    max_queued_jobs: int = Field(100, gt=0, description="Jobs that may wait")
    max_worker_bytes: int = Field(
        default_factory=lambda: memory_bytes() // 2,
        gt=0,
        description="Memory of one worker process",
    )
    body_stall_limit: float = Field(30, gt=0, description="Seconds that a body may pause for")
    max_held_body_bytes: int = Field(
        64 * MB, gt=0, description="Memory for all bodies together; the rest wait in files"
    )
    max_registry_bytes: int = Field(
        default_factory=lambda: min(memory_bytes() // 8, 512 * MB),
        gt=0,
        description="Models kept in memory",
    )

    @field_validator("port", mode="before")
    @classmethod
    def _ignore_service_link(cls, port: object) -> object:
        """Kubernetes gives every pod this variable, as the address of a service of our name."""
        if isinstance(port, str) and port.startswith("tcp://"):
            raise PydanticUseDefault
        return port

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split_origins(cls, origins: str | list[str]) -> list[str]:
        listed = origins.split(",") if isinstance(origins, str) else origins
        return [origin.strip().rstrip("/").lower() for origin in listed if origin.strip()]

    @model_validator(mode="after")
    def _refuse_conflicts(self) -> Self:
        if self.in_memory and self.database_url:
            raise ValueError("Choose one of in_memory and database_url.")
        if self.read_key and self.read_key == self.api_key:
            raise ValueError("read_key must differ from api_key, or it could write.")
        if any(key and not key.get_secret_value() for key in (self.api_key, self.read_key)):
            raise ValueError("A key cannot be empty.")
        return self

    @property
    def limits(self) -> Limits:
        """The limits alone, with no secret, for sending to workers."""
        return Limits.model_construct(**{name: getattr(self, name) for name in Limits.model_fields})
