"""The report, in real headless Chromium."""

import math
import re
import shlex
import shutil

import pytest
from helpers import set_flags
from playwright.sync_api import sync_playwright

import lowgate

HOSTILE = "<script>window.owned=1;<img src=x onerror=window.owned=1>"
QUICK = {"resilience_flights": 0, "search_flights": 64}


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--enable-unsafe-swiftshader"]
        )


@pytest.fixture
def open_report(browser):
    """Any console error, and any request but for the file itself, fails the test."""
    page, problems = browser.new_page(offline=True), []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))

    def open_(path):
        inside = (path.as_uri(), "data:", "blob:")
        page.on(
            "request",
            lambda request: request.url.startswith(inside) or problems.append(request.url),
        )
        page.goto(path.as_uri(), timeout=120_000)
        assert page.locator(".chart .main-svg").first.is_visible()
        assert page.locator(".chart:not(.js-plotly-plot)").count() == 0
        assert "nan" not in page.locator("main").inner_text().lower().split()
        return page

    yield open_
    page.close()
    assert not problems


@pytest.mark.slow
def test_pilots_stand_side_by_side_and_a_hostile_name_stays_text(
    finished_run, tmp_path, open_report
):
    run = shutil.copytree(finished_run, tmp_path / HOSTILE)
    path = lowgate.report(
        run, tmp_path / "a.html", ["3dof-v3", run], episodes=4, overrides=QUICK, with_bound=True
    )
    page = open_report(path)
    assert page.evaluate("window.owned") is None
    assert page.locator("main img").count() == 0
    good, hostile = page.locator(".verdict").all_inner_texts()
    assert ("lands 100.0%" in good, hostile.startswith(f"{HOSTILE}lands ")) == (True, True)
    assert {"Failures", "Fuel", "Training"} <= set(page.locator("h2").all_inner_texts())
    assert (
        1
        < float(page.locator("tr", has_text="ratio to the bound").locator("td").nth(1).inner_text())
        < 1.3
    )


@pytest.mark.slow
def test_a_report_without_failures_and_its_scrubber(cli, tmp_path, open_report):
    assert cli("report", "6dof", "--episodes", 30, "-o", "deep/a.html")[0] == 0
    page = open_report(tmp_path / "deep/a.html")
    assert "No flight failed" in page.locator("main").inner_text()
    assert "Added command delay (s)" in page.locator(".xtitle").all_text_contents()
    assert page.locator(".chart canvas").count() > 0  # the 3-D view has its WebGL
    page.locator(".scrubber input").fill("12.5")
    page.wait_for_function(
        "(film => film.readyState > 1 && film.currentTime == 12.5)(document.querySelector('video'))"
    )
    page.get_by_role("button", name="Play").click()
    page.wait_for_function("document.querySelector('.scrubber input').value > 12.6")


def test_a_report_of_nothing_but_failures(tmp_path, open_report):
    changes = QUICK | {"vehicle.main_engine.thrust": 1}
    page = open_report(lowgate.report("6dof", tmp_path / "a.html", episodes=1, overrides=changes))
    assert "No flight landed" in page.locator("main").inner_text()
    assert "too little thrust" in page.locator(".alarm").first.inner_text()
    assert "thrust = 1 (was 55000)" in page.locator("section").first.inner_text()


@pytest.mark.slow
def test_a_review_of_three_pilots_on_a_small_screen(cli, tmp_path, open_report):
    changes = {"vehicle.dry_mass": 10_500, "requirements.success_rate": 0.9} | QUICK
    pilots = [word for name in ("6dof", "zem-zev", "6dof") for word in ("--pilot", name)]
    assert (
        cli(
            "report",
            "6dof",
            *pilots,
            "--episodes",
            60,
            "--seed",
            3,
            *set_flags(changes),
            "-o",
            "a.html",
        )[0]
        == 0
    )
    page = open_report(tmp_path / "a.html")
    page.set_viewport_size({"width": 800, "height": 700})
    headings = page.locator("h2").all_inner_texts()
    assert (headings[0], page.locator("nav a").all_inner_texts()) == ("Requirements", headings)
    assert "FAIL" in page.locator("table").first.inner_text()
    assert not re.search("target.hit|SI units", page.locator("main").inner_text())
    assert page.evaluate(
        "[...document.querySelectorAll('table')].every(t => t.scrollWidth <= t.clientWidth)"
    )
    films, slider = page.locator(".films").bounding_box(), page.locator(".scrubber").bounding_box()
    assert slider["y"] + slider["height"] - films["y"] < 700 - 40

    page.locator(".chart canvas").first.hover()
    before = page.evaluate("scrollY")
    page.mouse.wheel(0, 200)
    page.wait_for_function(f"scrollY > {before}")

    shown = """[...document.querySelectorAll('.chart')].flatMap(chart => chart.data)
        .filter(trace => trace.meta && trace.visible !== false).map(trace => trace.meta.pilot)"""
    page.locator(".switches input").nth(1).uncheck()
    assert set(page.evaluate(shown)) == {0, 2}

    # Each pilot's first failure of the campaign, and of the search.
    for item in page.locator("details li:first-child").all():
        speed, command = re.fullmatch(r".* at (.*) m/s(lowgate .*)", item.text_content()).groups()
        assert cli(*shlex.split(command)[1:-1], "again.csv")[0] == 0
        last = (tmp_path / "again.csv").read_text().splitlines()[-1].split(",")
        assert f"{math.hypot(*map(float, last[4:7])):.1f}" == speed
    assert "--case" in command


def test_a_report_on_gymnasium(tmp_path, open_report):
    page = open_report(
        lowgate.report("gym:LunarLanderContinuous-v3", tmp_path / "a.html", episodes=5)
    )
    assert "landed on pad" in page.locator("table").inner_text()
