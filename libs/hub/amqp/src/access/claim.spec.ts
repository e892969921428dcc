import { expect, test } from 'vitest';
import { createSasToken, generateKey, parseSasToken } from '#core/credentials';
import { pathOf } from '../addresses.js';
import { meet, toClaim } from './claim.js';

const policy = { name: 'p', permissions: ['ServiceConnect'], primaryKey: generateKey(), secondaryKey: generateKey() };
const READER = 'ovens/ConsumerGroups/$Default/Partitions/0';

test.each([
  ['the whole hub', {}, 'met'],
  ['the secondary key', { key: policy.secondaryKey }, 'met'],
  ["the key's text", { key: btoa(policy.primaryKey) }, 'met'],
  ['its group, as Python spells it', { resource: 'sb://HUB:5671/ovens/consumergroups/$default' }, 'met'],
  ['a name with a space', { resource: 'sb://hub/Shop+Floor', address: 'Shop Floor' }, 'met'],
  ['another key', { key: generateKey() }, 'not signed'],
  ['a time past', { expiresAtMs: 5000 }, 'expired at'],
  ['another host', { resource: 'sb://elsewhere/ovens' }, 'for the host'],
  ['the start of the name', { resource: 'sb://hub/oven' }, 'No valid token'],
  ['another partition', { resource: 'sb://hub/ovens/ConsumerGroups/$Default/Partitions/1' }, 'No valid token'],
  ['a stream named "messages"', { resource: 'sb://hub/messages', address: '/messages/devicebound' }, 'No valid token'],
  ['another permission', { anyOf: ['DataRead'] }, 'lacks the permission DataRead'],
])('a token of %s', (_, { address = READER, anyOf = ['ServiceConnect'], ...grant }, expected) => {
  const text = createSasToken({ resource: 'hub', key: policy.primaryKey, policy: 'p', expiresAtMs: 9000, ...grant });
  const claim = toClaim(parseSasToken(text), policy, ['hub'], 5000);
  const result = claim instanceof Error ? claim : meet({ path: pathOf(address), anyOf }, [claim], 5000);
  expect(result.message ?? 'met').toContain(expected);
});
