from benchmarks.recall.quality import measure
from benchmarks.recall.quality_sets import SAMPLE, agent_chat


def test_recall_on_the_sample_history_has_not_fallen():
    [history] = [history for history in agent_chat(SAMPLE, "tuning") if history.name == "sample"]
    assert measure([history], "tuning", compare=False)["all"]["@10"] >= 0.9
