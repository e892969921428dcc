import { readText } from '#clients/files';
import { BRIDGE, PROFILE } from '#core/api';
import { plural } from '#core/base';
import type { CliCommand, Run } from '../cli-command.js';
import { describeStarted, KindCommand } from '../kind-command.js';
import { cell, fields, paragraphs, table } from '../output.js';

const listed = (filters: readonly string[]) => filters.join(', ') || 'nothing';

export function addMqttCommands(program: CliCommand): void {
  const mqtt = program.noun('mqtt', "See the broker's topics and clients", 'topics');

  mqtt
    .query(
      'topics [filter]',
      'List the topics that are retained or were in use lately, with their last values',
      "'plant/#'",
    )
    .run(async ({ hub, show }: Run, filter?: string) => {
      const topics = await hub.call('GET /api/mqtt/topics', { query: { filter } });
      const list = table(topics, 'No message has come on such a topic lately.', {
        topic: 'topic',
        time: 'time',
        retained: ({ retained }) => (retained ? 'yes' : ''),
        'last value': ({ body, bodyBase64 }) => cell(body ?? `base64:${bodyBase64}`, 60),
      });
      show(topics, list);
    });

  mqtt
    .query('clients', "List the policies' clients and waiting sessions, and what was refused", '--policy node-red')
    .option('--policy <name>', "only this policy's")
    .run(async ({ hub, show, options: query }: Run<{ policy?: string }>) => {
      const clients = await hub.call('GET /api/mqtt/clients', { query });
      const faults = await hub.call('GET /api/mqtt/faults', { query });
      const list = table(clients, 'No client is connected under a policy, and no session waits.', {
        policy: 'policy',
        client: 'clientId',
        state: ({ connected }) => (connected ? 'connected' : 'away'),
        since: 'since',
        subscriptions: ({ subscriptions }) => cell(Object.keys(subscriptions).join(', '), 60),
      });
      const troubles = table(faults.slice(0, 20), '', {
        time: 'at',
        policy: 'policy',
        client: 'clientId',
        trouble: 'reason',
      });
      show({ clients, faults }, paragraphs(list, troubles));
    });

  mqtt
    .verb('forget <policy> <client>', "End a client's session, with the messages that wait for it", 'node-red logger')
    .run(async ({ hub }: Run, policy: string, clientId: string) => {
      await hub.call('DELETE /api/mqtt/clients', { query: { policy, clientId } });
      return `Ended the session of ${clientId}.`;
    });

  mqtt
    .verb('clear <filter>', 'Delete the retained messages that match', "'plant/old/#'")
    .run(async ({ hub }: Run, filter: string) => {
      const { count } = await hub.call('DELETE /api/mqtt/retained', { query: { filter } });
      return `Deleted ${plural(count, 'retained message')}.`;
    });
}

export function addBridgeCommands(program: CliCommand): void {
  const example = "old --url mqtt://192.168.1.10 --policy plant --subscribe 'plant/#'";
  const bridge = new KindCommand(program, BRIDGE, 'Bring in the messages of another MQTT broker', `create ${example}`);
  bridge
    .create('create <name>', 'Create a bridge', example, {
      bodyOf: ({ options: { ca, ...rest } }: Run<{ ca?: string }>) => ({ ...rest, ca: ca && readText(ca) }),
      describe: ({ name }) => describeStarted('bridge', name),
    })
    .requiredOption('--url <url>', 'mqtt://HOST:PORT or mqtts://HOST:PORT')
    .requiredOption('--policy <name>', 'the policy whose topics it may use in this hub')
    .option('--subscribe <filter...>', 'what it brings from the other broker')
    .option('--publish <filter...>', 'what it carries there, such as the topics of commands')
    .option('--user-name <name>', 'its user name at the other broker')
    .option('--password <password>', 'its password there')
    .option('--ca <file>', "the CA of the other broker's certificate, unless that is a public one");
  const stateOf = ({ connected }: { connected: boolean }) => (connected ? 'connected' : 'not connected');
  bridge.list('List the bridges', 'No bridges. Add one with `tidegate bridge create`.', {
    bridge: 'name',
    url: 'url',
    state: stateOf,
    problem: 'problem',
  });
  bridge.show('Show a bridge, with the state of its connection', 'old', (found) =>
    fields({
      Bridge: found.name,
      Broker: found.url,
      Policy: found.policy,
      Brings: listed(found.subscribe),
      Carries: listed(found.publish),
      State: stateOf(found),
      ...(found.problem && { Problem: found.problem }),
    }),
  );
  bridge.delete('Delete a bridge. What it has brought stays', 'old');
}

export function addProfileCommands(program: CliCommand): void {
  const example = "probe --publish 'plant/+/{topic}/#' --subscribe 'set/{topic}'";
  const profile = new KindCommand(
    program,
    PROFILE,
    'Name the topics that a kind of firmware uses',
    `create ${example}`,
  );
  profile
    .create('create <name>', 'Create a topic profile. {topic} stands for the id or topic of each device', example)
    .option('--publish <filter...>', 'where its devices may publish')
    .option('--subscribe <filter...>', 'where they take commands');
  profile.list(
    'List the profiles of your own',
    'Only tasmota and shelly exist. Add one with `tidegate profile create`.',
    {
      profile: 'name',
      publishes: ({ publish }) => listed(publish),
      subscribes: ({ subscribe }) => listed(subscribe),
    },
  );
  profile.show('Show a profile', 'probe', ({ name, publish, subscribe }) =>
    fields({ Profile: name, Publishes: listed(publish), Subscribes: listed(subscribe) }),
  );
  profile.delete('Delete a profile that no device has', 'probe');
}
