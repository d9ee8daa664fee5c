"""The maths and the kernels, on plain arrays."""
