"""`edakit query`: what a network says about some variables, or about all."""

import json as json_format
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from textwrap import indent
from typing import Annotated, Any

from cyclopts import Parameter

from problems.bayesnet import Network
from problems.bayesnet.inference.answers import Answer, Chances, Joint
from problems.bayesnet.inference.extrapolation import ranges_text
from problems.bayesnet.inference.influence import Influence
from problems.cli.table_flags import Texts
from problems.sheets import as_text

Switch = Annotated[bool, Parameter(negative="", show_default=False)]
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
WEIGHT = r"(?>(.+?): *([-+]?\d*\.?\d+(?:[eE][-+]?\d+)?) *(?:,|$))"  # a label may hold , and :


def query(
    network: Path,
    /,
    *variables: str,
    given: Texts = (),
    soft: Texts = (),
    do: Texts = (),
    likeliest: Switch = False,
    influences: Switch = False,
    state: str | None = None,
    seed: int = 0,
    effort: float = 1,
    json: Switch = False,
) -> None:
    """Ask a network about one variable, several together, or each alone.

    Parameters
    ----------
    network
        A network's file.
    variables
        The variables to ask about. Several get a joint answer. Without any, all are shown.
    given
        What is known: NAME=VALUE. Repeat the flag for more.
    soft
        Uncertain evidence: NAME=yes:0.8,no:0.2 as likelihoods, or NAME=value:120,sd:5.
    do
        What is set by an intervention, whatever its causes: NAME=VALUE.
    likeliest
        Show the most probable case, in place of distributions.
    influences
        List the variables that would tell most about VARIABLE, and in which direction.
    state
        With --influences, the state of VARIABLE whose probability is shown.
    seed
        Of the draws, if the answer has to be sampled.
    effort
        Multiplies the number of draws.
    json
        Print one JSON object.
    """
    if influences and (len(variables) != 1 or do):
        raise ValueError("--influences needs a VARIABLE, only one, and takes no --do")
    if likeliest and variables:
        raise ValueError("--likeliest gives all variables, and takes no VARIABLE")
    if state is not None and not influences:
        raise ValueError("--state goes with --influences")
    model = Network.read(network)
    asked: dict[str, Any] = evidence(model, given, soft, do) | {"seed": seed, "effort": effort}
    fields: dict[str, Any]
    if likeliest:
        fields = {name: _finite(value) for name, value in model.likeliest(**asked).items()}
        text = _aligned(
            [[name, as_text(value) or "not applicable"] for name, value in fields.items()]
        )
    elif not variables:
        answers = model.marginals(**asked)
        fields = {name: _fields(answer) for name, answer in answers.items()}
        text = "\n\n".join(_text(name, answer) for name, answer in answers.items())
    elif influences:
        found = model.influences(
            variables[0], asked["given"], state=state, seed=seed, effort=effort
        )
        fields = {"influences": [each._asdict() for each in found]}
        text = _influences_text(variables[0], found)
    elif len(variables) > 1:
        fields, text = _joint(", ".join(variables), model.query(variables, **asked))
    else:
        answer = model.query(variables[0], **asked)
        fields, text = _fields(answer), _text(variables[0], answer)
    print(json_format.dumps(fields, default=as_text) if json else text)


def evidence(model: Network, given: Texts, soft: Texts, do: Texts) -> dict[str, Any]:
    """The flags as the arguments `given` and `do`."""
    known: dict[str, Any] = _values(given, "--given", model.names)
    for name, text in _values(soft, "--soft", model.names).items():
        if name in known or not re.fullmatch(f"({WEIGHT})+", text):
            raise ValueError(
                f"--soft takes NAME=A:NUMBER,B:NUMBER, once a variable, not {name}={text}"
            )
        known[name] = {key.strip(): float(number) for key, number in re.findall(WEIGHT, text)}
    return {"given": known or None, "do": _values(do, "--do", model.names) or None}


def _values(texts: Iterable[str], flag: str, names: Sequence[str]) -> dict[str, str]:
    """Both a name and a value may have an equals sign, as in Income=<=50K."""
    values: dict[str, str] = {}
    for text in texts:
        cuts = [at for at, character in enumerate(text) if character == "="]
        if not cuts:
            raise ValueError(f"{flag} takes NAME=VALUE, not {text!r}")
        cut = next((at for at in cuts if text[:at].strip() in names), cuts[0])
        name, value = text[:cut].strip(), text[cut + 1 :].strip()
        if values.setdefault(name, value) != value:
            raise ValueError(f"{flag} has two values for {name!r}")
    return values


