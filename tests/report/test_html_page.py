import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

MARKUP = """</title></pre></script><img src=x onerror="alert(1)"><b class='planted'>`<u>` {{ 7*7 }} &amp;"""
PHONE = {"width": 360, "height": 740}


@pytest.mark.parametrize("command", ["check", "audit", "diff", "bench"])
def test_the_first_screen_answers_the_question(open_report, results_with, command):
    results = results_with(command=command)
    page = open_report(results)
    for words in (results.headline, "What was checked", "What to do"):
        expect(page.get_by_text(words)).to_be_in_viewport()
    expect(page.locator(".verdict h2")).to_contain_text("Differs")


def test_a_cell_of_the_grid_leads_to_its_finding(open_report, results_with):
    page = open_report(results_with())
    page.get_by_role("link", name="Rules").click()
    page.get_by_role("link", name="new discrepancy").click()
    card = page.locator("#finding-1")
    expect(card.locator(".values tbody td")).to_have_text(["750", "950", "0.0001"])
    expect(card.locator("mfrac")).to_be_visible()
    expect(card.locator(".input tbody td")).to_have_text(["1", "35", "NaN", "study"])
    expect(card.locator(".marked .label")).to_have_text(["study < 5.5", "study < 6"])
    left, right = (tree.bounding_box() for tree in card.locator(".tree").all())
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] <= right["x"]
    page.go_back()
    expect(page.locator("#rules")).to_be_visible()


def test_links_open_a_rule_or_a_finding(open_report, results_with):
    page = open_report(results_with(), "#known-light-leaf")
    expect(page.get_by_role("link", name="pull/12322")).to_be_visible()
    page.locator("#known-light-leaf").get_by_role("link", name="leaf.value").click()
    expect(page.locator('[id="rule-leaf.value"] math')).to_be_visible()
    targets = page.eval_on_selector_all("a[href^='#']", "links => links.map(link => link.hash.slice(1))")
    assert set(targets) <= set(page.eval_on_selector_all("[id]", "all => all.map(each => each.id)"))


def test_search_and_filters_narrow_the_grid(open_report, results_with):
    page = open_report(results_with(), "#rules")
    listed = page.locator("#rules summary > code:visible")
    expect(listed).to_have_count(3)
    page.get_by_label("Search rules").fill("WEIGHTS trees")
    expect(listed).to_have_text(["dart.weights"])
    page.get_by_label("Search rules").fill("")
    page.get_by_label("Outcome", exact=True).select_option("agrees")
    expect(listed).to_have_text(["split.gain", "leaf.value"])
    page.get_by_label("Area").select_option("leaves")
    expect(page.locator("#rules output")).to_have_text("1 of 3")
    page.evaluate("location.hash = 'rule-dart.weights'")
    expect(listed).to_have_count(3)


def test_the_reproducer_can_be_copied(open_report, results_with):
    results = results_with(MARKUP)
    page = open_report(results, "#finding-1", permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == results.findings[0].reproducer


def test_markup_in_names_stays_text(open_report, results_with):
    results = results_with(MARKUP)
    results.findings[0].upstream = "javascript:alert(1)"
    page = open_report(results, "#finding-1")
    expect(page.locator("img, u, .planted, math b, a[href^='javascript']")).to_have_count(0)
    expect(page.locator(".input th").first).to_have_text(MARKUP)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_page_is_accessible_and_fits_a_phone(open_report, results_with, scheme):
    page = open_report(results_with("a_long_name_" * 6), viewport=PHONE, color_scheme=scheme)
    page.eval_on_selector_all(
        ".page, details", "all => all.forEach(each => { each.hidden = false; each.open = true })"
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    found = Axe().run(page)
    assert not found.violations_count, found.generate_report()


def test_the_theme_can_be_switched(open_report, results_with):
    page = open_report(results_with(), color_scheme="dark")
    expect(page.locator("header")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("header")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_without_scripts_everything_is_on_one_page(open_report, results_with):
    page = open_report(results_with(), java_script_enabled=False)
    expect(page.locator(".page:visible")).to_have_count(7)
