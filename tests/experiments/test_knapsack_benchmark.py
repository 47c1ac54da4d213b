import runpy
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "experiments" / "knapsack_benchmark.py"


def test_the_quick_form_prints_its_tables_and_repeats_no_run(shared, tmp_path, capsys):
    main, rows = runpy.run_path(str(SCRIPT))["main"], tmp_path / "rows.csv"
    for _ in range(2):
        main(["--data", str(shared), "--rows", str(rows), "--quick"])
        assert capsys.readouterr().out.count("| mknapcb1") == 3
        assert len(rows.read_text().splitlines()) == 4
