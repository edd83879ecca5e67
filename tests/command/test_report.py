import base64
import csv
import re
import shlex
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

import binomix as bx
from binomix.command import main
from binomix.report import page as report_page

NAMES = ["<script>alert(1)</script>", "=1+1", r"$\bad{$", "{{ 7 * 7 }}", '"a" & b', "東京", "007"]
SUCCESSES = [3, 9, 4, 7, 12, 5, 38]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.addresses = set(), [], []
        self.feed(Path(path).read_text(encoding="utf-8"))
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(autouse=True)
def _in_a_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report(rows, *options, name="counts.csv"):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("unit", "successes", "trials"), *rows])
    path = str(Path(name).resolve())
    assert main(["report", path, "-o", "page.html", "--n-resamples", "199", *options]) == 0
    return Page("page.html")


def test_the_figures_are_those_of_the_functions():
    rows = [(f"u{i}", x, 40) for i, x in enumerate(SUCCESSES * 3)]
    page = report(rows, "--seed", "5", "--confidence-level", "0.9", "--above", "0.2")
    data, options = (SUCCESSES * 3, 40), {"confidence_level": 0.9, "n_resamples": 199, "rng": 5}
    mean = bx.proportion_test(*data, confidence_level=0.9)
    table = bx.fit_distribution(*data).units(confidence_level=0.9)
    for low, high in [
        mean.confidence_interval(),
        mean.pooled_interval(),
        bx.cdf_band(*data, **options).quantile_interval(0.5),
        (table.low[0], table.high[0]),
    ]:
        assert f"{low:.4f} to {high:.4f}" in page.text
    share = bx.share_above(*data, 0.2, **options)
    low, high = (f"{100 * limit:.4g}%" for limit in (share.low, share.high))
    assert f"above 0.2 (90% interval {low} to {high})" in page.text
    assert "Seed 5" in page.text


def test_names_stay_text_and_nothing_is_loaded(tmp_path):
    rows = zip(NAMES, SUCCESSES, [40] * 7, strict=True)
    page = report(rows, "--title", "</title><i>x", name="$(a) &amp; b.csv")
    assert {*NAMES, "</title><i>x"} <= set(page.texts)
    assert not page.tags & {"script", "i", "link"}
    assert "'$(a) &amp; b.csv'" in page.text
    assert tmp_path.name not in page.text
    prefixes, images = zip(*(address.split(",") for address in page.addresses), strict=True)
    assert prefixes == ("data:image/svg+xml;base64",) * 4
    drawn = set(ElementTree.fromstring(base64.b64decode(images[-1])).itertext())
    assert set(NAMES[1:]) <= drawn


def test_the_command_on_the_page_repeats_it():
    rows = [*zip(NAMES, SUCCESSES, [40] * 7, strict=True), ("gone", "N/A", 40), ("other", 1, 9)]
    options = ["--drop-missing", "--where", "trials=40", "--rates", "0.1,0.2", "0.3", "--fdr=0.2"]
    page = report(rows, *options, "--exclude", "unit=007", "--header", name="-my counts.csv")
    assert "missing at random" in page.text
    command = next(text for text in page.texts if text.startswith("binomix report"))
    assert main(shlex.split(command)[1:]) == 0
    assert Path("report.html").read_bytes() == Path("page.html").read_bytes()


@pytest.mark.parametrize(("limit", "listed"), [(60, 60), (59, 20)])
def test_long_lists_are_complete_up_to_a_limit(limit, listed, monkeypatch):
    monkeypatch.setattr(report_page, "MAX_LISTED", limit)
    page = report([(f"unit{i}", i, 99) for i in range(60)], "--rates", "0.3")
    assert len(set(re.findall(r"unit\d+", page.text))) == listed


@pytest.mark.parametrize("rows", [[("a", 0, 1)], [("a", 10**12, 10**12), ("b", 5, 5)]])
def test_bare_data_give_a_page_with_no_gaps(rows):
    assert not re.search(r"\b(nan|inf|None)\b", report(rows).text)


def test_the_data_file_is_not_written_over(capsys):
    Path("counts.csv").write_text("successes,trials\n1,2\n")
    assert main(["report", "counts.csv", "-o", "counts.csv"]) == 2
    assert ".html" in capsys.readouterr().err
    assert Path("counts.csv").read_text() == "successes,trials\n1,2\n"
