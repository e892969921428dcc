import { TRUE, where, type Evaluate } from '../rows/evaluate.js';
import type { Records, Rows, Selection } from '../rows/rows.js';
import { Results } from '../run/results.js';
import type { Operator, Stage } from '../run/stage.js';

export interface FilterSpec {
  readonly kind: 'filter';
  readonly condition: Evaluate;
}

export const filter = ({ condition }: FilterSpec, stage: Stage): Operator => ({
  accept(rows, selection) {
    const verdicts = condition(rows, selection);
    const judged = stage.survivors(rows, selection);
    const passed = where(verdicts, judged, TRUE);
    stage.counters.filtered += judged.length - passed.length;
    stage.send(rows, passed);
  },
});

export type MakeRecords = (rows: Rows, selection: Selection) => Records;

/** This ends a step. */
export interface ProjectSpec {
  readonly kind: 'project';
  readonly records: MakeRecords;
  readonly output: string | undefined;
}

export function project({ records, output }: ProjectSpec, stage: Stage): Operator {
  stage.readers.output = output;
  return {
    accept(rows, selection) {
      const made = records(rows, selection);
      let left = stage.survivors(rows, selection);
      const projected = rows.withSlots([made]);
      if (output !== undefined && left.length > 0) {
        stage.run.sink.write(output, new Results(projected, left, made));
        left = stage.survivors(projected, left);
      }
      stage.counters.out += left.length;
      stage.send(projected, left);
    },
  };
}
