"""Development tools. Run each from the repository's root, as `python3 -m utils.NAME`."""
