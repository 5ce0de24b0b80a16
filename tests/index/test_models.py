import threading

import numpy as np
import pytest
from huggingface_hub import constants

from tests.support.indexed import OWNER, found
from tests.support.model_server import ModelServer
from tests.support.stored import keep, say
from trident.index.embedder import local_embedder
from trident.index.state import read_state
from trident.index.update import has_work, indexed_ids, update_index
from trident.recall.search import Query, search

TEXTS = ["My beagle is overweight.", "The ferry leaves at nine.", "Bring a raincoat."]


def remote(server, model="one", more=""):
    return f'[embedding]\nmodel = "openai/{model}"\napi_base = "{server.api_base}"\n{more}'


def test_a_vector_does_not_depend_on_its_batch_or_on_threads():
    together = [each.vector for each in local_embedder().encode([*TEXTS, "long " * 900, ""], threads=2)]
    assert np.array_equal(together[0], local_embedder().embed(TEXTS[:1])[0])
    assert np.allclose(np.linalg.norm(together, axis=1), 1, atol=1e-5)


def test_without_the_model_keywords_work_and_a_later_run_catches_up(home, tmp_path, monkeypatch):
    say(home, *TEXTS)
    with monkeypatch.context() as offline:
        offline.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "empty"))
        offline.setattr(constants, "HF_HUB_OFFLINE", True)
        assert "keywords only" in update_index(home).problems[0]
        say(home, "The ferry is blue.", conversation="later")
        assert update_index(home).counts["indexed"] == 1
        results = search(home, OWNER, Query("ferry dog"))
        assert len(results.hits) == 2
        assert "keywords only" in results.notices[0]
        assert has_work(home)
    assert update_index(home).counts["embedded"] == 4
    assert not has_work(home)
    assert found(home, "dog")[0] == TEXTS[0]


@pytest.mark.parametrize("dimensions", [384, 32])
def test_a_change_of_model_embeds_everything_again(home, configure, dimensions, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key-for-another-address")
    say(home, *TEXTS)
    update_index(home)
    with ModelServer(dimensions=dimensions) as server:
        changed = configure(remote(server))
        assert has_work(changed)
        assert "keywords only" in search(changed, OWNER, Query("ferry")).notices[0]
        assert update_index(changed).counts["embedded"] == 3
        assert read_state(home).dimensions == dimensions

        # A process that still has the old settings adds no vector of the old model.
        update_index(home, only={"memory": [keep(home, "I get seasick").id]})
        assert update_index(changed).counts["embedded"] == 1
        results = search(changed, OWNER, Query("ferry"))
        assert (results.hits[0].item.text, len(results.hits), results.notices) == (TEXTS[1], 4, [])
        assert "made-up-key" not in str([request.headers for request in server.requests])
    assert update_index(home).counts["embedded"] == 4
    assert found(home, "dog")[0] == TEXTS[0]


def test_a_model_that_changes_its_dimension_under_one_name(configure):
    with ModelServer() as server:
        home = configure(remote(server))
        say(home, *TEXTS[:2])
        update_index(home)
        server.dimensions = 16
        say(home, TEXTS[2])
        update_index(home)
        assert (read_state(home).dimensions, len(indexed_ids(home)), has_work(home)) == (16, 3, False)
        assert len(found(home, "anything")) == 3


def test_a_slow_model_is_waited_for_once_and_search_answers_by_keywords(configure):
    release = threading.Event()
    with ModelServer() as server:
        home = configure(remote(server, more="query_timeout_seconds = 0.3"))
        say(home, *TEXTS)
        update_index(home)
        server.embed = lambda text: release.wait(60) and [1.0]
        asked = len(server.requests)
        for _ in range(3):
            results = search(home, OWNER, Query("ferry"))
            assert [hit.item.text for hit in results.hits] == [TEXTS[1]]
            assert "not answering" in results.notices[0]
        assert len(server.requests) <= asked + 1
        release.set()


def test_a_reply_that_is_no_vector_leaves_the_work_owed(configure):
    with ModelServer() as server:
        server.embed = lambda text: []
        home = configure(remote(server))
        say(home, *TEXTS)
        assert "not answering" in update_index(home).problems[0]
        assert has_work(home)
        assert len(indexed_ids(home)) == 3
