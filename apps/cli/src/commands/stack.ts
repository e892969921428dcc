import { InvalidArgumentError, type Command } from 'commander';
import { TidegateError } from '#foundation';
import { DataFolder, readRunningStack, SERVICES, stackStatus, stopStack } from '#local-stack';
import { composeFolders, keepCertificateFresh, provisionCompose } from '#provisioning';
import { consoleLink } from '../console-link.js';
import { hubFor, query, settingsFor, verb, type CommonOptions } from '../define.js';
import { notRunning } from '../hub-client.js';
import { untilInterrupted } from '../interrupts.js';
import { numberFrom, pairs } from '../option-values.js';
import { fields, say, show, table } from '../output.js';
import { up, upDetached, type UpOptions } from '../up.js';

const replicas = pairs((count, service) => {
  if (!SERVICES.some((name) => name === service))
    throw new InvalidArgumentError(`The services are ${SERVICES.join(', ')}.`);
  return numberFrom(1, 20)(count);
});

export function addStackCommands(program: Command): void {
  verb(program, 'up', 'Run Kafka, Postgres and the services on this machine', 'up --scale processor=3')
    .option('--demo', 'simulate the device dev1, with processors, jobs and a data set that read it')
    .option('--apply <file>', 'bring the hub to the state in a YAML file before it counts as ready')
    .option('--port-offset <n>', 'add this to every port', numberFrom(0, 55_000), 0)
    .option('--scale <service=n>', `run several replicas of ${SERVICES.join(', ')}`, replicas)
    .option('--detach', 'return once it is ready, and leave it running')
    .action((options: UpOptions & { detach?: boolean }) => (options.detach ? upDetached(options) : up(options)));

  verb(program, 'down', 'Stop what `tidegate up` runs. Its data stays', 'down').action(
    async (options: CommonOptions) => {
      const folder = new DataFolder(settingsFor(options).data);
      say((await stopStack(folder)) ? 'Tidegate has stopped.' : `Tidegate was not running on ${folder.root}.`);
    },
  );

  query(program, 'status', 'Show where the hub is, and exit with 0 only if it is ready', 'status --json').action(
    (options: CommonOptions) => (settingsFor(options).url ? remoteStatus(options) : localStatus(options)),
  );

  verb(program, 'console', 'Print a link that signs in to the web console', 'console').action(
    async (options: CommonOptions) => say(await consoleLink(hubFor(options))),
  );

  verb(program, 'ca', 'Print the certificate that devices must trust', 'ca > tidegate-ca.pem').action(
    async (options: CommonOptions) => {
      const pem = await hubFor(options).authority();
      if (!pem)
        throw new TidegateError(
          'ca.not_found',
          "The hub's certificate came without a CA.",
          'Set TIDEGATE_TLS_CA_FILE.',
        );
      process.stdout.write(pem);
    },
  );

  program
    .command('provision <dir>', { hidden: true })
    .description("Write each Compose container's secrets under a folder")
    .action((root: string) => provisionCompose(settingsFor({}), root));

  program
    .command('renew-certificate <dir>', { hidden: true })
    .description('Keep the certificate that `provision` wrote valid')
    .action((root: string) =>
      keepCertificateFresh(settingsFor({}), composeFolders(root), { signal: untilInterrupted(), warn: console.error }),
    );
}

async function localStatus(options: CommonOptions): Promise<void> {
  const folder = new DataFolder(settingsFor(options).data);
  const running = readRunningStack(folder);
  if (!running) throw notRunning(folder);
  const status = await stackStatus(running);
  show(options, status, ({ ready, apiUrl, host, ports, caFile, services }) =>
    [
      fields({
        Status: ready ? 'ready' : 'not ready',
        API: apiUrl,
        Devices: `mqtts://${host}:${ports.mqtts}`,
        CA: caFile,
      }),
      table(services, '', {
        service: ({ name }) => name,
        pid: ({ pid }) => pid,
        ready: (row) => (row.ready ? 'yes' : 'no'),
      }),
    ].join('\n\n'),
  );
  if (!status.ready) process.exitCode = 1;
}

async function remoteStatus(options: CommonOptions): Promise<void> {
  const hub = hubFor(options);
  const { host, ports } = await hub.address();
  const ready = await hub.get('/health').then(
    () => true,
    () => false,
  );
  const status = { ready, apiUrl: hub.url, host, ports, ownerConnectionString: settingsFor(options).connectionString };
  show(options, status, () =>
    fields({ Status: ready ? 'ready' : 'not ready', API: hub.url, Devices: `mqtts://${host}:${ports.mqtts}` }),
  );
  if (!ready) process.exitCode = 1;
}
