import pytest

from tests.s3_server import s3  # noqa: F401

pytest.register_assert_rewrite("tests.resilience.jobs")
