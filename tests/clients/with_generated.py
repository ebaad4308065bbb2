"""Prints what the client in the package `generated` reads from the server at the given URL."""

import io
import json
import sys

from generated import Client, models
from generated.api.datasets import create_dataset
from generated.api.geometry import get_animation_gif, get_animation_mp4, get_plot_png, get_plot_svg
from generated.api.jobs import stream_job_events
from generated.api.models import export_model, import_model
from generated.types import File

url, job_id = sys.argv[1:]
client = Client(url, raise_on_unexpected_status=True)
files = {
    "plot.png": get_plot_png.sync("demo", client=client),
    "plot.svg": get_plot_svg.sync("demo", client=client),
    "animation.mp4": get_animation_mp4.sync("demo", client=client),
    "animation.gif": get_animation_gif.sync("demo", client=client),
    "export": export_model.sync("demo", client=client),
    "export?format=onnx": export_model.sync(
        "demo", client=client, format_=models.ExportModelFormat.ONNX
    ),
    "export?format=sql&table=t": export_model.sync(
        "demo", client=client, format_=models.ExportModelFormat.SQL, table="t"
    ),
}
exported = json.loads(files["export"].payload.getvalue()) | {"name": "copy"}
seen = {
    "files": {route: file.payload.getvalue().hex() for route, file in files.items()},
    "events": stream_job_events.sync(job_id, client=client),
    "imported": import_model.sync(client=client, body=models.ModelExport.from_dict(exported)).name,
    "rows": create_dataset.sync(client=client, body=File(io.BytesIO(b"a,y\n1,0\n2,1\n"))).rows,
}
print(json.dumps(seen))
