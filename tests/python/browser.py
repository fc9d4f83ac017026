"""Drives the viewer in headless Chromium: browser.py SCENARIO URL [ARGUMENT]."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

what, url, *arguments = sys.argv[1:]
expect.set_options(timeout=60_000)


def is_inert(page):
    assert page.evaluate("window.hacked") is None
    assert page.locator("main img, main script, dialog img, a[href^='javascript'], [role=alert]").count() == 0


def tour(page):
    for title in (
        "Leaderboard",
        "Partial Credit by category",
        "Where points were lost",
        "Suspect checks",
        "Accuracy against latency",
        "Tool mix",
        "Latency per tool",
    ):
        expect(page.get_by_role("heading", name=title)).to_be_visible()
    expect(page.locator(".verdict h2")).to_contain_text("too few questions")
    # No cost is known, so there is nothing to draw.
    expect(page.get_by_role("heading", name="Accuracy against cost")).to_have_count(0)
    expect(page.locator(".heat")).to_contain_text("<img src=x")
    is_inert(page)
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light

    page.get_by_role("button", name="Light / dark").click()
    page.reload()
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == light

    page.get_by_role("link", name="two, check 1").click()
    expect(page.locator("main")).to_contain_text("6 of 12 episodes")
    page.go_back()
    page.locator("[data-key='Where points were lost'] a").first.click()
    expect(page.locator("main")).to_contain_text("6 of 12 episodes")
    page.locator("tbody a").first.click()
    expect(page.locator(".fatal")).to_contain_text("$7,342 million")

    page.get_by_role("link", name="Episodes").press("Enter")
    expect(page.locator("main")).to_contain_text("12 of 12 episodes")
    page.get_by_role("button", name="Partial Credit").click()
    expect(page.locator("tbody b")).to_have_text(["0.0%"] * 6 + ["100.0%"] * 6)
    page.get_by_role("button", name="Partial Credit").click()
    expect(page.locator("tbody b")).to_have_text(["100.0%"] * 6 + ["0.0%"] * 6)
    page.get_by_label("Split votes").check()
    page.get_by_label("Tool errors").check()
    expect(page.locator("tbody b")).to_have_text(["100.0%"] * 6)
    page.get_by_role("link", name="Episodes").press("Enter")
    expect(page.locator("main")).to_contain_text("12 of 12 episodes")
    page.get_by_label("Model").select_option(label="vllm/<b>b")
    page.get_by_label("Failed a dealbreaker").press("Space")
    expect(page.locator("tbody tr")).to_have_count(3)
    page.reload()
    expect(page.locator("tbody tr")).to_have_count(3)
    page.get_by_label("Search").fill("easy")
    expect(page.locator("tbody tr")).to_have_count(0)
    page.get_by_label("Failed a dealbreaker").press("Space")
    is_inert(page)

    page.locator("tbody a").first.press("Enter")
    expect(page.locator(".turn")).to_have_count(3)
    expect(page.locator(".turn").first.locator(".thin")).to_have_count(2)
    expect(page.locator(".vote")).to_have_count(3)
    expect(page.get_by_role("button", name="$1,234 million, unsupported")).to_have_text("$1,234 million")
    page.get_by_role("button", name="$48,213 million, sourced").press("Enter")
    expect(page.locator("dialog mark")).to_have_text("$48,213")
    expect(page.locator("dialog")).to_contain_text("Net sales <img")
    is_inert(page)
    page.keyboard.press("Escape")
    page.locator(".turn summary").nth(1).press("Enter")
    expect(page.locator(".turn").nth(1).locator("pre").first).to_contain_text("</script><img")

    page.get_by_label("Side by side with").select_option(index=1)
    expect(page.get_by_role("heading", name="Timeline")).to_have_count(2)
    page.reload()
    expect(page.get_by_role("heading", name="Timeline")).to_have_count(2)
    expect(page.get_by_role("heading", name="Answer · vllm/<b>b, trial 1")).to_be_visible()
    is_inert(page)
    page.get_by_role("button", name="$48,213 million, sourced").first.click()
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()

    page.goto(url + "#/episode/1-1")
    expect(page.locator("h1")).to_have_text("two")
    expect(page.locator("[data-part=Summary] h2")).to_contain_text("vllm/<b>b, trial 1")
    assert page.url.endswith("#/episode?run=run&model=vllm%2F%3Cb%3Eb&question=two&trial=1")
    page.goto(url + "#/episodes?model=1")
    expect(page.get_by_label("Model")).to_have_value("vllm/<b>b")
    markdown(page)
    if url.startswith("http"):
        phone(page)


def markdown(page):
    page.goto(url + "#/episode/0-0")
    answer = page.locator(".markdown")
    expect(answer.get_by_role("heading")).to_have_text("Sales")
    expect(answer.locator("td strong button")).to_have_text("$48,213 million")
    expect(answer).to_contain_text('<iframe src="https://example.com/frame">')
    assert answer.locator("img, iframe, script, style, svg, form").count() == 0
    links = answer.locator("a").evaluate_all("links => links.map((link) => link.href)")
    assert links == [f"https://example.com/{path}" for path in ("frame", "pixel.png", "a")], links
    is_inert(page)


def phone(page):
    def fits(selector):
        for box in page.locator(selector).evaluate_all("all => all.map((it) => it.getBoundingClientRect())"):
            assert 0 <= box["left"] < box["right"] <= 390, (selector, box)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(url + "#/")
    expect(page.get_by_role("heading", name="Tool mix")).to_be_visible()
    fits("[data-key=Leaderboard] td")
    heights = page.locator("svg text").evaluate_all("all => all.map((it) => it.getBoundingClientRect().height)")
    assert min(heights) >= 12, heights
    page.goto(url + "#/episodes")
    expect(page.locator(".list tbody tr")).to_have_count(12)
    fits("td[data-label=Model], td[data-label='Partial Credit']")
    page.goto(url + "#/episode/0-0")
    page.get_by_role("button", name="Timeline").click()
    turn = page.locator(".turn").first
    expect(turn).to_be_in_viewport()
    fits(".turn .time, .turn .track")
    time, bar = turn.locator(".time").bounding_box(), turn.locator(".track").first.bounding_box()
    assert time["y"] + time["height"] <= bar["y"]


def follow(page):
    """Of three episodes, only the first is done. The model answers no other until the file `go` exists."""
    status = page.locator("#live")
    expect(status).to_have_text("Stopped: 1 of 3 episodes done")
    expect(page.locator("#warnings")).to_contain_text("tickmark resume run")
    expect(page.locator("td[data-label='Calls / episode']")).to_have_text("1.0")

    listing = page.context.new_page()
    listing.goto(url + "#/episodes?rows=1")
    listing.get_by_role("button", name="Show more").click()
    listing.get_by_label("Search").fill("q0")
    page.goto(url + "#/episode/0-0")
    page.locator(".turn summary").click()
    call = page.locator(".turn pre").first
    call.evaluate("it => { it.scrollTop = 40; getSelection().selectAllChildren(it) }")
    place = "it => [it.scrollTop, scrollY > 0, getSelection().toString(), it.checkVisibility()]"
    before = call.evaluate(place)
    assert all(before), before

    with subprocess.Popen([os.environ["TICKMARK"], "resume", "run"], stdout=subprocess.DEVNULL):
        try:
            expect(status).to_have_text("Live: 1 of 3 episodes done")
        finally:
            Path("go").touch()
    expect(status).to_be_empty()
    assert call.evaluate(place) == before
    expect(listing.locator("tbody b")).to_have_text(["100.0%"] * 3)
    expect(listing.get_by_label("Search")).to_be_focused()

    assert not problems, problems
    os.kill(int(arguments[0]), signal.SIGTERM)
    expect(status).to_have_text("Disconnected")
    assert call.evaluate(place) == before
    # The browser logs each request that was refused.
    problems[:] = [problem for problem in problems if "net::ERR_" not in str(problem)]


with sync_playwright() as playwright:
    chromium = shutil.which("chromium")
    assert chromium, "install Chromium"
    browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic", "--disable-gpu"])
    page = browser.new_context().new_page()
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda request: request.url.startswith((url, "data:")) or problems.append(request.url))
    page.goto(url)
    {"tour": tour, "follow": follow}[what](page)
    assert not problems, problems
print("passed")
