"""Kernels written from templates, with seeded inputs and the results that numpy gives."""
