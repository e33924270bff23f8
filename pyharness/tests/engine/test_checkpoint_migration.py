"""A checkpoint saved under the old defaults finishes its epoch as it began, and is then exact."""

import itertools
import json
from pathlib import Path

import pytest
from old_default_scripts import PART_OF_A_SOURCE, SCRIPTS, SIZE, fill_folder
from pipelines import ids

from feedline.plugin.numpy import LastBatchPolicy

STORED = json.loads(
    (Path(__file__).parents[3] / "fixtures/checkpoint-v1-defaults.json").read_text()
)


@pytest.fixture
def folder(tmp_path):
    fill_folder(tmp_path)
    return tmp_path


def restored(name, state, folder, **options):
    ranks = SCRIPTS[name](folder, **options)
    for rank in ranks:
        rank.load_state_dict(state)
    return ranks


def samples(ranks):
    return sorted(i for rank in ranks for batch in ids(rank) for i in batch)


@pytest.mark.parametrize("name", SCRIPTS)
@pytest.mark.parametrize("saved_again_after", [0, 1, "the rest"])
def test_the_epoch_keeps_its_ids_and_the_next_ones_are_exact(name, saved_again_after, folder):
    rest = STORED[name]["rest"]
    count = len(rest[0]) if saved_again_after == "the rest" else saved_again_after
    ranks = restored(name, STORED[name]["state"], folder)
    assert [ids(itertools.islice(rank, count)) for rank in ranks] == [each[:count] for each in rest]

    ranks = restored(name, ranks[0].state_dict(), folder)
    if count < len(rest[0]):
        assert [ids(rank) for rank in ranks] == [each[count:] for each in rest]
    assert samples(ranks) == list(range(SIZE))
    assert samples(restored(name, ranks[0].state_dict(), folder)) == list(range(SIZE))


@pytest.mark.parametrize("policy", list(LastBatchPolicy))
def test_the_old_default_opens_under_a_policy_that_the_script_now_names(policy, folder):
    stored = STORED["reader_name"]
    ranks = restored("reader_name", stored["state"], folder, last_batch_policy=policy)
    assert [ids(rank) for rank in ranks] == stored["rest"]


def test_a_size_that_is_part_of_a_source_carries_on(folder):
    name, script = PART_OF_A_SOURCE
    (iterator,) = script(folder)
    iterator.load_state_dict(STORED[name]["state"])
    assert [ids(iterator)] == STORED[name]["rest"] == [[[9, 10, 11]]]
    assert samples([iterator]) == list(range(12, 18))
    assert samples([iterator]) == [0, *range(18, 23)]


def test_another_script_is_refused_and_keeps_its_own_listing(folder):
    with pytest.raises(RuntimeError, match="was PARTIAL by reader, but this one is DROP"):
        restored(
            "PARTIAL", STORED["PARTIAL"]["state"], folder, last_batch_policy=LastBatchPolicy.DROP
        )
    (folder / "a/00.jpg").rename(folder / "a/0.jpg")
    (iterator,) = SCRIPTS["folder"](folder)
    with pytest.raises(RuntimeError, match="other data"):
        iterator.load_state_dict(STORED["folder"]["state"])
    assert samples([iterator]) == list(range(SIZE + 2))


def test_a_new_checkpoint_is_refused_once_a_file_that_format_1_left_out_is_added(folder):
    (folder / "a/23.gif").rename(folder / "23.gif")
    (folder / "b/more").rename(folder / "b/.more")
    state = SCRIPTS["folder"](folder)[0].state_dict()
    (folder / "23.gif").rename(folder / "a/23.gif")
    with pytest.raises(RuntimeError, match="number of samples"):
        restored("folder", state, folder)
