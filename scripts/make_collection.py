"""Index the bundled views into assets/collection. Needed only when the format changes."""

import shutil
from dataclasses import replace

from qe_demo import Collection, index
from qe_demo.evaluation.overview import stored_overview
from qe_demo.places import BUNDLED

DESCRIPTOR = "asmk:1000"  # fewer features than usual keep the assets within 25 MB


def main() -> None:
    assets = BUNDLED.parent
    shutil.rmtree(BUNDLED, ignore_errors=True)
    built = index(assets / "photos", BUNDLED, truth=assets / "groundtruth", descriptor=DESCRIPTOR)
    replace(built, origin=replace(built.origin, simulated=True)).save(BUNDLED)
    stored_overview(Collection.open(BUNDLED), BUNDLED)


if __name__ == "__main__":
    main()
