"""What each route of the API takes and gives.

A route states its contract once, with `gives`. Requests are checked against it, and the OpenAPI
description is made from it.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from flask import Flask, abort, current_app, request
from pydantic import BaseModel, ConfigDict, TypeAdapter, create_model
from pydantic.json_schema import JsonSchemaMode

from callprint.console.roles import View


class Contract(NamedTuple):
    """One route's answer, the models of its query string and body, and its statuses on success."""

    answer: type
    query: Sequence[type[BaseModel]]
    body: type[BaseModel] | None
    statuses: Sequence[int]


def shape(name: str, /, **fields: Any) -> type[BaseModel]:
    """Build a model called `name` that has these fields and allows no others."""
    return create_model(name, __config__=ConfigDict(extra="forbid"), **fields)


class _Leads(BaseModel):
    leads: bool = False


_ERROR = shape("Error", error=str)
_PLACE = re.compile(r"<(?:\w+:)?(\w+)>")


def gives(
    answer: type,
    *query: type[BaseModel],
    body: type[BaseModel] | None = None,
    statuses: Sequence[int] = (200,),
) -> Callable[[View], View]:
    """State a view's contract. Every route takes `leads`, so that a client can always send it."""

    def mark(view: View) -> View:
        vars(view)["contract"] = Contract(answer, (_Leads, *query), body, statuses)
        return view

    return mark


def refuse_unknown(given: Iterable[str], known: Collection[str]) -> None:
    """Answer 400 if any name in `given` is not in `known`, and say which."""
    for name in given:
        if name not in known:
            abort(400, f"{name[:100]}: not known here. Use {', '.join(known)}.")


def check_request() -> None:
    """Refuse a parameter or a field that the route would not read."""
    contract: Contract = vars(current_app.view_functions[request.endpoint or ""])["contract"]
    refuse_unknown(request.args, _parameters(contract))
    for name, values in request.args.lists():
        if len(values) > 1:
            abort(400, f"{name}: give it once.")
    if contract.body and request.method == "POST":
        if (request.content_length or 0) > (most := request.max_content_length or 0):
            abort(400, f"The body is too large: send {most:,} bytes at most.")
        if isinstance(given := request.get_json(silent=True), dict):
            refuse_unknown(given, contract.body.model_fields)


def _parameters(contract: Contract) -> dict[str, type[BaseModel]]:
    """Map each parameter of a route's query string to the model that defines it."""
    return {name: model for model in contract.query for name in model.model_fields}


def openapi(app: Flask) -> dict[str, Any]:
    """Describe every route that has a contract, in OpenAPI 3.1."""
    routes = []
    types: list[tuple[type, JsonSchemaMode]] = [(_ERROR, "serialization")]
    for rule in app.url_map.iter_rules():
        view = app.view_functions[rule.endpoint]
        if contract := vars(view).get("contract"):
            routes.append((rule, view, contract))
            types.append((contract.answer, "serialization"))
            if contract.body:
                types.append((contract.body, "validation"))
    schemas, shared = TypeAdapter.json_schemas(
        [(kind, mode, TypeAdapter(kind)) for kind, mode in dict.fromkeys(types)],
        ref_template="#/components/schemas/{model}",
    )

    def content(words: str, kind: type, mode: JsonSchemaMode = "serialization") -> dict[str, Any]:
        return {
            "description": words,
            "content": {"application/json": {"schema": schemas[kind, mode]}},
        }

    paths: dict[str, dict[str, Any]] = {}
    for rule, view, contract in routes:
        [method] = (rule.methods or set()) - {"HEAD", "OPTIONS"}
        in_path = [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
            for name in _PLACE.findall(rule.rule)
        ]
        in_query = [
            {"name": name, "in": "query", "schema": _parameter_schema(model, name)}
            for name, model in _parameters(contract).items()
        ]
        answers = {str(code): content("The answer.", contract.answer) for code in contract.statuses}
        operation = {
            "operationId": view.__name__,
            "description": f"{view.__doc__} Needs the role {vars(view)['role']}.",
            "parameters": in_path + in_query,
            "responses": answers | {"default": content("What was wrong.", _ERROR)},
        }
        if contract.body:
            body = content("JSON.", contract.body, "validation")
            operation["requestBody"] = body | {"required": True}
        paths.setdefault(_PLACE.sub(r"{\1}", rule.rule), {})[method.lower()] = operation
    schemes = {scheme: {"type": "http", "scheme": scheme} for scheme in ("bearer", "basic")}
    return {
        "openapi": "3.1.0",
        "info": {"title": "callprint", "version": "1"},
        "security": [{scheme: []} for scheme in schemes],
        "paths": paths,
        "components": {"schemas": shared["$defs"], "securitySchemes": schemes},
    }


def _parameter_schema(model: type[BaseModel], name: str) -> dict[str, Any]:
    """Give a parameter's schema without its default, as that is the pages' and not the API's."""
    schema = model.model_json_schema()["properties"][name]
    return {key: value for key, value in schema.items() if key != "default"}
