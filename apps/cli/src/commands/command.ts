import type { Command } from 'commander';
import type { CommandView } from '#core/api';
import { plural, TidegateError } from '#core/base';
import { route } from '../api-paths.js';
import { hubFor, noun, query, verb, type CommonOptions } from '../define.js';
import { numberFrom, pairs } from '../option-values.js';
import { cell, fields, say, show, table } from '../output.js';

interface SendOptions extends CommonOptions {
  readonly messageId?: string;
  readonly key?: string;
  readonly topic?: string;
  readonly ttl?: number;
  readonly property?: Record<string, string>;
}

export function addCommandCommands(program: Command): void {
  const command = noun(program, 'command', 'Send commands to devices and follow them', 'command send dev1 SWITCH-ON');

  query(
    command,
    'create <device> <body>',
    'Queue a command, which waits while the device is offline',
    'command send dev1 SWITCH-ON --key fan',
  )
    .alias('send')
    .option('--message-id <id>', 'a repeated id is one command')
    .option('--key <key>', 'replace the commands still queued under this key')
    .option('--topic <topic>', 'for a device with a topic profile, such as cmnd/plug/POWER')
    .option('--ttl <seconds>', "its time to live (default: the hub's, an hour)", numberFrom(1, 172_800))
    .option('--property <name=value>', 'add a property', pairs(String))
    .action(async (device: string, text: string, options: SendOptions) => {
      const { messageId, key, topic, ttl: ttlSeconds, property: properties } = options;
      const body = { body: text, messageId, key, topic, ttlSeconds, properties };
      const sent = await hubFor(options).call<CommandView>('POST', route`/api/devices/${device}/commands`, { body });
      show(options, sent, () => `Command ${sent.messageId} is ${sent.state}.`);
    });

  query(command, 'list <device>', "List a device's latest commands, oldest first", 'command list dev1')
    .option('--limit <n>', 'how many', numberFrom(1, 10_000), 100)
    .action(async (device: string, options: CommonOptions & { limit: number }) =>
      show(
        options,
        await hubFor(options).get<CommandView[]>(route`/api/devices/${device}/commands?limit=${options.limit}`),
        (commands) =>
          table(commands, `No commands for ${device}.`, {
            created: ({ createdAt }) => createdAt,
            'message id': ({ messageId }) => messageId,
            from: ({ consumerGroup }) => consumerGroup,
            state: ({ state }) => state,
            body: ({ body, bodyBase64 }) => cell(body ?? bodyBase64, 40),
            reason: ({ reason }) => reason,
          }),
      ),
    );

  query(
    command,
    'show <device> <message-id>',
    'Show a command, and the event that caused it',
    'command show dev1 m-42',
  ).action(async (device: string, id: string, options: CommonOptions) => {
    const [found] = await hubFor(options).get<CommandView[]>(route`/api/devices/${device}/commands?messageId=${id}`);
    if (!found)
      throw new TidegateError('command.not_found', `${device} has no command "${id}".`, 'See `tidegate command list`.');
    show(options, found, () => fields({ ...found }));
  });

  verb(command, 'delete <device>', "Purge a device's pending commands", 'command purge dev1')
    .alias('purge')
    .action(async (device: string, options: CommonOptions) => {
      const { totalMessagesPurged } = await hubFor(options).call<{ totalMessagesPurged: number }>(
        'DELETE',
        route`/devices/${device}/commands`,
      );
      say(`Purged ${plural(totalMessagesPurged, 'command')}.`);
    });
}
