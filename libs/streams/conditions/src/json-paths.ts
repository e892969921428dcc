import { Cells, Kind, Scanner } from '#core/scanner';
import type { Step } from '#languages/hub-query';

/** A condition can ask only for the type of these, so one of each stands for all. */
const A_RECORD = {};
const AN_ARRAY: unknown[] = [];

export const newScanner = (maxDepth: number, ignoresCase = false): Scanner =>
  new Scanner({ maxDepth, ignoresCase, newColumn: () => new Cells() });

/** Has the scanner note a path. The result gives its value in a row, or undefined. */
export function pathIn(scanner: Scanner, steps: readonly Step[]): (row: number) => unknown {
  const indexAt = steps.findIndex((step) => typeof step === 'number');
  const cells = scanner.column(steps.slice(0, indexAt < 0 ? undefined : indexAt).map(String));
  if (indexAt < 0) return (row) => valueAt(cells, row);

  // An array's elements become the rows of another scanner. The first has checked their depth.
  const index = Number(steps[indexAt]);
  const elements = newScanner(Infinity);
  const rest = pathIn(elements, steps.slice(indexAt + 1));
  return (row) => {
    if (cells.kinds[row] !== Kind.array) return undefined;
    elements.clear();
    elements.addEvents(cells.sources[row]!, cells.starts[row]!, cells.ends[row]!);
    return index < elements.size ? rest(index) : undefined;
  };
}

function valueAt(cells: Cells, row: number): unknown {
  switch (cells.kinds[row]) {
    case Kind.integer:
    case Kind.float:
      return cells.numbers[row];
    case Kind.text:
    case Kind.escapedText:
      return cells.textAt(row);
    case Kind.longNumber:
      return Number(cells.textAt(row));
    case Kind.true:
      return true;
    case Kind.false:
      return false;
    case Kind.null:
      return null;
    case Kind.record:
      return A_RECORD;
    case Kind.array:
      return AN_ARRAY;
    default:
      return undefined;
  }
}
