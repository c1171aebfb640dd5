"""The workspace's note of each packet that went out. A returned file is checked against it."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, ValidationError

from m4forge.errors import InputError
from m4forge.schemas.base import Model
from m4forge.store.files import write_file
from m4forge.store.workspace import Workspace

PacketId = Annotated[str, Field(pattern=r"^[0-9a-f]{24}$")]


class Receipt(Model):
    packet: PacketId
    reviewer: str
    items: tuple[str, ...]

    @property
    def holder(self) -> str:
        """The name on its leases. No person's has a tab, so their own leases are not touched."""
        return f"{self.reviewer}\tpacket {self.packet}"

    def save(self, workspace: Workspace) -> None:
        write_file(_path(workspace, self.packet), self.model_dump_json().encode())

    @classmethod
    def all_in(cls, workspace: Workspace) -> list[Self]:
        """The oldest first."""
        files = sorted(_path(workspace, "").parent.glob("*.json"), key=lambda f: f.stat().st_mtime)
        return [receipt for file in files if (receipt := cls.find(workspace, file.stem))]

    @classmethod
    def find(cls, workspace: Workspace, packet: PacketId) -> Self | None:
        file = _path(workspace, packet)
        try:
            return cls.model_validate_json(file.read_bytes()) if file.exists() else None
        except (OSError, ValidationError) as error:
            raise InputError(f"Cannot read {file}. Restore it from a backup.") from error


def _path(workspace: Workspace, packet: PacketId) -> Path:
    return workspace.root / "packets" / f"{packet}.json"
