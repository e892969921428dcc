import {
  ALARM_RULE,
  NewAlarmRule,
  Severity,
  type BacktestResult,
  type BacktestUpdate,
  type HubClient,
  type Wire,
} from '#core/api';
import { plainText, plural, TidegateError } from '#core/base';
import type { CliCommand, OptionSet, Run } from '../cli-command.js';
import { describeStarted, KindCommand } from '../kind-command.js';
import { listOf, numberFrom, seconds } from '../option-values.js';
import { fields, lines, paragraphs, progress, table } from '../output.js';
import { dataOf } from '../server-events.js';

type Terms = Partial<Omit<NewAlarmRule, 'name'>>;

interface RuleChoices extends Terms {
  readonly for?: number;
  readonly clearAfter?: number;
  readonly silent?: number;
  readonly escalateTo?: string[];
  readonly escalateAfter?: number;
}

interface TrialChoices extends RuleChoices {
  readonly last: number;
  readonly from?: string;
  readonly to?: string;
  readonly dataSet?: string;
}

const ESCALATE_SECONDS = 900;

const conditionOptions: OptionSet = (command) =>
  command
    .option('--when <condition>', "on an event's fields, such as 'Temp > $twin.tags.limit'")
    .option('--for <time>', 'how long that must hold, such as 10m', seconds)
    .option('--clear-when <condition>', 'what clears it (default: that --when is false)')
    .option('--deadband <n>', 'clear it only this far on the good side of its limit', numberFrom(0, 1e15, 'number'))
    .option('--clear-after <time>', 'how long things must be well again', seconds)
    .option('--silent <time>', 'in place of --when: a device has sent nothing for this long', seconds)
    .option('--devices <condition>', `those that it covers, such as "tags.kind = 'freezer'" (default: all)`)
    .option('--stream <name>', 'a stream or definition (default: telemetry)')
    .option('--device-field <field>', 'the field that names the device, where events have no sender');

const routingOptions: OptionSet = (command) =>
  command
    .choice('--severity <severity>', 'how grave its alarms are (default: major)', Severity.options)
    .option('--notify <channels>', 'the channels that are told', listOf)
    .option('--escalate-to <channels>', 'the channels that are told if nobody acknowledges it', listOf)
    .option('--escalate-after <time>', 'how long that waits (default: 15m)', seconds);

/** Lays the options over what a rule has. An empty value takes a member away. */
function termsOf(choices: RuleChoices, before: Terms = {}): Terms {
  const {
    for: forSeconds,
    clearAfter: clearSeconds,
    silent: silentSeconds,
    escalateTo,
    escalateAfter,
    ...rest
  } = choices;
  const notify = escalateTo ?? before.escalate?.notify ?? [];
  if (escalateAfter !== undefined && notify.length === 0)
    throw new TidegateError('input.invalid', '--escalate-after needs --escalate-to.');
  const afterSeconds = escalateAfter ?? before.escalate?.afterSeconds ?? ESCALATE_SECONDS;
  const given = {
    ...rest,
    forSeconds,
    clearSeconds,
    silentSeconds,
    escalate: notify.length > 0 && { afterSeconds, notify },
  };
  const all = { ...before, ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)) };
  return Object.fromEntries(Object.entries(all).filter(([member, value]) => value && member in NewAlarmRule.shape));
}

const conditionText = ({ when, forSeconds, silentSeconds }: Terms) =>
  when ? when + (forSeconds ? ` for ${forSeconds} s` : '') : `silent for ${silentSeconds} s`;

