import os

import pytest

from tests.sites.wordpress import WordPress, is_installed


@pytest.fixture(scope="session")
def start_wordpress():
    """The class, where its programs are installed."""
    if not is_installed():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Debian's WordPress is not installed")
    return WordPress
