"""What a model costs, from the settings or from the data that genai-prices bundles."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from research_core.model.settings import ModelSettings

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider


@dataclass(frozen=True)
class Tokens:
    read: int
    written: int
    cached: int = 0
    """Of those read."""
    cache_written: int = 0


def price(settings: ModelSettings, model: str, tokens: Tokens, *, self_hosted: bool) -> float | None:
    if given := settings.footnote_model_prices.get(model) or settings.footnote_model_prices.get(""):
        return (tokens.read * given[0] + tokens.written * given[1]) / 1e6
    if self_hosted or not (found := listed(settings.url, model)):
        return None
    from genai_prices import Usage

    cached = min(tokens.cached, tokens.read)
    usage = Usage(
        input_tokens=tokens.read,
        output_tokens=tokens.written,
        cache_read_tokens=cached,
        cache_write_tokens=min(tokens.cache_written, tokens.read - cached),
    )
    provider, info = found
    return float(info.calc_price(usage, provider).total_price)


@cache
def listed(url: str, model: str) -> "tuple[Provider, ModelInfo] | None":
    """The first call takes half a second. Behind an unknown address, a model has its maker's price."""
    from genai_prices.data_snapshot import get_snapshot

    for address, name in ((url, model), (None, model.rpartition("/")[2])):
        try:
            return get_snapshot().find_provider_model(name, None, None, address)
        except LookupError:
            continue
    return None
