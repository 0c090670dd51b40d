"""Real work in published libraries, with Kiln against Triton on each kernel."""
