import math

import av
import pytest
from av.stream import Disposition

from pearl_agent import InputError
from pearl_agent.types import Utterance
from pearl_agent.video.opening import open_source
from pearl_agent.video.subtitles import beside, read_subtitles
from tests.sounds import film

SAID = [Utterance(1, 2.5, "Où est la gare, s'il vous plaît ?"), Utterance(3, 4, "Là, Tom & Zoé.")]
SRT = """1
00:00:01,000 --> 00:00:02,500
{\\an8}<i>Où est la gare,</i>
<font color="#ffff00">s'il vous plaît ?</font>

2
00:00:03,000 --> 00:00:04,000
Là, Tom & Zoé.

3
00:00:05,000 --> 00:00:06,000
♪ ♪
"""
VTT = """WEBVTT - a title
Kind: captions

STYLE
::cue { color: yellow }

first
00:01.000 --> 00:02.500 align:start position:0%
<v Mira>Où est<00:00:01.500><c> la</c><00:00:01.700> gare,</v>
s'il vous plaît&nbsp;?

NOTE not spoken

second
00:00:03.000 --> 00:00:04.000
Là, Tom &amp; Zoé.
"""
ASS = r"""[Script Info]
ScriptType: v4.00+

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:03.00,0:00:04.00,Default,,0,0,0,,Là, Tom & Zoé.{a translator's note}
Dialogue: 1,0:00:03.00,0:00:04.00,Default,,0,0,0,,{\blur3}Là, Tom & Zoé.
Comment: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,not spoken
Dialogue: 0,0:00:01.00,0:00:02.50,Default,Mira,0,0,0,,{\i1}Où est la gare,\Ns'il vous plaît\h?
Dialogue: 0,0:00:02.00,0:00:03.00,Default,,0,0,0,,{\p1}m 0 0 l 100 0 100 100{\p0}
"""
SAVED = {
    "plain": lambda text: text.encode(),
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "unicode": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "ansi": lambda text: text.replace("♪", "").encode("cp1252"),
    "old mac": lambda text: text.replace("\n", "\r").rstrip().encode(),
    "controls": lambda text: text.replace("gare,", "\x1b[32mgare,\x1b[0m\x00").encode(),
    "titled": lambda text: f"\nMy film\n\n{text}".replace("\n", " \n").encode(),
}


def read(tmp_path, data):
    (path := tmp_path / "film.txt").write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_subtitles(path).ending(0, math.inf)


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("text", [SRT, VTT, ASS], ids=["srt", "vtt", "ass"])
def test_every_way_of_saving_them_gives_the_same_words(tmp_path, text, saved, caplog):
    assert read(tmp_path, SAVED[saved](text)) == SAID
    assert len(caplog.messages) == (saved == "ansi")


@pytest.mark.parametrize(
    "words", ["1984", "{laughs} 2 < 3", r"Open C:\new", "你好，世界", "[door slams]"]
)
def test_text_stays_text(tmp_path, words):
    cue = f"1\n00:00:01.000 --> 00:00:02.000\n{words}\n\n2\n00:00:03.000 --> 00:00:04.000\nEnd\n"
    for text in (cue.replace(".000", ",000"), "WEBVTT\n\n" + cue.replace("<", "&lt;")):
        assert [each.text for each in read(tmp_path, text)] == [words, "End"]


@pytest.mark.parametrize(
    "times",
    ["0:00:01.0-->0:00:02.5", "00:01,000 -> 00:02,500 X1:1", "00:00:01 --> 00:00:02:500"],
)
def test_times_as_people_type_them(tmp_path, times):
    assert read(tmp_path, SRT.replace("00:00:01,000 --> 00:00:02,500", times)) == SAID


@pytest.mark.parametrize("end", ["00:00:00,500", "soon"])
def test_a_cue_with_bad_times_is_named(tmp_path, end, caplog):
    assert read(tmp_path, SRT.replace("00:00:02,500", end)) == SAID[1:]
    (line,) = caplog.messages
    assert "line 2 " in line


def test_rolling_captions_say_each_line_once(tmp_path):
    text = (
        "WEBVTT\n\n00:01.000 --> 00:02.000\n \nthe<00:01.500><c> budget</c>\n\n"
        "00:02.000 --> 00:02.010\nthe budget\n \n\n00:02.010 --> 00:03.000\nthe budget\nis late\n\n"
        "00:03.000 --> 00:04.000\nis late\n"
    )
    assert [each.text for each in read(tmp_path, text)] == ["the budget", "is late", "is late"]


@pytest.mark.parametrize("data", [b"", b"Just words.\n", b"\x00\x01\xff" * 99, b"WEBVTT\n"])
def test_a_file_without_cues_is_refused(tmp_path, data):
    with pytest.raises(InputError, match="holds no subtitles"):
        read(tmp_path, data)


def test_the_files_beside_a_video_are_ranked(tmp_path):
    names = ["a [1].de.srt", "a [1].en.vtt", "A [1].SRT", "a [1].en.forced.srt", "a [1]b.srt"]
    for name in [*names, "a [1].2.mp4", "a [1].2.srt", "a [1].txt"]:
        (tmp_path / name).touch()
    found = beside(tmp_path / "a [1].mp4", "eng")
    assert [path.name for path in found] == ["A [1].SRT", "a [1].en.vtt", "a [1].de.srt"]


def with_tracks(path, video, tracks):
    """`tracks` are (text of an SRT file, disposition)."""
    with av.open(path, "w") as output:
        sources = [av.open(video)]
        for index, (text, _) in enumerate(tracks):
            (file := path.with_name(f"{index}.srt")).write_text(text, "utf-8")
            sources.append(av.open(file))
        streams = [output.add_stream_from_template(each.streams[0]) for each in sources]
        for stream, (_, disposition) in zip(streams[1:], tracks, strict=True):
            stream.disposition = disposition.value
        for source, stream in zip(sources, streams, strict=True):
            for packet in source.demux():
                if packet.size:
                    packet.stream = stream
                    output.mux(packet)
    return path


def test_a_track_is_read_on_the_pictures_timeline_unless_it_is_forced(tmp_path):
    video = film(tmp_path / "plain.mkv", 6, start=0.5)
    forced = "1\n00:00:01,000 --> 00:00:02,000\nA sign\n", Disposition.forced | Disposition.default
    assert not open_source(with_tracks(tmp_path / "a.mkv", video, [forced])).subtitle_track()
    both = with_tracks(tmp_path / "b.mkv", video, [forced, (SRT, Disposition.original)])
    cues = open_source(both).subtitle_track()
    assert cues.ending(0, 1.9) == []
    assert cues.ending(1.9, 9) == [Utterance(it.start - 0.5, it.end - 0.5, it.text) for it in SAID]
