import pytest

from tests.media import help_desk, shapes_folder


@pytest.fixture
def messages(tmp_path):
    help_desk().to_csv(path := tmp_path / "messages.csv", index=False)
    return path


@pytest.fixture
def shapes(tmp_path):
    return shapes_folder(tmp_path / "shapes")
