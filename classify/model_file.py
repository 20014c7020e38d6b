"""The model format: a zip file of NumPy arrays and one JSON document. Nothing in it is ever run."""

import io
import json
import zipfile
from typing import Any

import numpy as np

from rubrika.errors import RubrikaError

FORMAT = 2
"""Rises with any change that would make a stored model answer differently."""

Parts = dict[str, dict[str, Any]]


def pack(parts: Parts) -> bytes:
    document: Parts = {part: {} for part in parts}
    payload = io.BytesIO()
    with zipfile.ZipFile(payload, "w") as archive:
        for part, values in parts.items():
            for name, value in values.items():
                if isinstance(value, np.ndarray):
                    with archive.open(f"{part}/{name}.npy", "w") as member:
                        np.save(member, value, allow_pickle=False)
                else:
                    document[part][name] = value
        with archive.open("model.json", "w") as member:
            member.write(json.dumps({"format": FORMAT, **document}, ensure_ascii=False).encode())
    return payload.getvalue()


def unpack(payload: bytes) -> Parts:
    try:
        with zipfile.ZipFile(io.BytesIO(payload)) as archive:
            parts = json.loads(archive.read("model.json"))
            if parts.pop("format") > FORMAT:
                raise RubrikaError("This model was trained by a newer Rubrika. Upgrade, or train again.")
            for path in archive.namelist():
                if path.endswith(".npy"):
                    part, name = path.removesuffix(".npy").split("/")
                    with archive.open(path) as member:
                        parts[part][name] = np.lib.format.read_array(member, allow_pickle=False)
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError) as error:
        raise RubrikaError("The stored model is damaged. Train it again.") from error
    return parts
