import json

import pytest

from pearl_agent.cli import main
from tests.eval.datasets import annotate, question, write_json

PUBLISHED = {
    "Presence": (198, 311),
    "Behavior": (92, 184),
    "Appearance": (102, 184),
    "Location": (71, 134),
    "Relation": (58, 109),
    "Action": (174, 359),
    "Event-based": (102, 193),
    "Time-based": (98, 201),
}


def score(capsys, results, annotations, *flags):
    assert main(["score", str(results), "--annotations", str(annotations), "--json", *flags]) == 0
    return json.loads(capsys.readouterr().out)


def evaluation(folder, name, rights, **fields):
    details = [{"id": id, "predicted": "B", "is_correct": each} for id, each in enumerate(rights)]
    return write_json(folder / f"{name}_evaluation.json", {"details": details} | fields)


def test_the_published_counts_give_the_published_row(tmp_path, capsys):
    for name, (right, total) in PUBLISHED.items():
        split = tmp_path / "bench" / ("video-level" if name == "Action" else "frame-level")
        annotate(split, [question(id, category=name) for id in range(total)], name)
        evaluation(tmp_path / "results", name, [id < right for id in range(total)])
    scores = score(capsys, tmp_path / "results", tmp_path / "bench")
    assert (scores["real_time"], scores["past_time"], scores["overall"]) == (53.96, 50.80, 52.38)
    assert scores["paper"] == {
        "frame_real_time": 56.51,
        "frame_past_time": 50.76,
        "frame_average": 53.63,
        "video_real_time": 48.47,
    }
    counts = {name: (each["correct"], each["total"]) for name, each in scores["categories"].items()}
    assert counts == PUBLISHED


def test_missing_videos_and_questions_stay_in_the_denominator(tmp_path, capsys):
    for name in ("done", "crashed"):
        annotate(tmp_path / "bench", [question(0), question(1)], name)
    file = evaluation(tmp_path / "results", "done", [True])
    scores = score(capsys, tmp_path / "results", tmp_path / "bench")
    assert scores["overall"] == 25
    assert {each["video"]: each["ids"] for each in scores["failures"]} == {
        "crashed": [0, 1],
        "done": [1],
    }
    assert score(capsys, file, tmp_path / "bench")["overall"] == 50


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("<ans>C</ans>", True),
        ("Not A. <ANS> c </ANS>", True),
        ("<ans>C. Blue</ans>", True),
        ("(C)", True),
        ("<ans>C yes</ans>", True),
        ("<ans>Blue</ans>", True),
        ("The answer is C.", True),
        ("It looks blue, so I think it's C", True),
        ("C because it is blue", True),
        ("It is not C.", False),
        ("<ans>B, C</ans>", False),
        ("<ans>C/D</ans>", False),
        ("<ans>Cannot tell</ans>", False),
        ("<ans>C or D</ans>", False),
        ("Certainly", False),
        (None, False),
    ],
)
def test_a_result_file_alone_is_one_pass_and_never_guessed(tmp_path, capsys, answer, right):
    item = question(0, gt="C")
    annotate(tmp_path, [item])
    write_json(tmp_path / "out/walk_result.json", [{"timestamps": [item | {"answer": answer}]}])
    scores = score(capsys, tmp_path / "out", tmp_path)
    assert (scores["overall"], scores["scoring"]) == (100 * right, "single")


def test_only_runs_scored_alike_are_compared(tmp_path, capsys):
    annotate(tmp_path, [question(0), question(1)])
    evaluation(tmp_path / "a", "walk", [True, True])
    evaluation(tmp_path / "b", "walk", [True, False])
    evaluation(tmp_path / "c", "walk", [True, False], average_orders=True)
    scores = score(capsys, tmp_path / "a", tmp_path, "--against", str(tmp_path / "b"))
    assert [each["difference"] for each in scores["comparisons"].values()] == [50]
    flags = ["--annotations", str(tmp_path), "--against", str(tmp_path / "c")]
    assert main(["score", str(tmp_path / "a"), *flags]) == 2
    assert "--average-orders" in capsys.readouterr().err


def test_results_that_cannot_be_scored_are_explained(tmp_path, capsys):
    annotate(tmp_path, [question(0)])
    evaluation(tmp_path / "other", "run", [True])
    write_json(tmp_path / "damaged/walk_evaluation.json", {"details": 3})
    for folder, cause in [
        ("nowhere", "does not exist"),
        ("other", "no X_evaluation.json"),
        ("damaged", "details"),
    ]:
        assert main(["score", str(tmp_path / folder), "--annotations", str(tmp_path)]) == 2
        assert cause in capsys.readouterr().err
    assert main(["score", str(tmp_path / "other")]) == 2
    assert "--annotations" in capsys.readouterr().err


def results(folder, name, *answers):
    items = [{"id": id, "qa_type": "current-time qa"} | each for id, each in enumerate(answers)]
    return write_json(folder / f"{name}_result.json", [{"timestamps": items}])


def rotated(*flags):
    return {"rotation_enabled": True, "rotation_correct_flags": flags, "answer": "<ans>B</ans>"}


def test_rotation_is_told_by_the_flag_and_not_by_the_files_name(tmp_path, capsys):
    annotate(tmp_path, [question(0), question(1)])
    results(tmp_path / "alone", "walk", rotated(1, 1, 1, 1), rotated(1, 1, 0, 1))
    evaluation(tmp_path / "once", "walk", [True, True])
    results(tmp_path / "once", "walk", *[{"answer": "B", "rotation_enabled": False}] * 2)
    evaluation(tmp_path / "unsaid", "walk", [True, True])
    alone, once, file, unsaid = (
        score(capsys, tmp_path / each, tmp_path)
        for each in ("alone", "once", "once/walk_evaluation.json", "unsaid")
    )
    assert (alone["scoring"], alone["overall"], alone["notes"]) == ("rotation", 50, [])
    assert (once["scoring"], file["scoring"], once["overall"]) == ("single", "single", 100)
    assert unsaid["scoring"] == "rotation"
    assert "no X_result.json" in unsaid["notes"][0]


def test_a_question_that_the_authors_cannot_rotate_is_noted(tmp_path, capsys):
    annotate(tmp_path, [question(0), question(1, optionD=None)])
    results(tmp_path / "out", "walk", rotated(1, 1, 1, 1), {"answer": "B"})
    scores = score(capsys, tmp_path / "out", tmp_path)
    assert (scores["scoring"], scores["overall"]) == ("rotation", 100)
    assert scores["notes"] == ["Questions that had one pass, where the others were rotated: 1."]


def test_an_irregular_verdict_counts_as_wrong_and_the_first_of_two_stands(tmp_path, capsys):
    annotate(tmp_path, [question(0), question(1)])
    details = [{"id": id, "is_correct": each} for id, each in [(0, True), (0, False), (1, "eh")]]
    write_json(tmp_path / "out/walk_evaluation.json", {"details": details})
    scores = score(capsys, tmp_path / "out", tmp_path)
    assert (scores["overall"], scores["failures"][0]["ids"]) == (50, [1])
    assert sum(note.startswith("Passed over") for note in scores["notes"]) == 2


def test_a_name_in_both_splits_is_told_apart_by_the_results_folder(tmp_path, capsys):
    for split, category, right in ("frame-level", "Presence", 1), ("video-level", "Action", 0):
        annotate(tmp_path / "bench" / split, [question(0, category=category)])
        evaluation(tmp_path / "results" / split / "run", "walk", [right])
    paper = score(capsys, tmp_path / "results", tmp_path / "bench")["paper"]
    assert (paper["frame_real_time"], paper["video_real_time"]) == (100, 0)
