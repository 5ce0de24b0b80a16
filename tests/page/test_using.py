"""What the owner does on the page, in Chromium."""

from datetime import timedelta
from urllib.parse import quote

import httpx
from playwright.sync_api import expect

from tests.page.history import MARKUP, id_of
from tests.support.calls import call_tool
from trident import Memory
from trident.health.results import Result, Results, save_results
from trident.server.address import server_url
from trident.server.tokens import owner_token
from trident.snapshots.create import create_snapshot


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def found(home, query):
    return [hit.text for hit in Memory(home).search(query, mode="full_text")]


def test_search_as_you_type_leads_to_a_source_by_keyboard(page):
    page.get_by_role("navigation").get_by_role("link", name="Search").click()
    page.wait_for_url("**/search")  # until it has loaded, since keys typed ahead of its script start no search
    page.get_by_role("searchbox").press_sequentially("billing database")
    hit = page.locator(".rows > li", has=page.locator(".kind")).first
    expect(hit.locator("mark")).to_have_text(["billing", "database"])
    hit.locator("summary").click()
    expect(hit.get_by_role("rowheader", name="Covers your words")).to_be_visible()

    page.get_by_text("Filters", exact=True).click()
    page.get_by_label("Look in").select_option("memories")
    expect(page.get_by_text("Message from")).to_have_count(0)
    for key in ("Shift+Tab", "/", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_contain_text("PostgreSQL")
    expect(page.locator(".talk .chosen")).to_contain_text("We decided to use PostgreSQL")
    expect(page.locator(".talk")).to_contain_text("Which database will it be?")

    page.get_by_role("link", name="Open the conversation").click()
    expect(page.locator("#conversation")).to_contain_text("I prefer green tea")
    expect(page.locator(".rows")).to_contain_text("PostgreSQL")


def test_edit_pin_forget_and_restore(page, root, served):
    page.goto(f"{root}items/{Memory(served).remember('The spare key is under the mat.').id}")
    page.get_by_text("Edit", exact=True).click()
    page.get_by_role("textbox").fill("The spare key is with the neighbour.")
    press(page, "Save")
    expect(page.locator(".timeline a")).to_have_text(
        ["The spare key is with the neighbour.", "The spare key is under the mat."]
    )
    press(page, "Pin")
    expect(page.get_by_role("button", name="Unpin")).to_be_visible()
    assert id_of(served, "with the neighbour", pinned=True)

    press(page, "Forget")
    expect(page.locator(".outcome")).to_contain_text("Forgotten")
    assert not found(served, "spare key")
    press(page, "Restore")
    expect(page.locator(".outcome")).to_contain_text("Restored")
    assert found(served, "spare key") == ["The spare key is with the neighbour."]


def test_a_list_forgets_and_undoes_without_scripts(new_tab, link, served):
    Memory(served).remember("The bicycle lock is blue.")
    page = new_tab(java_script_enabled=False)
    page.goto(link)
    page.get_by_role("searchbox").fill("bicycle lock")
    page.keyboard.press("Enter")
    page.wait_for_url("**/search?*")
    row = page.locator(".rows > li", has_text="The bicycle lock is blue.")
    row.get_by_role("button", name="Forget").click()
    expect(row).to_have_count(0)
    expect(page.get_by_role("searchbox")).to_have_value("bicycle lock")
    press(page, "Undo")
    expect(row).to_have_count(1)


def test_a_refused_edit_keeps_what_was_typed(page, root, served):
    page.goto(f"{root}items/{id_of(served, 'green tea')}")
    page.get_by_text("Edit", exact=True).click()
    page.get_by_role("textbox").fill("tea " * 1500)
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("4000")
    expect(page.get_by_role("textbox")).to_have_value("tea " * 1500)


def test_an_agents_erasure_waits_for_the_owner(page, served):
    memory = Memory(served, agent="research").remember("The vault phrase is marmalade zeppelin.")
    call_tool(served, "memory_forget", {"memoryId": memory.id, "hard": True}, agent="research")
    page.reload()
    page.get_by_role("link", name="Review", exact=True).click()
    page.get_by_role("link", name="Erase…").click()
    expect(page.get_by_role("heading", name="The words that go")).to_be_visible()
    assert id_of(served, "marmalade", agent="research", erase_requested=True)
    press(page, "Erase for good")
    expect(page.locator("h1")).to_have_text("Erased")
    assert not Memory(served, agent="research").list(forgotten=True)
    assert b"marmalade" not in served.database.read_bytes()


def test_the_preview_is_what_a_live_turn_gets(page, root, served):
    prompt = "Which database did we choose for billing?"
    live = httpx.post(
        f"{server_url(served)}/turns/before",
        json={"turn": {"session": "agent:main:main"}, "prompt": prompt, "wait_ms": 60_000},
        headers={"Authorization": f"Bearer {owner_token(served)}"},
        timeout=120,
        trust_env=False,
    ).json()
    page.goto(f"{root}preview")
    page.get_by_role("textbox").fill(prompt)
    expect(page.locator("#context")).to_contain_text("database")
    assert page.locator("#context").text_content() in live["context"]  # which may add unread notices
    assert page.locator("#standing").text_content() == live["standing"]

    page.get_by_label("Who is asking").select_option("group:club")
    expect(page.locator("#results")).not_to_contain_text("PostgreSQL")
    page.get_by_role("textbox").fill("What is the clubhouse gate code?")
    expect(page.locator("#context")).to_contain_text("4412")


def test_the_overview_shows_deadlines_charts_and_the_last_doctor(page, served):
    due = served.day_of(served.now()) + timedelta(days=20)
    Memory(served).remember(f"The tax return is due on {due}.", kind="deadline")
    save_results(served, Results(served.now(), [Result("index", "failed", "It lags.", "Run `trident rebuild`.")]))
    page.reload()
    expect(page.get_by_role("alert").first).to_have_text("index: It lags. Run trident rebuild.")
    expect(page.locator(".dated")).to_contain_text("due in 20 days")
    press(page, "Done")
    expect(page.locator(".dated")).to_have_count(0)
    page.locator(".legend").get_by_role("link", name="deadline 1").click()
    expect(page.locator(".rows a.stored")).to_contain_text(["The tax return"])


def test_every_agent_has_its_own_views(page):
    expect(page.locator("main")).not_to_contain_text("Julia")
    page.locator(".menu summary").click()
    page.get_by_role("link", name="research").click()
    page.get_by_role("link", name="orbit simulations").click()
    expect(page.locator(".talk")).to_contain_text("Julia")
    page.get_by_role("link", name="Memories", exact=True).click()
    expect(page.locator(".rows")).not_to_contain_text("PostgreSQL")


def test_an_entitys_graph_leads_to_its_neighbour(page, root, served):
    page.goto(f"{root}items/{id_of(served, 'Helena')}")
    page.locator(".chips").get_by_role("link", name="Helena Brandão").click()
    expect(page.locator(".spread .label")).to_have_text("manager of")
    page.locator(".spread a.node").click()
    expect(page.locator(".spread a.node text")).to_have_text("Helena Brandão")


def test_changes_between_snapshots(page, root, served):
    memory = Memory(served)
    boat, piano = memory.remember("The boat is moored at pier four."), memory.remember("The piano needs tuning.")
    create_snapshot(served, "before")
    memory.edit(boat.id, "The boat is moored at pier nine.")
    memory.forget(piano.id)
    memory.remember("The cellar floods in spring.")
    create_snapshot(served, "after")
    page.goto(f"{root}changes")
    expect(page.locator("[data-announce]")).to_have_text("1 added, 1 changed, 1 forgotten")
    expect(page.locator("del")).to_have_text("four.")
    expect(page.locator("ins")).to_have_text("nine.")
    page.locator("[name=new]").select_option(page.locator("[name=old]").input_value())
    expect(page.get_by_text("Nothing changed").first).to_be_visible()


def test_markup_stays_text_and_every_view_fits_a_phone(new_tab, link, served):
    memory = Memory(served).remember(f"The widget snippet must be {MARKUP} {'x' * 200}", topic=MARKUP[:60], pinned=True)
    Memory(served, agent=MARKUP[:40]).remember("This agent has an odd name.")
    [message] = Memory(served).search("widget snippet", scope="messages", mode="full_text")
    # With the content policy off, so that escaping alone must do it.
    page = new_tab(bypass_csp=True, viewport={"width": 340, "height": 700})
    page.goto(link)
    root, asked = page.url, quote(f"widget snippet {MARKUP}")
    items = [f"items/{memory.id}", f"items/{memory.id}/erase?plan=1", f"items/{message.id}"]
    for view in ["", "memories", "changes", f"search?query={asked}", f"entities?entity={asked}", *items, "preview"]:
        page.goto(root + view)
        if view == "preview":
            page.get_by_role("textbox").fill("the widget snippet")
            page.wait_for_selector("#context")
        assert MARKUP in page.locator("main").text_content(), view
        assert page.locator("#planted, img, body script").count() == 0, view
        assert page.evaluate("window.ran") is None, view
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, view
