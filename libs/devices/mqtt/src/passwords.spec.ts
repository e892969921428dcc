import { expect, onTestFinished, test, vi } from 'vitest';
import { hashOfPassword } from '#core/credentials';
import { range } from '#testing';
import { Passwords } from './passwords.js';

test('guesses at one account from one address are slowed, the right one too, and nobody else is', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const [passwords, hash, other] = [new Passwords(), await hashOfPassword('frost'), await hashOfPassword('frost')];
  const fleet = await Promise.all(range(60).map(() => passwords.faultOf('frost', hash, 'a')));
  expect(new Set(fleet)).toEqual(new Set([undefined]));

  const guesses = await Promise.all(range(50).map((guess) => passwords.faultOf(`${guess}`, hash, 'b')));
  expect(guesses.filter((fault) => fault === 'The password is wrong.')).toHaveLength(10);
  expect(await passwords.faultOf('frost', hash, 'b')).toMatch(/too many/);
  expect([await passwords.faultOf('frost', hash, 'a'), await passwords.faultOf('frost', other, 'b')]).toEqual([
    undefined,
    undefined,
  ]);
  vi.advanceTimersByTime(1000);
  expect(await passwords.faultOf('frost', hash, 'b')).toBeUndefined();
});
