// The devices in a file become the entries that `POST /devices` takes.
import { twinMembers } from '#core/api';
import { isJsonObject } from '#core/base';
import { headOf, jsonEvents, type EventFile, type Reading } from '#core/definitions';
import { parseExactJson } from '#core/scanner';
import { csvLines } from './csv-lines.js';
import type { RegistryLine } from './registry-line.js';

/** Tells the format by the content, since Azure names its export devices.txt. */
export async function* registryLines(
  { open }: Pick<EventFile, 'open'>,
  reading: Reading,
): AsyncGenerator<RegistryLine[], void, void> {
  const head = await headOf({ format: 'csv', open }, reading);
  const text = head.replace(/^\s*(\/\/|```).*/gm, '').trimStart();
  if (text === '') return reading.note('The file is empty.');
  if (!/^(\{|\[\s*[{\]])/.test(text)) return yield* csvLines({ format: 'csv', open }, reading, head);
  const format = /^(\[|\{\s*?[\r\n])/.test(text) ? 'json' : 'json-lines';
  const read = (line: string) => parseExactJson(Buffer.from(line), reading.maxJsonDepth, 'It');
  for await (const events of jsonEvents({ format, open }, reading, read)) {
    yield events.map(({ line, value, fault }) => (fault ? { line, fault } : exportedLine(line, value, reading.note)));
  }
}

function exportedLine(line: number, value: unknown, note: Reading['note']): RegistryLine {
  if (!isJsonObject(value)) return { line, fault: 'Expected a JSON object.' };
  // Lists from Azure's REST API and command line say "deviceId".
  const { deviceId, id = deviceId, moduleId, importMode, authentication, properties, capabilities, ...rest } = value;
  if (typeof id !== 'string') return { line, fault: 'Expected an "id" in quotes.' };
  if (typeof (moduleId ?? '') !== 'string') return { line, fault: 'Expected a "moduleId" in quotes.' };

  // An IoT Edge module has the type "none" until its device has started it.
  const isKeyless = isJsonObject(authentication) && String(authentication.type).toLowerCase() === 'none';
  if (!moduleId && !importMode && (isKeyless || lacksKeys(authentication)))
    note('Some devices come without keys, and get new ones unless the hub has theirs. To keep them, export with keys.');
  if (isJsonObject(capabilities) && capabilities.iotEdge)
    note('IoT Edge devices become plain devices with modules. The hub deploys nothing to them.');

  const bare = (section: unknown) => (isJsonObject(section) ? twinMembers(section) : section);
  const entry = {
    ...rest,
    id,
    moduleId: (moduleId as string | null) || undefined,
    importMode: importMode ?? 'createOrUpdate',
    authentication: isKeyless ? undefined : authentication,
    properties: isJsonObject(properties)
      ? { desired: bare(properties.desired), reported: bare(properties.reported) }
      : properties,
  };
  return { line, entry };
}

function lacksKeys(authentication: unknown): boolean {
  if (!isJsonObject(authentication)) return true;
  const { type, symmetricKey } = authentication;
  return String(type).toLowerCase() === 'sas' && !(isJsonObject(symmetricKey) && symmetricKey.primaryKey);
}
