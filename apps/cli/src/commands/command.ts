import { plural, TidegateError, type JsonObject } from '#core/base';
import type { CliCommand, Run } from '../cli-command.js';
import { numberFrom, pairs } from '../option-values.js';
import { cell, fields, table } from '../output.js';

export function addCommandCommands(program: CliCommand): void {
  const command = program.noun('command', 'Send commands to devices and follow them', 'send dev1 SWITCH-ON');

  command
    .query(
      'create <device> <body>',
      'Queue a command, which waits while the device is offline',
      'dev1 SWITCH-ON --key fan',
    )
    .alias('send')
    .option('--message-id <id>', 'a repeated id is one command')
    .option('--key <key>', 'replace the commands still queued under this key')
    .option('--topic <topic>', 'for a device with a topic profile, such as cmnd/plug/POWER')
    .option('--ttl <seconds>', "its time to live (default: the hub's, an hour)", numberFrom(1, 172_800))
    .option('--property <name=value>', 'add a property', pairs(String))
    .run(async ({ hub, show, options }: Run<JsonObject>, id: string, text: string) => {
      const { ttl: ttlSeconds, property: properties, ...rest } = options;
      const body = { body: text, ttlSeconds, properties, ...rest };
      const sent = await hub.call('POST /api/devices/:id/commands', { id, body });
      show(sent, `Command ${sent.messageId} is ${sent.state}.`);
    });

  command
    .query('list <device>', "List a device's latest commands, oldest first", 'dev1')
    .option('--limit <n>', 'how many', numberFrom(1, 10_000), 100)
    .run(async ({ hub, show, options }: Run<{ limit: number }>, id: string) => {
      const commands = await hub.call('GET /api/devices/:id/commands', { id, query: options });
      const list = table(commands, `No commands for ${id}.`, {
        created: 'createdAt',
        'message id': 'messageId',
        from: ({ consumerGroup, isSenderDeleted }) => (isSenderDeleted ? '(deleted)' : consumerGroup),
        state: 'state',
        body: ({ body, bodyBase64 }) => cell(body ?? bodyBase64, 40),
        reason: 'reason',
      });
      show(commands, list);
    });

  command
    .query('show <device> <message-id>', 'Show a command, and the event that caused it', 'dev1 m-42')
    .run(async ({ hub, show }: Run, id: string, messageId: string) => {
      const [found] = await hub.call('GET /api/devices/:id/commands', { id, query: { messageId } });
      if (!found) throw new TidegateError('command.not_found', `${id} has no command "${messageId}".`);
      show(found, fields(found));
    });

  command
    .verb('delete <device>', "Purge a device's pending commands", 'dev1')
    .alias('purge')
    .run(async ({ hub }: Run, id: string) => {
      const { totalMessagesPurged } = await hub.call('DELETE /devices/:id/commands', { id });
      return `Purged ${plural(totalMessagesPurged, 'command')}.`;
    });
}
