import { Inject, Injectable } from '@nestjs/common';
import { z } from 'zod';
import { clientIdOf, RegistryEntry, type ImportOutcome } from '#core/api';
import { exactJson, must, plainWording, ResourceName } from '#core/base';
import { ImportRun, refusalOf, registryLines, type Entry, type Refusal } from '#core/registry-files';
import { azureErrorCode } from '#platform/http';
import { Settings } from '#platform/settings';
import { operationOf } from './operation.js';
import { DeviceRegistry } from './registry.js';

const MAX_LENGTH = 4 * 1024 * 1024;

export const RegistryFile = z.strictObject({
  text: z
    .string()
    .max(MAX_LENGTH, 'Expected at most 4 MB. Send more as entries')
    .describe("Azure's registry export, or a list in CSV."),
  authority: ResourceName.optional().describe('The CA of the CA-signed devices for which the file names none.'),
});
export type RegistryFile = z.output<typeof RegistryFile>;

/** Imports a file that fits one request. The command line sends a larger one as entries. */
@Injectable()
export class RegistryImport {
  constructor(
    private readonly registry: DeviceRegistry,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async run({ text, authority }: RegistryFile): Promise<ImportOutcome & { notes: string[] }> {
    const notes = new Set<string>();
    const { maxHttpBodyBytes: maxMessageBytes, maxJsonDepth } = this.settings;
    const reading = { maxMessageBytes, maxJsonDepth, note: (note: string) => void notes.add(note) };
    const run = new ImportRun((entries) => this.#store(entries), authority);
    await run.take(registryLines({ open: () => [Buffer.from(text)] }, reading));
    return { ...run.outcome, notes: [...notes] };
  }

  async #store(entries: readonly Entry[]): Promise<Map<Entry, Refusal>> {
    const refusals = new Map<Entry, Refusal>();
    const operations = entries.flatMap((entry) => {
      // Its numbers become those that a request would bring.
      const { data, error } = RegistryEntry.safeParse(JSON.parse(exactJson(entry)), { error: plainWording });
      if (error) refusals.set(entry, refusalOf(error.issues));
      return data ? operationOf(data) : [];
    });
    const byId = new Map(entries.map((entry) => [clientIdOf(entry.id, entry.moduleId), entry]));
    for (const { clientId, error } of await this.registry.applyAll(operations)) {
      const entry = must(byId.get(clientId), 'the registry refuses only what it was given');
      refusals.set(entry, { code: azureErrorCode(error), reason: error.message });
    }
    return refusals;
  }
}