def _fields(answer: Answer) -> dict[str, Any]:
    fields: dict[str, Any]
    if isinstance(answer, Chances):
        fields = {"probabilities": {as_text(label): share for label, share in answer.items()}}
    else:
        quantiles = {str(share): _finite(answer.quantile(share)) for share in QUANTILES}
        fields = {"mean": _finite(answer.mean), "sd": _finite(answer.sd), "quantiles": quantiles}
        if answer.not_applicable:
            fields["not_applicable"] = answer.not_applicable
    fields["error"] = _finite(answer.error)
    if answer.outside:
        fields["outside"] = answer.outside
    if ends := answer.range:
        fields["range"] = (
            {as_text(key): ends[key] for key in ends} if isinstance(ends, dict) else ends
        )
        fields["open_edges"] = answer.open_edges
    return fields


def _joint(names: str, answer: Joint) -> tuple[dict[str, Any], str]:
    cases, lines = [], [_title(names, answer)]
    rows = _aligned([[*map(as_text, key), _share(share)] for key, share in answer.items()], "  ")
    for (key, share), line in zip(answer.items(), rows.split("\n"), strict=True):
        estimates = answer.estimates.get(key, {})
        case = {"labels": key, "probability": share}
        if estimates:
            case["estimates"] = {name: _fields(own) for name, own in estimates.items()}
        texts = [_text(name, own) for name, own in estimates.items()]
        if (matrix := answer.correlations.get(key)) is not None:
            case["correlations"] = [[*map(_finite, row)] for row in matrix.tolist()]
            texts += [
                "correlations",
                _aligned([[f"{r: .2f}" for r in row] for row in matrix], "  "),
            ]
        cases.append(case)
        lines += [*([line] if key else []), *(indent(text, "    ") for text in texts)]
    outside = {"outside": answer.outside} if answer.outside else {}
    return {"cases": cases, "error": _finite(answer.error), **outside}, "\n".join(lines)


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _text(name: str, answer: Answer) -> str:
    if isinstance(answer, Chances):
        rows = [[as_text(label), _share(share)] for label, share in answer.items()]
        for row, (low, high) in zip(rows, (answer.range or {}).values(), strict=False):
            row.append(f"({_share(low)} to {_share(high)})")
    else:
        rows = [["mean", f"{answer.mean:.6g}"], ["sd", f"{answer.sd:.6g}"]]
        rows += [[f"{share:.0%}", f"{answer.quantile(share):.6g}"] for share in QUANTILES]
        if answer.range:
            rows[0].append("({:.6g} to {:.6g})".format(*answer.range))
        if answer.not_applicable:
            skipped = ["not applicable", _share(answer.not_applicable)]
            rows = [skipped] if math.isnan(answer.mean) else [*rows, skipped]
    return f"{_title(name, answer)}\n{_aligned(rows, '  ')}"


def _title(name: str, answer: Answer | Joint) -> str:
    if answer.error > 0:
        name += f" (sampled; standard error {answer.error:.2g})"
    if answer.outside:
        name += f" (outside the data, which had {ranges_text(answer.outside)})"
    return name


def _share(share: float) -> str:
    return f"{share:.1e}" if 0 < share < 1e-4 else f"{share:.4f}"


def _influences_text(name: str, found: Sequence[Influence]) -> str:
    if not found:
        return f"no other variable tells anything more about {name}"
    rows = [["variable", "nats", "figure", "lowest", "when", "highest", "when"]]
    for each in found:
        figure = f"mean {name}" if each.state is None else f"P({name}={as_text(each.state)})"
        low, high = (
            [f"{each.low:.4g}", as_text(each.low_when)],
            [f"{each.high:.4g}", as_text(each.high_when)],
        )
        rows.append([each.variable, f"{each.information:.4f}", figure, *low, *high])
    return _aligned(rows)


def _aligned(rows: Sequence[Sequence[str]], margin: str = "") -> str:
    widths = [max(len(row[at]) for row in rows if at < len(row)) for at in range(len(rows[0]))]
    return "\n".join((margin + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows)
