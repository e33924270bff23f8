import re
import subprocess
from pathlib import Path

from feedline import _native

README = Path(__file__).parents[2] / "README.md"


def test_the_python_example_runs(tmp_path, monkeypatch, capsys):
    photographs = _native.path("bin/feedline-photographs")
    subprocess.run([photographs, tmp_path / "train", "--count", "8"], check=True)
    monkeypatch.chdir(tmp_path)
    example = re.search(r"```python\n(import feedline as dali\n.*?)```", README.read_text(), re.S)
    exec(example[1], {})
    assert capsys.readouterr().out == "torch.Size([64, 3, 224, 224]) torch.Size([64, 1])\n"
