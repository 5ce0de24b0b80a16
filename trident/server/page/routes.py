"""The page's routes, and who is let in."""

import secrets
from collections.abc import Awaitable, Callable
from pathlib import Path
from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.routing import Route

from trident.errors import NotFoundError, TridentError
from trident.server.access import service_of
from trident.server.page.rendering import HEADERS, html
from trident.server.page.sessions import (
    LIFETIME,
    PAGE_PATH,
    SIGN_IN_PATH,
    close_session,
    find_session,
    open_session,
)
from trident.server.page.views import actions, changes, entities, finding, items, overview, preview
from trident.server.page.visit import Visit

View = Callable[[Visit], Response]

COOKIE = "trident_session"
STATIC = Path(__file__).with_name("static")
MAX_FIELDS = 50

_MEDIA_TYPES = {"page.css": "text/css", "page.js": "text/javascript"}


def page_routes() -> list[Route]:
    views: list[tuple[str, str, View]] = [
        ("GET", "/", overview.overview),
        ("GET", "/memories", finding.memories),
        ("GET", "/search", finding.search),
        ("GET", "/preview", preview.preview),
        ("POST", "/preview", preview.preview),  # a prompt may be long, and stays out of the browser's history
        ("GET", "/items/{id}", items.item),
        ("GET", "/items/{id}/erase", actions.plan_erasure),
        ("POST", "/items/{id}/erase", actions.erase),
        ("POST", "/items/{id}/edit", actions.edit),
        ("POST", "/items/{id}/{action}", actions.act),
        ("GET", "/entities", entities.entities),
        ("GET", "/changes", changes.changes),
        ("POST", "/sign-out", _sign_out),
        ("GET", "/{rest:path}", _no_such_page),
    ]
    return [
        Route("/", lambda _: _door("signed out", 401)),
        Route(SIGN_IN_PATH, _sign_in),
        Route(f"{PAGE_PATH}/static/{{name}}", _static),
        *(Route(f"{PAGE_PATH}/{{root}}{path}", _guarded(view), methods=[method]) for method, path, view in views),
    ]


def _sign_in(request: Request) -> Response:
    session = request.method == "GET" and open_session(service_of(request).home, request.query_params.get("code", ""))
    if not session:
        return _door("spent", 401)
    response: Response = RedirectResponse(f"{session.root}/", 303, HEADERS)
    if _is_from_elsewhere(request):  # a redirect would count as the other site's request, and be refused
        response = _door("entering", 200)
        response.headers["Refresh"] = f"0; url={session.root}/"
    seconds = int(LIFETIME["session"].total_seconds())
    response.set_cookie(COOKIE, session.secret, seconds, path=session.root, httponly=True, samesite="strict")
    return response


def _sign_out(visit: Visit) -> Response:
    close_session(visit.home, visit.session)
    response = RedirectResponse("/", 303, HEADERS)
    response.delete_cookie(COOKIE, visit.session.root)
    return response


def _guarded(view: View) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(_serve, view, request, await request.body())

    return endpoint


def _serve(view: View, request: Request, body: bytes) -> Response:
    if _is_from_elsewhere(request):
        return _door("elsewhere", 403)
    service = service_of(request)
    session = find_session(service.home, request.cookies.get(COOKIE, ""))
    if not session:
        return _door("signed out", 401)
    fields = dict(request.query_params)
    if request.method == "POST":
        fields |= parse_qsl("&".join(body.decode(errors="replace").split("&", MAX_FIELDS)[:MAX_FIELDS]))
        if not secrets.compare_digest(fields.pop("form_token", "").encode(), session.form_token.encode()):
            return _door("stale form", 403)
    visit = Visit(service, session, request, fields | request.path_params)
    try:
        return view(visit)
    except (TridentError, OSError) as error:
        status = {NotFoundError: 404, TridentError: 400}.get(type(error), 503)  # type: ignore[arg-type]
        return visit.page("problem", status, problem=str(error), missing=status == 404, agents=[])


def _is_from_elsewhere(request: Request) -> bool:
    """Another port of this machine counts as the same site, so SameSite alone would let its pages in."""
    return request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")


def _door(reason: str, status: int) -> Response:
    return html("door", status, reason=reason)


def _no_such_page(visit: Visit) -> Response:
    raise NotFoundError("There is no such page.")


def _static(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _MEDIA_TYPES:
        return Response(status_code=404)
    return FileResponse(STATIC / name, headers=HEADERS, media_type=_MEDIA_TYPES[name])
