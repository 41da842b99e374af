"""JSON Lines: through a pipe a line at a time, and in files that every command reads."""

import io
import json
import os
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import radioclf
from radioclf import Classifier, ColumnChoice, Position
from radioclf.runs.requests import MAX_LINE_BYTES, joined, parse_request
from radioclf.system.lines import waiting_lines
from tests.helpers import HERE, as_bytes, field, finish, read_csv, saved, start, written

AT_HERE = {"ra": 180.0, "dec": 30.0}
linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def lines_of(*requests):
    lines = (one if isinstance(one, bytes) else json.dumps(one).encode() for one in requests)
    return b"".join(line + b"\n" for line in lines)


def records_in(text):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    return [json.loads(line, parse_constant=refuse) for line in text.splitlines()]


def read_jsonl(path):
    return records_in(Path(path).read_text())


@pytest.fixture
def piped(cli, monkeypatch):
    def run(content, *arguments):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        return cli("classify", "-", *arguments)

    return run


@pytest.fixture
def requests(demo):
    rows = read_csv(demo.catalogue)[:12]
    return [{"id": row["id"], "ra": float(row["ra"]), "dec": float(row["dec"])} for row in rows]


def test_each_line_is_answered_before_the_next_is_sent(demo, requests):
    process = start("classify", "-", "--images", demo.field, stdin=subprocess.PIPE)
    expected = Classifier(images=demo.field).classify_catalogue(demo.catalogue)
    for request, row in zip(requests, expected, strict=False):
        for line in ("nonsense", json.dumps(request)):
            print(line, file=process.stdin, flush=True)
            answer = json.loads(process.stdout.readline())
        assert (answer["id"], answer["flux_mjy"]) == (row.id, row.flux_mjy)
    outcome = finish(process)
    assert (outcome.code, outcome.out) == (0, "")
    assert "Lines: 24." in outcome.err


def test_the_manuals_example_runs(cli, capsys, monkeypatch):
    cli("demo")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    page = (Path(__file__).parents[1] / "docs/pipelines.md").read_text()
    exec(page.split("```python")[1].split("```")[0], {})
    assert capsys.readouterr().out == "Compact\n"


def test_a_stream_and_a_file_have_the_same_records(cli, piped, demo, requests):
    content = lines_of(*requests, {"id": "far", "ra": 10.0, "dec": 0.0})
    streamed = piped(content, "--images", demo.field).out
    piped(content, "--images", demo.field, "-o", "a.jsonl")
    cli("classify", written(content.decode(), "in.jsonl"), "--images", demo.field, "-o", "b.jsonl")
    assert streamed == Path("a.jsonl").read_text() == Path("b.jsonl").read_text()
    first, *_, far = records_in(streamed)
    assert (first["flags"], first["message"], first["survey_epoch"]) == ([], None, None)
    assert (far["status"], far["label"], far["flux_mjy"]) == ("no_coverage", None, None)


def test_json_keeps_its_text_flags_and_empty_text(cli):
    image = saved(field("Compact", peak_mjy=1))
    (row,) = cli("classify", image, "--json", "-o", "out.jsonl").rows
    (record,) = read_jsonl("out.jsonl")
    assert "faint" in record["flags"]
    assert (row["flags"], row["survey_epoch"]) == (" ".join(record["flags"]), "")
    assert list(row) == list(record)


def test_positions_and_images_in_any_order(piped, demo):
    image = str(saved(field("FRII")))
    broken = str(written("SIMPLE", "broken.fits"))
    content = lines_of(
        {"image": image},
        {"RA": "11:59:25.36", "Dec": "+30:00:00"},
        {"image": broken},
        {"image": image, "ra": "12h00m00s", "dec": "30"},
        {"image": broken} | AT_HERE,
        {"image": image, "ra": None, "dec": None},
    )
    outcome = piped(content, "--images", demo.field)
    found = [(one["label"], one["image_source"]) for one in records_in(outcome.out)]
    own = "FRII", image
    assert found == [own, ("Compact", str(demo.field)), (None, None), own, (None, None), own]
    assert outcome.code == 0


def test_other_names_and_hours(piped):
    options = "--ra-col", "x", "--dec-col", "y", "--ra-unit", "hour", "--images", saved(field())
    assert records_in(piped(lines_of({"x": 12, "y": 30}), *options).out)[0]["label"] == "Bent"


