import { InvalidArgumentError } from 'commander';
import { readText } from '#clients/files';
import { DECODER, DECODER_FORMATS, groupOfDecoder, type DecoderPreview } from '#core/api';
import { exactJson, plural } from '#core/base';
import type { CliCommand, OptionSet, Run } from '../cli-command.js';
import { describeStarted, KindCommand } from '../kind-command.js';
import { numberFrom, pairs } from '../option-values.js';
import { fields, lines, paragraphs, table } from '../output.js';

type Choices = { readonly script?: string; readonly map?: object };
type Trial = Choices & { readonly body?: string; readonly save?: boolean };

const NUMBER = String.raw`\d+(?:\.\d+)?`;
const RULE = new RegExp(String.raw`^(.+?)(?:\s*\*\s*(-?${NUMBER})(?:\s*([-+])\s*(${NUMBER}))?)?$`, 's');

/** Reads `raw`, `raw*0.1` or `raw*0.1-40`. */
function fieldRule(text: string): object | string {
  const [, from = '', scale, sign, offset] = RULE.exec(text.trim()) ?? [];
  if (from === '' || from.includes('*')) throw new InvalidArgumentError('Expected NAME=FROM, or NAME=FROM*0.1-40.');
  return scale ? { from, scale: Number(scale), ...(offset && { offset: Number(`${sign}${offset}`) }) } : from;
}

const commaList = (text: string) => text.split(',').map((name) => name.trim());

const decoderOptions: OptionSet = (command) =>
  command
    .option('--topic <pattern>', 'the topics that it reads, such as plant/{site}/{device}/{measure}')
    .choice('--format <format>', 'plain is a bare value, JSON or CSV (default: plain)', DECODER_FORMATS)
    .option(
      '--device <template>',
      "makes the device's id, such as {site}-{name} (default: {device}, or else the sender)",
    )
    .option('--field <template>', 'names a bare value, such as {measure} (default: value for a number, else text)')
    .option('--columns <names>', 'of a CSV line, with commas between them', commaList)
    .option('--script <file>', 'JavaScript that defines decodeUplink')
    .option('--map <name=from>', 'renames a field, and with *0.1-40 after it also scales it', pairs(fieldRule))
    .option('--tags <names>', "the twin's tags that become fields, with commas between them", commaList)
    .option(
      '--register <gateway=n>',
      'lets a device or policy/NAME register so many devices',
      pairs(numberFrom(1, 100_000)),
    )
    .option('--command-topic <template>', 'where the commands of a device behind a gateway are published');

const termsOf = ({ script, map, ...rest }: Choices) => ({ ...rest, fields: map, script: script && readText(script) });

export function addDecoderCommands(program: CliCommand): void {
  const example = "freezers --topic 'plant/{site}/{device}/{measure}' --register policy/plant=100";
  const decoder = new KindCommand(
    program,
    DECODER,
    "Turn the messages of MQTT topics into devices' events",
    `create ${example}`,
  );

  decoder
    .query(
      'try <topic>',
      "Show what a decoder makes of a topic's messages. With no option, it proposes one",
      'plant/north/f1/temp',
    )
    .with(decoderOptions)
    .option('--body <text>', "a payload to try in place of the topic's last message")
    .option('--save', 'create that decoder and a data set, and decode what is stored')
    .run(tryDecoder);

  decoder
    .create('create <name>', 'Create a decoder', example, {
      bodyOf: ({ options }: Run<Choices>) => termsOf(options),
      describe: ({ name }) => describeStarted('decoder', name),
    })
    .with(decoderOptions)
    .option('--start <point>', 'earliest, latest or a time (default: latest)');

  decoder.list('List the decoders', 'No decoders. `tidegate decoder try TOPIC` proposes one.', {
    decoder: 'name',
    topic: 'pattern',
    format: 'format',
    lag: ({ lag, problem }) => (problem ? `${lag ?? '-'}, waiting` : lag),
    'dead letters': 'deadLetters',
  });

  decoder.show('Show a decoder, with its lag and dead letters', 'freezers', (found) => {
    const { deadLetters, script } = found;
    const terms = {
      Device: found.device,
      Field: found.field,
      Columns: found.columns?.join(', '),
      Script: script && plural(script.length, 'character'),
      Fields: found.fields,
      Tags: found.tags?.join(', '),
      Registers: found.register,
      Commands: found.commandTopic,
      Waiting: found.problem,
    };
    return fields({
      Decoder: found.name,
      Topic: found.pattern,
      Format: found.format,
      ...Object.fromEntries(Object.entries(terms).filter(([, value]) => value)),
      Lag: found.lag,
      Group: found.consumerGroup,
      'Dead letters': deadLetters > 0 ? `${deadLetters}. The latest: ${found.latestDeadLetterReason}` : 0,
    });
  });

  decoder
    .verb('replay <name>', 'Decode the stored messages again, as after a change. That sends no command', 'freezers')
    .option('--from <point>', 'earliest or a time', 'earliest')
    .run(async ({ hub, options }: Run<{ from: string }>, name: string) => {
      await hub.call('GET /api/decoders/:name', { name });
      const body = { to: options.from, state: 'reset' };
      await hub.call('POST /api/consumer-groups/:name/move', { name: groupOfDecoder(name), body });
      return `${name} decodes again from ${options.from}. See its lag with \`tidegate decoder show ${name}\`.`;
    });

  decoder.delete('Delete a decoder. Its events and devices stay', 'freezers');
}

async function tryDecoder(
  { hub, show, options: { body, save, ...choices } }: Run<Trial>,
  topic: string,
): Promise<void> {
  const ask = (decoder?: object) => hub.call('POST /api/decoders/preview', { body: { topic, body, decoder } });
  const proposed = await ask();
  const given = Object.entries(termsOf(choices)).filter(([, value]) => value !== undefined);
  const preview = given.length > 0 ? await ask({ ...proposed.decoder, ...Object.fromEntries(given) }) : proposed;
  const { decoder, definition } = preview;
  if (save) {
    if (definition) await hub.call('POST /api/definitions', { body: definition });
    await hub.call('POST /api/decoders', { body: { ...decoder, start: 'earliest' } });
  }
  const dataSet = definition && `the data set ${String(definition.name)}`;
  const saved = `Created the decoder ${decoder.name}${dataSet ? ` and ${dataSet}` : ''}.`;
  show(
    preview,
    paragraphs(describePreview(preview), save ? saved : `Add --save to create it${dataSet ? ` and ${dataSet}` : ''}.`),
  );
  if (preview.results.every(({ fault }) => fault)) process.exitCode = 1;
}

function describePreview({ decoder, results }: DecoderPreview): string {
  const outcomes = results.flatMap(({ topic, events, isOnline, fault }) => {
    const state = isOnline === undefined ? [] : [isOnline ? 'The device is online.' : 'The device is offline.'];
    return [...(fault ? [fault] : []), ...state, ...events.map((event) => exactJson(event))].map((result) => ({
      topic,
      result,
    }));
  });
  const { script, ...shown } = decoder;
  return paragraphs(
    lines('In a hub file, under decoders:', `  - ${JSON.stringify(shown)}`),
    table(outcomes, 'It makes nothing of the latest messages.', { topic: 'topic', result: 'result' }),
  );
}
