import { itemAt, lastOf } from '#core/base';
import { parseExactEvent } from '#core/scanner';
import { columnsOf, type Column } from '../columns.js';
import type { Property } from '../definition.js';
import { foldName } from '../members.js';
import type { CsvRow } from './csv-records.js';
import { CsvTable, surplusIn } from './csv-table.js';
import { unreadable, type EventFile, type FileEvent, type FileEvents, type Reading } from './event-file.js';

type Target = Pick<Column, 'path' | 'array'>;
type Draft = Record<string, unknown>;

const loosely = (name: string) => foldName(name).replace(/[\s_./-]/g, '');

/** Gives each row as an object whose values are the cells' text. An empty cell is an absent member. */
export async function csvEvents(
  file: EventFile,
  properties: readonly Property[],
  reading: Reading,
): Promise<{ read: () => FileEvents; delimiter: string }> {
  const columns = columnsOf(properties);
  const spellings = [(name: string) => name, foldName, loosely].map((spell) => ({
    spell,
    known: new Map(
      columns.flatMap((column) => [column.name, column.path.join('.')].map((name) => [spell(name), column] as const)),
    ),
  }));
  const columnFor = (name: string) => spellings.map(({ spell, known }) => known.get(spell(name))).find(Boolean);

  const table = await CsvTable.open(file, reading, (name) => name !== '' && columnFor(name) !== undefined);
  const { line, delimiter } = table.header;
  const taken = new Set<string>();
  const targets = table.names.map((name): Target => {
    const column = columnFor(name);
    const member = columns.find(({ path }) => path.length > 1 && foldName(itemAt(path, 0)) === foldName(name));
    if (!column && member) {
      throw unreadable(
        `The header at line ${line} names the group "${name}".`,
        `Give each of its members a column, such as "${member.path.join('.')}".`,
      );
    }
    const target = column ?? { path: [name], array: false };
    if (taken.size === taken.add(target.path.join('\n')).size) {
      throw unreadable(`The header at line ${line} names "${target.path.join('.')}" twice.`);
    }
    if (!column) reading.note(`The definition has no property "${name}". That column is kept in _Extra.`);
    return target;
  });

  async function* read() {
    for await (const rows of table.rows()) yield rows.map((row) => eventOf(row, targets, reading));
  }
  return { read, delimiter };
}

function eventOf(row: CsvRow, targets: readonly Target[], reading: Reading): FileEvent {
  const { line, cells } = row;
  if (cells.length > targets.length) return surplusIn(row, targets.length);
  const value = Object.create(null) as Draft;
  for (const [column, cell] of cells.entries()) {
    if (cell === '') continue;
    const { path, array } = itemAt(targets, column);
    const group = path.slice(0, -1).reduce((outer, name) => (outer[name] ??= Object.create(null)) as Draft, value);
    group[lastOf(path)] = array ? jsonOrText(cell, reading) : cell;
  }
  return { line, value };
}

function jsonOrText(cell: string, { maxJsonDepth }: Reading): unknown {
  try {
    return parseExactEvent(Buffer.from(cell), maxJsonDepth);
  } catch {
    return cell;
  }
}
