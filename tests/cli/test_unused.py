import pytest

from pearl_agent.cli import build_parser, main, options


@pytest.mark.parametrize(
    "command", ["chat a", "run a b", "index a", "ask a", "eval a", "demo", "bench a"]
)
@pytest.mark.parametrize(
    ("flags", "unused"),
    [
        ("--neighbours 2 --top-k 3 --cooldown 1", ["--neighbours"]),
        ("--neighbours 0 --method paper", []),
        ("--method paper --cooldown 1 --face-model dlib", ["--cooldown", "--face-model"]),
        ("--method paper --reader a", ["--reader"]),
        ("--method paper --reader a --planner model", []),
        ("--reader a --planner fixed", ["--reader"]),
    ],
)
def test_a_flag_that_the_method_ignores_says_so(capsys, command, flags, unused):
    options.settings_from(build_parser().parse_args(f"{command} {flags}".split()))
    assert [line.split()[1] for line in capsys.readouterr().err.splitlines()] == unused


@pytest.mark.parametrize(
    ("flags", "unused"),
    [
        ("--rows grounded,paper --neighbours 2 --cooldown 1", []),
        ("--rows grounded,k4n1 --neighbours 2 --top-k 2", ["--neighbours"]),
        ("--rows offline --max-frames 8 --method grounded", ["--max-frames", "--method"]),
    ],
)
def test_rows_are_judged_together(tmp_path, capsys, flags, unused):
    assert main(["eval", str(tmp_path), "--out", str(tmp_path), *flags.split()]) == 2
    assert [line.split()[1] for line in capsys.readouterr().err.splitlines()[:-1]] == unused


def test_a_setting_from_the_file_is_named_only_where_it_could_have_counted(tmp_path, capsys):
    (tmp_path / "pearl.toml").write_text("neighbours = 2")
    for command, count in ("memory info", 0), ("ask a", 1):
        options.settings_from(build_parser().parse_args(command.split()))
        assert capsys.readouterr().err.count("--neighbours has no effect") == count
