"""A campaign's folder, and one run of the workflow in it."""

import errno
import fcntl
import secrets
import shutil
import time
from pathlib import Path
from typing import IO

from pydantic import BaseModel, Field

from memsweep.config import Config, dump
from memsweep.files import write_whole

RESULTS = Path("results")
_KEPT_RUNS = 3


class Run(BaseModel):
    """Everything that a run's jobs read in place of the config files and the login shell."""

    id: str = Field(default_factory=lambda: f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime())}-{secrets.token_hex(3)}")
    config: Config
    campaign: Path
    dropped: dict[str, str] = {}
    masks: dict[str, str] = {}

    @classmethod
    def new(cls, config: Config) -> "Run":
        return cls(config=config, campaign=(RESULTS / config.campaign).absolute())

    @classmethod
    def read(cls, settings: Path) -> "Run":
        return cls.model_validate_json(settings.read_bytes())

    @property
    def folder(self) -> Path:
        return self.campaign / "runs" / self.id

    @property
    def settings(self) -> Path:
        return self.folder / "settings.json"

    def begin(self) -> None:
        """Freezes the settings, and makes this the campaign's current run."""
        write_whole(self.settings, self.model_dump_json(exclude_none=True))
        write_whole(self.campaign / "campaign.yaml", dump(self.config))
        write_whole(_current(self.campaign), self.id)
        (self.campaign / "checks" / "verdict.json").unlink(missing_ok=True)
        for old in sorted(set(self.folder.parent.iterdir()) - {self.folder})[:-_KEPT_RUNS]:
            shutil.rmtree(old, ignore_errors=True)

    def is_current(self) -> bool:
        return current_run(self.campaign) in (self.id, None)


def current_run(campaign: Path) -> str | None:
    try:
        return _current(campaign).read_text(encoding="utf-8")
    except OSError:
        return None


def lock(campaign: Path, name: str, *, wait: bool) -> IO[str] | None:
    """Holds a lock until the returned file closes or its process dies. None: another process holds it."""
    path = campaign / "state" / f"{name}.lock"
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("a", encoding="utf-8")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except OSError as error:
        # Some parallel file systems have no locks. There, an older run stops when it is no longer the current one.
        if error.errno in (errno.EAGAIN, errno.EACCES):
            file.close()
            return None
    return file


def _current(campaign: Path) -> Path:
    return campaign / "state" / "current-run"
