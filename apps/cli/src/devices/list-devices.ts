import { Option } from 'commander';
import type { ListedDevice } from '#core/api';
import { isJsonObject } from '#core/base';
import type { OptionSet, Run } from '../cli-command.js';
import { table } from '../output.js';

type Filters = Partial<Record<'search' | 'connection' | 'status' | 'seenBefore' | 'seenSince', string>>;
type Listing = Filters & {
  readonly tag?: string[];
  readonly column?: string[];
  readonly sort?: string;
  readonly count?: boolean;
};

const repeated = (value: string, earlier: string[] = []) => [...earlier, value];

export const listOptions: OptionSet = (command) =>
  command
    .option('--search <text>', 'only those with this in their id')
    .addOption(new Option('--connection <state>', 'only those in this state').choices(['connected', 'disconnected']))
    .addOption(new Option('--status <status>', 'only those with this status').choices(['enabled', 'disabled']))
    .option('--seen-before <time>', 'only those that have not been connected since then')
    .option('--seen-since <time>', 'only those that have been connected since then')
    .option('--tag <name=value>', 'only those with this tag; can be repeated', repeated)
    .option('--sort <by>', 'id, connection, status, seen or tags.NAME; a "-" before it reverses the order')
    .option('--column <tag>', 'also show this tag; can be repeated', repeated)
    .option('--count', 'print only how many there are');

const tagOf = ({ tags }: ListedDevice, name: string) =>
  name
    .split('.')
    .reduce<unknown>(
      (outer, step) => (isJsonObject(outer) && Object.hasOwn(outer, step) ? outer[step] : undefined),
      tags,
    );

function lastSeen({ connectionState, lastActivityTime }: ListedDevice): string {
  if (connectionState === 'Connected') return 'now';
  return Date.parse(lastActivityTime) > 0 ? lastActivityTime : 'never';
}

export async function listDevices({ hub, show, options }: Run<Listing>): Promise<void> {
  const { search, connection, status, seenBefore, seenSince, tag, sort, column = [] } = options;
  const filter = { search, connection, status, seenBefore, seenSince, tag };
  if (options.count) {
    const total = await hub.call('GET /api/registry/count', { query: filter });
    return show(total, `${total.count}`);
  }
  const devices = await hub.all('GET /devices', { query: { ...filter, sort, withTags: column.length > 0 } });
  const isFiltered = Object.values(filter).some(Boolean);
  show(devices, () =>
    table(devices, isFiltered ? 'No device matches.' : 'No devices. Add one with `tidegate device create`.', {
      device: 'deviceId',
      status: 'status',
      connection: 'connectionState',
      'pending commands': 'cloudToDeviceMessageCount',
      ...((seenBefore || seenSince || sort?.match(/^-?seen$/)) && { 'last seen': lastSeen }),
      ...Object.fromEntries(column.map((name) => [`tags.${name}`, (device: ListedDevice) => tagOf(device, name)])),
    }),
  );
}
