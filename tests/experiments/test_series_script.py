from series import main


def test_the_quick_form_scores_a_graph(capsys):
    main(["--quick"])
    assert "| edakit" in capsys.readouterr().out
