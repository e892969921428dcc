import { expect, test } from 'vitest';
import { planFor } from './next-notices.js';

const at = (second) => new Date(1000 * second);
const NEW = {
  routing: { severity: 'major', notify: ['shift'], escalate: { afterSeconds: 60, notify: ['boss'] } },
  clearedAt: null,
  acknowledgedAt: null,
  shelfEnd: null,
  escalatedAt: null,
  isQuiet: false,
  announcedAt: null,
  told: [],
};
const TOLD = { announcedAt: at(0), told: ['shift'] };

test.each([
  ['a new alarm', {}, 500, 'raised shift', 560],
  ['one that cleared before anybody was told', { clearedAt: at(1) }, 2, 'raised shift; cleared shift', undefined],
  ['one that history raised', { isQuiet: true }, 100, '', undefined],
  ['one that nobody answers', TOLD, 60, 'escalated boss', undefined],
  ['an acknowledged one', { ...TOLD, acknowledgedAt: at(5) }, 60, '', undefined],
  [
    'one that was escalated, and clears',
    { ...TOLD, told: ['shift', 'boss'], clearedAt: at(70) },
    70,
    'cleared shift,boss',
    undefined,
  ],
  ['a shelved one', { ...TOLD, shelfEnd: at(100) }, 60, '', 100],
  ['one that came and went on the shelf', { shelfEnd: at(100), clearedAt: at(5) }, 5, '', undefined],
  [
    'one that was told, and clears on the shelf',
    { ...TOLD, shelfEnd: at(100), clearedAt: at(5) },
    5,
    'cleared shift',
    undefined,
  ],
  ['one that was raised on the shelf, and outlasts it', { shelfEnd: at(100) }, 100, 'raised shift', 160],
  ['one that was told, and outlasts its shelving', { ...TOLD, shelfEnd: at(100) }, 100, 'reminder shift', 160],
])('%s', (_, standing, second, told, dueSecond) => {
  const { tellings, dueMs } = planFor({ ...NEW, ...standing }, 1000 * second);
  const words = tellings
    .filter(({ channels }) => channels.length > 0)
    .map(({ notice, channels }) => `${notice} ${channels}`);
  expect([words.join('; '), dueMs && dueMs / 1000]).toEqual([told, dueSecond]);
});
