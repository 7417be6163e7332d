"""The page in a real Chromium."""

import pytest

from fewer.models.interview import interview

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def page(browser):
    opened, faults = browser.new_page(viewport={"width": 360, "height": 740}), []
    opened.on("pageerror", lambda error: faults.append(error))
    opened.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    yield opened
    opened.close()
    assert not faults


def shows(page, model, answers):
    risk = model.predict_proba(dict.fromkeys(model.columns) | answers)[0, 1]
    expect(page.locator("#result")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#risk")).to_have_text(f"{risk:.1%}")


def press(page, question, label):
    card = page.get_by_role("group", name=question, exact=True)
    card.get_by_role("button", name=label, exact=True).click()


def names(page):
    return page.locator("fieldset").evaluate_all("cards => cards.map(card => card.name)")


def test_answering_skipping_adding_and_clearing(page, url, network_model):
    model = network_model
    page.goto(url)
    shows(page, model, {})
    assert names(page) == interview(model, {}).next_questions[:8]

    press(page, "Body temperature (°C)", "Skip")
    press(page, MARKUP, "<img src=x>")
    press(page, "__proto__", "yes")
    answers = {MARKUP: "<img src=x>", "__proto__": "yes"}
    shows(page, model, answers)
    reply = interview(model, answers)
    assert names(page)[3:] == [name for name in reply.next_questions if name != "temp"][:5]
    expect(page.locator("#verdict")).to_contain_text(
        f"cut-off is {reply.stage.decision.cutoff:.1%}"
    )
    expect(page.locator("#accuracy")).to_contain_text(f"AUC {reply.stage.auc.value:.2f}")
    expect(page.locator("#effects span")).to_have_text(list(reply.effects))
    expect(page.locator("#settled")).to_have_count(0)
    assert page.locator("main script, main img").count() == 0

    for count in (12, 14):
        page.get_by_role("button", name="Add more").click()
        assert len(names(page)) == count
    expect(page.get_by_role("button", name="Add more")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    press(page, last := names(page)[-1], "no")
    shows(page, model, answers | {last: "no"})
    press(page, MARKUP, "Clear")
    shows(page, model, {"__proto__": "yes", last: "no"})

    page.locator("fieldset[name=temp] .state").last.click()
    shows(page, model, {"__proto__": "yes", last: "no", "temp": 45})
    for name in ("sign 10", "sign 9", "sign 8", "sign 7"):
        press(page, name, "yes")
    expect(page.locator("#settled")).to_be_visible()

    page.get_by_role("button", name="Start again").click()
    shows(page, model, {})
    page.get_by_role("checkbox").uncheck()
    assert names(page) == [model.inputs[place].name for place in model.questionnaire.order[:8]]


def test_the_keyboard_alone_will_do(page, url, network_model):
    def tab_to(text, key="Tab"):
        for _ in range(60):
            page.keyboard.press(key)
            if page.evaluate("document.activeElement.textContent") == text:
                return page.evaluate("document.activeElement.closest('fieldset')?.name")
        raise AssertionError(f"{text} cannot be reached")

    page.goto(url)
    shows(page, network_model, {})
    assert tab_to("Skip") == "temp"
    page.keyboard.press("Space")
    question = tab_to("no")
    page.keyboard.press("Enter")
    shows(page, network_model, {question: "no"})
    assert tab_to("Clear") == question
    page.keyboard.press("Enter")
    shows(page, network_model, {})
    tab_to("Add more")
    page.keyboard.press("Enter")
    assert tab_to("yes") == names(page)[8]


def test_other_models_get_a_plain_form(page, form):
    model, address = form
    page.goto(address)
    page.get_by_label("ward").select_option("east")
    page.get_by_label("age").fill("old")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("'old', which is not a number")
    page.get_by_label("age").fill("71,5")
    page.keyboard.press("Enter")
    expected = model.predict({"age": 71.5, "ward": "east", "dose": None})[0]
    expect(page.locator("#risk")).to_have_text(f"{expected:.4g}")