def test_downloads_go_on_past_a_failure(piped, serve):
    content = lines_of(AT_HERE, {"image": str(saved(field("FRII")))})
    outcome = piped(content, "--offline")
    assert [one["status"] for one in records_in(outcome.out)] == ["fetch_failed", "ok"]
    assert outcome.code == 1
    hdu = field()
    hdu.header["SURVEY"] = "VLA FIRST (1.4 GHz)"
    serve("SKYVIEW", lambda *_: as_bytes(hdu))
    assert piped(content, "-o", "out.jsonl").code == 0
    assert [one["label"] for one in read_jsonl("out.jsonl")] == ["Bent", "FRII"]
    outcome = piped(lines_of({"ra": 181, "dec": 30}), "-o", "out.jsonl", "--offline")
    assert (outcome.code, len(read_jsonl("out.jsonl"))) == (1, 2)


def test_a_position_in_an_image_sends_nothing(piped, serve):
    servers = [serve(name, lambda *_: b"") for name in ("SKYVIEW", "FIRST", "TAP", "XMATCH")]
    image = saved(field("FRII", size_arcsec=80))
    assert piped(lines_of({"image": str(image)} | AT_HERE, {"image": str(image)})).code == 0
    assert Classifier().classify_image(image, position=HERE).label == "FRII"
    assert [server.requests for server in servers] == [[]] * 4


def test_the_callers_fields_come_back_as_they_were_written(piped):
    own = '"id": 123456789012345678901234567890, "z": 0.10, "big": 1E+400, "n": {"a": ["é", null]}'
    line = f'{{{own}, "status": "new", "Flags": [1], "input_status": "", "ra": 180, "dec": 30}}'
    outcome = piped(lines_of(line.encode()), "--images", saved(field()))
    assert outcome.out.startswith("{" + own.replace("é", "\\u00e9"))
    (record,) = records_in(outcome.out)
    assert (record["status"], record["flags"]) == ("ok", [])
    renamed = record["input_input_status"], record["input_status"], record["input_Flags"]
    assert renamed == ("new", "", [1])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"", "empty"),
        (b'{"ra": 180,', "not JSON"),
        (b"[180, 30]", "not a JSON object"),
        (b'{"id": "\xe9"}', "UTF-8"),
        (b'{"image": "\\ud800"}', "UTF-8"),
        (b'{"a": ' + b"[" * 20_000, "too deeply"),
        (b'{"ra": 180, "dec": 30, "a": "' + b"x" * 10**6 + b'"}', "over the limit"),
        ({"ra": 180}, 'give both "ra" and "dec"'),
        ({"ra": 180, "dec": 91}, "outside -90 to +90"),
        ({"ra": True, "dec": 30}, "a number or text"),
        ({"ra": float("nan"), "dec": 30}, "give both"),
        ({"image": "."}, "there is no file"),
        ({"image": "a\0b"}, "there is no file"),
    ],
    ids=range(13),
)
def test_a_bad_line_gets_a_record_and_the_stream_goes_on(piped, line, cause):
    outcome = piped(lines_of(line, AT_HERE), "--images", saved(field()))
    bad, good = records_in(outcome.out)
    assert (bad["status"], good["status"], outcome.code) == ("bad_input", "ok", 0)
    assert cause in bad["message"]


def test_windows_line_ends_a_mark_and_no_last_break(piped):
    line = json.dumps(AT_HERE).encode()
    outcome = piped(b"\xef\xbb\xbf" + line + b"\r\n" + line, "--images", saved(field()))
    assert [one["status"] for one in records_in(outcome.out)] == ["ok", "ok"]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-400, 400) | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=5,
)
NAMES = st.sampled_from(["ra", "dec", "RA", "image", "status"]) | st.text(max_size=4)


@given(st.dictionaries(NAMES, JSON, max_size=5), st.booleans())
def test_any_object_keeps_its_fields(values, as_ascii):
    request = parse_request(json.dumps(values, ensure_ascii=as_ascii).encode(), ColumnChoice())
    assert joined(request.fields) == json.dumps(values)
    assert request.place.position or request.place.problem


@given(st.decimals(0, 359, places=6), st.decimals(-90, 90, places=6))
def test_any_position_is_read(ra, dec):
    request = parse_request(f'{{"ra": {ra}, "dec": "{dec}"}}'.encode(), ColumnChoice())
    assert request.place.position == Position(float(ra), float(dec))
    assert Decimal(request.fields["ra"]) == ra


