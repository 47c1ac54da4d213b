import ablation_parts
import ablation_targets as script
import numpy as np
import pytest

import edakit as ek


def test_the_quick_form_switches_off_every_part_and_puts_it_back(capsys):
    names = [each[:2] for part in ablation_parts.REPLACEMENTS.values() for each in part]
    before = [vars(owner)[name] for owner, name in names]
    script.main(["--quick"])
    printed = capsys.readouterr().out
    for part in ("learning", "repeated search", *ablation_parts.REPLACEMENTS):
        assert f"\n| {part} " in printed
    assert [vars(owner)[name] for owner, name in names] == before


@pytest.mark.parametrize("family", ["chu-beasley", "real"])
def test_without_learning_the_model_stays_at_its_start(family):
    problem = script.quick_families()[family].sources[0](1)

    def has_moved(part):
        with ablation_parts.without(part, problem.default_algorithm()) as algorithm:
            early, late = (
                ek.optimize(problem, algorithm, generations=count, seed=1, progress=False).model
                for count in (1, 3)
            )
        return not np.array_equal(early.probabilities, late.probabilities)

    assert has_moved(None)
    assert not has_moved("learning")


def test_a_proof_in_the_last_generation_counts():
    outcome = script.search(script.plain(12, 2, 1), None, 1, "generations", 1)
    assert outcome.proven


def test_a_summary_is_of_paired_differences():
    whole, other = script.Outcome(9, True, 1, 1.0, 0, 2), script.Outcome(8, False, 1, 2.0, 0, 0)
    row = script.summary([(loss, whole, other) for loss in (0, 3, 6)])
    assert list(row.values()) == ["3.0 ± 1.7", "2 / 1 / 0", "3 / 0", "6 / 0", "3.00 / 6.00"]


def test_a_kept_run_is_not_repeated(tmp_path):
    key, outcome = ("gk", 40, 101, None), script.Outcome(9.0, False, 40, 1.0, 0, 0)
    script.Rows(tmp_path / "rows").outcome(key, lambda: outcome)
    assert script.Rows(tmp_path / "rows").outcome(key, pytest.fail) == outcome
