// The small parsers. Those of SQL, OData, twin queries, files and record batches are tried in their own libraries.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TidegateError } from '#core/base';
import { checkSasToken, createSasToken, parseConnectionString, parseSasToken } from '#core/credentials';
import { checkPatch } from '#core/device-model';
import { faultsOf, fromBinaryMode } from '#core/events';
import { parseExactJson } from '#core/scanner';
import { parseResource } from '#languages/odata';
import { damaged } from '#testing';

const key = btoa('a key of the test');
const json = (text) => parseExactJson(Buffer.from(text, 'latin1'), 64);
const inBinaryMode = (text) => {
  const [id, time, type, body = ''] = text.split('|');
  const headers = { 'ce-specversion': ['1.0'], 'ce-id': [id], 'ce-time': [time ?? ''], 'content-type': [type ?? ''] };
  return fromBinaryMode({ headers, body: Buffer.from(body, 'latin1') }, 64);
};

test.each([
  [
    'a SAS token',
    createSasToken({ resource: 'localhost/devices/a b', key, policy: 'p', expiresAtMs: 1e12 }),
    (text) => {
      const token = parseSasToken(text);
      return token && checkSasToken(token, { keys: [key], hosts: ['localhost'], target: ['devices'], nowMs: 0 });
    },
  ],
  ['a connection string', `HostName=localhost;SharedAccessKeyName=p;SharedAccessKey=${key}`, parseConnectionString],
  ['JSON with long numbers', '{"a":[12345678901234567890.5,-1e3,"\\u00e9"],"b":{"c":null}}', json],
  [
    'a CloudEvent',
    '{"specversion":"1.0","id":"1","source":"/a%20b","type":"t","time":"2030-01-31T08:00:00Z","data_base64":"/wA="}',
    (text) => faultsOf(json(text)),
  ],
  ['a CloudEvent in binary mode', 'a%C3%A9|2030-01-31T08:00:00Z|application/json; charset=utf-8|{"a":1}', inBinaryMode],
  ['an OData resource', 'Readings(12)', parseResource],
  ["a twin's patch", '{"a":{"b":[1,"c"]},"d":null,"e":1.5}', (text) => checkPatch({ patch: json(text) }, 'desired')],
])('%s that is damaged is read, or refused in words', (_, sample, read) => {
  read(sample);
  fc.assert(
    fc.property(damaged(sample), (text) => {
      try {
        read(text);
      } catch (error) {
        expect(error).toBeInstanceOf(TidegateError);
      }
    }),
    { numRuns: 2000 },
  );
});
