import io
from urllib.parse import unquote

import pytest

from pearl_agent.errors import InputError, PearlError
from pearl_agent.memory import Memory, downloads
from pearl_agent.memory.downloads import Draft
from tests.exports.conftest import VISITS
from tests.exports.reading import figures_of, rows_of, scenes_of, visits_of
from tests.service.serving import serving
from tests.video.servers import wait_until


@pytest.fixture
def serve(fake_models, memory):
    yield from serving(memory)


def test_the_service_gives_reports_and_downloads(serve, recordings, here, tmp_path):
    served = serve(recordings / "monday.mp4", recordings / "tuesday.mp4")
    served.wait_until_ended()
    get = served.client.get
    assert visits_of(served.get("/api/report")) == VISITS
    narrowed = served.get("/api/report", name=["sam", "Greg"], stream="monday", start=2, end=4)
    assert visits_of(narrowed) == [("Sam", "monday", 2, 3), ("Greg", "monday", 3, 4)]
    sheet = get("/api/report?format=csv")
    assert visits_of(rows_of(sheet.content)) == VISITS
    assert unquote(sheet.headers["content-disposition"]).endswith(".csv")
    assert figures_of(get("/api/report?format=html&name=Greg").text) == [("Greg", "blue")] * 2
    refused = ["name=Pete", "start=3", "stream=monday&start=nan", "format=pdf", "stream=friday"]
    assert [get(f"/api/report?{each}").status_code for each in refused] == [400] * 4 + [404]

    assert served.ask(f"Save 0:12 to 0:15 as {tmp_path}/stranger.mp4")["kind"] == "question"
    turn = served.ask("monday", stream="tuesday")
    ((name, url),) = [(each["name"], each["url"]) for each in turn["downloads"]]
    assert name == "stranger.mp4" and str(tmp_path) not in turn["answer"]
    assert scenes_of(io.BytesIO(get(url).content)) == [("green", 3)]
    assert not [*here.iterdir()] and not [*tmp_path.rglob("*.mp4")]
    with served.new_client() as outsider:
        assert outsider.get(url).status_code == 401

    served.service.library.forget("Greg")
    assert get(url).status_code == 404
    assert not [*served.service.memory.path.glob("downloads/*")]


def add(memory, *sizes, during=lambda: None):
    def write(size):
        return lambda path: (path.write_bytes(b"x" * size), during())

    drafts = [Draft("a.mp4", write(size)) for size in sizes]
    return memory.downloads.add(drafts, memory.downloads.clearings)


def stored(folder):
    return sorted(path.stat().st_size for path in folder.glob("downloads/*"))


def test_downloads_are_bounded_and_cleaned_up(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "MOST_BYTES", 10)
    monkeypatch.setattr(downloads, "MOST_FILES", 3)
    with Memory(folder := tmp_path / "memory") as memory:
        first, _ = add(memory, 4, 5)
        add(memory, 3)
        assert (stored(folder), memory.downloads.find(first.id)) == ([3, 5], None)
        add(memory, 1, 1)
        with pytest.raises(InputError):
            add(memory, 6, 6)
        assert stored(folder) == [1, 1, 3]
        with pytest.raises(PearlError):
            add(memory, 2, during=memory.downloads.clear)
        monkeypatch.setattr(downloads, "LIFETIME", 0.01)
        add(memory, 2)
        wait_until(lambda: not [*folder.glob("downloads/*")], 60)
        monkeypatch.setattr(downloads, "LIFETIME", 3600)
        add(memory, 2)
        Memory(folder, write=False).close()
        assert stored(folder) == [2]
    assert stored(folder) == []
    (folder / "downloads").mkdir()
    (folder / "downloads/left by a crash").touch()
    with Memory(folder):
        assert stored(folder) == []
