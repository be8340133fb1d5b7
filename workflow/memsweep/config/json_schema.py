"""The config's JSON Schema, as an editor needs it: for YAML as typed, not as resolved."""

from typing import Any

from memsweep.config.schema import Config


def json_schema() -> dict[str, Any]:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Config.model_json_schema()}
    loosened: dict[str, Any] = _loosen(schema)
    return {**loosened, "title": "memsweep config"}


def _loosen(part: Any) -> Any:
    """One value may stand for a list of one."""
    if isinstance(part, list):
        return [_loosen(each) for each in part]
    if not isinstance(part, dict):
        return part
    loosened = {key: value if key == "default" else _loosen(value) for key, value in part.items()}
    if part.get("type") == "array":
        return {"anyOf": [loosened, loosened["items"]]}
    return loosened
