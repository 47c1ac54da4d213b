"""Chromium, and a reader who uses the report in it."""

import math
import shutil

import pytest

FLAGS = "gpu quic background-networking component-update sync"


@pytest.fixture(scope="package")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("there is no chromium on PATH")
    with api.sync_playwright() as playwright:
        flags = [f"--disable-{flag}" for flag in FLAGS.split()]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


class Reader:
    def __init__(self, page, path):
        self.page, self.path = page, path

    def open(self, network):
        self.network = network
        network.save(self.path)
        self.page.goto(self.path.as_uri())
        return self.status()

    def status(self):
        return self.page.wait_for_selector("#status[aria-busy=false]", timeout=120e3).inner_text()

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def node(self, name):
        return self.page.locator(f'.node[data-variable="{self.network.index(name)}"]')

    def find(self, name):
        self.page.select_option("#chooser", str(self.network.index(name)))

    def give(self, evidence):
        for name, value in evidence.items():
            self.find(name)
            if states := self.network.states[self.network.index(name)]:
                self.page.locator("#panel .state").nth(states.index(value)).click()
            elif value == math.inf:
                self.node(name).locator(".state").click()
            else:
                self.node(name).locator("input").fill(str(value))
                self.page.keyboard.press("Enter")
        return self.status()

    def bars(self, name):
        lengths = "rows => rows.map((row) => +row.style.getPropertyValue('--share'))"
        return self.node(name).locator(".state").evaluate_all(lengths)

    def answers(self):
        found = self.page.evaluate("variables.map((variable) => answerOf(variable) ?? null)")
        return {name: each for name, each in zip(self.network.names, found, strict=True) if each}

    def effects(self):
        found = self.page.evaluate("edges.map((edge) => effectOf(edge) ?? null)")
        return dict(zip(self.network.edges, found, strict=False))

    def open_edge(self, parent, child):
        ends = " ".join(str(self.network.index(name)) for name in (parent, child))
        self.page.click(f'#edges [data-edge="{ends}"] button')
        return self.page.inner_text("#chosen")


@pytest.fixture
def reader(browser, tmp_path):
    page, errors, loaded = browser.new_page(viewport={"width": 1366, "height": 700}), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.on("request", lambda request: loaded.append(request.url))
    yield Reader(page, path := tmp_path / "net.html")
    page.close()
    assert errors == []
    assert {url for url in loaded if not url.startswith("blob:")} == {path.as_uri()}
