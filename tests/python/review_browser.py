"""Reviews the run in ./run in headless Chromium: review_browser.py whole|restart."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@contextmanager
def reviewing(page, *options):
    """Opens a review, and kills its server afterwards."""
    command = [os.environ["TICKMARK"], "review", "run", "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.goto(server.stdout.readline().strip())
            yield
        finally:
            server.kill()


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def whole(page):
    with reviewing(page, "--sample", "12"):
        expect(page.get_by_label("Your name")).to_be_focused()
        page.keyboard.type("Ana\n")
        expect(page.get_by_role("status")).to_have_text("0 of 48 checks saved")
        expect(page.locator(".markdown td strong")).to_have_text("$5")
        assert page.locator("main img, .vote").count() == 0 and page.evaluate("window.hacked") is None
        assert "vllm" not in page.content()

        # A slip is put right, and the letters of a comment rule on nothing.
        press(page, "fkc")
        page.keyboard.type("perfectly fine\n")
        press(page, "pn")
        expect(page.get_by_role("status")).to_have_text("1 of 48 checks saved")
        press(page, "k")
        for answer in range(24):
            key = "p" if "sound" in page.locator(".markdown").inner_text() else "f"
            press(page, [key, "n", key] if answer == 0 else [key, key])
        expect(page.get_by_role("status")).to_have_text("48 of 48 checks saved. This queue is finished.")

        page.get_by_role("button", name="Disputes").press("Enter")
        first = page.locator(".review-check").first
        expect(first).to_contain_text("dealbreaker Gives salesThe jury was split")
        expect(first.locator(".vote")).to_have_count(3)
        press(page, "f")
        expect(page.get_by_role("status")).to_contain_text("1 of")
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def restart(page):
    with reviewing(page, "--sample", "2", "--seed", "5", "--by", "Ana"):
        expect(page.get_by_role("status")).to_have_text("0 of 8 checks saved")
        press(page, "ppf")
        expect(page.get_by_role("status")).to_have_text("3 of 8 checks saved")
        question = page.locator(".question").inner_text()
    press(page, "p")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    expect(page.get_by_role("status")).to_have_text("3 of 8 checks saved")

    with reviewing(page, "--by", "ana"):
        expect(page.get_by_role("heading", name="Answer 2 of 4")).to_be_visible()
        expect(page.locator(".question")).to_have_text(question)
        expect(page.locator(".review-check [aria-pressed=true]")).to_have_text("Fail")
        page.get_by_role("button", name="Pass").last.dblclick()
        expect(page.get_by_role("status")).to_have_text("4 of 8 checks saved")
        press(page, "pppp")
        expect(page.get_by_role("status")).to_contain_text("8 of 8 checks saved")


with sync_playwright() as playwright:
    chromium = shutil.which("chromium")
    assert chromium, "install Chromium"
    page = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic", "--disable-gpu"]).new_page()
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on(
        "request", lambda request: request.url.startswith(("http://127.0.0.1:", "data:")) or problems.append(request)
    )
    {"whole": whole, "restart": restart}[sys.argv[1]](page)
    assert not problems, problems
print("passed")
