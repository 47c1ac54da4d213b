// Draws of the evidence's unknown ancestors, and Metropolis moves of such a draw. A move keeps the
// prior times the likelihood to the power `heat`.

const ZERO = -1e6; // for the logarithm of 0, so that draws can find their way to what is possible
const WANTED_ACCEPTANCE = 0.35;
const MAX_CARRIES = 40; // in a sweep, as each may reach the whole network
const SHORT_STEP = 0.5; // of a score that is held so tightly that joint moves are worth trying

class Member {
  constructor(variable, isKnown) {
    this.variable = variable;
    this.isKnown = isKnown;
    this.children = [];
    this.place = -1; // in a point
    this.log = this.oldLog = this.oldScore = this.uniform = this.normal = NaN;
    this.oldOption = 0;
    this.centre = 0; // of its normal noise, over the points
    this.isStale = false;
  }
}

class Move {
  constructor(movers) {
    this.movers = movers;
    this.touched = [...new Set([...movers, ...movers.flatMap((mover) => mover.children)])];
    this.step = 1;
    this.accepted = 0;
  }
}

/** A point has the option and the score of each blank. `work` counts the factors that were evaluated. */
class Chain {
  constructor(variables, known, random) {
    const core = withAncestors(known);
    const members = new Map();
    for (const variable of variables.filter((one) => core.has(one))) {
      members.set(variable, new Member(variable, known.has(variable)));
      for (const parent of variable.parents)
        members.get(parent).children.push(members.get(variable));
    }
    this.random = random;
    this.work = 0;
    this.members = [...members.values()];
    this.evidence = this.members.filter((member) => member.isKnown);
    this.blanks = this.members.filter((member) => !member.isKnown);
    this.blanks.forEach((blank, place) => (blank.place = 2 * place));
    this.barren = variables.filter((variable) => !core.has(variable));

    const scoresNear = ({ variable }) =>
      [...variable.parents, variable]
        .filter((one) => !one.size && !known.has(one))
        .map((one) => members.get(one));
    this.singles = this.blanks.map((blank) => new Move([blank]));
    this.carries = this.blanks
      .filter((blank) => blank.children.some((child) => !child.isKnown))
      .map((blank) => new Move([blank]));
    this.joints = this.members
      .map((member) => new Move(member.variable.size ? [] : scoresNear(member)))
      .filter((move) => move.movers.length > 1);
  }

  point() {
    const point = new Array(2 * this.blanks.length);
    for (const { variable, place } of this.blanks) {
      point[place] = variable.option;
      point[place + 1] = variable.score;
    }
    return point;
  }

  load(point) {
    for (const { variable, place } of this.blanks) variable.set(point[place] | 0, point[place + 1]);
  }

  drawPrior() {
    this.work += this.blanks.length + 1;
    for (const blank of this.blanks) blank.variable.draw(this.random);
    return this.point();
  }

  /** Of the evidence at the present point, with `zero` for each factor that rules it out. */
  likelihood(zero) {
    let total = 0;
    for (const member of this.evidence) total += this.weigh(member, zero);
    return total;
  }

  weigh(member, zero = ZERO) {
    this.work++;
    const log = member.variable.logFactor();
    return member.isKnown && log === -Infinity ? zero : log;
  }

  /** Try each move on each point, adapt the steps, and return the points' likelihoods. */
  sweep(points, heat) {
    const isTight = (mover) => this.singles[mover.place / 2].step < SHORT_STEP;
    const joints = this.joints.filter((move) => move.movers.filter(isTight).length > 1);
    const nudges = [...this.singles, ...joints];
    const carries = this.carries.filter(() => this.random.below(this.carries.length) < MAX_CARRIES);
    const centres = this.blanks.map(() => 0);
    const likelihoods = points.map((point, at) => {
      this.load(point);
      for (const member of this.members) member.log = this.weigh(member);
      const other = () => points[(at + 1 + this.random.below(points.length - 1)) % points.length];
      for (const move of nudges) this.nudge(move, other(), other(), heat);
      for (const blank of this.blanks) this.inferNoise(blank);
      for (const move of carries) this.carry(move, heat);
      this.blanks.forEach((blank, place) => (centres[place] += blank.normal / points.length));
      points[at] = this.point();
      return sum(this.evidence.map((member) => member.log));
    });
    this.blanks.forEach((blank, place) => (blank.centre = centres[place]));
    for (const move of [...nudges, ...carries]) {
      const change = Math.exp(3 * (move.accepted / points.length - WANTED_ACCEPTANCE));
      [move.step, move.accepted] = [Math.min(1, move.step * change), 0];
    }
    return likelihoods;
  }

