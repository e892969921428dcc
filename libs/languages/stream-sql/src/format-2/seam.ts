// The first release laid all windows but those of whole days in UTC. What they hold cannot be divided anew, so they end
// where they would have, and the job's zone counts from there on.
import type { Stage } from '../run/stage.js';
import { Grid, LocalGrid } from '../time/grid.js';
import { DAY } from '../values/units.js';
import { panesOf, type Window, type WindowSpec } from '../windows/window.js';

interface Seam {
  /** This is the end of the last window in UTC. */
  at: number;
}

class SeamedGrid extends Grid {
  constructor(
    readonly seam: Seam,
    private readonly local: Grid,
    /** Before the seam it has the zone's times too, since later windows may begin there. */
    private readonly hasBoth = false,
  ) {
    super(local.step, local.offset);
  }

  override startOf(end: number, size: number): number {
    return end <= this.seam.at ? end - size : this.local.startOf(end, size);
  }

  /** Leaves the windows in UTC until none of this size can reach back to the time. */
  keepFor(time: number, size: number): void {
    this.seam.at = Math.max(this.seam.at, size === 0 ? time : this.roundedUp(time + this.local.longestOf(size)));
  }

  protected override firstFrom(time: number): number {
    if (time > this.seam.at) return this.local.ceil(time);
    return Math.min(this.roundedUp(time), this.hasBoth ? this.local.ceil(time) : Infinity);
  }
}

export function withSeam(spec: WindowSpec, stage: Stage): WindowSpec {
  const { window } = spec;
  const panes = panesOf(window);
  if (!('ends' in window && panes instanceof LocalGrid) || panes.step % DAY === 0) return spec;
  const seam: Seam = { at: stage.run.state.open(stage.nameOf('seam'), (): number => seam.at).saved ?? -Infinity };
  const ends = new SeamedGrid(seam, window.ends);
  return {
    ...spec,
    window:
      window.kind === 'hopping' ? { ...window, ends, panes: new SeamedGrid(seam, panes, true) } : { ...window, ends },
  };
}

/** It must be told of every stored part before the window takes any. */
export function moveSeamPast(window: Window, due: number): void {
  if ('ends' in window && window.ends instanceof SeamedGrid)
    window.ends.keepFor(due, window.kind === 'hopping' ? window.size : 0);
}

/** Gives a time within a stored part. Days have no seam, but one that was to end at a skipped time now ends a little sooner. */
export function timeWithin(window: Window, due: number): number {
  return panesOf(window) instanceof LocalGrid ? due - DAY / 2 : due;
}
