"""The addresses: /TOKEN/DESK/PAGE. A form posts to its own page, and is sent on to a new desk."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from discrim.data import limits
from discrim.errors import DiscrimError
from discrim.i18n import LANGUAGES
from discrim.web.actions import ACTIONS, Order, accept, beside, perform, problem_of
from discrim.web.desk import EMPTY_DESK, Desk, Desks, Pending
from discrim.web.downloads import DOWNLOADS, write_download
from discrim.web.folder import MOST_UPLOAD_BYTES, Folder, NamedFile
from discrim.web.guard import Guard
from discrim.web.jobs import Job, stop_jobs
from discrim.web.pages import Links, render_group_values, render_page

_FILE_FIELDS = ("data", "test", "model", "cases")
_MOST_FIELDS = 3 * limits.COLUMNS
_MOST_FIELD_BYTES = 256 * _MOST_FIELDS  # all of them together
# Quicker work goes straight to its result, with no flash of a progress bar.
_SECONDS_BEFORE_PROGRESS = 1.5
_SECONDS_BETWEEN_UPDATES = 0.3


class _Expired(Exception):
    """The address names a desk that has been forgotten."""


def create_app(token: str, port: int, folder: Path, lang: str) -> ASGIApp:
    site = _Site(token, Folder(folder), lang)
    routes = [
        Route("/", site.show),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        Route("/{desk}/status", site.status),
        Route("/{desk}/cancel", site.cancel, methods=["POST"]),
        Route("/{desk}/group-values", site.group_values),
        Route("/{desk}/download/{name}", site.download),
        Route("/{desk}/{page}", site.show),
        Route("/{desk}/{page}", site.submit, methods=["POST"]),
    ]
    app = Starlette(
        routes=[Mount(f"/{token}", routes=routes)],
        exception_handlers={_Expired: site.start_again, ClientDisconnect: _upload_abandoned},
        lifespan=_lifespan,
        max_body_size=MOST_UPLOAD_BYTES + _MOST_FIELD_BYTES,
    )
    return Guard(app, token, port, lang)


@asynccontextmanager
async def _lifespan(_app: Starlette) -> AsyncIterator[None]:
    yield
    stop_jobs()


async def _upload_abandoned(_request: Request, _error: Exception) -> Response:
    """Nobody reads this answer. It only keeps a traceback out of the terminal."""
    return Response(status_code=400)


class _Site:
    """Anything that may take long runs as a `Job`, so that other requests are still answered."""

    def __init__(self, token: str, folder: Folder, lang: str) -> None:
        self.token, self.folder, self.lang = token, folder, lang
        self.desks = Desks()

    def _links(self, request: Request) -> Links:
        desk = request.path_params.get("desk", EMPTY_DESK)
        page = request.path_params.get("page", "start")
        return Links(self.token, desk, page, self._language(request, "lang"))

    def _language(self, request: Request, key: str) -> str:
        asked = request.query_params.get(key, "")
        return asked if asked in LANGUAGES else self.lang

    def _place(self, request: Request) -> tuple[Desk, Links]:
        links = self._links(request)
        if (desk := self.desks.get(links.desk)) is None:
            raise _Expired
        return desk, links

    def _go(self, links: Links, desk: Desk, page: str) -> Response:
        return RedirectResponse(replace(links, desk=self.desks.add(desk)).page(page), 303)

    async def start_again(self, request: Request, _error: Exception) -> Response:
        links = replace(self._links(request), desk=EMPTY_DESK, origin="start")
        return HTMLResponse(render_page(Desk(), links, self.folder, expired=True), 410)

    async def show(self, request: Request) -> Response:
        desk, links = self._place(request)
        if not desk.can_show(links.origin):
            return RedirectResponse(links.page("data" if desk.can_show("data") else "start"), 303)
        if desk.pending and desk.pending.job.cancelled:
            return self._back(links, desk)
        if desk.pending and await desk.pending.job.finishes_within(0):
            return self._go(links, *await desk.pending.job.result())
        return HTMLResponse(await Job(partial(render_page, desk, links, self.folder)).result())

    async def group_values(self, request: Request) -> Response:
        column = request.query_params.get("group", "")
        return HTMLResponse(render_group_values(*self._place(request), column))

    async def submit(self, request: Request) -> Response:
        desk, links = self._place(request)
        action, target = request.query_params.get("do"), request.query_params.get("to", "")
        if action not in ACTIONS or not target.isalpha() or not desk.can_show(links.origin):
            raise HTTPException(400)
        example = request.query_params.get("example", "")
        order = Order(action, links.origin, target, links.lang, self.folder, example)
        links = replace(links, lang=self._language(request, "then"))
        async with request.form(max_files=len(_FILE_FIELDS), max_fields=_MOST_FIELDS) as form:
            desk = await Job(partial(self._receive, order, desk, form)).result()
        if desk.problem:
            return self._go(links, desk, order.origin)
        if kept := request.query_params.get("kept"):
            self.desks.add(desk, kept)  # where the browser's Back button will lead
        job = Job(partial(perform, order, desk))
        if await job.finishes_within(_SECONDS_BEFORE_PROGRESS):
            return self._go(links, *await job.result())
        return self._go(links, replace(desk, pending=Pending(job, order.origin)), "progress")

    def _receive(self, order: Order, desk: Desk, form: FormData) -> Desk:
        texts = [(name, value) for name, value in form.multi_items() if isinstance(value, str)]
        files: dict[str, NamedFile] = {}
        try:
            for field in _FILE_FIELDS:
                if isinstance(upload := form.get(field), UploadFile) and upload.filename:
                    with beside(field):
                        files[field] = self.folder.store(upload.filename, upload.file)
        except DiscrimError as error:
            return replace(accept(order, desk, texts, {}), problem=problem_of(error, order.origin))
        return accept(order, desk, texts, files)

    def _pending(self, desk: Desk) -> Pending:
        if desk.pending is None:
            raise HTTPException(404)
        return desk.pending

    async def status(self, request: Request) -> Response:
        desk, links = self._place(request)
        job = self._pending(desk).job
        finished = job.cancelled or await job.finishes_within(_SECONDS_BETWEEN_UPDATES)
        progress = job.progress
        steps = {"done": progress.done, "total": progress.total}
        return JSONResponse({"finished": finished, "task": progress.task.text(links.lang), **steps})

    async def cancel(self, request: Request) -> Response:
        desk, links = self._place(request)
        self._pending(desk).job.cancel()
        return self._back(links, desk)

    def _back(self, links: Links, desk: Desk) -> Response:
        origin = self._pending(desk).origin
        return self._go(links, Desk() if origin == "start" else replace(desk, pending=None), origin)

    async def download(self, request: Request) -> Response:
        desk, links = self._place(request)
        if (name := request.path_params["name"]) not in DOWNLOADS:
            raise HTTPException(404)
        try:
            file = await Job(partial(write_download, desk, name, self.folder, links.lang)).result()
        except Exception as error:
            page = DOWNLOADS[name]
            return self._go(links, replace(desk, problem=problem_of(error, page)), page)
        return FileResponse(file, filename=file.name, background=BackgroundTask(file.path.unlink))
