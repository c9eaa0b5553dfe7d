"""Databases that are slow to make are made once a run, and copied for each window."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness.model import Window


def copy_template(window: Window, name: str, make: Callable[[Path], object]) -> Path:
    """A fresh private folder with the files that `make` left in the folder it was given."""
    template = window.templates / name
    if not template.exists():
        draft = Path(tempfile.mkdtemp(dir=window.templates))
        make(draft)
        draft.rename(template)
    copy = Path(tempfile.mkdtemp(dir=window.folder))
    shutil.copytree(template, copy, dirs_exist_ok=True)
    # Otherwise the first commit would pay for writing the whole copy.
    for path in copy.iterdir():
        with path.open("rb") as file:
            os.fsync(file.fileno())
    return copy
