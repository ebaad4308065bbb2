"""`make bench`: Marginline beside its peers, in one run on the same cores, as Markdown tables."""

import argparse
import os
import platform
from pathlib import Path

from benchmarks import (
    classes,
    cluster,
    dashboard,
    estimators,
    expert,
    exports,
    files,
    fits,
    load,
    rank,
    routes,
    serving,
    sharing,
    soak,
    tasks,
    why,
    wide,
)

SECTIONS = {
    "linear": fits.linear,
    "small": fits.small,
    "classes": classes.many,
    "rbf": fits.rbf,
    "regression": tasks.regression,
    "novelty": tasks.novelty,
    "perceptron": fits.perceptron,
    "expert": expert.tuning,
    "wide": wide.linear,
    "text": wide.text,
    "topics": wide.many_topics,
    "wide-rbf": wide.rbf,
    "wide-perceptron": wide.perceptron,
    "categories": wide.many_categories,
    "wide-memory": wide.memory,
    "estimators": estimators.fits,
    "exports": exports.made_and_run,
    "predict": serving.predictions,
    "why": why.explanations,
    "lines": serving.lines,
    "drag": dashboard.drag,
    "upload": files.upload,
    "columns": files.wide,
    "predict-file": files.predict_from_a_file,
    "rank": rank.against_predicting,
    "routes": routes.every_route,
    "start": load.start,
    "load": load.under_load,
    "sharing": sharing.beside_large_work,
    "growth": load.growth,
    "soak": soak.mixed_load,
    "workers": cluster.local,
    "ray": cluster.on_ray,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; by default all")
parser.add_argument("--data", type=Path, help="a folder of real files (see docs/performance.md)")
parser.add_argument("--seeds", type=int, default=3, help="for all but the largest inputs")
parser.add_argument("--minutes", type=int, default=20, help="of the soak")
options = parser.parse_args()

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for name in options.sections or SECTIONS:
    print(f"\n### {SECTIONS[name].__doc__}\n", flush=True)
    SECTIONS[name](options)
