"""Chromium and Firefox, each with no way to look up a host, and a reader at the page."""

import csv
import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.support.ui import Select, WebDriverWait

# Firefox is slow to drive, so it is spared what no browser can differ in.
in_one_browser = pytest.mark.parametrize("browser", ["chromium"], indirect=True)
# Errors in the page's own script, from before its first line.
_WATCH = (
    """() => addEventListener("error", (event) => (window.errors ??= []).push(event.message))"""
)


def start_browser(name, downloads):
    programs = {"chromium": ["chromium"], "firefox": ["firefox-esr", "firefox"]}[name]
    helper = {"chromium": "chromedriver", "firefox": "geckodriver"}[name]
    program = next(filter(None, map(shutil.which, programs)), None)
    driver = shutil.which(helper)
    if not (program and driver):
        pytest.skip(f"needs {name} and {helper} on the PATH")
    options = webdriver.ChromeOptions() if name == "chromium" else webdriver.FirefoxOptions()
    options.binary_location = program
    options.enable_bidi = True
    options.add_argument("--headless")
    if name == "firefox":
        options.set_preference("network.dns.disabled", True)
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(downloads))
        options.set_preference("browser.download.alwaysOpenPanel", False)
        return webdriver.Firefox(options, webdriver.FirefoxService(driver))
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.add_argument("--disable-component-update")
    options.add_argument("--disable-gpu")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def decisions_file(name, decisions):
    """Each is a row of `made_up_results`, a label, a time and, but for old files, a reviewer."""
    Path(name).parent.mkdir(exist_ok=True)
    header = ["ra_deg", "dec_deg", "reviewed_label", "decided_at", "reviewer"]
    lines = [[120 + row / 4, 0, *rest] for row, *rest in decisions]
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header[: len(lines[0])], *lines])
    return name


class Reader:
    """Somebody at a browser, with real keys and clicks."""

    def __init__(self, name, downloads):
        self.driver = start_browser(name, downloads)
        self._downloads = downloads
        self.driver.script.pin(_WATCH)
        self.run = self.driver.execute_script

    def open(self, path="report.html", size=(1300, 900)):
        self.resize(*size)
        self.driver.get(Path(path).absolute().as_uri())
        return self

    def resize(self, width, height):
        self.driver.browsing_context.set_viewport(
            context=self.driver.current_window_handle, viewport={"width": width, "height": height}
        )

    def new_tab(self):
        """Returns the tab that was left."""
        left = self.driver.current_window_handle
        self.driver.switch_to.new_window("tab")
        return left

    def forget(self):
        """Be as a browser that has never seen the page."""
        errors = self.run("return window.errors")
        self.run("if (location.protocol == 'file:') localStorage.clear(), sessionStorage.clear()")
        self.driver.get("about:blank")
        assert not errors

    def find(self, selector, index=0):
        return self.driver.find_elements("css selector", selector)[index]

    def click(self, selector, index=0):
        found = self.find(selector, index)
        self.run("arguments[0].scrollIntoView({block: 'center'})", found)
        found.click()

    def double_click(self, selector, index=0, pointer="mouse", slip=0):
        """The second click is `slip` pixels lower."""
        script = """arguments[0].scrollIntoView({block: 'nearest'});
            const box = arguments[0].getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2]"""
        x, y = map(int, self.run(script, self.find(selector, index)))
        actions = ActionBuilder(self.driver, PointerInput(pointer, pointer), duration=0)
        for down in (0, slip):
            actions.pointer_action.move_to_location(x, y + down).pointer_down().pointer_up()
        actions.perform()
        actions.clear_actions()

    def press(self, *keys):
        ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def choose(self, selector, value):
        Select(self.find(selector)).select_by_value(value)

    def slide(self, value):
        script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))"
        self.run(script, self.find("#threshold"), value)

    def search(self, text):
        self.run("arguments[0].select()", self.find("#search"))
        self.find("#search").send_keys(text)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return [" ".join(text.split()) for text in self.run(script, selector)]

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def verdicts(self):
        """Of the decided cards, by name."""
        pairs = zip(self.texts("article h3"), self.texts("article .verdict"), strict=True)
        return {name: verdict for name, verdict in pairs if verdict}

    def wait(self, condition):
        return WebDriverWait(self.driver, 20, 0.02).until(lambda _: condition())

    def save(self, name="decisions.csv"):
        # After a key, a click is never the second of a double-click.
        self.press(Keys.SHIFT)
        self.find("#save").click()
        saved = self._downloads / "decisions.csv"
        self.wait(lambda: list(self._downloads.iterdir()) == [saved] and saved.stat().st_size)
        with open(shutil.move(saved, name), newline="", encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    def load(self, *paths):
        self.run("document.getElementById('notice').firstChild.textContent = ''")
        self.find("#file").send_keys("\n".join(str(Path(path).absolute()) for path in paths))
        return self.wait(lambda: self.text("#notice span"))
