"""The built book in a real browser, read from disk with no network."""

import os
import random
import re
import shutil
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from bs4 import BeautifulSoup
from notebooks import ROOT, pages

from companion.environments import check_environments

pytestmark = pytest.mark.site
SITE = ROOT / "_build" / "html"
BROWSERS = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
FAULTS = """(wide) => {
  const all = (query) => [...document.querySelectorAll("article " + query)];
  const spills = (node) => node.scrollWidth > node.clientWidth + 2;
  const formulas = all("div.math").filter((box) => {
    const ink = box.querySelector("mjx-math")?.getBoundingClientRect();
    const edge = box.getBoundingClientRect();
    return !ink || ink.left < edge.left - 1 || (wide && ink.right > edge.right + 1);
  });
  return [
    ...(spills(document.documentElement) ? ["the page scrolls sideways"] : []),
    ...formulas.map((node) => "clipped formula: " + node.textContent),
    ...all("mjx-merror").map((node) => "bad formula: " + node.textContent),
    ...all("img").filter((i) => !i.naturalWidth || i.alt.length < 40 || i.alt.endsWith(".png"))
      .map((image) => "image without content or alt text: " + image.src),
  ];
}"""
PROSE = """() => {
  const copy = document.querySelector("article").cloneNode(true);
  copy.querySelectorAll("pre, code, .sig, mjx-container").forEach((node) => node.remove());
  return copy.textContent;
}"""


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if program is None:
        stop = pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip
        stop("Skipped the browser checks: install Chromium, or set CHROMIUM to its path.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Open pages offline, and fail afterwards if one asked for the network or threw an error."""
    problems, context = [], browser.new_context(offline=True)

    def visit(name, width=1280, scheme="light"):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=scheme)
        page.on("request", lambda r: r.url.startswith("http") and problems.append(r.url))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.goto((SITE / f"{name}.html").as_uri())
        page.evaluate(
            "async () => { await window.MathJax?.startup?.promise; await document.fonts.ready }"
        )
        return page

    yield visit
    context.close()
    assert problems == []


@pytest.mark.parametrize("name", pages())
def test_a_page_renders(visit, name):
    for width, scheme in [(1280, "light"), (1280, "dark"), (400, "light"), (400, "dark")]:
        page = visit(name, width, scheme)
        assert page.evaluate("document.documentElement.dataset.theme") == scheme
        assert page.evaluate(FAULTS, width > 400) == []
        assert (
            re.findall(r".{0,30}(?:\\[a-zA-Z(\[]|\$|\*\*|\]\().{0,30}", page.evaluate(PROSE)) == []
        )
        page.close()


def test_the_checks_can_fail(visit):
    page = visit("book/index")
    page.evaluate("""document.querySelector("article").innerHTML +=
        '<img src="data:,"><p style="width: 300vw; position: absolute">$x$</p>'""")
    assert page.evaluate(FAULTS, True)
    assert "$x$" in page.evaluate(PROSE)


@cache
def soup(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def test_no_link_is_broken():
    broken = []
    for path in (SITE / f"{name}.html" for name in pages()):
        for url in (urlsplit(link["href"]) for link in soup(path).select("a[href]")):
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            if not url.scheme and not (
                target.exists()
                and (not url.fragment or soup(target).find(id=unquote(url.fragment)))
            ):
                broken.append((path.name, url.geturl()))
    assert broken == []


def test_the_buttons_follow_the_repository_setting():
    address = yaml.safe_load((ROOT / "_config.yml").read_text("utf-8"))["repository"]["url"]
    links = [a["href"] for a in soup(SITE / f"{pages()[1]}.html").select("a[href]")]
    for host in ("github.com", "mybinder.org"):
        assert any(host in link for link in links) == bool(address)


def test_the_menu_works_on_a_phone(visit):
    page = visit("book/index", 400)
    page.locator(".primary-toggle:visible").first.click()
    page.locator(".bd-sidenav:visible").get_by_text("Triangular flows").click()
    page.wait_for_url("**/04-triangular-flows.html")


def test_search_works(visit):
    page = visit("book/index")
    page.locator(".search-button__button:visible").first.click()
    page.locator("input[type=search]:visible").fill("Rosenblatt")
    page.keyboard.press("Enter")
    page.locator("#search-results a[href*=triangular-flows]").first.wait_for()


def test_the_explorer_agrees_with_check_environments(visit):
    page, rng, seen = visit("book/results/02-minimal-environments"), random.Random(0), set()
    handles = page.locator("#explorer .mean")

    def check():
        means = handles.evaluate_all(
            "all => all.filter(h => !h.style.display)"
            ".map(h => [h.cx, h.cy].map(c => c.baseVal.value))"
        )
        verdict = page.locator("#explorer").get_attribute("data-verdict")
        assert verdict == ["circle", "mirror", "nothing"][check_environments(means).rank]
        seen.add((len(means), verdict))
        return means

    for count in (1, 2, 3):
        page.locator("#explorer button").nth(count - 1).click()
        for k in range(count):  # drag every mean to the origin, then wander with the keys
            check()
            handles.nth(k).drag_to(page.locator("#explorer svg"), force=True)
        assert check() == [[0, 0]] * count
        for _ in range(10 * count):
            handles.nth(rng.randrange(count)).press(
                f"Arrow{rng.choice(['Up', 'Down', 'Left', 'Right'])}"
            )
            check()
        for k in range(count):  # apart again, so that each can be grabbed
            for _ in range(6):
                handles.nth(k).press(["ArrowLeft", "ArrowRight", "ArrowUp"][k])
    assert len(seen) == 6  # every verdict that each number of environments can have


def test_the_explorer_has_a_fallback():
    assert soup(SITE / "book/results/02-minimal-environments.html").select_one("#explorer img")[
        "alt"
    ]
