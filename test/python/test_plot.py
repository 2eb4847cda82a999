"""The plot of benchmark results."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

PLOT = Path(__file__).parents[2] / "benchmarks" / "plot.py"


def plot(folder, rows):
    (folder / "rows.json").write_text(json.dumps(rows))
    command = [sys.executable, PLOT, folder / "rows.json", folder / "plot.svg"]
    return subprocess.run(command, capture_output=True, text=True)


def test_names_stay_text_and_the_mean_is_geometric(tmp_path):
    row = {"suite": "<s>", "case": "a&b", "peer": "p", "ours_us": 2, "gpu": "H200"}
    assert plot(tmp_path, [row | {"peer_us": 1}, row | {"peer_us": 16}]).returncode == 0
    texts = set(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
    assert {"<s> against p", "a&b: 0.50", "a&b: 8.00", "2.00"} <= texts


def test_other_files_are_refused(tmp_path):
    assert "does not hold the rows" in plot(tmp_path, {"rows": []}).stderr
    assert not (tmp_path / "plot.svg").exists()
