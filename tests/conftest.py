import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def corpus():
    """The folder of real recorded output, which is not part of the project."""
    folder = os.environ.get("MEMSWEEP_CORPUS")
    if not folder or not Path(folder).is_dir():
        pytest.skip("MEMSWEEP_CORPUS does not name the corpus folder")
    return Path(folder)
