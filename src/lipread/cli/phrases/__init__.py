"""The `lipread phrases` commands."""

import typer

from lipread.cli import options
from lipread.cli.phrases import edit, evaluate, read, show

app = typer.Typer(
    no_args_is_help=True, help="Learn and read a person's own phrases, in any language."
)
app.command("starters")(show.starters)
app.command("add")(edit.add)
app.command("import")(edit.import_takes)
app.command("read")(read.read)
app.command("list")(show.list_takes)
app.command("rename")(edit.rename)
app.command("remove")(edit.remove)
app.command("export")(show.export)
app.command("evaluate")(evaluate.evaluate)


@app.callback()
def _before_numpy_loads() -> None:
    options.keep_numpy_to_one_thread()
