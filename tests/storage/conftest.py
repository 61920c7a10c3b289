import pytest

from tests.s3_server import s3  # noqa: F401


@pytest.fixture(params=["disk", "bucket"])
def place(request, tmp_path):
    """A folder that does not exist yet, with a name that a glob would misread."""
    parent = str(tmp_path) if request.param == "disk" else request.getfixturevalue("s3").url
    return f"{parent}/my runs [1]"
