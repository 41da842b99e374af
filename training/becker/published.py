"""Figures quoted from the paper: Tables 9, A1 and A2, and the correlations of section 7."""

import csv
from pathlib import Path

with Path(__file__).with_name("published.csv").open(newline="") as _file:
    TABLES = {
        row.pop("key"): {name: float(cell) for name, cell in row.items()}
        for row in csv.DictReader(_file)
    }

CORRELATIONS = {
    "log_flops": 0.39,
    "log_parameters": 0.35,
    "receptive_field": 0.431,
    "effective_stride": 0.436,
}
ENSEMBLE_MPCA = {"ENA": 0.7208, "SKN": 0.7385}
