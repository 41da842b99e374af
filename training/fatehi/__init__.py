"""Fatehi 2022 (Universiti Malaya): networks with fixed first filters (GFNNs), against baselines."""
