import pytest

from pearl_agent import InputError, Settings


def test_arguments_beat_variables_which_beat_the_file(tmp_path, monkeypatch):
    (tmp_path / "pearl.toml").write_text('vlm = "file"\nembedder = "file"\ndevice = "cpu"')
    monkeypatch.setenv("PEARL_VLM", "variable")
    monkeypatch.setenv("PEARL_EMBEDDER", "variable")
    settings = Settings(vlm="argument")
    assert (settings.vlm, settings.embedder, settings.device) == ("argument", "variable", "cpu")


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    text = "\ufeff# mine\r\n\r\nmax-frames = 8\r\nMethod = 'Paper'\r\nmax_size = '2 GB'\r\n"
    (tmp_path / "pearl.toml").write_bytes(text.encode())
    settings = Settings()
    assert (settings.max_frames, settings.method, settings.max_size) == (8, "paper", 2 * 10**9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("max_frame = 8", "no setting called 'max_frame'. Did you mean max_frames?"),
        ("max_frames = 'many'", "max_frames cannot be 'many'"),
        ("method = paper", "line 1"),
        ("max_age = 30", "'30' is not an age"),
        (r'memory = "C:\temp\new"', "single quotes"),
        ("[streams]\n" + r'door = "D:\films\two.mp4"', "single quotes"),
        ("[streams]\ndoor = true", "streams cannot be"),
        ("top-k = 1\ntop_k = 2", "sets top_k twice"),
        ("[streams]\ndoor = 0\nnotify = 'json://a'", "Move it above [streams]"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, cause):
    (tmp_path / "pearl.toml").write_text(text + "\n")
    with pytest.raises(InputError) as caught:
        Settings()
    assert cause in str(caught.value)


def test_cameras_and_addresses_read_as_they_are_typed(tmp_path):
    text = "Notify = 'json://a/?to=b,c, mqtt://d/e'\n[Streams]\n'Front door' = 'a.mp4'\ndesk = 0\n"
    (tmp_path / "pearl.toml").write_text(text)
    settings = Settings()
    assert settings.streams == {"Front door": "a.mp4", "desk": "0"}
    assert settings.notify == ("json://a/?to=b,c", "mqtt://d/e")
