import { InvalidArgumentError, type Command } from 'commander';
import {
  composeFolders,
  DataFolder,
  keepCertificateFresh,
  provisionCompose,
  SERVICES,
  stopStack,
} from '#clients/local-stack';
import { TidegateError } from '#core/base';
import { consoleLink } from '../console-link.js';
import { hubFor, query, settingsFor, verb, type CommonOptions } from '../define.js';
import { untilInterrupted } from '../interrupts.js';
import { numberFrom, pairs } from '../option-values.js';
import { say } from '../output.js';
import { showStatus } from '../status.js';
import { up, upDetached, type UpOptions } from '../up.js';

const replicas = pairs((count, service) => {
  if (!SERVICES.some((name) => name === service))
    throw new InvalidArgumentError(`The services are ${SERVICES.join(', ')}.`);
  return numberFrom(1, 20)(count);
});

export function addStackCommands(program: Command): void {
  verb(program, 'up', 'Run Kafka, Postgres and the services on this machine', 'up --scale processor=3')
    .option('--demo', 'simulate the device dev1, with processors, jobs and a data set that read it')
    .option('--apply <path>', 'bring the hub to the state in a YAML file or a folder of them before it counts as ready')
    .option('--secrets <file>', 'for --apply: take the values of {env: NAME} from this file of `tidegate export`')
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

  query(
    program,
    'status',
    'Show where the hub is and what waits, and exit with 0 only if it is ready',
    'status --json',
  ).action(showStatus);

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
