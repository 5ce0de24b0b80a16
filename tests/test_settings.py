import pytest

from trident.errors import TridentError
from trident.settings import load_settings
from trident.settings.editing import save_setting

CLEAN = """\
workspace = "/srv/José Á/work"
[owner]
ids = ["telegram:4711"]
[sources]
paths = ["~/my chats"]
"""
TYPED = """\
workspace = ' $BASE\\José Á\\work\\'

[owner]
ids = "telegram: 4711 "

[sources]
paths = '~\\my chats'
"""


@pytest.fixture
def load(tmp_path):
    def saved(text, encoding="utf-8"):
        (tmp_path / "trident.toml").write_bytes(text.encode(encoding))
        return load_settings(tmp_path / "trident.toml")

    return saved


def test_a_file_typed_on_windows_gives_the_same_settings_and_can_be_edited(load, tmp_path, monkeypatch):
    monkeypatch.setenv("BASE", "/srv")
    clean = load(CLEAN)
    assert load(TYPED.replace("\n", "\r\n"), "utf-8-sig") == clean
    save_setting(tmp_path / "trident.toml", ("owner", "ids"), ["telegram:4711"])
    assert load_settings(tmp_path / "trident.toml") == clean


def test_an_empty_workspace_is_the_default_one(load):
    assert load('workspace = ""').workspace is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (r'workspace = "work\notes"', "single quotes"),
        (r'workspace = "C:\Users\ana"', "single ones"),
        (r'sources.exclude = ["chats\therapy"]', "single quotes"),
        (r'snapshots.dvc_remote = "D:\backups"', "single quotes"),
        (r"workspace = 'C:\Users\ana'", "drive letters"),
        (r"workspaces.coach = '%USERPROFILE%\coach'", "%USERPROFILE% is not known"),
        ("workspace = '~nobody-at-all/work'", "not known"),
        ('sources.paths = [""]', "empty"),
        ("llm.send_tool_results = True", "lower case"),
        ('[llm]\ntimezone = "UTC"', "llm.timezone: there is no such key"),
        ('tiers.never_archive = ["facts"]', "never_archive holds 'facts', which is not a kind. Choose from .*fact,"),
        ("tuning.threshold_range = [0.9, 0.1]", r"threshold_range: the lower end comes first. Write \[0.1, 0.9\]"),
        ("tuning.hot_size = [50, 10]", "hot_size: the lower end comes first"),
    ],
)
def test_a_slip_is_named(load, text, cause):
    with pytest.raises(TridentError, match=cause):
        load(text)


def test_another_encoding_is_named(load):
    with pytest.raises(TridentError, match="Save it as UTF-8"):
        load(CLEAN, "utf-16")


def test_a_kind_of_the_users_own_can_be_kept_from_the_archive(load):
    assert load('tiers.never_archive = ["recipe"]\n[kinds.recipe]').tiers.never_archive == ("recipe",)
