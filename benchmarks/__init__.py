"""GPU benchmarks. Run each from the repository's root, as `python3 -m benchmarks.NAME`."""
