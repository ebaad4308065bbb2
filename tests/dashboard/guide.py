"""The code blocks of the front-end guide."""

import re
from pathlib import Path

GUIDE = Path(__file__).parents[2] / "docs" / "front-end.md"


def code_block(language, position=0):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE.read_text(), re.DOTALL)[position]
