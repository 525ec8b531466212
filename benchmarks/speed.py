"""Speed beside its references, measured in one run.

    python benchmarks/speed.py DATA WORK [PART ...]

DATA is laid out as docs/results.md says, and WORK is a scratch folder. Without a PART, all of
those in PARTS are run, which takes about an hour.
"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "scripts"))

import speed_browser
import speed_jobs
import speed_photos
import speed_vectors

PARTS = {
    "vectors": speed_vectors.query_and_build,
    "batches": speed_vectors.batches,
    "jobs": speed_jobs.everyday_jobs,
    "photos": speed_photos.index_and_query,
    "browser": speed_browser.launch_and_click,
    "site": speed_browser.static_site,
    "classroom": speed_browser.classroom,
    "distractors": speed_vectors.distractors,
    "million": speed_vectors.million,
    "tenfold": speed_photos.tenfold,
}

if __name__ == "__main__":
    data, work, *parts = sys.argv[1:]
    Path(work).mkdir(parents=True, exist_ok=True)
    for part in parts or PARTS:
        print(f"\n# {part}", flush=True)
        PARTS[part](Path(data).resolve(), Path(work).resolve())
