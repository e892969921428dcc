// Guesses a decoder from one message and the topics beside it.
import { isUtf8 } from 'node:buffer';
import { DECODER_FORMATS, filterOfPattern, topicsOfDecoder, type DecoderTerms } from '#core/api';
import { covers } from '#core/device-model';
import { cellsOf, DELIMITERS, looksLikeJson, textOf, valueOf } from '../decoding/plain.js';

const USUAL_REGISTRATIONS = 100;

export interface Seen {
  readonly topic: string;
  readonly body: Buffer;
  readonly sender?: string | undefined;
}

export function proposeDecoder(sample: Seen, others: readonly Seen[]): DecoderTerms & { name: string } {
  const { topic, sender } = sample;
  const register = sender ? { [sender]: USUAL_REGISTRATIONS } : undefined;
  const format = DECODER_FORMATS.find(
    (each) => each !== 'plain' && covers(filterOfPattern(topicsOfDecoder({ format: each }).topic), topic),
  );
  if (format) return { name: format, format, register };

  const text = isUtf8(sample.body) ? textOf(sample.body) : '';
  const columns = columnsFor(text);
  const isBare = !columns && !looksLikeJson(text);
  const { levels, isGateway } = levelsFor(sample, others, isBare);
  const name = levels
    .filter((level) => !level.startsWith('{'))
    .join('-')
    .replace(/[^\w-]+/g, '')
    .replace(/^[-_]+/, '')
    .slice(0, 40);
  return {
    name: name || 'readings',
    format: 'plain',
    topic: levels.join('/'),
    columns,
    register: isGateway ? register : undefined,
  };
}

function columnsFor(text: string): string[] | undefined {
  if (looksLikeJson(text) || /^[-+]?\d*,\d+$/.test(text)) return undefined;
  const delimiter = DELIMITERS.find((each) => text.includes(each));
  const [first, second] = delimiter ? cellsOf(text, delimiter) : [];
  const isHeader = second && first?.every((cell) => typeof valueOf(cell) === 'string');
  return first?.map((cell, index) => (isHeader ? cell : `value${index + 1}`));
}

/** A level that differs between like topics gets a name. */
function levelsFor({ topic, sender }: Seen, others: readonly Seen[], isBare: boolean) {
  const own = topic.split('/');
  const alike = others
    .map((other) => ({ levels: other.topic.split('/'), sender: other.sender }))
    .filter(({ levels }) => levels.length === own.length && (own.length === 1 || levels[0] === own[0]));
  const differsIn = (among: typeof alike) =>
    own.flatMap((level, at) => (among.some(({ levels }) => levels[at] !== level) ? at : []));
  const last = own.length - 1;
  // The last level tells the kind of message, unless it looks like the name of a device.
  const hasKind = last > 0 && !/\d/.test(own[last] ?? '') && own[last] !== sender && (last > 1 || own[0] === sender);
  const isCandidate = (at: number) => !hasKind || at < last;
  const ofSender = differsIn(alike.filter((other) => other.sender === sender)).findLast(isCandidate);
  const isGateway = sender === undefined || sender.startsWith('policy/') || ofSender !== undefined;
  const varying = differsIn(alike).filter(isCandidate);
  const numbered = own.findLastIndex((level, at) => isCandidate(at) && /\d/.test(level));
  const deviceAt = isGateway
    ? (ofSender ?? varying.at(-1) ?? (numbered >= 0 ? numbered : last - Number(hasKind)))
    : own.indexOf(sender);

  const firstOther = varying.find((at) => at !== deviceAt);
  const levels = own.map((level, at) => {
    if (at === deviceAt) return '{device}';
    if (at === last && hasKind && isBare) return '{measure}';
    if (/[{}]/.test(level) || varying.includes(at))
      return at === firstOther && at < deviceAt ? '{site}' : `{level${at + 1}}`;
    return level;
  });
  return { levels, isGateway };
}
