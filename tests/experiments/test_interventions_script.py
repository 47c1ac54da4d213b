from interventions import main


def test_the_quick_form_compares_both_kinds(capsys):
    main(["--quick"])
    assert capsys.readouterr().out.count("| edakit") == 2
