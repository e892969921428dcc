import { Option, type Command } from 'commander';
import type { NewPolicy } from '#core/api';
import { authorityOf, eventHubsConnectionString, formatConnectionString, isSameKey } from '#core/credentials';
import type { PolicyEntity } from '#platform/access';
import { route } from '../api-paths.js';
import { hubFor, noun, query, verb, type CommonOptions } from '../define.js';
import { fields, remark, say, show, table } from '../output.js';

async function showPolicy(options: CommonOptions, method: string, path: string, body?: object): Promise<void> {
  const hub = hubFor(options);
  const { host, ports } = await hub.address();
  const policy = await hub.call<PolicyEntity>(method, path, { body });
  const { name, permissions, primaryKey, secondaryKey } = policy;
  const withHost = (HostName: string) =>
    formatConnectionString({ HostName, SharedAccessKeyName: name, SharedAccessKey: primaryKey });
  const access = {
    connectionString: withHost(host),
    serviceConnectionString: withHost(authorityOf(host, ports.amqps)),
    eventHubsConnectionString: eventHubsConnectionString({ host, ports }, name, primaryKey),
    kafka: {
      bootstrapServers: authorityOf(host, ports.kafka),
      tokenUrl: `https://${authorityOf(host, ports.https)}/api/token`,
    },
  };
  const has = (...anyOf: string[]) => permissions.some((permission) => anyOf.includes(permission));
  show(options, { ...policy, ...access }, () =>
    fields({
      Policy: name,
      Permissions: permissions.join(', '),
      'Primary key': primaryKey,
      'Secondary key': secondaryKey,
      'Connection string': access.connectionString,
      ...(has('ServiceConnect', 'DataRead', 'DataWrite') && {
        'For Event Hubs clients': access.eventHubsConnectionString,
      }),
      ...(has('ServiceConnect') && {
        "For azure-iothub's Client": access.serviceConnectionString,
        'For Kafka clients': `${access.kafka.bootstrapServers}, with OAuth tokens from ${access.kafka.tokenUrl}`,
      }),
    }),
  );
}

export function addPolicyCommands(program: Command): void {
  const policy = noun(
    program,
    'policy',
    'Give programs and people keys to the API',
    'policy create reader --permissions ServiceConnect',
  );

  query(
    policy,
    'create <name>',
    'Create a policy, and print its keys',
    'policy create reader --permissions ServiceConnect,RegistryRead',
  )
    .requiredOption(
      '--permissions <list...>',
      'RegistryRead, RegistryWrite, ServiceConnect, DeviceConnect, DataRead, DataWrite, Manage',
    )
    .action((name: string, options: CommonOptions & { permissions: string[] }) => {
      const permissions = options.permissions.flatMap((list) => list.split(',')).filter(Boolean);
      return showPolicy(options, 'POST', '/api/policies', { name, permissions });
    });

  query(policy, 'list', 'List the policies', 'policy list').action(async (options: CommonOptions) =>
    show(options, await hubFor(options).get<NewPolicy[]>('/api/policies'), (policies) =>
      table(policies, '', { policy: ({ name }) => name, permissions: ({ permissions }) => permissions.join(', ') }),
    ),
  );

  query(policy, 'show <name>', 'Show a policy with its keys', 'policy show iothubowner').action(
    (name: string, options: CommonOptions) => showPolicy(options, 'GET', route`/api/policies/${name}`),
  );

  query(policy, 'rotate <name>', 'Replace one key or both', 'policy rotate reader --key primary')
    .addOption(
      new Option('--key <which>', 'the key to replace').choices(['primary', 'secondary', 'both']).makeOptionMandatory(),
    )
    .action(async (name: string, options: CommonOptions & { key: string }) => {
      const before = await hubFor(options).get<PolicyEntity>(route`/api/policies/${name}`);
      await showPolicy(options, 'POST', route`/api/policies/${name}/rotate`, { key: options.key });
      if (options.key !== 'both' && isSameKey(before.primaryKey, before.secondaryKey))
        remark('The two keys were the same, so both are replaced.');
    });

  verb(policy, 'delete <name>', 'Delete a policy', 'policy delete reader').action(
    async (name: string, options: CommonOptions) => {
      await hubFor(options).call('DELETE', route`/api/policies/${name}`);
      say(`Deleted policy ${name}.`);
    },
  );
}
