import pytest


@pytest.fixture
def folder(home):
    return home.workspace("main")


@pytest.fixture
def standing(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return folder / "MEMORY.md"
