"""The JSON API: its routes, the types of their answers, and its OpenAPI description."""