@settings(max_examples=300)
@given(st.binary(max_size=3), st.integers(0, 45), st.integers(0, 3))
def test_a_damaged_line_gives_a_position_or_a_problem(damage, start, lost):
    line = b'{"ra": "12:00:00", "dec": 30.5, "a": [1, {}]}'
    request = parse_request(line[:start] + damage + line[start + lost :], ColumnChoice())
    assert bool(request.place.position) != bool(request.place.problem)
    assert isinstance(json.loads(joined(request.fields)), dict)


@given(st.binary(max_size=60).map(lambda b: b.replace(b"\0", b"\n")), st.integers(1, 9))
def test_lines_are_whole_however_the_bytes_arrive(content, size):
    class Trickle(io.BytesIO):
        def read1(self, _):
            return super().read1(size)

    found = [line for some in waiting_lines(Trickle(content), 8, 2) for line in some]
    expected = [line.removesuffix(b"\n") for line in io.BytesIO(content)]
    assert [line[:9] for line in found] == [line[:9] for line in expected]
    assert all(len(line) <= 9 + size for line in found)


def test_waiting_lines_are_answered_together():
    lines = io.BytesIO(lines_of(*[AT_HERE] * 1500))
    batches = Classifier(images=field("Compact", side=100)).classify_stream(lines)
    assert list(map(len, batches)) == [1024, 476]


def test_a_closed_pipe_ends_quietly():
    requests = written(lines_of(*[AT_HERE] * 3000).decode(), "in.jsonl")
    with requests.open() as stdin:
        process = start("classify", "-", "--images", saved(field()), stdin=stdin)
    assert json.loads(process.stdout.readline())["label"] == "Bent"
    process.stdout.close()
    with process.stderr:
        assert process.stderr.read() == ""
    process.wait(timeout=400)


@linux
def test_ten_thousand_lines_and_an_endless_one_keep_memory_flat(demo, requests):
    process = start("classify", "-", "--images", demo.field, stdin=subprocess.PIPE)
    megabytes = []

    def note_memory():
        _, pages, *_ = Path(f"/proc/{process.pid}/statm").read_text().split()
        megabytes.append(int(pages) * os.sysconf("SC_PAGESIZE") / 2**20)

    for turn in range(100):
        for number in range(100):
            own = {f"field {turn} {number % 2}": "x" * 100}
            print(json.dumps(requests[number % 12] | own), file=process.stdin)
        process.stdin.flush()
        assert all(json.loads(process.stdout.readline())["label"] for _ in range(100))
        note_memory()
    print("x" * 1000 * MAX_LINE_BYTES, file=process.stdin, flush=True)
    assert "over the limit" in process.stdout.readline()
    note_memory()
    assert max(megabytes) < megabytes[10] + 15
    assert finish(process).code == 0


class TestTheExitStatus:
    def test_is_1_if_every_row_is_bad(self, cli, piped):
        broken = [written("SIMPLE", name) for name in ("a.fits", "b.fits")]
        assert cli("classify", broken[0]).code == piped(b"x\ny\n").code == 1
        assert cli("classify", *broken, "-o", "out.csv").code == 1
        assert len(read_csv("out.csv")) == 2
        assert piped(b"").code == 0

    @pytest.mark.parametrize(("options", "code"), [((), 0), (("--strict",), 1)])
    def test_for_one_bad_row_is_1_only_if_strict(self, cli, piped, options, code):
        image = saved(field())
        catalogue = written("ra,dec\n180,30\n180,99\n10,0\n")
        assert cli("classify", image, written("SIMPLE", "a.fits"), *options).code == code
        assert cli("classify", catalogue, "--images", image, *options).code == code
        outcome = piped(lines_of(b"x", AT_HERE), "--images", image, *options)
        assert (outcome.code, len(records_in(outcome.out))) == (code, 2)
        assert cli("classify", 10, 0, "--images", image, *options).code == 0


def test_quiet_leaves_only_results_warnings_and_errors(cli, piped, demo):
    image = saved(field())
    for arguments in (("classify", image), ("survey", image), ("classify", image, image)):
        loud, quiet = cli(*arguments), cli(*arguments, "--quiet")
        assert (quiet.out, quiet.err, bool(loud.err)) == (loud.out, "", True)
    assert piped(lines_of(AT_HERE), "--images", image, "--quiet").err == ""
    assert "--ra-unit hour" in cli("classify", written("ra,dec\n1,2\n"), "--quiet", "--offline").err
    assert "Error" in cli("classify", image, "--quiet", "-o", "out.xyz").err


@pytest.mark.parametrize("option", [("--json",), ("-o", "out.csv"), ("--redshift", "z"), (".",)])
def test_what_a_stream_cannot_do_is_refused(piped, option):
    outcome = piped(lines_of(AT_HERE), *option)
    assert (outcome.code, outcome.out) == (2, "")


