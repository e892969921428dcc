import { expect, test } from 'vitest';
import { IdentityInput } from '#core/api';
import { decide } from './operation.js';

const fresh = { now: new Date(0), key: () => 'fresh', generationId: () => '1' };
const [KEY, PRINT] = ['a'.repeat(24), 'AB'.repeat(20)];
const [withKey, withPrint] = [
  { symmetricKey: { primaryKey: KEY } },
  { x509Thumbprint: { primaryThumbprint: PRINT.toLowerCase() } },
];
const AS_THE_SDK_SENDS_NOTHING = { type: 'sas', symmetricKey: { primaryKey: '', secondaryKey: '' } };

const put = (stored, authentication) =>
  decide(
    { clientId: 'd', verb: 'createOrUpdate', input: IdentityInput.parse({ authentication }) },
    new Map(stored && [['d', stored]]),
    fresh,
  );

test.each([
  [[undefined], ['sas', 'fresh', null]],
  [
    [withKey, AS_THE_SDK_SENDS_NOTHING],
    ['sas', KEY, null],
  ],
  [
    [withPrint, AS_THE_SDK_SENDS_NOTHING],
    ['selfSigned', null, PRINT],
  ],
  [
    [withPrint, { type: 'SAS' }],
    ['sas', 'fresh', null],
  ],
  [
    [withPrint, withKey],
    ['sas', KEY, null],
  ],
  [
    [withKey, { type: 'certificateauthority' }],
    ['certificateAuthority', null, null],
  ],
])('after %j a device proves itself by %j', (inputs, expected) => {
  const { authentication, primaryKey, primaryThumbprint } = inputs.reduce(put, undefined);
  expect([authentication, primaryKey, primaryThumbprint]).toEqual(expected);
});

test('a self-signed device needs a thumbprint', () =>
  expect(() => put(undefined, { type: 'selfSigned' })).toThrow(/needs an x509Thumbprint/));

const CA_SIGNED = { authentication: { type: 'certificateAuthority' } };

function authoritiesAfter(steps, clientId = 'd', known = new Map()) {
  for (const [authorities, input] of steps) {
    const operation = { clientId, verb: 'createOrUpdate', input: IdentityInput.parse(input) };
    known.set(clientId, decide(operation, known, { ...fresh, authorities }));
  }
  return known.get(clientId).authorities;
}

test.each([
  ['that is named', [[['a', 'b'], { authority: 'b' }]], ['b']],
  ['that are registered, if it names none', [[['a', 'b'], CA_SIGNED]], ['a', 'b']],
  [
    'that it had, when it is imported again',
    [
      [['a'], CA_SIGNED],
      [['a', 'b'], CA_SIGNED],
    ],
    ['a'],
  ],
  [
    'that it had, when an SDK sends it back',
    [
      [['a'], CA_SIGNED],
      [[], { ...CA_SIGNED, authority: 'a' }],
    ],
    ['a'],
  ],
  [
    'that it had, after a change of its status',
    [
      [['a'], CA_SIGNED],
      [['b'], { authentication: AS_THE_SDK_SENDS_NOTHING }],
    ],
    ['a'],
  ],
  [
    'of none, once it has a key',
    [
      [['a'], CA_SIGNED],
      [['a'], { authentication: withKey, authority: 'a' }],
    ],
    null,
  ],
])('a device has the word of the CAs %s', (_, steps, expected) => expect(authoritiesAfter(steps)).toEqual(expected));

test("a module that names no CA has its device's", () =>
  expect(authoritiesAfter([[['a', 'b'], CA_SIGNED]], 'd/m', new Map([['d', { authorities: ['b'] }]]))).toEqual(['b']));

test('a CA that is named must be registered', () =>
  expect(() => authoritiesAfter([[['a'], { authority: 'b' }]])).toThrow(/no CA "b"/));
