from tests.learner_fixtures import backend, frames, tiny  # noqa: F401
