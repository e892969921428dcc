import type { DefinitionView } from '#core/api';
import type { Definition } from '#core/definitions';
import { queryString, route } from './api-paths.js';
import { feedersFirst } from './definitions/feed-order.js';
import { ignoring, type HubClient } from './hub-client.js';
import { countLoss, demandConsent, type LossOptions } from './losses.js';
import { say } from './output.js';

interface Step {
  readonly body: Definition;
  readonly before: DefinitionView | undefined;
  readonly lost: string | null;
}

const address = (name: string) => route`/api/definitions/${name}`;

/** Creates or changes each. What any of them would drop is agreed to before the first is touched. */
export async function importDefinitions(hub: HubClient, given: Definition[], options: LossOptions): Promise<void> {
  const steps: Step[] = [];
  for (const body of feedersFirst(given, ({ feeds }) => feeds)) {
    const before = await hub.get<DefinitionView>(address(body.name)).catch(ignoring('not_found'));
    const loss = before && (await countLoss(hub, { kind: 'definition', name: body.name, change: body }));
    steps.push({ body, before, lost: loss?.summary ?? null });
  }
  await demandConsent(
    steps.flatMap(({ body, lost }) => (lost ? `Changing definition ${body.name} would drop ${lost}.` : [])),
    options,
  );
  for (const step of steps) say(await put(hub, step, options.allowLoss ?? step.lost !== null));
}

async function put(hub: HubClient, { body, before, lost }: Step, allowLoss: boolean): Promise<string> {
  const { name } = body;
  const [method, path] = before ? ['PUT', address(name) + queryString({ allowLoss })] : ['POST', '/api/definitions'];
  const { version } = (await hub.call<DefinitionView>(method, path, { body })).status;
  if (!before) return `Created definition ${name}.`;
  if (version === before.status.version) return `Definition ${name} is unchanged.`;
  return `Definition ${name} is now at version ${version}${lost ? `, which drops ${lost}` : ''}.`;
}
