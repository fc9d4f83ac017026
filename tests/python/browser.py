"""Drives the viewer in headless Chromium: browser.py tour|follow URL."""

import os
import shutil
import subprocess
import sys

from playwright.sync_api import expect, sync_playwright

what, url = sys.argv[1:]
expect.set_options(timeout=60_000)


def is_inert(page):
    assert page.evaluate("window.hacked") is None
    assert page.locator("main img, main script, dialog img, a[href^='javascript'], [role=alert]").count() == 0


def tour(page):
    for title in (
        "Leaderboard",
        "Partial Credit by category",
        "Accuracy against latency",
        "Tool mix",
        "Latency per tool",
    ):
        expect(page.get_by_role("heading", name=title)).to_be_visible()
    expect(page.locator(".heat")).to_contain_text("<img src=x")
    is_inert(page)
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light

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
    is_inert(page)


def follow(page):
    expect(page.locator("#live")).to_have_text("Stopped: 1 of 2 episodes done")
    expect(page.locator("main")).to_contain_text("incomplete: 50.0% to 100.0%")
    subprocess.run([os.environ["TICKMARK"], "resume", "run"], check=True, capture_output=True)
    expect(page.locator("main")).not_to_contain_text("incomplete")


with sync_playwright() as playwright:
    chromium = shutil.which("chromium")
    assert chromium, "install Chromium"
    page = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic", "--disable-gpu"]).new_page()
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda request: request.url.startswith((url, "data:")) or problems.append(request.url))
    page.goto(url)
    {"tour": tour, "follow": follow}[what](page)
    assert not problems, problems
print("passed")
