import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { loadSecrets, type DataFolder } from '#clients/local-stack';
import { parseConnectionString } from '#core/credentials';

const IN_ANSWERS = /"(?:primaryKey|secondaryKey|access_token)":"([^"]{16,})"/g;
/** Tokens and private keys, which can be known by their shape. */
const SHAPED = /sig=[\w%+/]{40}|eyJ[\w-]+\.eyJ[\w-]+\.|PRIVATE KEY-----/;

const filesIn = (folder: string) =>
  (fs.existsSync(folder) ? fs.readdirSync(folder) : []).map((name) => path.join(folder, name));

/** The secrets that a hub has made or shown, to be searched for in all that it has logged. */
export class KnownSecrets {
  readonly #shown = new Set<string>();

  constructor(private readonly folder: DataFolder) {}

  learnFrom(answer: string): void {
    for (const [, secret] of answer.matchAll(IN_ANSWERS)) this.#shown.add(secret!);
  }

  assertNoneLogged(ownerConnectionString: string, outputFile: string): void {
    const folder = this.folder.path('secrets');
    const { databasePassword, kafkaPassword } = loadSecrets(folder);
    const secrets = [
      ...this.#shown,
      parseConnectionString(ownerConnectionString).SharedAccessKey!,
      databasePassword,
      kafkaPassword,
      ...filesIn(folder)
        .filter((file) => /-password$|token\.key$/.test(file))
        .map((file) => fs.readFileSync(file, 'utf8').trim()),
    ];
    for (const file of [outputFile, ...filesIn(this.folder.path('logs'))]) {
      const log = fs.readFileSync(file, 'utf8');
      const found =
        SHAPED.exec(log)?.[0] ??
        secrets.flatMap((secret) => [secret, encodeURIComponent(secret)]).find((secret) => log.includes(secret));
      if (found) assert.fail(`${file} holds a secret: ${log.split('\n').find((line) => line.includes(found))}`);
    }
  }
}
