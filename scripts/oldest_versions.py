"""Print each lower bound in pyproject.toml that users meet as an exact requirement, for `make test-oldest`."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["onnx"]:
    print(requirement.replace(">=", "=="))
