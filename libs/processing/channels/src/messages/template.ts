// A template is filled in one pass, so a value is never read as a placeholder.
import { errorText, plainText, TidegateError } from '#core/base';
import { assertPlaceholders, isTime, PLACEHOLDER, timeText, valueOf, type StoredNotice } from './placeholders.js';

export interface Wording {
  readonly template?: string | undefined;
  readonly timeZone: string;
}

const DEFAULT_TEMPLATE = '{headline}\n{message}\n{period}';
const MOST_VALUE_LENGTH = 500;
/** These break a line or turn the direction of writing, and are no control characters. */
const LAYOUT_MARKS = /[\u2028-\u202e\u2066-\u2069]/g;
/** The group is there if the string is a member's name. */
const JSON_STRING = /"(?:[^"\\]|\\.)*"(\s*:)?/g;

const textOf = (value: unknown) => (typeof value === 'string' ? value : value === null ? '' : JSON.stringify(value));

/** Keeps outside text within its line. */
export const oneLine = (text: string): string => plainText(text, MOST_VALUE_LENGTH).replace(LAYOUT_MARKS, '');

/** `escape` is for what a service would still act on in plain text. */
export function fillText(wording: Wording, notice: StoredNotice, escape = (text: string) => text): string {
  const { template = DEFAULT_TEMPLATE, timeZone } = wording;
  return template.replace(PLACEHOLDER, (_, name: string) => {
    const text = textOf(valueOf(name, notice, timeZone));
    return escape(text && isTime(name) ? timeText(text, timeZone) : oneLine(text));
  });
}

/** Placeholders stand within strings. A string that is just one placeholder becomes its value, of whatever type. */
export function fillJson({ template, timeZone }: Wording, notice: StoredNotice): string {
  if (template === undefined) return JSON.stringify(notice);
  const value = (name: string) => valueOf(name, notice, timeZone);
  return template.replace(JSON_STRING, (token, isName?: string) => {
    if (isName) return token;
    const text = JSON.parse(token) as string;
    const [whole, name = ''] = [...text.matchAll(PLACEHOLDER)][0] ?? [];
    if (whole === text) return JSON.stringify(value(name));
    return JSON.stringify(text.replace(PLACEHOLDER, (_, each: string) => textOf(value(each))));
  });
}

/** It begins as an object or an array that has a string, whether or not the rest is right. */
export const looksLikeJson = (template: string): boolean => /^\s*[[{][\s[{]*"/.test(template);

export function assertJsonTemplate(template: string): void {
  try {
    JSON.parse(template);
  } catch (error) {
    throw new TidegateError(
      'channel.invalid',
      `The template is not JSON: ${errorText(error)}.`,
      'Put each placeholder within a string, as in {"peak": "{peak}"}. One that stands alone keeps its type.',
      { member: 'template' },
    );
  }
  for (const [token, isName] of template.matchAll(JSON_STRING))
    if (!isName) assertPlaceholders(JSON.parse(token) as string);
}