export function addAlarmRuleCommands(program: CliCommand): void {
  const condition = `--when 'Temp > $twin.tags.limit' --for 10m`;
  const example = `too-warm ${condition} --notify on-call`;
  const rule = new KindCommand(
    program,
    ALARM_RULE,
    'Say when something is wrong, and who is told',
    `create ${example}`,
  );

  rule
    .create<RuleChoices>('create <name>', 'Create an alarm rule', example, {
      bodyOf: ({ options }) => termsOf(options),
      describe: ({ name }) => describeStarted(ALARM_RULE.name, name),
    })
    .with(conditionOptions, routingOptions);

  rule
    .query('try [name]', 'Show the alarms that a rule would have raised. Nobody is told', condition)
    .with(conditionOptions)
    .option('--last <time>', 'how far back', seconds, 7 * 86_400)
    .option('--from <point>', 'in place of --last: earliest, or a time')
    .option('--to <time>', 'the end (default: now)')
    .option('--data-set <name>', 'read its rows in place of the stream')
    .run(async ({ hub, show, options }: Run<TrialChoices>, name?: string) => {
      const { last, from = new Date(Date.now() - 1000 * last).toISOString(), to, dataSet, ...choices } = options;
      const before = name ? await hub.call('GET /api/alarm-rules/:name', { name }) : undefined;
      const result = await backtest(hub, { rule: termsOf(choices, before), from, to, dataSet });
      show(result, () => describeTrial(result));
    });

  rule.list('List the alarm rules', 'No alarm rules. Add one with `tidegate alarm-rule create`.', {
    rule: 'name',
    severity: 'severity',
    active: 'activeAlarms',
    notifies: ({ notify }) => notify.join(', ') || null,
    trouble: ({ problem, warnings }) => (problem ? 'waiting' : warnings.length > 0 ? 'warning' : null),
    condition: conditionText,
  });

  rule.show('Show an alarm rule, with its troubles', 'too-warm', (found) =>
    fields({
      Rule: found.name,
      Condition: conditionText(found),
      ...(found.clearWhen && { 'Clears when': found.clearWhen }),
      ...(found.deadband && { Deadband: found.deadband }),
      ...(found.clearSeconds && { 'Clears after': `${found.clearSeconds} s` }),
      Devices: found.devices ?? 'all',
      Stream: found.stream,
      Severity: found.severity,
      Notifies: found.notify.join(', ') || 'nobody',
      ...(found.escalate && {
        Escalates: `to ${found.escalate.notify.join(', ')} after ${found.escalate.afterSeconds} s`,
      }),
      'Active alarms': found.activeAlarms,
      Lag: found.lag,
      ...(found.problem && { Waiting: found.problem }),
      ...(found.warnings.length > 0 && { Warning: found.warnings.join(' ') }),
    }),
  );

  rule
    .query(
      'update <name>',
      "Change a rule, and keep its alarms and timers. '' or 0 takes a member away",
      'too-warm --for 5m',
    )
    .with(conditionOptions, routingOptions)
    .run(async ({ hub, show, options }: Run<RuleChoices>, name: string) => {
      const before = await hub.call('GET /api/alarm-rules/:name', { name });
      const request = { name, body: termsOf(options, before), headers: { 'if-match': before.etag } };
      show(await hub.call('PUT /api/alarm-rules/:name', request), `Changed alarm-rule ${name}.`);
    });

  rule.delete('Delete an alarm rule. Its alarms end, and stay in the history', 'too-warm');
}

async function backtest(hub: HubClient, body: object): Promise<Wire<BacktestResult>> {
  const answer = await hub.request('POST /api/alarm-rules/backtest', {
    body,
    headers: { accept: 'text/event-stream' },
  });
  for await (const text of dataOf(answer)) {
    const update = JSON.parse(text) as Wire<BacktestUpdate>;
    if ('result' in update) return update.result;
    if ('error' in update) throw new TidegateError('backtest.unavailable', update.error);
    const { events, share } = update.progress;
    progress('Trying', events, 'events', events / share);
  }
  throw new TidegateError('backtest.unavailable', 'The hub broke off its answer.', 'Try again.');
}

function describeTrial({ alarms, alarmCount, events, from, to, warnings }: Wire<BacktestResult>): string {
  const more = alarmCount > alarms.length ? ` The first ${alarms.length} are shown.` : '';
  return paragraphs(
    table(alarms, '', {
      device: 'deviceId',
      raised: 'raisedAt',
      cleared: 'clearedAt',
      peak: 'peak',
      message: 'message',
    }),
    lines(
      `It would have raised ${plural(alarmCount, 'alarm')} on ${plural(events, 'event')}, from ${from} to ${to}.${more}`,
      ...warnings.map((warning) => plainText(warning)),
    ),
  );
}
