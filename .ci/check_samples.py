"""Runs the Python in docs/versions.md on copies of the test models, and has the server check each.

Usage: check_samples.py SERVER_JAR
"""

import base64
import json
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile

page = {}
exec(re.search(r"```python\n(.*?)```", pathlib.Path("docs/versions.md").read_text("utf-8"), re.DOTALL)[1], page)

for name in ["text_embed", "payment_risk", "fashion_png"]:
    text = pathlib.Path(f"testdata/golden/{name}.json").read_text("utf-8")
    golden = json.loads(text, object_hook=lambda value: base64.b64decode(value["b64"]) if "b64" in value else value)
    with tempfile.TemporaryDirectory() as scratch:
        version = shutil.copytree(f"testdata/models/{name}/1", f"{scratch}/{name}/1")
        page["record"](version, **golden["request"]["inputs"])
        subprocess.run(["java", "-jar", sys.argv[1], "check", version, "--tensorflux.repository.require-samples=true"], check=True)
