"""The type of `variate.request`."""

from typing import Any

from ._distributions import Distributions
from ._errors import make_error
from ._inputs import convert_call
from ._request import Request, freeze_request


class RequestFactory(Distributions[Request]):
    """Its methods describe a draw instead of computing it."""

    def _draw(self, *arguments: Any, out: Any) -> Request:
        if out is not None:
            raise make_error("out", out, "must be passed to the call that computes: client.sample(request, out=...)")
        return freeze_request(convert_call(*arguments, out=None))
