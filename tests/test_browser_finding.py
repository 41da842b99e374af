"""Finding one's way in the review page."""

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys

import radioclf
from radioclf import Classifier, write_report
from tests.browsers import in_one_browser
from tests.helpers import made_up_results

pytestmark = in_one_browser


@pytest.fixture
def table():
    """Row 1 is a bright galaxy, and row 0 its sidelobe, nearer the middle of J0800+0000."""
    table = made_up_results(np.arange(400) % 4)
    table["dec_deg"] = table["id"] / 10
    table["ra_deg"][:2] = 120.125, 120.1
    table["dec_deg"][:2] = 0.008, 0.004
    table["flags"] = ["artefact", *table["flags"][1:]]
    table["status"] = ["uncertain", *table["status"][1:]]
    table["flux_mjy"] = np.where(table["id"] == 1, 900.0, 2.0)
    write_report(table, "report.html")
    return table


def test_find_says_why_it_found_nothing_and_puts_a_galaxy_before_its_sidelobe(reader, table):
    reader.open().search("J0800+0000")
    assert reader.texts("article h3")[:2] == ["1", "0"]
    reader.search("12:61:xx")
    assert "cannot be read as a position" in reader.text("#why-empty")
    reader.search("10 -40")
    assert reader.text("#why-empty").startswith("No source lies within 5′ of 10")


@pytest.mark.parametrize(
    ("typed", "level"), [("85", 0.85), ("0,9", 0.9), ("7 %", 0.07), ("0.5x", None), ("850", None)]
)
def test_a_typed_threshold_is_taken_whole_or_not_at_all(reader, table, typed, level):
    reader.open().run("arguments[0].select()", reader.find("#level"))
    reader.find("#level").send_keys(typed)
    assert reader.run("return view.threshold") == level
    assert reader.find("#level").get_attribute("aria-invalid") == str(level is None).lower()


def test_the_map_and_the_cards_keep_the_readers_place(reader, table):
    place = "return [sky.ra, sky.dec, scrollY, current?.name]"
    reader.open()
    for _ in range(3):
        reader.click("#zoom-in")
    across, down = reader.run("return sky.pixel(sky.inView[0].position)")
    size = reader.find("#sky").size
    offset = round(across - size["width"] / 2), round(down - size["height"] / 2)
    ActionChains(reader.driver).move_to_element_with_offset(
        reader.find("#sky"), *offset
    ).click().perform()
    assert reader.run("return closeView.open")
    reader.press(Keys.ESCAPE)
    reader.wait(lambda: not reader.run("return history.state?.isClose"))
    before = reader.run(place)
    assert (before[2], reader.find("#here").is_displayed()) == (0, True)

    reader.search("399")
    assert reader.run("return sky.inView.map((one) => one.name)") == ["399"]
    reader.search(Keys.DELETE)
    assert reader.run(place) == before


def test_the_core_and_the_host_can_be_copied_and_opened(reader, demo):
    found = radioclf.hosts(Classifier(images=demo.field).survey(), catalogue=demo.optical)
    row = next(row for row in found if row.host_id and row.label == "FRII")
    write_report(found, "report.html", choose=row.source_name)
    reader.open().click("article .picture")
    core, host = reader.texts("#marked code")
    assert [float(word) for word in host.split()] == pytest.approx(
        [row.host_ra_deg, row.host_dec_deg], abs=1e-4
    )
    assert float(core.split()[0]) == pytest.approx(row.core_ra_deg, abs=1e-4)
    assert f"ra={row.host_ra_deg}&" in reader.find("#marked a", 2).get_attribute("href")
    assert len(reader.texts("#marked .copy")) == 2
