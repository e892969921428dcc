import fc from 'fast-check';
import { expect, test } from 'vitest';
import { covers, isFilter, isTopic, overlaps, prefixOf } from './topic-filters.js';
import { TopicTree } from './topic-tree.js';

const NAMES = ['a', 'b', '', '$s'];
const levels = (names) => fc.array(fc.constantFrom(...names), { minLength: 1, maxLength: 3 });
const topic = levels(NAMES).map((names) => names.join('/'));
const filter = levels([...NAMES, '+', '#'])
  .map((names) => names.join('/'))
  .filter(isFilter);
const longer = (topics) => topics.flatMap((start) => NAMES.map((name) => `${start}/${name}`));
const ALL_TOPICS = [...NAMES, ...longer(NAMES), ...longer(longer(NAMES))];

test.each([
  ['a/#', 'a', true],
  ['a/+', 'a/', true],
  ['a/+', 'a', false],
  ['+/+', '/a', true],
  ['#', '$SYS/a', false],
  ['+/a', '$SYS/a', false],
  ['$SYS/#', '$SYS/a', true],
  ['a/#', 'a/b/c', true],
  ['a/#', 'ab', false],
  ['a/+', 'a/b/c', false],
  ['a/+/#', 'a', false],
  ['a/+', 'a/+', true],
  ['a/b', 'a/+', false],
  ['a/+', 'a/#', false],
])('%s covers %s: %s', (wider, narrower, expected) => expect(covers(wider, narrower)).toBe(expected));

test.each(['', 'a/+', 'a#', 'a\0', 'a\n', '\uffff', 'é'.repeat(513)])('%j is no topic', (text) =>
  expect(isTopic(text)).toBe(false),
);

test('two filters overlap just if a topic matches both', () => {
  fc.assert(
    fc.property(filter, filter, (one, other) => {
      expect(overlaps(one, other)).toBe(ALL_TOPICS.some((each) => covers(one, each) && covers(other, each)));
    }),
  );
});

test("a filter's topics begin with its prefix", () => {
  fc.assert(
    fc.property(filter, (one) => {
      expect(ALL_TOPICS.filter((each) => covers(one, each) && !each.startsWith(prefixOf(one)))).toEqual([]);
    }),
  );
});

test('a tree finds the filters that it still has and that match, and keeps nothing of the others', () => {
  fc.assert(
    fc.property(fc.uniqueArray(filter), fc.nat(5), topic, (filters, removed, wanted) => {
      const tree = new TopicTree();
      for (const each of filters) tree.add(each, each);
      for (const each of filters.splice(0, removed)) tree.remove(each, each);
      expect(tree.match(wanted).sort()).toEqual(filters.filter((each) => covers(each, wanted)).sort());
      expect(tree.isEmpty).toBe(filters.length === 0);
    }),
  );
});
