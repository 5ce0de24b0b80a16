"""The base of every table in trident.toml."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    # A misspelt key is an error, since ignoring it would silently keep the default.
    # Docstrings under the fields become the configuration reference.
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)
