import pytest

from rubrika.readers import BadRow, Found, Options, Skipped, read


class Reading:
    def __init__(self, items):
        self.articles = [item.article for item in items if isinstance(item, Found)]
        self.bad = [item for item in items if isinstance(item, BadRow)]
        self.skipped = [item.reason for item in items if isinstance(item, Skipped)]

    def field(self, name):
        return [getattr(article, name) for article in self.articles]

    @property
    def places(self):
        return [(bad.line, bad.reason) for bad in self.bad]


@pytest.fixture
def reading(tmp_path):
    """Reads a file of the scratch folder, writing it first if given its content."""

    def run(name, content=None, **options):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Reading(list(read(path, Options(**options))))

    return run
