"""An evaluation as one HTML file, with no script and nothing to fetch."""

import math
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from rubrika.api.labels.quality import Evaluation


def write_report(path: Path, evaluations: Sequence[Evaluation]) -> None:
    templates = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "percent": lambda share: f"{100 * share:.1f}",
        "count": "{:,}".format,
        "quoted": shlex.quote,
        "log10": math.log10,
    }
    page = templates.get_template("report.html").render(evaluations=evaluations)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_text(page, encoding="utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
