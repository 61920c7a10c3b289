"""Reading what `study` and `report` write."""

import csv
from unittest import mock
from xml.etree import ElementTree


def unrendered():
    """The figure is still built. Rendering takes most of the time, so tests of the tables leave it out."""
    return mock.patch("matplotlib.figure.Figure.savefig")


def markdown_rows(path):
    header, _, *rows = (line[2:-2].split(" | ") for line in path.read_text().splitlines() if line.startswith("|"))
    return [dict(zip(header, row, strict=True)) for row in rows]


def csv_rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def svg_texts(path):
    return [text.text for text in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]
