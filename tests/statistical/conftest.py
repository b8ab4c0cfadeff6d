import dataclasses

import pytest

import variate

pytest.register_assert_rewrite("statistical.fit", "statistical.p_values")


class AlgorithmClient(variate.LocalClient):
    """Uses `algorithm` where a call would use v1. One thread, since the suite already runs a process on each core."""

    def __init__(self, algorithm):
        super().__init__(threads=1)
        self._algorithm = algorithm

    def _draw(self, distribution, parameters, shape, seed, path, dtype, window, algorithm, keys, out):
        algorithm = self._algorithm if algorithm == "v1" else algorithm
        return super()._draw(distribution, parameters, shape, seed, path, dtype, window, algorithm, keys, out)

    def chunks(self, request):
        return super().chunks(dataclasses.replace(request, algorithm=self._algorithm))


@pytest.fixture(params=["v1", pytest.param("aes", marks=pytest.mark.slow)])
def algorithm(request):
    """`make statistics` repeats every test under aes. A test may parametrize `algorithm` itself."""
    return request.param


@pytest.fixture
def local(algorithm):
    return AlgorithmClient(algorithm)
