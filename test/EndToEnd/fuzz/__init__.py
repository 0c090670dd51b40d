"""Random kernels, on which the simulators must agree with the interpreter."""
