"""The dashboard and the API's own pages, as routes that a host's dependencies cover."""

import mimetypes
from importlib.resources import files
from pathlib import Path
from typing import cast

from fastapi import FastAPI, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse
from starlette.routing import Route

_DASHBOARD = Path(__file__).parents[2] / "dashboard"
_DASHBOARD_POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob: data:; "
    "frame-ancestors 'none'"
)
_SWAGGER = "/static-offline-docs"
# Python takes types from the system, and a browser runs no module that Windows calls plain text.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".png": "image/png",
    ".svg": "image/svg+xml",
}


def add_to(app: FastAPI) -> None:
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    # FastAPI's own route for the description, its only one so far, would run no dependencies.
    description = cast(Route, app.router.routes.pop())
    app.add_api_route(description.path, description.endpoint, include_in_schema=False)
    app.add_api_route("/", dashboard, include_in_schema=False)
    app.add_api_route("/docs", docs, include_in_schema=False)
    app.frontend("/dashboard", directory=_DASHBOARD, fallback=None)
    app.frontend(_SWAGGER, directory=str(files("fastapi_offline") / "static"), fallback=None)


async def dashboard() -> Response:
    headers = {"Content-Security-Policy": _DASHBOARD_POLICY, "Cache-Control": "no-cache"}
    return FileResponse(_DASHBOARD / "index.html", headers=headers)


async def docs(request: Request) -> Response:
    root = request.scope.get("root_path", "")
    return get_swagger_ui_html(
        openapi_url=f"{root}/openapi.json",
        title="Marginline - Swagger UI",
        swagger_js_url=f"{root}{_SWAGGER}/swagger-ui-bundle.js",
        swagger_css_url=f"{root}{_SWAGGER}/swagger-ui.css",
        swagger_favicon_url=f"{root}{_SWAGGER}/favicon.png",
    )
