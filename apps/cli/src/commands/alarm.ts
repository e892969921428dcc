import type { AlarmView, Wire } from '#core/api';
import { plural, TidegateError } from '#core/base';
import type { CliCommand, Run } from '../cli-command.js';
import { numberFrom, seconds } from '../option-values.js';
import { fields, lines, moreAfter, paragraphs, table } from '../output.js';

interface Filtering {
  readonly rule?: string;
  readonly device?: string;
}

const standingOf = ({ state, acknowledgedAt, shelvedUntil }: Wire<AlarmView>) =>
  [state, acknowledgedAt && 'acknowledged', shelvedUntil && 'shelved'].filter(Boolean).join(', ');

export function addAlarmCommands(program: CliCommand): void {
  const alarm = program.noun('alarm', 'See, acknowledge, shelve and end alarms', 'list');

  alarm
    .query('list', 'List the active alarms, newest first', '--all --device freezer-1')
    .option('--all', 'cleared ones too')
    .option('--rule <name>', 'only those of this rule')
    .option('--device <id>', 'only those of this device')
    .option('--before <id>', 'only those before this one')
    .option('--limit <n>', 'how many', numberFrom(1, 100_000), 100)
    .run(async ({ hub, show, options: { all, device, ...rest } }: Run<Filtering & { all?: true; limit: number }>) => {
      const alarms = await hub.call('GET /api/alarms', {
        query: { ...rest, deviceId: device, state: all ? undefined : 'active' },
      });
      const list = table(alarms, all ? 'No alarms.' : 'No alarm is active. Add --all for the cleared ones.', {
        id: 'id',
        raised: 'raisedAt',
        severity: 'severity',
        rule: 'rule',
        device: 'deviceId',
        state: standingOf,
        message: 'message',
      });
      show(alarms, lines(list, moreAfter(alarms, rest.limit, '--before')));
    });

  alarm
    .query('show <id>', 'Show an alarm, with its cause and history', '7')
    .run(async ({ hub, show }: Run, id: string) => {
      const found = await hub.call('GET /api/alarms/:id', { id });
      const { rule, deviceId, severity, message, cause, peak, beganAt, history } = found;
      const summary = { Rule: rule, Device: deviceId, Severity: severity, State: standingOf(found), Message: message };
      const steps = table(history, '', {
        at: 'at',
        what: ({ what, until }) => (until ? `${what} until ${until}` : what),
        by: 'by',
        note: 'note',
      });
      show(found, paragraphs(fields({ ...summary, Began: beganAt, Cause: cause, Peak: peak }), steps));
    });

  alarm
    .verb(
      'acknowledge [ids...]',
      'Say that somebody sees to alarms, so that they do not escalate',
      '7 --note "Door closed"',
    )
    .option('--all', 'all alarms')
    .option('--rule <name>', 'all those of this rule')
    .option('--device <id>', 'all those of this device')
    .option('--note <text>', 'what was found or done')
    .run(async ({ hub, options }: Run<Filtering & { all?: true; note?: string }>, ids: string[]) => {
      const { all, rule, device: deviceId, note } = options;
      if (ids.length > 0 === Boolean(all ?? rule ?? deviceId))
        throw new TidegateError('input.invalid', 'Give either the ids of alarms, or --all, --rule or --device.');
      for (const id of ids) await hub.call('POST /api/alarms/:id/acknowledge', { id, body: { note } });
      const count =
        ids.length ||
        (await hub.call('POST /api/alarms/acknowledge', { body: { filter: { rule, deviceId }, note } })).count;
      return `Acknowledged ${plural(count, 'alarm')}.`;
    });

  alarm
    .verb('shelve <id>', "Tell nobody of an alarm's rule and device for a time", '7 --for 4h')
    .requiredOption('--for <time>', 'such as 4h. 0 ends the shelving', seconds)
    .option('--note <text>', 'why')
    .run(async ({ hub, options }: Run<{ for: number; note?: string }>, id: string) => {
      const body = { seconds: options.for, note: options.note };
      const { shelvedUntil } = await hub.call('POST /api/alarms/:id/shelve', { id, body });
      return shelvedUntil ? `Alarm ${id} is shelved until ${shelvedUntil}.` : `Alarm ${id} is not shelved.`;
    });

  alarm
    .verb('end <id>', 'End an alarm that no event will clear', '7 --note "The sensor was removed"')
    .option('--note <text>', 'why')
    .run(async ({ hub, options: { note } }: Run<{ note?: string }>, id: string) => {
      const { clearedAt } = await hub.call('POST /api/alarms/:id/end', { id, body: { note } });
      return `Alarm ${id} ended at ${clearedAt}.`;
    });
}
