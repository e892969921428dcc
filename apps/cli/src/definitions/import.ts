import { readText } from '#clients/files';
import { ignoring } from '#core/api';
import { isJsonObject, TidegateError } from '#core/base';
import type { Definition } from '#core/definitions';
import { parseExactJson } from '#core/scanner';
import type { Run } from '../cli-command.js';
import { demandConsent, lossOf, type LossOptions } from '../losses.js';
import { say } from '../output.js';

/** Creates or changes each. What any of them would drop is agreed to before the first is touched. */
export async function importDefinitions(run: Run<LossOptions>, file: string): Promise<void> {
  const given = [parseExactJson(Buffer.from(readText(file)), run.settings.maxJsonDepth)].flat();
  if (!given.every((each) => isJsonObject(each) && typeof each.name === 'string')) {
    const remedy = 'For a sample event, use `tidegate definition create`.';
    throw new TidegateError('file.invalid', `${file} is not a definition with a name.`, remedy);
  }
  const { hub, options } = run;
  const steps = [];
  for (const body of feedersFirst(given as Definition[])) {
    const { name } = body;
    const before = await hub.call('GET /api/definitions/:name', { name }).catch(ignoring('not_found'));
    steps.push({ name, body, before, lost: before && (await lossOf(hub, { kind: 'definition', name, change: body })) });
  }
  const losses = steps.flatMap(({ name, lost }) => (lost ? `Changing definition ${name} would drop ${lost}.` : []));
  await demandConsent(losses, options);

  for (const { name, body, before, lost } of steps) {
    const query = { allowLoss: options.allowLoss ?? Boolean(lost) };
    const { status } = await (before
      ? hub.call('PUT /api/definitions/:name', { name, body, query })
      : hub.call('POST /api/definitions', { body }));
    if (!before) say(`Created definition ${name}.`);
    else if (status.version === before.status.version) say(`Definition ${name} is unchanged.`);
    else say(`Definition ${name} is now at version ${status.version}${lost ? `, which drops ${lost}` : ''}.`);
  }
}

/** A definition can be fed only from one that exists. Nothing has checked the feeds yet, so they may be anything. */
function feedersFirst(definitions: readonly Definition[]): Definition[] {
  const seen = new Set<Definition>();
  const afterItsFeeders = (definition: Definition): Definition[] => {
    if (seen.has(definition)) return [];
    seen.add(definition);
    const feeders = definitions.filter(({ name }) => [definition.feeds].flat().some((feed) => feed?.stream === name));
    return [...feeders.flatMap(afterItsFeeders), definition];
  };
  return definitions.flatMap(afterItsFeeders);
}
