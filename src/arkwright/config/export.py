"""The `export` section, and the registry of exporters. `export/base.py` says what one is."""

from collections.abc import Container, Mapping
from importlib import import_module
from typing import Annotated, Any

from pydantic import Field, GetPydanticSchema, PlainValidator, SerializeAsAny, create_model

from arkwright.settings import Settings

# Named and not imported: an exporter that is off is never loaded.
EXPORTERS = {
    "audio": "arkwright.export.audio",
    "espnet": "arkwright.export.espnet",
    "huggingface": "arkwright.export.huggingface",
    "lhotse": "arkwright.export.lhotse",
    "nemo": "arkwright.export.nemo",
    "wenet": "arkwright.export.wenet",
}


def _section(typed: Container[str]) -> type[Settings]:
    """A model with a key for every exporter, which knows the options of the `typed` ones."""
    fields: dict[str, Any] = dict.fromkeys(EXPORTERS, (None, None))
    for name in filter(typed.__contains__, EXPORTERS):
        module = import_module(EXPORTERS[name])
        summary = (module.__doc__ or "").partition("\n")[0]
        fields[name] = (module.Options | None, Field(default=None, description=summary))
    return create_model("ExportOptions", __base__=Settings, **fields)


def _as_section(given: Any) -> Any:
    """None is an exporter that is off; in YAML it is a name with nothing after it."""
    return {} if given is None or given is True else None if given is False else given


def _validate(given: Any) -> dict[str, Settings]:
    given = {} if given is None else given
    if isinstance(given, Mapping):
        given = {name: _as_section(options) for name, options in given.items()}
    if given == {}:
        return {}
    section = _section(given if isinstance(given, Mapping) else ()).model_validate(given)
    return {name: options for name, options in section if options is not None}


Exports = Annotated[
    dict[str, SerializeAsAny[Settings]],
    PlainValidator(_validate),
    GetPydanticSchema(
        get_pydantic_json_schema=lambda _, handler: handler(
            _section(EXPORTERS).__pydantic_core_schema__
        )
    ),
]
