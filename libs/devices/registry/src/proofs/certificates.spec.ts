import 'reflect-metadata';
import { Extension, KeyUsageFlags, KeyUsagesExtension, SubjectAlternativeNameExtension } from '@peculiar/x509';
import { expect, test } from 'vitest';
import { issue } from '#testing';
import { checkChain, checkThumbprint } from './certificates.js';
import { TrustAnchor } from './trust-anchor.js';

const authority = (name, issuer, terms) => issue(name, { issuer, isAuthority: true, ...terms });
const leaf = (issuer, terms) => issue('dev1', { issuer, ...terms });

const der = (tag, ...parts) => Buffer.concat([Buffer.of(tag, Buffer.concat(parts).length), ...parts]);
const dns = (name) => der(0x82, Buffer.from(name));
const commonName = (name) =>
  der(0xa4, der(0x30, der(0x31, der(0x30, Buffer.from('0603550403', 'hex'), der(0x13, Buffer.from(name))))));
const constraint = (tag, name) => ({
  extensions: [new Extension('2.5.29.30', true, der(0x30, der(tag, der(0x30, name))))],
});
const [permitting, excluding] = [0xa0, 0xa1].map((tag) => (name) => constraint(tag, name));
const named = (...names) => ({
  extensions: [new SubjectAlternativeNameExtension(names.map((value) => ({ type: 'dns', value })))],
});
const unknown = (isCritical, bytes = 0) => ({
  extensions: [new Extension('1.3.6.1.4.1.32473.1', isCritical, Buffer.alloc(bytes))],
});

const root = await authority('root');
const line = await authority('line', root);
const shift = await authority('shift', line);
const sibling = await issue('other', { issuer: root });
const impostor = await authority('root');
const lapsed = await authority('lapsed', root, { seconds: -1 });
const last = await authority('last', root, { pathLength: 0 });
const beyond = await authority('beyond', last);
const plant = await authority('plant', root, permitting(dns('plant.example')));
const widened = await authority('widened', plant, permitting(dns('office.example')));
const notDev1 = await authority('not-dev1', root, excluding(commonName('dev1')));
const odd = await authority('odd', root, unknown(true));
const noSigner = await authority('no-signer', root, { extensions: [new KeyUsagesExtension(KeyUsageFlags.cRLSign)] });
const supplier = await authority('supplier');

const anchorsOf = (...all) => new Map(all.map(({ name, parsed }) => [name, new TrustAnchor(parsed)]));
const check = (chain, authorities, anchors) =>
  checkChain(
    chain.map(({ parsed }) => parsed),
    { clientId: 'dev1', authorities },
    anchors,
    Date.now(),
  );
const outcome = (expected) =>
  typeof expected === 'string' ? expect.objectContaining({ authority: expected }) : expect.stringMatching(expected);

test.each([
  ['signed by the CA', [await leaf(root)], 'root'],
  ['with intermediates in any order', [await leaf(shift), line, root, shift], 'root'],
  ['meant for clients', [await leaf(root, { usage: '1.3.6.1.5.5.7.3.2' })], 'root'],
  ['meant for servers', [await leaf(root, { usage: '1.3.6.1.5.5.7.3.1' })], /lacks clientAuth/],
  ['of another device', [sibling], /common name is "other"/],
  ['signed by another device', [await leaf(sibling), sibling], /not valid under the CA "root"/],
  ["signed under the CA's name", [await leaf(impostor), impostor], /not valid under the CA "root"/],
  ['without its intermediate', [await leaf(line)], /"CN=line" is not a registered CA/],
  ['that has expired', [await leaf(root, { seconds: -1 })], /"CN=dev1" is valid from/],
  ['whose intermediate has expired', [await leaf(lapsed), lapsed], /"CN=lapsed" is valid from/],
  ['within the path length', [await leaf(last), last], 'root'],
  ['beyond the path length', [await leaf(beyond), beyond, last], /path length constraint exceeded/],
  ['with a permitted name', [await leaf(plant, named('a.plant.example')), plant], 'root'],
  ['with a foreign name too', [await leaf(plant, named('a.plant.example', 'a.example')), plant], /permitted subtree/],
  [
    'whose CA permitted itself more',
    [await leaf(widened, named('office.example')), widened, plant],
    /permitted subtree/,
  ],
  ['with an excluded subject', [await leaf(notDev1), notDev1], /excluded subtree/],
  ['with an unknown extension, longer than a TLS record', [await leaf(root, unknown(false, 20_000))], 'root'],
  ['with an unknown critical extension', [await leaf(root, unknown(true))], /unhandled critical extension/],
  ['whose intermediate has one', [await leaf(odd), odd], /unhandled critical extension/],
  ['whose intermediate may not sign', [await leaf(noSigner), noSigner], /not valid under the CA "root"/],
])('a certificate %s', async (_, chain, expected) =>
  expect(await check(chain, ['root'], anchorsOf(root))).toEqual(outcome(expected)),
);

test("a registered CA's own constraints count, also if it is an intermediate", async () => {
  const anchors = anchorsOf(last, notDev1);
  expect(await check([await leaf(last)], [], anchors)).toEqual(outcome('last'));
  expect(await check([await leaf(beyond), beyond], [], anchors)).toMatch(/path length/);
  expect(await check([await leaf(notDev1)], [], anchors)).toMatch(/excluded subtree/);
});

test.each([
  [['root'], [await leaf(supplier)], /names the CA "supplier" as its issuer, and only "root" may/],
  [['line'], [await leaf(root)], /only "line" may/],
  [['removed'], [await leaf(root)], /Its CA "removed" is not registered/],
  [['root'], [await leaf(line), line], 'root'],
  [['root', 'line'], [await leaf(line), line], 'line'],
  [[], [await leaf(supplier)], 'supplier'],
])('of several CAs, a device of %j', async (authorities, chain, expected) =>
  expect(await check(chain, authorities, anchorsOf(root, line, supplier))).toEqual(outcome(expected)),
);

test('a proof ends with the first certificate of its path', async () => {
  const brief = await authority('brief', root, { seconds: 600 });
  const { expiresAtMs } = await check([await leaf(brief), brief], [], anchorsOf(root));
  expect(expiresAtMs).toBe(Date.parse(brief.parsed.validTo));
});

test('a chain that OpenSSL does not get to judge is refused', async () => {
  const anchor = new TrustAnchor(root.parsed);
  for (const chain of [[], [{ raw: Buffer.from('damaged') }], [(await leaf(root, unknown(false, 200_000))).parsed]])
    expect(await anchor.faultOf(chain)).toBe('the chain cannot be read');
});

test('a thumbprint may be SHA-1 or SHA-256, and ends with its certificate', () => {
  const { parsed } = sibling;
  for (const known of [parsed.fingerprint, parsed.fingerprint256].map((print) => [null, print.replaceAll(':', '')])) {
    expect(checkThumbprint(parsed, known, Date.now())).toBeUndefined();
    expect(checkThumbprint(parsed, known, Date.parse(parsed.validTo))).toMatch(/is valid from/);
    expect(checkThumbprint(root.parsed, known, Date.now())).toMatch(/neither the primary/);
  }
});
