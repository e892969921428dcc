// This reads a list of devices as people keep it in a spreadsheet.
import { authenticationOf, MIXED_PROOFS, mixesProofs, partsOf } from '#core/api';
import { plainText, TidegateError } from '#core/base';
import { parseConnectionString } from '#core/credentials';
import { csvRecords, findHeader, type CsvHeader, type CsvRow, type EventFile, type Reading } from '#core/definitions';
import type { RegistryLine } from './registry-line.js';
import { clashingTags, TAG, tagsOf } from './tag-columns.js';

/** A column's name is matched in lower case, and without what is no letter or digit. */
const COLUMNS = {
  id: /^(id|deviceid|device|devicename|deviceids|devices|ids)$/,
  moduleId: /^(moduleid|module)$/,
  key: /^(primary|device|sharedaccess|symmetric|(authentication)?symmetrickeyprimary)?key$/,
  secondaryKey: /^((authentication)?symmetrickey)?secondarykey$/,
  connectionString: /^(primary|device)?connectionstring$/,
  thumbprint: /^(x509|primary)?thumbprint$/,
  secondaryThumbprint: /^secondarythumbprint$/,
  authentication: /^auth(entication)?(type)?$/,
  authority: /^((certificate)?authority|ca)$/,
  status: /^status$/,
  profile: /^(topic)?profile$/,
  topic: /^topic$/,
  userName: /^(mqtt)?(user(name)?|login)$/,
  password: /^(mqtt)?(pass(word)?|pwd)(hash)?$/,
  gateway: /^gateway(id)?$/,
};
type DeviceColumn = keyof typeof COLUMNS;

/** With no mark or sign, as in 8E14, it may be a serial number in hexadecimal. */
const ROUNDED_NUMBER = /^\d([.,]\d+E\+?|E\+)\d+$/i;
const TOTAL = /^((grand|sub) ?)?(totals?|sum)$/i;
const HEADER_EXAMPLE = 'Begin the list with a header, such as deviceId,primaryKey.';

const folded = (name: string) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
const columnOf = (name: string) =>
  (Object.keys(COLUMNS) as DeviceColumn[]).find((column) => COLUMNS[column].test(folded(name)));
const unreadable = (message: string, remedy: string) => new TidegateError('file.invalid', message, remedy);

