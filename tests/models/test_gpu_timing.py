import json

import pytest

from pearl_agent.eval.gpu_timing import main
from pearl_agent.eval.speed.gpu_cameras import most_cameras


def test_a_dry_run_gives_every_row(capsys):
    main(["--tiny", "--cameras", "1"])
    rows = {row.get("row"): row for row in map(json.loads, capsys.readouterr().out.splitlines())}
    assert rows["question"]["prompt_tokens"] == rows["question"]["stock_prompt_tokens"]
    assert min(rows["question"]["speedup"], rows["decoding"]["share_of_bandwidth"]) > 0
    (trial,) = rows["cameras"]["trials"]
    assert trial["answers"] >= trial["cameras"] == 1


@pytest.mark.parametrize("capacity", [0, 1, 16, 17, 40])
def test_the_search_finds_the_most_cameras_that_keep_up(capacity):
    assert most_cameras(lambda count: count <= capacity, 31) == min(capacity, 31)
