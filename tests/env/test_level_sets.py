import collections

import numpy as np
import pytest

import coinrun
from coinrun.env.games import Games
from coinrun.env.levels.level_sets import parse_levels
from coinrun.env.options import EnvOptions


def drawn(count=3000, **options):
    games = Games(EnvOptions(game="maze", **options), count)
    games.seed(0)
    games.restart()
    return games.level_seeds.tolist()


@pytest.mark.parametrize(
    ("options", "seeds"),
    [
        ({"num_levels": 3}, [0, 1, 2]),
        ({"num_levels": 3, "start_level": 2**32 - 3}, [2**32 - 3, 2**32 - 2, 2**32 - 1]),
        ({"num_levels": 3, "set_seed": 5489}, [3499211612, 581869302, 3890346734]),  # MT19937's published outputs
        ({"levels": [9, 4, 9, 70]}, [9, 4, 70]),
        ({"levels": "9, 4-5"}, [9, 4, 5]),
    ],
)
def test_levels_are_drawn_evenly_from_the_set(options, seeds):
    assert EnvOptions(**options).level_set.seeds.tolist() == seeds
    counts = collections.Counter(drawn(**options))
    assert set(counts) == set(seeds)
    assert all(900 < count < 1100 for count in counts.values())


@pytest.mark.parametrize("start", [0, 2**31])
def test_an_unbounded_set_covers_every_seed_from_its_start(start):
    assert EnvOptions(start_level=start).level_set.seeds is None
    counts, _ = np.histogram(drawn(start_level=start), bins=3, range=(start, 2**32))
    assert counts.sum() == 3000
    assert counts.min() > 900


def test_sets_describe_themselves():
    described = [
        EnvOptions(**options).level_set.describe()
        for options in ({}, {"num_levels": 500}, {"num_levels": 500, "set_seed": 3}, {"levels": [1, 2]})
    ]
    assert described == ["unbounded levels", "levels 0-499", "500 levels of set seed 3", "2 listed levels"]


@pytest.mark.parametrize("text", ["7,1-3", " 7  1 - 3 ", "7;1\u20133,", "[7, 1, 2, 3]", "7,1..3,2"])
def test_typed_lists_are_read(text):
    assert parse_levels(text) == (7, 1, 2, 3)


@pytest.mark.parametrize(
    "content",
    [
        "7\n1234\n1235",
        "\ufeff7\r\n\r\n1234-1235\r\n",
        "# hard ones\n7  # lava\n1234, 1235\n",
        "[\n  7,\n  1234,\n  1235\n]",
        "7,\n1234,\n1235,\n",
        "7.000000000000000000e+00\n1.234000000000000000e+03\n1235.0\n",
        "007\n1234\n1235\n",
        "held out\n7\n1234\n1235\n",
        '"seed"\n"7"\n"1234"\n"1235"\n',
        ",level_seed,score\n0,7,1.5\n1,1234,0\n2,1235,10\n",
        "Results of 2024;\n;\nScore;Seed\n1,5;7\n0;1234\n10;1235\n;\n",
        "level\tlevel_seed\n1\t7\n2\t1234\n3\t1235\n",
        "note,seed\n#2 hard,7\neasy,1234\n# no more\nlast,1235  # lava\n",
        "#,seed\n1,7\n2,1234\n3,1235\n",
        "seed,score\n7,1\n#8,2\n1234 - 1235,3\n",
        'note,level\n"two\nlines, 5",7\n,1234-1235\n',
        '"a, b, c";seed\nx;7\ny;1234-1235\n',
        "# easy, seeds\n7\n1234\n1235\n",
        "# my hard seeds\n7,1234,1235\n",
        "seed # all three\n7 1234 1235\n",
        "seeds:\n7, 1234, 1235\n",
    ],
)
def test_files_are_read_as_people_save_them(content, tmp_path):
    file = tmp_path / "my levels.csv"
    file.write_bytes(content.encode())
    assert parse_levels(file) == parse_levels(str(file)) == (7, 1234, 1235)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "has none"),
        (b"1\nten\n", "line 2: 'ten' is not a whole number"),
        (b"1\n-2\n", "line 2: '-2'"),
        (b"1) 100\n2) 200\n", "line 1: .*numbered"),
        (b"1. 100\n2. 200\n", "line 1: .*numbered"),
        (b"(1) 100\n", "line 1: .*numbered"),
        (b"[1] 100 200\n", "line 1: .*numbered"),
        (b"1 - 100\n2 - 200\n", "line 1: .*numbered"),
        (b"1: 100\n2: 200\n", "line 1: '1:'"),
        (b"1.5\n", "'1.5'"),
        (b"4294967296\n", "from 0 to 4,294,967,295"),
        (b"9-3\n", "runs backwards"),
        (b"0-4000000000\n", "at most 1,000,000 seeds"),
        (b"7\n1,234\n", "line 2: '1,234' may be one seed or several"),
        (b'seed\n"1,234"\n', "thousands separators"),
        (b'seed\n7\n"1,234"\n"3,499,211,612"\n', "line 3: '1,234' may be one seed"),
        (b"1,000\n", "thousands separators"),
        (b"1.000\n", "thousands separators"),
        (b"4.29E+09\n", "may have been rounded"),
        (b"#N/A\n7\n", "line 1: '#N/A'"),
        (b"a,b\n1,2\n", "several columns"),
        (b",0\n0,7\n1,1234\n", "several columns"),
        (b"seed,score\n7,1\n,2\n", "line 3: expected 2 columns"),
        (b"seed,level,return\n1,17,10\n", "line 1: two columns could be meant, 'seed' and 'level'"),
        (b"seed\n1,234\n", "line 2: '1,234' may be one seed or several"),
        (b"1,234\n", "line 1: '1,234' may be one seed or several"),
        (b"10-20\n1 234\n", "line 2: '1 234' may be one seed or several"),
        (b"name,seed\na,17\nb,23\nTotal,40\n", "line 4: the row 'Total'"),
        (b"name;seed\na;17,5\n", "line 2: expected one seed or range"),
        (b"seed,score\n1,234,10\n", "line 2: expected 2 columns"),
        (b"seed,score\n#N/A,1\n", "line 2: '#N/A'"),
        (b'seed,note\n7,"open\n8,b\n', "line 2: the row is not valid CSV"),
        (b"# seed,score\n7,1\n8,2\n", "line 2: .*several columns"),
        (b"seed score\n7 1\n", "line 2: .*several columns"),
        (b"[[1, 17],\n [2, 23]]", "line 1: a second list"),
        pytest.param(b"1\n" * 3_000_000, "2,000,000 lines", id="long"),
        ("7\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_doubtful_files_are_refused_with_the_cause(content, cause, tmp_path):
    (tmp_path / "levels.txt").write_bytes(content)
    with pytest.raises(coinrun.SettingsError, match=cause):
        parse_levels(tmp_path / "levels.txt")


@pytest.mark.parametrize("content", ["100,200,300", "100 200 300\n", "[100,200,300]", "100, 200\n300"])
def test_a_short_list_is_not_taken_for_one_large_seed(content, tmp_path):
    (tmp_path / "levels.txt").write_text(content)
    assert parse_levels(tmp_path / "levels.txt") == (100, 200, 300)


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    with pytest.raises(coinrun.SettingsError, match=r"no file 'levels\.txt'"):
        parse_levels("levels.txt")
    with pytest.raises(coinrun.SettingsError, match=r"\.level files, not 0"):
        parse_levels(tmp_path)
