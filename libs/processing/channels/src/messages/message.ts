// What a person reads: one notice, or the digest of many.
import { Severity } from '#core/api';
import { groupBy, itemAt } from '#core/base';
import { ruleText, type StoredNotice } from './placeholders.js';
import { fillText, oneLine, type Wording } from './template.js';

export interface Message {
  /** This is the first line of the text. */
  readonly title: string;
  readonly text: string;
  /** This is that of the gravest alarm which is still active. */
  readonly severity: Severity | undefined;
}

/** Every service takes a text of this size, also once it is escaped. */
const MOST_BYTES = { text: 3000, title: 250, line: 600, lines: 1800 };
const LISTED = { rules: 5, notices: 10 };
const COUNTED_AS = { raised: 'raised', escalated: 'not acknowledged', reminder: 'still active', cleared: 'cleared' };

/** It cannot be seen, and keeps two characters from being read as one sign. */
export const WORD_JOINER = '\u2060';

const count = (items: number) => items.toLocaleString('en');
const gravity = ({ severity }: StoredNotice) => Severity.options.indexOf(severity);

export function messageOf(
  wording: Wording,
  notices: readonly StoredNotice[],
  escape = (text: string) => text,
): Message {
  const states = new Map(notices.map(({ id, state }) => [id, state]));
  const isOver = ({ id }: StoredNotice) => states.get(id) === 'cleared';
  // A flood of lesser alarms, or of those that have cleared, must not hide the one that matters.
  const urgentFirst = notices.toSorted((a, b) => Number(isOver(a)) - Number(isOver(b)) || gravity(a) - gravity(b));
  const first = itemAt(urgentFirst, 0);
  const fill = (notice: StoredNotice) =>
    fillText(wording, notice, escape).trim() || fillText({ timeZone: wording.timeZone }, notice, escape);
  const whole = notices.length === 1 ? fill(first) : digestOf(urgentFirst, fill, escape);
  const text = cut(whole, MOST_BYTES.text);
  // A title travels in a header, where "=?" would begin an encoded word.
  const title = cut(itemAt(text.split(/[\r\n]/), 0).replaceAll('=?', `=${WORD_JOINER}?`), MOST_BYTES.title);
  return { title, text, severity: isOver(first) ? undefined : first.severity };
}

function digestOf(
  notices: readonly StoredNotice[],
  fill: (notice: StoredNotice) => string,
  escape: (text: string) => string,
): string {
  const byRule = [...groupBy(notices, ({ rule }) => rule)];
  const rules = byRule
    .slice(0, LISTED.rules)
    .map(([rule, own]) => `${escape(oneLine(ruleText(rule)))}: ${countsOf(own)}`);
  if (byRule.length > rules.length)
    rules.push(`Other rules: ${countsOf(byRule.slice(rules.length).flatMap(([, own]) => own))}`);

  const lines: string[] = [];
  let bytes = 0;
  for (const notice of notices.slice(0, LISTED.notices)) {
    const line = cut(fill(notice).replace(/\s*\n\s*/g, ' · '), MOST_BYTES.line);
    if ((bytes += Buffer.byteLength(line)) > MOST_BYTES.lines) break;
    lines.push(line);
  }
  const rest = notices.length - lines.length;
  if (rest > 0) lines.push(`And ${count(rest)} more. The console's page of alarms has them all.`);
  return [`Alarms: ${countsOf(notices)}`, ...rules, '', ...lines].join('\n');
}

function countsOf(notices: readonly StoredNotice[]): string {
  const byStep = groupBy(notices, ({ notice }): string => notice);
  const counted = Object.entries(COUNTED_AS).map(([step, words]) => [byStep.get(step)?.length ?? 0, words] as const);
  return counted.flatMap(([items, words]) => (items > 0 ? `${count(items)} ${words}` : [])).join(', ');
}

/** It cuts between characters, and marks the cut. */
function cut(text: string, mostBytes: number): string {
  if (Buffer.byteLength(text) <= mostBytes) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(mostBytes - Buffer.byteLength('…')));
  return `${text.slice(0, read)}…`;
}
