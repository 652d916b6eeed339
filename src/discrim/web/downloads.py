"""The files that a page offers, written when they are asked for."""

from pathlib import PurePath

from discrim.report.outcome import REPORT_FORMATS
from discrim.web.actions import required
from discrim.web.desk import Desk
from discrim.web.folder import Folder, NamedFile

FORMAT_NAMES = {
    ".docx": "Word",
    ".xlsx": "Excel",
    ".html": "HTML",
    ".json": "JSON",
    ".csv": "CSV",
    ".parquet": "Parquet",
}
SCORED_ENDINGS = (".xlsx", ".csv", ".parquet")
# Each download, and the page that offers it.
DOWNLOADS = {
    **{f"{page}{ending}": page for page in ("report", "comparison") for ending in REPORT_FORMATS},
    **{f"scores{ending}": "report" for ending in SCORED_ENDINGS},
    **{f"classified{ending}": "classify" for ending in SCORED_ENDINGS},
    "model.json": "report",
}


def write_download(desk: Desk, name: str, folder: Folder, lang: str) -> NamedFile:
    """One of `DOWNLOADS`, named after the data that it comes from."""
    kind = PurePath(name).stem
    if kind == "classified":
        source = required(desk.batch).source
    else:
        run = required(desk.study if kind == "comparison" else desk.analysis)
        source = run.source
    file = folder.new_file(f"{source.file.stem}-{name}")
    if kind in ("report", "comparison"):
        run.outcome.save(file, lang)
    elif kind == "model":
        required(desk.model).save(file)
    else:
        required(desk.model).write_scores(source.table(), file, lang=lang)
    return file
