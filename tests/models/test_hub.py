import json
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import huggingface_hub
import pytest
from huggingface_hub.hf_api import RepoFile

from pearl_agent.errors import InputError
from pearl_agent.models.hub import fetch, fetch_settings, load, revision
from pearl_agent.models.loading import load_embedder, load_reader, load_vlm

COMMIT = "a" * 40
SHARDS = ["model-1-of-2.safetensors", "model-2-of-2.safetensors"]
FILES = ["README.md", "config.json", "model.safetensors.index.json", "pytorch_model.bin", *SHARDS]
FILES += ["consolidated.safetensors"]


class Hub:
    """Offers one model, and fills the real client's cache."""

    def __init__(self, cache):
        self.repository = cache / "models--owner--model"
        self.downloaded = []
        self.breaks_at = None
        self.source = None
        """A folder to offer in the place of `FILES`."""

    def list_repo_tree(self, name):
        files = [path.name for path in self.source.iterdir()] if self.source else FILES
        return [RepoFile(path=file, size=250_000_000, oid="") for file in files]

    def download(self, name, file, **_):
        if file == self.breaks_at:
            raise ConnectionError("the line dropped\nand more")
        path = self.repository / "snapshots" / COMMIT / file
        for folder in (path.parent, self.repository / "refs"):
            folder.mkdir(parents=True, exist_ok=True)
        (self.repository / "refs" / "main").write_text(COMMIT)
        if not path.exists():
            index = json.dumps({"weight_map": dict(enumerate(SHARDS))}).encode()
            path.write_bytes((self.source / file).read_bytes() if self.source else index)
            self.downloaded.append(file)
        return str(path)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    hub = Hub(tmp_path)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "HfApi", lambda: hub)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", hub.download)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: pytest.fail("It used the network."))
    return hub


def test_only_needed_files_are_downloaded_and_only_once(hub, caplog):
    caplog.set_level("INFO", "pearl_agent")
    folder = fetch("owner/model")
    assert "1.00 GB" in caplog.text
    assert fetch("owner/model") == folder
    assert hub.downloaded == ["config.json", "model.safetensors.index.json", *SHARDS]
    assert revision(folder) == COMMIT


def test_an_interrupted_download_is_finished_later(hub):
    hub.breaks_at = SHARDS[1]
    with pytest.raises(InputError, match=r"the line dropped\. Check the connection"):
        fetch("owner/model")
    hub.breaks_at = None
    assert (fetch("owner/model") / SHARDS[1]).exists()


def test_a_folder_is_used_as_it_is(hub, tmp_path):
    assert fetch("~") == Path.home()
    assert revision(fetch(str(tmp_path))) is None
    with pytest.raises(InputError, match="no model folder"):
        fetch(str(tmp_path / "missing"))


def test_the_small_files_come_alone_and_do_not_pass_for_the_model(hub):
    folder = fetch_settings("owner/model")
    assert hub.downloaded == ["config.json", "model.safetensors.index.json"]
    assert (fetch("owner/model"), hub.downloaded[2:]) == (folder, SHARDS)


def test_models_are_built_one_at_a_time(tmp_path):
    building = []

    class Loader:
        @staticmethod
        def from_pretrained(folder, **_):
            building.append(folder)
            time.sleep(0.02)
            return len(building), building.pop()

    with ThreadPoolExecutor() as threads:
        assert set(threads.map(load, [Loader] * 3, [str(tmp_path)] * 3)) == {(1, tmp_path)}


def test_importing_it_is_light():
    code = "import sys, pearl_agent.models.hub; print({'torch', 'transformers'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.fixture
def offer(hub, tiny, tmp_path):
    """Puts a tiny model on the hub, with changes to its config and its other files."""

    def offer_(kind, config=(), **files):
        hub.source = shutil.copytree(tiny(kind), tmp_path / "source")
        path = hub.source / "config.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | dict(config)))
        for name, content in files.items():
            (hub.source / name).unlink(missing_ok=True)
            if content is not None:
                (hub.source / name).write_text(content)

    return offer_


def template(source):
    return {"chat_template.jinja": source}


def quantised(**settings):
    return {"quantization_config": settings}


TEXTS = "{% for m in messages %}{% for p in m.content %}{{ p.text }}{% endfor %}{% endfor %}"


@pytest.mark.parametrize(
    ("loading", "kind", "config", "files", "complaint"),
    [
        (load_vlm, "gemma3", {"model_type": "llama"}, {}, "llama model, which cannot answer"),
        (load_vlm, "gemma3", {"model_type": "unheard_of"}, {}, "upgrade transformers"),
        (load_vlm, "gemma3", {}, template(None), "no chat template"),
        (load_vlm, "gemma3", {}, template("{% if %}"), "template refused"),
        (load_vlm, "gemma3", {}, template(TEXTS), "leaves pictures out"),
        (load_vlm, "gemma3", {}, {"config.json": None}, "no config.json"),
        (load_vlm, "gemma3", {}, {"model.safetensors": None, "q4.gguf": ""}, "llama.cpp"),
        (load_vlm, "qwen3_vl", {}, template(TEXTS + "<think>\n"), "Thinking model"),
        (load_vlm, "qwen3_vl", quantised(quant_method="awq"), {}, "quantised with awq"),
        (load_vlm, "qwen3_vl", quantised(group_size=64, bits=4), {}, "an unknown method"),
        (load_vlm, "embedder", {}, {"modules.json": "[]"}, "--embedder"),
        (load_embedder, "gemma3", {}, {}, "is a gemma3 model"),
        (load_embedder, "embedder", quantised(quant_method="gptq", bits=4), {}, "with gptq"),
        (load_reader, "gemma3", {"model_type": "vit"}, {}, "cannot read messages"),
        (load_reader, "gemma3", {}, template(None), "no chat template"),
        (load_reader, "gemma3", {}, template(TEXTS + "<think>"), "Thinking model"),
    ],
)
def test_what_cannot_work_is_refused_before_its_weights(
    hub, offer, loading, kind, config, files, complaint
):
    offer(kind, config, **files)
    with pytest.raises(InputError, match=complaint) as refusal:
        loading("owner/model", device="cpu")
    assert "\n" not in str(refusal.value)
    assert "model.safetensors" not in hub.downloaded


def test_so_is_a_model_too_large_or_with_a_wrong_adapter(hub, offer, tmp_path, monkeypatch):
    offer("qwen3_vl")
    with pytest.raises(InputError, match="LoRA saved by peft"):
        load_vlm("owner/model", device="cpu", adapter=str(tmp_path))
    monkeypatch.setattr("pearl_agent.models.local.vetting.free_bytes", lambda _: 1000)
    with pytest.raises(InputError, match="does not fit"):
        load_vlm("owner/model", device="cpu")
    assert "model.safetensors" not in hub.downloaded


def test_a_model_that_passes_is_downloaded(hub, offer):
    offer("internvl")
    assert load_vlm("owner/model", device="cpu").info.revision == COMMIT


def test_a_model_named_thinking_needs_a_switch(tiny, tmp_path):
    with pytest.raises(InputError, match="Thinking model"):
        load_vlm(str(shutil.copytree(tiny("gemma3"), tmp_path / "A-Thinking")), device="cpu")
    switched = shutil.copytree(tiny("qwen3_5"), tmp_path / "B-Thinking")
    assert load_vlm(str(switched), device="cpu").info.name == str(switched)
