"""Lists, folders and names that lead to written levels."""

import pytest

import coinrun
from coinrun.commands.parser import Parser
from coinrun.env.levels.level_sets import parse_levels

NAMES = ["a", "my no#2", "mine/b", "mine/more/c", "2024/d", "2024-01-15/e"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for gap, name in enumerate([*NAMES, "mine/.ipynb_checkpoints/stale"]):
        path = tmp_path / f"{name}.level"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"P{'.' * gap}$")
    (tmp_path / "mine/more/back").symlink_to(tmp_path / "mine")
    (tmp_path / "7").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path


def names(levels):
    return [each.level.name if each >= 2**32 else each for each in levels]


def typed(*words):
    parser = Parser("test", None)
    parser.add_settings(["levels"])
    return names(parser.typed(list(words)).levels)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a.level\n7\n8\n", ["a", 7, 8]),
        ("\ufeffa.level\r\nmine\\b.level\r\n", ["a", "b"]),
        ("my levels\n7\nmy no#2.level  # hard\nmine/\n", [7, "my no#2", "b", "c"]),
        ('["a.level", "mine/b.level"]', ["a", "b"]),
        ("level\na.level\n2024/\n", ["a", "d"]),
        ("note,level\nfirst,a.level\nsecond,9\n", ["a", 9]),
        ("# a.level is left out\n2024,\n", [2024]),
        ("train/test split\n7\n", [7]),
    ],
)
def test_a_list_may_name_written_levels_from_its_own_folder(content, expected, folder, monkeypatch):
    (folder / "list.txt").write_bytes(content.encode())
    monkeypatch.chdir("/")
    assert names(parse_levels(folder / "list.txt")) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("gone.level\n7\n", "line 1: the levels in gone.level cannot be read"),
        ("mine\n7\n", "line 1: mine is also a folder of levels"),
        ("mine/more\n7\n", "line 1: mine/more is also a folder of levels"),
        ("7\n2024\n", "line 2: 2024 is also a folder of levels"),
        ("lists/a.txt\n7\n", "line 1"),
        ("a.level,10\n", "line 1: .* holds only paths"),
    ],
)
def test_no_path_in_a_list_is_passed_over(content, cause, folder):
    (folder / "list.txt").write_text(content)
    with pytest.raises(coinrun.SettingsError, match=cause):
        parse_levels("list.txt")


def test_a_folder_gives_the_levels_of_its_subfolders_but_not_of_hidden_ones():
    assert names(parse_levels("mine")) == ["b", "c"]


def test_a_folder_named_with_digits_is_not_taken_for_a_seed():
    for words in (["2024"], ["5", "2024"]):
        with pytest.raises(coinrun.SettingsError, match=r"write \./2024 for the path"):
            typed("--levels", *words)
    assert typed("--levels", "./2024", "2024-01-15") == ["d", "e"]
    assert typed("--levels", "2024,") == [2024]
    assert typed("--levels", "7", "-", "8") == [7, 8]  # the folder 7 holds no level
