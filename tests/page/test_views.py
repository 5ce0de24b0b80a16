"""Empty states, bad input and layout, without a browser."""

from datetime import date, timedelta

import pytest
from starlette.testclient import TestClient

from benchmarks.page import time_views
from tests.page.history import form_token, id_of
from tests.support.stored import keep_all, memory_of
from trident import Memory
from trident.server.app import create_app
from trident.server.page.charts import PLOT_HEIGHT, Tally, stacked_bars
from trident.server.page.sessions import sign_in_link


@pytest.mark.parametrize(
    ("view", "advice"),
    [
        ("", "Nothing is remembered yet"),
        ("memories", "trident sync"),
        ("search", "Hits appear as you type"),
        ("entities", "No entities yet"),
        ("preview", "Type a prompt"),
        ("changes", "Nothing changed"),
    ],
)
def test_an_empty_view_says_what_to_do(client, view, advice):
    reply = client.get(view, params={"agent": "newcomer"})
    assert reply.status_code == 200 and advice in reply.text
    assert "default-src 'none'" in reply.headers["content-security-policy"]


@pytest.mark.parametrize(
    ("view", "status", "cause"),
    [
        ("items/0000000000", 404, "Nothing has the id"),
        ("nowhere", 404, "no such page"),
        ("search?query=(&mode=regex", 400, 'value="("'),
        ("search?query=tea&since=2026-05-01&until=2026-04-01", 400, "ends before it starts"),
        ("memories?kind=nonsense", 400, "is not a kind"),
        ("memories?page=-1", 400, "number is from 1"),
        ("memories?path=x&self=y", 200, "green tea"),
        ("changes?old=nonsense", 404, "No snapshot matches"),
        ("preview?audience=nonsense", 400, "is not an audience"),
    ],
)
def test_bad_input_is_explained(client, view, status, cause):
    reply = client.get(view)
    assert reply.status_code == status and cause in reply.text


@pytest.mark.parametrize("day", ["0001-01-01", "0002-03-04", "9999-12-31", "202026-01-01"])
def test_a_half_typed_date_does_not_break_a_view(client, day):
    for field in ("since", "until", "as_of"):
        assert client.get("search", params={"query": "tea", field: day}).status_code in (200, 400)


def test_looking_is_no_use_and_an_action_stays_on_the_page(client, served):
    memory = id_of(served, "PostgreSQL")
    before = Memory(served).explain(memory).entry.uses
    fields = {"form_token": form_token(client), "back": "//localhost:1/"}
    reply = client.post(f"items/{memory}/confirm", data=fields, follow_redirects=False)
    assert reply.headers["location"].startswith(f"{client.base_url.path}items/{memory}")
    assert "PostgreSQL" in client.get(f"items/{memory}").text
    assert Memory(served).explain(memory).entry.uses == before


def test_a_new_home_and_a_damaged_one_name_the_next_step(home):
    client = TestClient(create_app(home), base_url="http://127.0.0.1")
    landed = client.get(sign_in_link(home, ""))
    assert "never: run" in landed.text
    assert "There is no snapshot yet" in client.get(f"{landed.url}changes").text
    home.database.write_bytes(b"not a database" * 1000)
    reply = client.get(landed.url)
    assert reply.status_code == 503 and "trident snapshot restore" in reply.text


def test_a_long_list_is_paged(client, served):
    keep_all(served, [memory_of(served, f"Parcel {n} arrived.", agent="porter") for n in range(60)])
    first, second = (client.get("memories", params={"agent": "porter", "page": page}).text for page in (1, 2))
    assert (first.count("arrived."), second.count("arrived.")) == (50, 10)
    assert ">Next<" in first and ">Next<" not in second


@pytest.mark.parametrize(("days", "unit"), [(1, "day"), (100, "week"), (700, "month"), (20_000, "year")])
def test_a_chart_holds_every_tally_once(days, unit):
    tallies = [Tally(date(2024, 1, 31) + timedelta(n), "ab"[n % 2], n % 7 + 1) for n in range(days)]
    chart = stacked_bars(tallies)
    assert chart.unit == unit
    for bar in chart.bars:
        within = sum(tally.amount for tally in tallies if bar.first_day <= tally.day <= bar.last_day)
        assert sum(segment.amount for segment in bar.segments) == within
        assert all(-0.01 <= segment.y < PLOT_HEIGHT for segment in bar.segments)
    assert sum(chart.totals.values()) == sum(tally.amount for tally in tallies)


def test_the_benchmark_reaches_every_view(served):
    assert {"overview", "search", "preview", "memory", "message", "entity"} <= time_views(served, rounds=1).keys()
