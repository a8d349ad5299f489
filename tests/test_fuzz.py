"""Damaged scenario files and files of starts: each is read rightly, or refused in one message.

FUZZ_ROUNDS=5000 makes a longer search.
"""

import json
import os
import random
import re

import numpy as np
import pytest

from lowgate.errors import InputError
from lowgate.files.number_table import NumberTable
from lowgate.scenarios.loading import CATALOG, STARTER, load_scenario, scenario_names

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 60))
VALUES = [
    *(None, True, False, 0, -1, 0.5, 1e-30, 1e9, 1e30, 10**30, "", "none", "all", "1,5", "\0", "é"),
    *([], [0], [1, 0], [0, 0], [0, 0, 0], [[]], [[0, 0]], [None], [{}], {}, {"x": None}, {"1": 1}),
]
SCRAPS = [
    *(b"", b"\0", b"\t", b"\r", b"\n", b" ", b"\xff", b"\xef\xbb\xbf", b"- ", b": ", b"? ", b"#"),
    *(b"[", b"]", b"{", b"}", b",", b";", b".", b"-", b"e", b"_", b'"', b"'", b"|", b"%", b"---\n"),
    *(b"&a ", b"*a", b"<<: ", b"!!set ", b"!!int ", b"!x ", b".nan", b".inf", b"0x", b"2027-13-01"),
]


def damaged(content, rng):
    place = rng.randrange(len(content))
    return content[:place] + rng.choice(SCRAPS) + content[place + rng.choice((0, 0, 1, 4)) :]


def places(data):
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


def loads(path):
    try:
        scenario = load_scenario(path)
    except InputError as error:
        message = str(error)
    else:  # a run stores it, and must get the same back
        assert scenario.from_data(scenario.to_data(), "again") == scenario
        return True
    assert str(path.parent) in message or "unknown scenario" in message
    assert len(message) < 1000
    return False


def test_any_value_under_any_key(tmp_path):
    rng, path, loaded = random.Random(0), tmp_path / "fuzzed.yaml", []
    texts = [json.dumps(load_scenario(name).to_data()) for name in scenario_names()]
    for _ in range(ROUNDS):
        data = json.loads(rng.choice(texts))
        section, key = rng.choice([*places(data)])
        section[key] = rng.choice(VALUES)
        path.write_text(json.dumps(data))
        loaded.append(loads(path))
    assert 0 < sum(loaded) < ROUNDS


def test_any_bytes_in_a_scenario_file(tmp_path):
    rng, path, loaded = random.Random(0), tmp_path / "fuzzed.yaml", []
    files = [STARTER, *sorted(CATALOG.glob("*.yaml"))]
    contents = [re.sub(rb" *#.*", b"", each.read_bytes()) for each in files]
    for _ in range(ROUNDS):
        path.write_bytes(damaged(rng.choice(contents), rng))
        loaded.append(loads(path))
    assert 0 < sum(loaded) < ROUNDS


@pytest.mark.parametrize(("separator", "decimal"), [",.", ";,"])
def test_a_table_that_is_accepted_holds_the_numbers_that_it_shows(tmp_path, separator, decimal):
    rng, path, accepted = random.Random(0), tmp_path / "fuzzed.csv", 0
    rows = np.random.default_rng(0).normal(0, 100, (6, 3)).round(2)
    body = "".join(separator.join(map(str, row)).replace(".", decimal) + "\n" for row in rows)
    for _ in range(ROUNDS):
        text = damaged(body.encode(), rng)
        path.write_bytes(separator.join("xyz").encode() + b"\n" + text)
        try:
            values, _ = NumberTable.open(path, "x".__eq__, "x").read(range(3), 100)
        except InputError:
            continue
        lines = text.decode("utf-8-sig").replace('"', "").replace(decimal, ".").splitlines()
        cells = [[cell for cell in line.split(separator) if cell.strip()] for line in lines]
        shown = [[*map(float, row)] for row in cells if row]
        np.testing.assert_allclose(values.T, shown, rtol=1e-12, err_msg=repr(text))
        accepted += 1
    assert 0 < accepted < ROUNDS
