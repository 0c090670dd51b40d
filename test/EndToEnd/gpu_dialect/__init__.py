"""Cases in the gpu dialect, with the ops that upstream's passes leave in kernels."""
