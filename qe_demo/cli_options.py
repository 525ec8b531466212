"""What several commands share."""

from pathlib import Path

import click
from click import option
from click.types import FuncParamType

from qe_demo.places import collection_at

PATH = click.Path(path_type=Path)
# A path, or a name in the library.
COLLECTION: click.ParamType = FuncParamType(lambda given: collection_at(Path(given)))
METHOD_HELP = "NAME, NAME:m=50,k=8 or FILE.py:CLASS. `qe-demo methods` lists the names."
json_option = option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")
