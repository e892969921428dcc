import { causeOf, type Cause, type Row } from '../run/row.js';
import type { Side } from '../run/stage.js';
import { Shape, ShapedRecord } from '../values/record.js';
import type { Value } from '../values/value.js';
import type { Packing } from './store.js';

/** This is what rows that follow each other mostly have in common. */
export interface Frame {
  readonly side: Side;
  /** They share all of it but its offset and its sender. */
  readonly cause: Cause;
  /** A slot has a shape if its record's fields are laid out singly. */
  readonly shapes: readonly (Shape | null)[];
}

/**
 * Rows of one time, end to end: each is its frame, offset and sender, and then its values.
 * As a dozen objects each, rows that wait for seconds would cost the garbage collector more than all else costs.
 */
export interface RowBatch {
  readonly time: number;
  readonly cells: unknown[];
}

const HEAD = 3;

const shapeOf = (value: Value | undefined) => (value instanceof ShapedRecord ? value.shape : null);

/** Gives `known`, if it fits. */
export function frameOf({ values, cause }: Row, side: Side, known: Frame | undefined): Frame {
  let fits = known?.shapes.length === values.length && areAlike(known.cause, cause);
  for (let slot = 0; fits && slot < values.length; slot++) fits = known?.shapes[slot] === shapeOf(values[slot]);
  return known && fits ? known : { side, cause, shapes: values.map(shapeOf) };
}

const areAlike = (a: Cause, b: Cause) =>
  a.arrivalMs === b.arrivalMs &&
  a.partition === b.partition &&
  a.stream === b.stream &&
  a.element === b.element &&
  a.isMuted === b.isMuted &&
  a.isRelayed === b.isRelayed &&
  a.isSummary === b.isSummary;

export function appendRow({ cells }: RowBatch, { values, cause }: Row, frame: Frame): void {
  cells.push(frame, cause.offset, cause.sender ?? null);
  for (const value of values) {
    if (!(value instanceof ShapedRecord)) cells.push(value);
    else for (let slot = 0; slot < value.shape.slotCount; slot++) cells.push(value.slotValues[slot]);
  }
}

export function forEachRow({ time, cells }: RowBatch, visit: (row: Row, side: Side) => void): void {
  for (let at = 0; at < cells.length;) {
    const { side, cause: common, shapes } = cells[at++] as Frame;
    const cause = causeOf(common, cells[at++] as number, (cells[at++] as string | null) ?? undefined);
    const values = new Array<Value>(shapes.length);
    for (let slot = 0; slot < shapes.length; slot++) {
      const shape = shapes[slot];
      if (shape) values[slot] = new ShapedRecord(shape, cells.slice(at, (at += shape.slotCount)) as Value[]);
      else values[slot] = cells[at++] as Value;
    }
    visit({ values, time, cause }, side);
  }
}

const widthOf = ({ shapes }: Frame) => shapes.reduce((width, shape) => width + (shape?.slotCount ?? 1), HEAD);

// docs/internals/formats.md is the contract; a change here needs a new version there.
type PackedFrame = [side: Side, cause: Cause, names: (string[] | null)[]];
type PackedRowBatch = [time: number, frames: PackedFrame[], cells: unknown[]];

export const ROW_BATCH_PACKING: Packing<RowBatch, PackedRowBatch> = {
  pack({ time, cells }) {
    const frames: Frame[] = [];
    const packed: unknown[] = cells.slice();
    for (let at = 0; at < cells.length; at += widthOf(cells[at] as Frame)) {
      const known = frames.lastIndexOf(cells[at] as Frame);
      packed[at] = known < 0 ? frames.push(cells[at] as Frame) - 1 : known;
    }
    const namesOf = (shapes: Frame['shapes']) => shapes.map((shape) => shape && shape.names);
    return [
      time,
      frames.map(({ side, cause, shapes }) => [side, causeOf(cause, 0, undefined), namesOf(shapes)]),
      packed,
    ];
  },
  unpack([time, packed, cells]) {
    const frames = packed.map(([side, cause, names]) => ({
      side,
      cause,
      shapes: names.map((it) => it && Shape.of(it)),
    }));
    for (let at = 0; at < cells.length; at += widthOf(cells[at] as Frame)) cells[at] = frames[cells[at] as number];
    return { time, cells };
  },
};
