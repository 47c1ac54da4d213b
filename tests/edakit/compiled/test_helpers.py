"""Helpers are compiled in a way of our own, and must do all that numba's functions do."""

import gc
from typing import NamedTuple

import numba
import numpy as np
import pytest
from numba.core import event

from edakit.compiled import generic, implements, inner, kernel


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


@inner
def scaled(number, factor=2, offset=0):
    return number * factor + offset


@inner
def twice_scaled(number):
    return scaled(scaled(number))


@kernel
def ones(length):
    return np.ones(length)


@kernel
def factorial(number):
    return 1 if number < 2 else number * factorial(number - 1)


@kernel
def countdown(number):
    while number:
        yield number
        number -= 1


@kernel
def checked(number):
    if number < 0:
        raise ValueError("negative", number)
    if number == 0:
        raise KeyError("zero")
    print("checked", number)
    return number


class Square(NamedTuple):
    side: float


class Point(NamedTuple):
    place: float


@generic
def area(shape):
    return 0.0


@implements(area, Square)
def square_area(shape):
    return shape.side**2


@pytest.mark.parametrize("compiled", [kernel, numba.njit])
def test_helpers_take_defaults_and_keywords_and_are_shared(compiled):
    def call(number):
        return scaled(number), scaled(number, offset=1), scaled(0.5, 3), twice_scaled(number)

    assert compiled(call)(5) == (10, 11, 1.5, 20)


def test_only_the_outer_kernel_becomes_machine_code():
    def call(shape, other):
        return area(shape) + area(other) + twice_scaled(1) + ones(3)[2]

    with event.install_recorder("numba:compile") as recorder:
        assert kernel(call)(Square(3.0), Point(1.0)) == 14
    functions = {each.data["dispatcher"].py_func for _, each in recorder.buffer}
    assert {function for function in functions if function.__module__ == __name__} == {call}


def test_a_called_kernel_may_recur_or_yield():
    def call(number):
        total = 0
        for each in countdown(number):
            total += factorial(each)
        return total

    assert kernel(call)(4) == 24 + 6 + 2 + 1


def test_a_helper_may_print_and_raise(capsys, monkeypatch):
    monkeypatch.setattr("edakit.compiled.kernels.is_own", lambda _: True)
    monkeypatch.setattr("edakit.compiled.disk.cache_key", lambda _: "key")

    def call(number):
        return checked(number)

    for hits in (0, 1):
        compiled = kernel(call)
        assert (compiled(3), len(compiled.stats.cache_hits)) == (3, hits)
        assert capsys.readouterr().out == "checked 3\n"
        with pytest.raises(ValueError, match="'negative', -2"):
            compiled(-2)
        with pytest.raises(KeyError, match="zero"):
            compiled(0)


def test_a_type_error_names_the_helpers_line_and_leaves_the_collector_running():
    def call():
        return scaled((1, 2), 0.5)

    with pytest.raises(numba.TypingError, match=r"number \* factor"):
        kernel(call)()
    assert gc.isenabled()
