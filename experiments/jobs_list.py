"""Every public job, as a user's script and as a command, for experiments/jobs.py."""

from typing import NamedTuple


class Job(NamedTuple):
    """`script` and `command` have the sizes in braces. Each size is also tried ten times as large,
    unless it is `fixed`. `files` names a function of jobs_inputs.py, and its kind of input."""

    name: str
    sizes: dict[str, int]
    script: str
    command: str | None = None
    files: tuple[str, str] | None = None
    fixed: tuple[str, ...] = ()
    extreme: dict[str, int] | None = None


CORE = "import edakit as ek\n"
FUNCTIONS = CORE + "import numpy as np\n"
PROBLEMS = CORE + "from problems.benchmarks import *\n"
NETWORKS = CORE + "from problems.bayesnet import *\n"
LOADED = NETWORKS + "network = Network.read('net.json')\n"
KNAPSACK = CORE + "from problems.knapsack import Knapsack\nknapsack = Knapsack.read('items.csv')\n"


def search(name: str, function: str, space: str, **sizes: int) -> Job:
    call = f"ek.minimize(lambda x: {function}, {space}, evaluations={{evaluations}}, seed=1)"
    return Job(f"search {name}", sizes, FUNCTIONS + call)


def preset(name: str, problem: str = "MaxCut({variables})") -> Job:
    algorithm = f"ek.{name}(population={{population}})"
    call = f"ek.optimize({problem}, {algorithm}, generations=10, seed=1)"
    return Job(f"{name}, 10 generations", {"variables": 50, "population": 500}, PROBLEMS + call)


def learning(name: str, kind: str, file: str = "table.csv", **sizes: int) -> Job:
    script = NETWORKS + f"learn('{file}', seed=1).save('out.json')"
    command = f"learn {file} --seed 1 --out out.json"
    return Job(f"learn {name}", sizes, script, command, ("table", kind))


def question(name: str, kind: str, script: str, command: str | None, **sizes: int) -> Job:
    sizes = {"rows": 2000, "columns": 30} | sizes
    return Job(name, sizes, LOADED + script, command, ("fitted", kind))


def on_the_network(name: str, kind: str, script: str, command: str | None = None) -> Job:
    return question(name, kind, script, command)._replace(fixed=("rows",))


RASTRIGIN = "np.sum((x - 1) ** 2 - 3 * np.cos(5 * x))"
SETTINGS = (
    "{{f'x{{i}}': [ek.Real(0, 9), ek.Integer(0, 9), range(4)][i % 3] for i in range({variables})}}"
)
QUERY = "network.query('x0', {{'x2': 's0', 'x4': 's1'}})"
QUERY_COMMAND = "query net.json x0 --given x2=s0 --given x4=s1"
PREDICT = "network.save_predicted('x0', 'gaps.csv', 'out.csv')"
PREDICT_COMMAND = "predict net.json gaps.csv --target x0 --out out.csv"
IMPUTE = "network.save_imputed('gaps.csv', 'out.csv')"
IMPUTE_COMMAND = "impute net.json gaps.csv --out out.csv"

