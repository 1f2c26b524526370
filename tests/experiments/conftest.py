from tests.plumbing.kernels import compiled_kernels  # noqa: F401