export async function* csvLines(
  file: EventFile,
  reading: Reading,
  head: string,
): AsyncGenerator<RegistryLine[], void, void> {
  const header = await findHeader(head, reading.delimiter, (name) => columnOf(name) !== undefined || TAG.test(name));
  const table = header && !isWithinBareList(header, head) ? header : bareList(head, reading);
  const columns = columnsOf(table, reading);
  if (table.line > 1) reading.note(`The header is at line ${table.line}. The lines above it are not devices.`);
  // Files that were joined have the header more than once.
  const isDecoration = ({ cells }: CsvRow) =>
    cells.every((cell) => /^(```.*|[-=_:]{3,}|)$/.test(cell)) ||
    cells[0]?.startsWith('#') ||
    (table === header && cells.join() === header.names.join());
  for await (const rows of csvRecords(file, reading, table))
    yield rows.filter((row) => !isDecoration(row)).map((row) => lineOf(row, table.names, columns, reading));
}

/** A device may be named "device" or "key". Then the lines above it are ids too, and no title. */
function isWithinBareList({ names, at }: CsvHeader, head: string): boolean {
  const above = head
    .slice(0, at)
    .split(/[\r\n]+/)
    .filter(Boolean);
  return (
    names.length === 1 &&
    !/id$/.test(folded(names.join())) &&
    above.length > 0 &&
    above.every((line) => /^[\w.:-]+$/.test(line))
  );
}

function bareList(head: string, { delimiter = /[;\t|]/.exec(head)?.[0] ?? ',', note }: Reading): CsvHeader {
  const lines = head.split(/[\r\n]+/).filter((line) => !line.startsWith('#'));
  const rows = lines.map((line) => line.split(delimiter).map((cell) => cell.trim()));
  if (rows.some((cells) => cells.slice(1).some(Boolean)))
    throw unreadable('The file has several columns, and no header names that of the ids.', HEADER_EXAMPLE);
  const first = plainText(rows.flat().find(Boolean) ?? '', 60);
  note(`The file has no header such as deviceId, so each line is taken as an id, beginning with "${first}".`);
  return { delimiter, names: ['id'], line: 1, at: 0 };
}

function columnsOf({ names, line }: CsvHeader, { note }: Reading): (DeviceColumn | undefined)[] {
  const columns = names.map(columnOf);
  // Beside "Device ID", a "Device name" is only a label.
  const idAt = names.findIndex((name) => folded(name) === 'deviceid');
  for (const [index, name] of names.entries()) {
    if (columns[index] === 'id' && idAt >= 0 && folded(name) !== 'deviceid') columns[index] = undefined;
  }
  if (!columns.includes('id') && !columns.includes('connectionString'))
    throw unreadable(`The header at line ${line} has no column for the ids.`, 'Name it deviceId.');
  const clash = clashingTags(names)?.map((name) => plainText(name, 60));
  if (clash) throw unreadable(`The columns "${clash[0]}" and "${clash[1]}" fill the same tag.`, 'Rename one.');
  for (const [index, name] of names.entries()) {
    const column = columns[index];
    const shown = plainText(name, 60);
    if (column && columns.indexOf(column) < index)
      throw unreadable(`The columns "${names[columns.indexOf(column)]}" and "${shown}" mean the same.`, 'Remove one.');
    if (column || TAG.test(name)) continue;
    // Passing over it would give every device a new key, and lock the real ones out.
    if (/key|secret|passw|thumbprint|fingerprint/i.test(name))
      throw unreadable(
        `The column "${shown}" may hold credentials, and is not known.`,
        'Name it primaryKey, secondaryKey, thumbprint or password, or remove it.',
      );
    if (name)
      note(
        `The column "${shown}" is left out. To keep it in the twin, name it tags.${shown.replace(/[.$\s]+/g, '_')}.`,
      );
  }
  return columns;
}

function lineOf(
  { line, cells }: CsvRow,
  names: readonly string[],
  columns: readonly (DeviceColumn | undefined)[],
  { note }: Reading,
): RegistryLine {
  const refused = (fault: string) => ({ line, fault });
  if (cells.length > names.length) return refused(`It has ${cells.length} cells, and the header ${names.length}.`);
  const given: Partial<Record<DeviceColumn, string>> = {};
  for (const [index, column] of columns.entries()) if (column && cells[index]) given[column] = cells[index];

  const parts = parseConnectionString(given.connectionString ?? '');
  if (given.connectionString && (!parts.DeviceId || parts.SharedAccessKeyName))
    return refused("The connection string is not a device's own.");
  const { id = parts.DeviceId, moduleId = parts.ModuleId, key = parts.SharedAccessKey, status, profile, topic } = given;
  if (!id) return refused('It has no id.');
  if (ROUNDED_NUMBER.test(id))
    return refused(`A spreadsheet has rounded the id to ${id}. Format the column as text, and fill it again.`);
  if (TOTAL.test(id)) note(`Line ${line} is taken as a device named "${id}". If it is the sheet's total, delete that.`);
  const ids = moduleId ? { deviceId: id, moduleId } : partsOf(id);
  if (parts.DeviceId && parts.DeviceId !== ids.deviceId)
    return refused(`The connection string is that of "${parts.DeviceId}".`);

  const type = folded(given.authentication ?? '');
  const proof = { ...given, key, caSigned: /^(certificateauthority|casigned|x509ca)$/.test(type) };
  if (mixesProofs(proof)) return refused(MIXED_PROOFS);
  if (topic && !profile) return refused('It has a topic and no profile.');
  const named = given.authentication ?? (parts.x509 && 'selfSigned');
  const entry = {
    id: ids.deviceId,
    moduleId: ids.moduleId,
    importMode: 'createOrUpdate',
    status,
    authentication: authenticationOf(proof) ?? (named && { type: named }),
    authority: given.authority,
    topicProfile: profile && { name: profile, topic },
    userName: given.userName,
    password: given.password,
    gateway: given.gateway,
    tags: tagsOf(names, cells),
  };
  return { line, entry };
}