JOBS = [
    Job(
        "the README's example",
        {},
        NETWORKS + "learn(example_table(), seed=1).save('network.html')",
        "learn --example --seed 1 --out network.html",
    ),
    search(
        "bits",
        "np.sin(x[1:] @ x[:-1] + x.sum())",
        "ek.Binary({variables})",
        variables=100,
        evaluations=20_000,
    ),
    Job(
        "search bits, no limit",
        {"variables": 1000},
        FUNCTIONS + "ek.maximize(np.count_nonzero, ek.Binary({variables}), seed=1)",
        extreme={"variables": 100_000},
    ),
    search(
        "labels",
        "np.count_nonzero(x[1:] - x[:-1] - 1)",
        "ek.Categorical([{labels}] * {variables})",
        variables=50,
        labels=10,
        evaluations=20_000,
    ),
    search("reals", RASTRIGIN, "ek.Real(-5, 5, size={variables})", variables=10, evaluations=5000),
    search(
        "integers",
        RASTRIGIN,
        "ek.Integer(-50, 50, size={variables})",
        variables=10,
        evaluations=5000,
    ),
    search(
        "mixed settings",
        "sum((v - 2) ** 2 + np.cos(5 * v) for v in x.values())",
        f"ek.Mixed({SETTINGS})",
        variables=6,
        evaluations=100,
    ),
    search(
        "orders",
        "np.abs(np.diff(np.sin(x))).sum()",
        "ek.Permutation({variables})",
        variables=50,
        evaluations=20_000,
    ),
    Job(
        "suggest and report",
        {"variables": 50, "evaluations": 2000},
        CORE + "run = ek.black_box().start(ek.Binary({variables}), direction='max', seed=1)\n"
        "for _ in range({evaluations}):\n"
        "    trial = run.suggest()\n"
        "    run.report(trial, trial.solution.sum())",
    ),
    *map(preset, ["pbil_rs", "ebna_bic", "ebna_ga", "tree_eda", "ecga", "boa", "hboa"]),
    Job(
        "gomea",
        {"variables": 50, "evaluations": 20_000},
        PROBLEMS
        + "ek.optimize(MaxCut({variables}), ek.gomea(), evaluations={evaluations}, seed=1)",
    ),
    Job(
        "a study",
        {"runs": 4, "evaluations": 20_000},
        PROBLEMS + "import tempfile\nfrom edakit.study import Study, plots\n"
        "limits = dict(seeds={runs}, evaluations={evaluations})\n"
        "study = Study({{'cut': MaxCut(100)}}, ['umda', 'pbil-rs'], **limits)\n"
        "plots.save(plots.convergence(study.run(tempfile.mkdtemp(dir='.'))), 'out.png')",
        "study knapsack --sizes 30 --instances 1 --runs {runs} --evaluations {evaluations} "
        "--algorithms umda pbil-rs --out {new}",
    ),
    Job(
        "read a table",
        {"rows": 50_000, "columns": 10},
        NETWORKS + "Table.read('table.csv')",
        files=("table", "mixed"),
    ),
    learning("categories", "categories", rows=2000, columns=40, states=3),
    learning("measurements", "measurements", rows=2000, columns=40),
    learning("a mixed table", "mixed", rows=2000, columns=30, states=3),
    learning("categories with blanks", "categories", "gaps.csv", rows=2000, columns=30),
    learning("a mixed table with blanks", "mixed", "gaps.csv", rows=2000, columns=20),
    Job(
        "learn exactly",
        {"rows": 2000, "columns": 15},
        NETWORKS + "learn('table.csv', exact=True, seed=1)",
        "learn table.csv --exact --seed 1",
        ("table", "categories"),
        fixed=("columns",),
    ),
    Job(
        "learn with BDeu",
        {"rows": 50_000, "columns": 10, "states": 100},
        NETWORKS + "names = [f'x{{i}}' for i in range({columns})]\n"
        "learn('table.csv', score='bdeu', categorical=names, seed=1)",
        files=("table", "categories"),
        fixed=("rows", "columns"),
        extreme={"states": 10_000},
    ),
    Job(
        "learn with PBIL-RS, 50 generations",
        {"rows": 1000, "columns": 10},
        NETWORKS + "learn('table.csv', algorithm=ek.pbil_rs(), generations=50, seed=1)",
        "learn table.csv --algorithm pbil-rs --generations 50 --seed 1",
        ("table", "categories"),
    ),
    Job(
        "bootstrap",
        {"rows": 1000, "columns": 10, "resamples": 10},
        NETWORKS + "bootstrap(StructureLearning('table.csv'), {resamples}, seed=1)",
        "learn table.csv --bootstrap {resamples} --seed 1",
        ("table", "categories"),
    ),
    Job(
        "classify",
        {"rows": 1000, "columns": 10},
        "import pandas\nfrom problems.bayesnet import NetworkClassifier\n"
        "X = pandas.read_csv('gaps.csv').drop(columns='x0')\n"
        "NetworkClassifier().fit(X, pandas.read_csv('table.csv')['x0']).predict_proba(X)",
        files=("table", "mixed"),
    ),
    Job(
        "estimate an effect",
        {"rows": 2000, "columns": 10},
        NETWORKS + "effect('table.csv', treatment='x0', outcome='x1', adjust=['x2', 'x3', 'x5'])",
        "effect table.csv --treatment x0 --outcome x1 --adjust x2,x3,x5",
        ("table", "mixed"),
        fixed=("columns",),
    ),
    Job(
        "learn a series",
        {"rows": 1000, "columns": 10},
        NETWORKS + "learn('table.csv', time='step', seed=1).save('out.json')",
        "learn table.csv --time step --seed 1 --out out.json",
        ("series", "plain"),
    ),
    Job(
        "forecast",
        {"rows": 1000, "columns": 10, "steps": 10},
        LOADED + "network.forecast('table.csv', {steps})",
        "forecast net.json table.csv --steps {steps} --out out.csv",
        ("series", "fitted"),
    ),
    on_the_network("query categories", "categories", QUERY, QUERY_COMMAND),
    on_the_network("query a mixed network", "mixed", QUERY, QUERY_COMMAND),
    question("predict a category", "categories", PREDICT, PREDICT_COMMAND),
    question("impute categories", "categories", IMPUTE, IMPUTE_COMMAND),
    question("impute a mixed table", "mixed", IMPUTE, IMPUTE_COMMAND),
    question(
        "sample",
        "mixed",
        "network.sample({rows}, seed=1).write('out.csv')",
        "sample net.json --rows {rows} --seed 1 --out out.csv",
    ),
    on_the_network(
        "compare",
        "categories",
        "compare(network, 'edges.csv')",
        "compare net.json edges.csv",
    ),
    on_the_network("write the report", "mixed", "network.save('out.html')"),
    on_the_network("draw a PNG", "mixed", "network.save('out.png')"),
    on_the_network(
        "write and read BIF", "categories", "network.save('out.bif')\nNetwork.read('out.bif')"
    ),
    Job(
        "knapsack, no limit",
        {"items": 400, "resources": 5},
        KNAPSACK + "ek.optimize(knapsack, seed=1)",
        "knapsack items.csv --seed 1",
        ("items", "plain"),
        extreme={"items": 4000, "resources": 500},
    ),
    Job(
        "knapsack with rules, no limit",
        {"items": 200, "resources": 3},
        KNAPSACK + "ek.optimize(knapsack, seed=1)",
        "knapsack items.csv --seed 1",
        ("items", "rules"),
    ),
    Job(
        "knapsack, exact",
        {"items": 40, "resources": 2},
        KNAPSACK + "knapsack.optimum()",
        "knapsack items.csv --exact",
        ("items", "plain"),
    ),
]