class TestAFileOfRecords:
    OWN = (
        {"n": 1, "mixed": "a", "deep": {"a": [1.5]}, "note": "", "ok": True, "flags": ["a b"]},
        {"n": 2**63 + 1, "mixed": 2, "deep": [], "note": "=1+1", "ok": None, "flags": []},
    )

    @pytest.fixture
    def results(self, piped, demo, requests):
        lines = [one | self.OWN[number % 2] for number, one in enumerate(requests)]
        piped(lines_of(*lines, b"nonsense"), "--images", demo.field, "-o", "results.jsonl")
        return "results.jsonl"

    def test_goes_through_every_command_as_a_table_does(self, cli, demo, results):
        cli("classify", demo.catalogue, "--images", demo.field, "-o", "results.fits")
        second = field("Compact", Position(179.85566, 30))
        second.header["RESTFRQ"] = 3e9
        saved(second)
        for name in (results, "results.fits"):
            for command, *options in (
                ("hosts", "--catalogue", demo.field.with_name("simulated_optical.csv")),
                ("compare", "--images", "image.fits"),
                ("similar", "--odd"),
                ("export",),
            ):
                output = command + Path(name).suffix
                assert cli(command, name, *options, "-o", output).code == 0
                name = output
            assert cli("report", name, "-o", "report.html").code == 0
        found = pd.read_json("export.jsonl", lines=True).set_index("id").sort_index()
        expected = radioclf.export("export.fits").to_pandas().set_index("id").sort_index()
        for name in ("flux_mjy", "host_p", "spectral_index", "oddness", "group_id"):
            assert list(found[name]) == pytest.approx(list(expected[name]), nan_ok=True)
        assert list(found["final_label"]) == list(expected["final_label"])
        assert {type(cell) for cell in found["compared_flags"]} == {list}

    def test_keeps_the_users_values(self, cli, results):
        cli("export", results, "-o", "final.jsonl")
        before = {one.get("id"): one for one in read_jsonl(results)}
        after = read_jsonl("final.jsonl")
        assert len(after) == 12
        assert all(one.items() >= before[one["id"]].items() for one in after)
        for suffix in ("csv", "fits", "vot", "parquet", "mrt"):
            assert cli("export", results, "-o", f"final.{suffix}", "--no-figures").code == 0

    def test_is_a_catalogue(self, cli, demo, results):
        cli("survey", demo.field, "-o", "survey.jsonl")
        for name in (results, "survey.jsonl"):
            assert cli("classify", name, "--images", demo.field, "-o", "again.jsonl").code == 0
            pairs = [(one["label"], one["input_label"]) for one in read_jsonl("again.jsonl")]
            assert all(new == old for new, old in pairs)
            assert len(pairs) == len(read_jsonl(name))

    def test_may_hold_embeddings(self, cli, piped, demo, requests):
        content = lines_of(*requests, b"nonsense")
        piped(content, "--images", demo.field, "--embeddings", "-o", "a.jsonl")
        cli("classify", demo.catalogue, "--images", demo.field, "-o", "b.csv")
        assert read_jsonl("a.jsonl")[-1]["embedding"] is None
        blind = Path("a.jsonl").read_text().replace(str(demo.field), "gone.fits")
        found, expected = (
            radioclf.similar(name, "SIM04")["similarity"][:12]
            for name in (written(blind, "c.jsonl"), "b.csv")
        )
        assert list(found) == pytest.approx(list(expected), abs=1e-4)

    def test_with_no_rows_can_be_stacked(self, cli, results):
        cli("survey", saved(field(None, side=60)), "-o", "none.jsonl")
        assert read_jsonl("none.jsonl") == []
        assert len(cli("export", "none.jsonl", results, "--json").rows) == 12
        assert "is empty" in cli("classify", "none.jsonl").err

    def test_that_is_cut_short_is_refused(self, cli, results):
        os.truncate(results, 5000)
        assert "is damaged: line" in cli("export", results).err

    def test_with_a_bad_line_loses_no_row_of_a_catalogue(self, cli):
        content = lines_of(AT_HERE, b"{", b"", {"ra": "12:00:00", "dec": "+30:00:00"}).decode()
        rows = cli(
            "classify", written(content, "a.jsonl"), "--images", saved(field()), "--json"
        ).rows
        assert [row["status"] for row in rows] == ["ok", "bad_input", "ok"]
