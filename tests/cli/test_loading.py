"""Which models a command loads."""

import json
import subprocess
import sys

import pytest

from pearl_agent.cli import main


@pytest.mark.parametrize(
    "question",
    ["When did you last see Mira?", "How long was Mira here?", "Who was here?", "Is Mira here?"],
)
def test_the_timeline_answers_with_no_model(fake_models, stage, tmp_path, capsys, question):
    (script := tmp_path / "script.txt").write_text("2 This is Mira.\n21.5 Who is here?")
    assert main(["run", str(stage), str(script)]) == 0
    capsys.readouterr()
    del fake_models.vlm, fake_models.embedder, fake_models.perceiver
    assert main(["ask", question, "--json"]) == 0
    out, err = capsys.readouterr()
    assert (json.loads(out)["kind"], err) == ("answer", "")
    assert "Mira" in json.loads(out)["answer"]


@pytest.mark.real_models
def test_indexing_on_a_cpu_imports_no_torch(video, tmp_path):
    code = (
        "import sys; from pearl_agent.cli import main; assert not main(sys.argv[1:]);"
        "print(sorted({'torch', 'transformers', 'onnxruntime'} & set(sys.modules)))"
    )
    arguments = ["index", video, "--device", "cpu", "--memory", tmp_path / "memory"]
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "['onnxruntime']", done.stderr