  /**
   * Shift scores by the difference of two other points, which follows any ridge that they lie on.
   * A category takes any state. A lone mover is at times drawn from its prior instead.
   */
  nudge(move, one, other, heat) {
    const { movers, touched } = move;
    const isDrawn = movers.length === 1 && this.random.uniform() < 0.25;
    for (const member of touched) remember(member);
    for (const { variable, place } of movers) {
      const gap = one[place + 1] - other[place + 1] || 0; // NaN at a special value
      if (isDrawn) variable.draw(this.random);
      else if (variable.size) variable.setValue(this.random.below(variable.size));
      else variable.set(variable.option, variable.score + 2 * move.step * gap);
    }
    let ratio = 0;
    for (const member of movers.some(hasMoved) ? touched : []) {
      member.log = this.weigh(member);
      if (isDrawn && member === movers[0]) continue; // its prior and its proposal cancel
      ratio += (member.log - member.oldLog) * (member.isKnown ? heat : 1);
    }
    this.settle(move, touched, ratio);
  }

  /**
   * Change one blank's noise. Its blank descendants keep theirs, and so follow it. The step is
   * Crank and Nicolson's about the points' centre: one about 0 could only creep to far evidence.
   */
  carry(move, heat) {
    const [mover] = move.movers;
    const { uniform, normal, centre } = mover;
    if (this.random.uniform() < move.step || mover.variable.size) {
      mover.uniform = this.random.uniform();
    }
    const kept = Math.sqrt(1 - move.step ** 2) * (normal - centre);
    mover.normal = centre + kept + move.step * this.random.normal();
    mover.isStale = true;
    const touched = [];
    let ratio = centre * (normal - mover.normal);
    this.work += this.members.length >> 4;
    for (const member of this.members) {
      if (!member.isStale) continue;
      member.isStale = false;
      touched.push(remember(member));
      if (member.isKnown) {
        ratio += ((member.log = this.weigh(member)) - member.oldLog) * heat;
        continue;
      }
      this.work++;
      member.variable.realise(member.uniform, member.normal);
      if (hasMoved(member)) for (const child of member.children) child.isStale = true;
    }
    if (!this.settle(move, touched, ratio)) Object.assign(mover, { uniform, normal });
  }

  /** Draw noise that gives the blank's present value. */
  inferNoise(blank) {
    const { variable } = blank;
    const { chances, option } = variable;
    this.work++;
    variable.fillChances();
    blank.uniform = this.random.uniform() * chances[option];
    for (let at = 0; at < option; at++) blank.uniform += chances[at];
    blank.normal = variable.hasScore()
      ? variable.shape.forward(variable.residual())
      : this.random.normal();
  }

  /** Keep a move or undo it, and say whether it was kept. */
  settle(move, touched, ratio) {
    if (ratio >= 0 || this.random.uniform() < Math.exp(ratio)) {
      move.accepted++;
      return true;
    }
    for (const member of touched) {
      member.log = member.oldLog;
      if (hasMoved(member)) member.variable.set(member.oldOption, member.oldScore);
    }
    return false;
  }
}

function remember(member) {
  member.oldLog = member.log;
  member.oldOption = member.variable.option;
  member.oldScore = member.variable.score;
  return member;
}

const hasMoved = ({ variable, oldOption, oldScore }) =>
  oldOption !== variable.option || !Object.is(oldScore, variable.score);
