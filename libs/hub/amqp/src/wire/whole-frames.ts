import rhea from 'rhea';
import { itemAt } from '#core/base';
import type { RheaConnection } from './rhea-internals.js';

/** The frames run from open, whose code is 0x10, to close. */
const FIELD_COUNTS = [10, 8, 14, 11, 11, 6, 3, 1, 1];
const OPEN = 0x10;
const BEGIN = 0x11;
const NULL = rhea.types.wrap(null);

/** The standard lets a frame end at its last field that is set. Python's Event Hubs client needs them all. */
export function writeWholeFrames(connection: RheaConnection, maxLinks: number): void {
  const write = connection._write_frame.bind(connection);
  connection._write_frame = (channel, performative, payload) => {
    if (performative) {
      const code = performative.constructor.descriptor.numeric;
      // Nor does it know this field's default.
      if (code === BEGIN) performative.handle_max = maxLinks - 1;
      while (performative.value.length < itemAt(FIELD_COUNTS, code - OPEN)) performative.value.push(NULL);
    }
    write(channel, performative, payload);
  };
}
