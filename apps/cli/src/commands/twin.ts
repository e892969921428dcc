import { InvalidArgumentError, type Command } from 'commander';
import type { Twin } from '#core/api';
import { exactJson, isJsonObject, TidegateError, type JsonObject } from '#core/base';
import { clientIdOf, identityRoute } from '../api-paths.js';
import { hubFor, noun, query, type CommonOptions } from '../define.js';
import { membersOf } from '../devices/registry-lines.js';
import { jsonValue } from '../option-values.js';
import { fields, jsonLine, remark, say, show } from '../output.js';

interface UpdateOptions extends CommonOptions {
  readonly tags?: JsonObject;
  readonly desired?: JsonObject;
  readonly replace?: boolean;
}

function jsonObject(text: string): JsonObject {
  const value = jsonValue(text);
  if (isJsonObject(value)) return value;
  throw new InvalidArgumentError(`Expected a JSON object, such as '{"floor":2}'.`);
}

const describeTwin = ({ deviceId, moduleId, connectionState, tags, properties: { desired, reported } }: Twin) =>
  fields({
    Twin: clientIdOf(deviceId, moduleId),
    Connection: connectionState,
    Tags: tags,
    [`Desired, version ${desired.$version}`]: membersOf(desired),
    [`Reported, version ${reported.$version}`]: membersOf(reported),
  });

export function addTwinCommands(program: Command): void {
  const twin = noun(program, 'twin', 'Read, change and search the twins of devices and modules', 'twin show dev1');

  query(twin, 'show <id>', 'Show tags, and desired and reported properties', 'twin show dev1').action(
    async (id: string, options: CommonOptions) =>
      show(options, await hubFor(options).get<Twin>(identityRoute('/twins', id)), describeTwin),
  );

  query(
    twin,
    'update <id>',
    'Patch tags or desired properties. Null removes a member',
    `twin update dev1 --desired '{"interval":30}'`,
  )
    .option('--tags <json>', 'what only back ends see', jsonObject)
    .option('--desired <json>', 'what the device is told', jsonObject)
    .option('--replace', 'each of the two that is given replaces all that it held')
    .action(async (id: string, options: UpdateOptions) => {
      if (!options.tags && !options.desired)
        throw new TidegateError('input.invalid', 'Give --tags, --desired or both.');
      const [hub, address] = [hubFor(options), identityRoute('/twins', id)];
      // The hub replaces both, so the one that is not given is sent back as it is.
      const old = options.replace ? await hub.get<Twin>(address) : undefined;
      const { tags = old?.tags, desired = old?.properties.desired } = options;
      const request = { body: { tags, properties: { desired } }, headers: old && { 'if-match': `"${old.etag}"` } };
      show(options, await hub.call<Twin>(old ? 'PUT' : 'PATCH', address, request), describeTwin);
    });

  query(
    twin,
    'query <sql>',
    "Search twins with IoT Hub's query language, and print a line of JSON for each row",
    'twin query "SELECT deviceId FROM devices WHERE tags.floor = 2"',
  ).action(async (sql: string, options: CommonOptions) => {
    const hub = hubFor(options);
    const request = ['POST', '/devices/query', { body: { query: sql } }] as const;
    if (options.json) return say(exactJson(await hub.all(...request), '  '));
    let count = 0;
    for await (const rows of hub.pages(...request)) {
      for (const row of rows) say(jsonLine(row));
      count += rows.length;
    }
    if (count === 0) remark('No twin matches.');
  });
}
