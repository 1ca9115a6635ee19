"""A script: a model's name in, its input, cached and output rates or null out, both as JSON."""

import json
import sys

from genai_prices import Usage, calc_price

# Small enough to stay in the base tier. The long-context tier is a matter of one request's size,
# which a conversation's totals do not show.
SAMPLE = 1000


def rates(model: str) -> list[float] | None:
    try:
        fresh = calc_price(Usage(input_tokens=SAMPLE, output_tokens=SAMPLE), model)
        cached = calc_price(Usage(input_tokens=SAMPLE, cache_read_tokens=SAMPLE), model)
    except LookupError:
        return None
    prices = fresh.input_price, cached.input_price, fresh.output_price
    return [float(price * 1_000_000 / SAMPLE) for price in prices]


if __name__ == "__main__":
    json.dump(rates(json.load(sys.stdin)), sys.stdout)
