import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Writer } from '../rows/writer.js';
import { saveInto, smallMemory, stateFrom } from '../testing/run.js';
import { Heap } from './heap.js';
import { Memory } from './memory.js';
import { TemporaryDisk } from './temporary-disk.js';

/** Some values are longer than a page, and a few than a region. */
const length = fc.oneof({ weight: 20, arbitrary: fc.nat(40) }, fc.constantFrom(4090, 9000, 300_000, 600_000));
const steps = fc.array(
  fc.record({
    act: fc.constantFrom(
      'add',
      'add',
      'add',
      'remove',
      'remove',
      'save',
      'save',
      'restore',
      'restore early',
      'load more',
    ),
    key: fc.nat(30),
    length,
  }),
  { maxLength: 150, size: 'max' },
);
const textOf = (key, length) => `${key}-`.repeat(length).slice(0, length);

/** Runs the steps on a store, which is saved and opened again as they say. */
function walk(all, open, act, check) {
  const saved = new Map();
  let state = stateFrom(saved);
  let store = open(state);
  for (const step of [...all, { act: 'restore' }]) {
    if (step.act === 'add' || step.act === 'remove') act(store, step);
    else if (step.act === 'load more' && !state.isWhole) state.loadMore(step.key % 5);
    else saveInto(saved, state.takeChanges());
    if (step.act === 'restore') check((store = open((state = stateFrom(saved)))));
    if (step.act === 'restore early') store = open((state = stateFrom(saved, smallMemory(), true)));
  }
  saveInto(saved, state.takeChanges());
  saved.delete('stores');
  expect(state.savedBytes).toBe(Buffer.concat([...saved.values()]).length);
  return saved;
}

test('a table holds what a map does, through checkpoints, restores and too little memory', () =>
  fc.assert(
    fc.property(steps, (all) => {
      const model = new Map();
      const find = (table, key) => (table.newKey().text(`key ${key}`), table.find());
      const act = (table, { act, key, length }) => {
        const known = find(table, key);
        expect(known).toBe(model.get(key)?.id ?? 0);
        if (act === 'remove') return known && (table.remove(known), model.delete(key));
        const id = known || table.insert();
        table.set(id, 0, length);
        table.setValue(id, new Writer().sizedText(textOf(key, length)));
        model.set(key, { id, length });
      };
      const check = (table) => {
        expect(table.size).toBe(model.size);
        for (const [key, { id, length }] of model)
          expect([find(table, key), table.get(id, 0), table.readValue(id, new Writer()).sizedText()]).toEqual([
            id,
            length,
            textOf(key, length),
          ]);
      };
      const saved = walk(all, (state) => state.table('own', 1), act, check);
      expect(saved.size > 0).toBe(model.size > 0);
    }),
    { numRuns: 60 },
  ));

test('a table finds its items while its index doubles, and no new item changes much', () => {
  const saved = new Map();
  let state = stateFrom(saved);
  let table = state.table('own', 1);
  const find = (key) => (table.newKey().number(key), table.find());
  const ids = new Map();
  for (let key = 0; key < 8000; key++) {
    const before = state.changedBytes;
    expect(find(key)).toBe(0);
    ids.set(key, table.insert());
    expect(state.changedBytes - before).toBeLessThan(4096);
    const earlier = Math.floor(key * ((key * 0.618) % 1));
    expect(find(earlier)).toBe(ids.get(earlier) ?? 0);
    if (key % 3 === 0 && ids.has(earlier)) {
      table.remove(ids.get(earlier));
      ids.delete(earlier);
    }
    if (key % 97 > 0) continue;
    saveInto(saved, state.takeChanges());
    table = (state = stateFrom(saved, smallMemory(), key % 2 === 0)).table('own', 1);
  }
  expect([...ids.keys()].map(find)).toEqual([...ids.values()]);
});

test('a log holds what a list does, with its marks', () =>
  fc.assert(
    fc.property(steps, (all) => {
      const model = [];
      const act = (log, { act, key, length }) => {
        if (act === 'remove') return model.length > 0 && log.remove(model.splice(key % model.length, 1)[0][0]);
        const address = log.append(new Writer().sizedText(textOf(key, length)));
        if (key % 2) log.mark(address);
        model.push([address, textOf(key, length), key % 2 === 1]);
      };
      const check = (log) =>
        expect(model.map(([at]) => [at, log.read(at, new Writer()).sizedText(), log.isMarked(at)])).toEqual(model);
      const saved = walk(all, (state) => state.log('own'), act, check);
      expect(saved.size > 0).toBe(model.length > 0);
    }),
    { numRuns: 60 },
  ));

test('what a table has saved stays near the size of its items, however often they change', () => {
  const saved = new Map();
  const state = stateFrom(saved);
  const table = state.table('own', 1);
  const sizes = Array.from({ length: 300 }, (_, round) => {
    for (let step = 0; step < (round === 0 ? 2000 : 50); step++) {
      table.newKey().number(round === 0 ? step : (round * 31 + step * 17) % 100);
      table.set(table.find() || table.insert(), 0, round);
    }
    saveInto(saved, state.takeChanges());
    return Buffer.concat([...saved.values()]).length;
  });
  expect(Math.max(...sizes)).toBeLessThan(4.5 * sizes[0]);
  expect(saved.size).toBeLessThan(300);
});

test('a store that the query no longer has is deleted, also if it is read only after a further restore', () => {
  const saved = new Map();
  const first = stateFrom(saved);
  for (const name of ['kept', 'dropped']) first.log(name).append(new Writer().text(name));
  saveInto(saved, first.takeChanges());
  for (const isEarly of [true, false]) {
    const state = stateFrom(saved, smallMemory(), isEarly);
    state.log('kept');
    state.dropUnused([]);
    saveInto(saved, state.takeChanges());
    expect(Buffer.concat([...saved.values()]).includes('dropped')).toBe(isEarly);
  }
  expect(stateFrom(saved).savedBytes).toBe(saved.get('~1/1/0/000000').length);
});

test('a heap gives its entries in order, whenever they come and it is restored', () =>
  fc.assert(
    fc.property(fc.array(fc.option(fc.nat(50), { freq: 3 }), { maxLength: 900, size: 'max' }), (times) => {
      const saved = new Map();
      let state = stateFrom(saved, smallMemory(3));
      let heap = new Heap(state, 'own');
      const model = [];
      for (const [order, time] of [...times, ...times.map(() => null)].entries()) {
        if (time % 10 === 1) {
          saveInto(saved, state.takeChanges());
          heap = new Heap((state = stateFrom(saved, smallMemory(3), order % 2 === 0)), 'own');
        }
        if (time !== null) heap.push(time, order, -order);
        else if (model.length > 0) heap.pop();
        if (time === null) model.shift();
        else model.splice(model.findLastIndex(([other]) => other <= time) + 1, 0, [time, -order]);
        if (heap.time !== (model[0]?.[0] ?? Infinity) || (model[0] && heap.item !== model[0][1])) return false;
      }
      return true;
    }),
  ));

test('pages go to a real file and come back, and a folder that takes none is named', () => {
  const fill = (folder) => {
    const items = stateFrom(new Map(), new Memory(16_384, new TemporaryDisk(folder))).items('own', 1);
    const ids = Array.from({ length: 2000 }, () => items.add());
    for (const id of ids) items.set(id, 0, id / 2);
    return ids.every((id) => items.get(id, 0) === id / 2);
  };
  expect(fill()).toBe(true);
  expect(() => fill('/no/such/folder')).toThrow(/cannot be written to the disk of \/no\/such\/folder/);
});
