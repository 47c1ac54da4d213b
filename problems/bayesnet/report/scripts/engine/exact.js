// Exact answers for unknown categories: elimination up a tree of cliques, and back down.

const MAX_TREE_CELLS = 20e6;
const MAX_EXACT_WORK = 100e6; // in cells, over all the trees of a question
const PLANNING_WORK = 1000; // for each variable

class Impossible extends Error {}

/** Answers for the variables that have no unknown measurement above them, as far as affordable. */
function exactAnswers(variables, known) {
  const suited = new Set();
  for (const variable of variables) {
    const isDiscrete = variable.size || known.has(variable);
    if (isDiscrete && variable.parents.every((parent) => suited.has(parent))) suited.add(variable);
  }
  const answers = new Map();
  if (![...known].every((variable) => suited.has(variable))) return answers;

  // If one tree for all is too large, that of a variable's ancestors often is not.
  let work = 0;
  for (const wanted of [[...suited], ...[...suited].reverse().map((variable) => [variable])]) {
    if (work > MAX_EXACT_WORK) break;
    if (answers.size && wanted.every((one) => known.has(one) || answers.has(one.index))) continue;
    const members = [...withAncestors([...wanted, ...known])];
    const scopeOf = (member) => [...member.parents, member].filter((one) => !known.has(one));
    const scopes = new Map(members.map((member) => [member, scopeOf(member)]));
    const cliques = triangulate([...scopes.values()]);
    work += members.length * (PLANNING_WORK + members.length);
    if (!cliques) continue;
    work += sum(cliques.map(cellsOf));
    for (const [variable, shares] of propagate(cliques, scopes)) {
      answers.set(variable.index, { shares: [...shares], error: 0 });
    }
    if (wanted.length === suited.size) break;
  }
  return answers;
}

const cellsOf = (scope) => scope.reduce((cells, variable) => cells * variable.size, 1);

/** Cliques, each led by the variable that it sums out, chosen greedily by weighted fill-in. */
function triangulate(scopes) {
  const links = new Map(scopes.flat().map((variable) => [variable, new Set()]));
  const join = (scope) => {
    for (const one of scope)
      for (const other of scope) if (one !== other) links.get(one).add(other);
  };
  const costOf = (variable) => {
    const near = [...links.get(variable)];
    const cells = cellsOf(near) * variable.size;
    if (cells > MAX_TREE_CELLS) return Infinity;
    const lacking = (one) => near.filter((other) => other !== one && !links.get(one).has(other));
    const fill = near.flatMap((one) => lacking(one).map((other) => one.size * other.size));
    return sum(fill) + cells / MAX_TREE_CELLS;
  };
  scopes.forEach(join);
  const costs = new Map([...links.keys()].map((variable) => [variable, costOf(variable)]));
  const cliques = [];
  for (let cells = 0; costs.size;) {
    let [best, least] = [null, Infinity];
    costs.forEach((cost, variable) => {
      if (cost < least) [best, least] = [variable, cost];
    });
    if (!best) return null;
    const near = [...links.get(best)];
    cliques.push([best, ...near]);
    if ((cells += cellsOf(cliques.at(-1))) > MAX_TREE_CELLS) return null;
    costs.delete(best);
    join(near);
    for (const one of near) links.get(one).delete(best);
    for (const one of near) costs.set(one, costOf(one));
  }
  return cliques;
}

/** Yields each summed variable with its probabilities. Tables hold logarithms on the way up. */
function* propagate(cliques, scopes) {
  const turns = new Map(cliques.map(([variable], turn) => [variable, turn]));
  const homeOf = (scope) => Math.min(...scope.map((variable) => turns.get(variable)));
  const tables = cliques.map((clique) => new Float64Array(cellsOf(clique)));
  const absorb = (scope, logs) => {
    if (largest(logs) === -Infinity) throw new Impossible();
    if (!scope.length) return;
    const table = tables[homeOf(scope)];
    const places = placesIn(scope, cliques[homeOf(scope)]);
    for (let cell = 0; cell < table.length; cell++) table[cell] += logs[places[cell]];
  };
  for (const [member, scope] of scopes) absorb(scope, tabulated(member, scope));
  cliques.forEach(([variable, ...rest], turn) => absorb(rest, sumOut(tables[turn], variable.size)));

  for (let turn = cliques.length - 1; turn >= 0; turn--) {
    const [[variable, ...rest], table] = [cliques[turn], tables[turn]];
    const above = rest.length ? margin(rest, cliques[homeOf(rest)], tables[homeOf(rest)]) : [1];
    for (let cell = 0; cell < table.length; cell++) table[cell] *= above[cell % above.length];
    yield [variable, margin([variable], cliques[turn], table)];
  }
}

/** Turn logarithms into the first variable's probabilities given the rest; return the log sums. */
function sumOut(table, size) {
  const logs = new Float64Array(table.length / size);
  for (let rest = 0; rest < logs.length; rest++) {
    let top = -Number.MAX_VALUE;
    let total = 0;
    for (let at = rest; at < table.length; at += logs.length) top = Math.max(top, table[at]);
    for (let at = rest; at < table.length; at += logs.length) {
      total += table[at] = Math.exp(table[at] - top);
    }
    for (let at = rest; at < table.length; at += logs.length) table[at] /= total || 1;
    logs[rest] = top + Math.log(total);
  }
  return logs;
}

function margin(part, scope, table) {
  const totals = new Float64Array(cellsOf(part));
  const places = placesIn(part, scope);
  for (let cell = 0; cell < table.length; cell++) totals[places[cell]] += table[cell];
  return totals;
}

/** For each cell of a table over `scope`, the matching one of a table over `part`. */
function placesIn(part, scope) {
  const places = new Int32Array(cellsOf(scope));
  let filled = 1;
  for (const variable of [...scope].reverse()) {
    const step = part.includes(variable) ? cellsOf(part.slice(part.indexOf(variable) + 1)) : 0;
    const end = filled * variable.size;
    for (let cell = filled; cell < end; cell++) places[cell] = places[cell - filled] + step;
    filled = end;
  }
  return places;
}

/** The logarithms of a member's factor, over the unknown variables of its family. */
function tabulated(member, scope) {
  const logs = new Float64Array(cellsOf(scope));
  let cell = 0;
  const fill = (depth) => {
    const variable = scope[depth];
    if (!variable) logs[cell++] = member.logFactor();
    else if (variable === member) {
      member.fillChances();
      for (const chance of member.chances) logs[cell++] = member.ruled(Math.log(chance));
    } else {
      for (let state = 0; state < variable.size; state++) {
        variable.setValue(state);
        fill(depth + 1);
      }
    }
  };
  fill(0);
  return logs;
}
